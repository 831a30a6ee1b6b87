package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// adopt makes one suspect of theories that fit alike, with the fields on which they agree.
func (q *inquiry) adopt(ctx context.Context, alike []*theory) (Suspect, error) {
	chosen, err := q.choose(ctx, alike)
	if err != nil {
		return Suspect{}, err
	}
	// A fault that takes in a simpler one adds nothing to where to look.
	rivals := slices.DeleteFunc(slices.Clone(alike), func(t *theory) bool {
		return t != chosen && chosen.reach == oneServer && t.server == chosen.server || t.reach != chosen.reach && slices.ContainsFunc(alike, t.takesIn)
	})
	agree := func(same func(*theory) bool) bool {
		return !slices.ContainsFunc(rivals, func(t *theory) bool { return !same(t) })
	}
	s := Suspect{Kind: SlowLink, Factor: twoDigits(1 / chosen.slowdown), Evidence: q.evidence(chosen, len(rivals) > 1)}
	if chosen.reach == oneServer {
		s.Kind = SlowServer
	}
	if agree(func(t *theory) bool { return t.server == chosen.server }) {
		s.Server = new(chosen.server)
		if first := chosen.ranks[0]; first < len(q.run.Ranks) {
			s.Host = q.run.Ranks[first].Host
		}
	}
	if chosen.reach == onePort && len(chosen.ranks) == 1 && agree(func(t *theory) bool { return slices.Equal(t.ranks, chosen.ranks) }) {
		s.Rank = new(chosen.ranks[0])
	}
	if links := chosen.links.list(); len(links) == 1 && agree(func(t *theory) bool { return t.links&chosen.links != 0 }) {
		s.Link = new(links[0])
	}
	slowed := chosen.ranks
	if chosen.reach == onePair {
		slowed = slowed[:1]
	}
	s.Degraded = q.lines(slowed, chosen.links, 1/chosen.slowdown)
	for i := range s.Degraded {
		s.Degraded[i].Factor = twoDigits(s.Degraded[i].Factor)
	}
	if others := slices.DeleteFunc(slices.Clone(alike), func(t *theory) bool { return t == chosen }); len(others) > 0 {
		s.Alike, s.Next = q.names(others), q.nextRun(alike, s.Server != nil)
	}
	s.Cost = q.apply(chosen)
	return s, nil
}

func twoDigits(factor float64) float64 {
	scale := math.Pow(10, 1-math.Floor(math.Log10(factor)))
	return math.Round(factor*scale) / scale
}

func (t *theory) takesIn(other *theory) bool {
	return t.reach == oneServer && other.reach != oneServer && other.server == t.server && other.links&t.links != 0
}

// choose takes the best of the simplest theories. But a group is as slow for one of a server's inner links as for all of them, so
// there it names the server, with the links that leave the job's kinds of call most evenly off the prediction.
func (q *inquiry) choose(ctx context.Context, alike []*theory) (*theory, error) {
	chosen := alike[0]
	for _, t := range alike {
		if t.reach == chosen.reach && t.links == chosen.links && t.gain > chosen.gain+0.05 {
			chosen = t
		}
	}
	if err := q.expose(ctx, chosen, true); err != nil {
		return nil, err
	}
	ports := slices.DeleteFunc(slices.Clone(alike), func(t *theory) bool { return t.reach == oneServer })
	oneServerOnly := !slices.ContainsFunc(alike, func(t *theory) bool { return t.server != chosen.server })
	if len(ports) > 0 && (!oneServerOnly || len(ports) <= 2) {
		return chosen, nil
	}
	server, least := chosen.server, math.Inf(1)
	for _, t := range alike {
		if t.reach != oneServer || t.server != server {
			continue
		}
		if err := q.expose(ctx, t, true); err != nil {
			return nil, err
		}
		if uneven := q.unevenness(t); uneven < 0.8*least-0.002 {
			chosen, least = t, uneven
		}
	}
	return chosen, nil
}

// unevenness is the spread of the sets' levels, once a theory's part in them is taken out.
func (q *inquiry) unevenness(t *theory) float64 {
	var levels, weights []float64
	for _, set := range q.sizedSets() {
		common := set.common
		if i := slices.IndexFunc(t.touched, func(touched []touch) bool { return touched[0].set == set }); i >= 0 {
			common, _ = fitSet(t.touched[i], t.slowdown, t.masked)
		}
		levels, weights = append(levels, set.level-common), append(weights, float64(set.total()))
	}
	if len(levels) < 2 {
		return 0
	}
	return stat.PopStdDev(levels, weights)
}

func (q *inquiry) sizedSets() []*siblings {
	return slices.DeleteFunc(slices.Clone(q.sets), func(set *siblings) bool { return set.matrix || set.unsized })
}

// name says which calls or which link a reading is of.
func (r *reading) name() string {
	if r.link != nil {
		return fmt.Sprintf("%v link from rank %d to rank %d", r.link.Kind, r.link.From, r.link.To)
	}
	call := r.set.call.Op.String()
	if !r.set.unsized {
		call += " of " + r.set.call.Bytes.String()
	}
	ranks := r.party.ranks
	who := "ranks " + lists.And(ranks)
	if len(ranks) > 4 {
		who = fmt.Sprintf("ranks %d, %d, ..., %d", ranks[0], ranks[1], ranks[len(ranks)-1])
	}
	if label := r.party.group.Label; label != "" {
		who += " (" + label + ")"
	}
	return call + " on " + who
}

