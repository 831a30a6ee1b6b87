package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/calibrate/diagnose"
	"hcclsim/model"
	"hcclsim/reports/chart"
	"hcclsim/scenarios/profile"
)

const (
	mostListedGroups  = 8
	mostListedChanges = 10
	ranksInRow        = 8
	darkestLateness   = 0.2
)

func addJobSummary(b builder, job *diagnose.Job) {
	text := fmt.Sprintf("Profiles of %d of %s", len(job.Ranks), counted(job.Size, "rank"))
	switch {
	case job.Steps > 0 && job.Step > 0:
		text += fmt.Sprintf("; %s of %v", counted(job.Steps, "step"), job.Step)
	case job.Steps > 0:
		text += "; " + counted(job.Steps, "step")
	}
	b.prose("%s; %s.", text, counted(len(job.Groups), "communicator"))
}

func perStepOf(job *diagnose.Job) string {
	if job.Steps == 0 {
		return "over the profile"
	}
	return "a step"
}

func faultName(kind diagnose.Kind) string { return strings.ReplaceAll(string(kind), "_", " ") }

// suspectName says what and where a suspect is, as far as that is known.
func suspectName(s diagnose.Suspect) string {
	name, where := "A "+faultName(s.Kind), []string{}
	if s.Rank != nil {
		where = append(where, fmt.Sprint("rank ", *s.Rank))
	}
	if s.Server != nil {
		where = append(where, fmt.Sprint("server ", *s.Server))
	}
	if s.Host != "" {
		where = append(where, s.Host)
	}
	if len(where) == 0 {
		return name
	}
	return name + " (" + strings.Join(where, ", ") + ")"
}

// addLatest says how near the latest rank comes to being a suspect.
func addLatest(b builder, job *diagnose.Job) {
	var latest *diagnose.RankTimes
	for i, r := range job.Ranks {
		if r.Lateness != nil && (latest == nil || *r.Lateness > *latest.Lateness) {
			latest = &job.Ranks[i]
		}
	}
	if latest != nil && *latest.Lateness > 0 {
		b.gap()
		b.prose("Rank %d is the latest: it works %s longer between calls than its peers, and would be a suspect from %s.",
			latest.Rank, model.Percent(*latest.Lateness), model.Percent(latest.Threshold))
	}
}

func addJobChanges(b builder, job *diagnose.Job) {
	since := job.Baseline
	if since == nil || !since.SameJob {
		return
	}
	b.titledSection("Since the baseline")
	if since.Before > 0 {
		b.indented(2).prose("The job took %v %s, and now takes %v (%s).", since.Before, perStepOf(job), job.Step, signedPercent(float64(job.Step/since.Before-1)))
	}
	if len(since.Changes) == 0 {
		b.indented(2).prose("No part that was compared changed by more than runs vary.")
		return
	}
	rows := newTable("what", "in", "on", "before", "now", "change "+perStepOf(job))
	for _, c := range since.Changes[:min(len(since.Changes), mostListedChanges)] {
		change := "+" + (c.After - c.Before).String()
		if c.After < c.Before {
			change = "-" + (c.Before - c.After).String()
		}
		rows.add(textCell(c.Part), textCell(cmp.Or(c.Group, "between calls")), textCell(profile.RankList(c.Ranks)), timeCell(c.Before), timeCell(c.After), amountCell(change))
	}
	b.indented(2).table(rows)
	if more := len(since.Changes) - mostListedChanges; more > 0 {
		b.indented(2).prose("JSON has %s.", counted(more, "smaller change"))
	}
}

func signedPercent(share float64) string {
	if share > 0 {
		return "+" + model.Percent(share)
	}
	return model.Percent(share)
}

func addJobGroups(b builder, job *diagnose.Job) {
	if len(job.Groups) == 0 {
		return
	}
	groups := slices.SortedStableFunc(slices.Values(job.Groups), func(a, b diagnose.GroupTimes) int {
		return cmp.Or(cmp.Compare(b.Waiting, a.Waiting), cmp.Compare(b.Transfer, a.Transfer))
	})
	b.titledSection(fmt.Sprintf("Time in calls, %s, most waiting first", perStepOf(job)))
	rows := newTable("communicator", "of", "transfer", "waiting", "mostly for")
	for _, g := range groups[:min(len(groups), mostListedGroups)] {
		var waiting, waitedFor cell
		if g.Waiting > 0 {
			waiting = timeCell(g.Waiting)
		}
		if g.WaitedFor != nil {
			waitedFor = textCell(fmt.Sprint("rank ", *g.WaitedFor))
		}
		rows.add(textCell(cmp.Or(g.Label, g.Name)), textCell(profile.RankList(g.Members)), timeCell(g.Transfer), waiting, waitedFor)
	}
	rows.dropEmptyColumns()
	b.indented(2).table(rows)
	if more := len(groups) - mostListedGroups; more > 0 {
		b.indented(2).prose("JSON has %d more.", more)
	}
	if slices.ContainsFunc(groups, func(g diagnose.GroupTimes) bool { return g.WaitedFor != nil }) {
		b.indented(2).prose("A rank that is waited for may only pass a delay on, or belong to a longer pipeline stage.")
	} else {
		b.indented(2).prose("Waiting counts as transfer where a call is known on one rank only.")
	}
}

// rankMap shades each rank by its own lateness, and marks the suspects.
func rankMap(job *diagnose.Job, suspects []diagnose.Suspect) chart.Ranks {
	tiles := make([]chart.RankTile, job.Size)
	for rank := range tiles {
		tiles[rank] = chart.RankTile{Rank: rank, Share: math.NaN()}
	}
	for _, r := range job.Ranks {
		if r.Lateness != nil {
			tiles[r.Rank].Share = *r.Lateness
		}
	}
	for _, s := range slices.Backward(suspects) {
		for _, rank := range job.RanksOf(s) {
			tiles[rank].Mark = faultName(s.Kind)
		}
	}
	picture := chart.Ranks{Title: "Each rank's own lateness, without the delays that it passes on", Full: darkestLateness}
	for _, server := range job.Servers {
		block := chart.RankBlock{Label: cmp.Or(server.Host, fmt.Sprint("rank ", server.Ranks[0]))}
		if server.Number != nil {
			block.Label = fmt.Sprint("server ", *server.Number)
		}
		for _, rank := range server.Ranks {
			block.Tiles = append(block.Tiles, tiles[rank])
		}
		picture.Blocks = append(picture.Blocks, block)
	}
	if len(job.Servers) == 0 {
		for row := range slices.Chunk(tiles, ranksInRow) {
			picture.Blocks = append(picture.Blocks, chart.RankBlock{Label: fmt.Sprint("from ", row[0].Rank), Tiles: row})
		}
	}
	return picture
}
