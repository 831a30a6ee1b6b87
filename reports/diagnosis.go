package reports

import (
	"fmt"
	"strings"

	"hcclsim/calibrate/diagnose"
	"hcclsim/planner/predict"
)

// DiagnosisInputs records what a diagnosis was computed from.
type DiagnosisInputs struct {
	*predict.ClusterInputs
	Files    []string `json:"files"`
	Baseline []string `json:"baseline,omitempty"` // the earlier profiles or measurements
}

// Diagnosis is the report of `diagnose`.
type Diagnosis struct {
	Inputs DiagnosisInputs `json:"inputs"`
	diagnose.Result
}

func (d Diagnosis) build(b builder) {
	b.title("Diagnosis of %s", someFiles(d.Inputs.Files))
	if c := d.Inputs.ClusterInputs; c != nil {
		b.prose("%s: %s", c.Topology, under(c.Layout, c.CANN))
	}
	if d.Job != nil {
		addJobSummary(b, d.Job)
	}
	if d.Survey != nil {
		addSurveySummary(b, d.Survey)
	}
	d.addVerdict(b)
	if d.Survey != nil {
		addSurvey(b, d.Survey)
	}
	if d.Job != nil {
		if len(d.Suspects) == 0 {
			addLatest(b, d.Job)
		}
		b.chart("ranks", rankMap(d.Job, d.Suspects))
		addJobChanges(b, d.Job)
		addJobGroups(b, d.Job)
	}
	b.section("How far to trust this")
	b.notes(d.Notes)
	b.prose("The method is tested on planted faults. It has met no real fault yet.")
}

func someFiles(paths []string) string {
	if len(paths) > 2 {
		return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
	}
	return strings.Join(paths, " and ")
}

func (d Diagnosis) addVerdict(b builder) {
	b.leadSection("Verdict")
	switch {
	case len(d.Suspects) > 1:
		b.prose("%d suspects, worst first:", len(d.Suspects))
	case len(d.Suspects) == 1:
		b.prose("1 suspect:")
	case len(d.Unseen) > 0:
		b.prose("No suspect in what could be checked. That is no all-clear:")
	default:
		b.prose("No suspect.")
	}
	for i, s := range d.Suspects {
		if label := fmt.Sprintf("%d. ", i+1); d.Job == nil {
			b.indented(2).item(label, "%s", s.Evidence)
		} else {
			b.indented(2).item(label, "%s: it costs %v %s. %s", suspectName(s), s.Cost, perStepOf(d.Job), s.Evidence)
		}
		if alike := s.Alike; len(alike) > 0 {
			if most := 7; len(alike) > most+1 {
				alike = append(alike[:most:most], fmt.Sprintf("and %d more, which the JSON lists", len(alike)-most))
			}
			b.indented(5).item("Fits as well: ", "%s.", strings.Join(alike, "; "))
		}
		b.indented(5).item("Next: ", "%s", s.Next)
	}
	if len(d.Suspects) > 0 {
		b.gap()
	}
	for _, text := range d.Unseen {
		b.item("Not seen: ", "%s", text)
	}
	d.addDegraded(b)
}

func (d Diagnosis) addDegraded(b builder) {
	var lines []string
	for _, s := range d.Suspects {
		for _, line := range s.Degraded {
			lines = append(lines, fmt.Sprintf("  - {rank: %d, link: %v, factor: %.2g}", line.Rank, line.Link, line.Factor))
		}
	}
	if len(lines) == 0 {
		return
	}
	b.gap()
	b.prose("To predict and plan with the slow links, add to the topology:")
	b.code("degraded:")
	for _, line := range lines {
		b.code(line)
	}
}

func (d Diagnosis) data() *table {
	rows := newTable("kind", "rank", "server", "host", "link", "factor", "cost_us", "evidence")
	for _, s := range d.Suspects {
		var rank, server, link, factor cell
		if s.Rank != nil {
			rank = countCell(*s.Rank)
		}
		if s.Server != nil {
			server = countCell(*s.Server)
		}
		if s.Link != nil {
			link = nameCell(*s.Link)
		}
		if s.Factor > 0 {
			factor = shareCell(s.Factor)
		}
		rows.add(textCell(s.Kind), rank, server, textCell(s.Host), link, factor, timeCell(s.Cost), textCell(s.Evidence))
	}
	return rows
}