// contrast holds a reading against its healthy siblings.
func (r *reading) contrast() string {
	took := cmp.Or(r.raw, r.took)
	healthy := took / model.Time(math.Exp(r.excess()))
	if r.link != nil {
		return fmt.Sprintf("the %s carries %v, against %v on healthy links like it", r.name(), model.RateOf(model.GiB, r.took), model.RateOf(model.GiB, healthy))
	}
	text := fmt.Sprintf("the %s takes %v, against %v in healthy groups like it", r.name(), took, healthy)
	if !r.set.unsized {
		text += fmt.Sprintf(" and %v predicted", took/model.Time(math.Exp(r.ratio)))
	}
	return text
}

// evidence gives the costliest slow call and the slowest link that the theory accounts for.
func (q *inquiry) evidence(t *theory, oneOfSeveral bool) string {
	readings := t.accountsFor()
	slices.SortStableFunc(readings, func(a, b *reading) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(b.excess(), a.excess()))
	})
	var parts []string
	if readings[0].link == nil {
		parts = append(parts, readings[0].contrast())
	}
	if i := slices.IndexFunc(readings, func(r *reading) bool { return r.link != nil }); i >= 0 {
		parts = append(parts, readings[i].contrast())
	}
	text := fmt.Sprintf("T%s. That fits %s at %s of the usual rate", strings.Join(parts, "; ")[1:], q.name(t), model.Percent(twoDigits(1/t.slowdown)))
	if len(readings) > len(parts) {
		text += fmt.Sprintf(", which accounts for %d slow calls and links in all", len(readings))
	}
	if oneOfSeveral {
		text += ", but other faults fit as well"
	}
	return text + "."
}

// name says what a theory takes to be slow.
func (q *inquiry) name(t *theory) string {
	links := lists.And(t.links.list()) + " links"
	switch nic := t.links == linkSetOf(q.nic()); {
	case t.reach == onePair:
		return fmt.Sprintf("the %s between ranks %s", strings.TrimSuffix(links, "s"), lists.And(t.ranks))
	case t.reach == oneServer && nic:
		return fmt.Sprintf("all NICs of server %d", t.server)
	case t.reach == oneServer:
		return fmt.Sprintf("all %s of server %d", links, t.server)
	case nic:
		links = "NIC"
	}
	if len(t.ranks) > 1 {
		return fmt.Sprintf("the %s of ranks %s", links, lists.And(t.ranks))
	}
	return fmt.Sprintf("the %s of rank %d", links, t.ranks[0])
}

func (q *inquiry) names(theories []*theory) (names []string) {
	for _, t := range theories {
		names = append(names, q.name(t))
	}
	return names
}

func (q *inquiry) nextRun(alike []*theory, serverKnown bool) string {
	if serverKnown {
		return fmt.Sprintf("Profile again with profiler_level Level1, whose communication_matrix.json times each link, or run hccl_test on pairs of ranks that include those of server %d.", alike[0].server)
	}
	return "Run `hcclsim calibrate run --survey` and diagnose its folder: it measures each server apart from the others."
}

// remark says what the faults leave unexplained, and how far the healthy calls are from the prediction.
func (q *inquiry) remark(result *Result) {
	var open []*reading
	for _, set := range q.sets {
		open = append(open, slices.DeleteFunc(slices.Clone(set.readings), func(r *reading) bool { return !r.open() })...)
	}
	if len(open) > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("No slow link or server accounts for this without slowing calls that are healthy: %s (%d such in all).",
			open[0].contrast(), len(open)))
	}
	switch {
	case len(q.sets) == 0:
		result.Unseen = append(result.Unseen, "No call could be held against the prediction, so links were not checked.")
	case !slices.ContainsFunc(q.sets, func(set *siblings) bool { return len(set.readings) > 1 }):
		result.Unseen = append(result.Unseen, "No two groups make the same calls, and the profile times no links, so a slow link cannot be told from a cluster "+
			"that is off its preset. `hcclsim calibrate run --survey` can tell them apart.")
	default:
		result.Unseen = append(result.Unseen, q.hiddenServers()...)
	}
	q.remarkOnLevels(result)
}

// remarkOnLevels speaks of calls that are off the prediction in every group that makes them.
func (q *inquiry) remarkOnLevels(result *Result) {
	const tolerated = 0.1
	var worst *siblings
	var worstGap, observed, predicted model.Time
	for _, set := range q.sizedSets() {
		var took, due model.Time
		for _, r := range set.readings {
			share := model.Time(len(r.party.ranks)*r.count) / model.Time(len(q.run.Ranks)*max(1, q.run.Steps))
			alone := r.took / model.Time(math.Exp(r.ratio)) * share
			took, due = took+alone*model.Time(math.Exp(set.level-set.common)), due+alone
		}
		observed, predicted = observed+took, predicted+due
		if gap := max(took-due, due-took); gap > worstGap && gap > tolerated*due {
			worst, worstGap = set, gap
		}
	}
	if worst == nil || worstGap < 0.02*observed {
		return
	}
	period := "a step"
	if q.run.Steps == 0 {
		period = "the profile"
	}
	ratio := math.Exp(worst.level - worst.common)
	result.Notes = append(result.Notes, fmt.Sprintf("The topology needs calibrating (`hcclsim calibrate run`). Leaving out any suspect's part, a rank's transfers take %v in %s, "+
		"against %v predicted. The largest gap, %v, is in the %v of %v on %d ranks, which takes %.2f times the prediction in every group that makes it.",
		observed, period, predicted, worstGap, worst.call.Op, worst.call.Bytes, len(worst.readings[0].party.ranks), ratio))
}
