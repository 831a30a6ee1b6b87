package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hcclsim/model"
)

// clockSlack is how far apart two profiles may lie by the clock and still be taken, without proof, for one run.
const clockSlack model.Time = 60e6

// batch is recordings of the same steps of a job of one size, made at about the same time.
type batch struct {
	recordings []*recording
	ranks      map[int]bool
	world      int
	steps      map[string]model.Time
	last       model.Time
}

// differs says how a recording shows itself to be of another run, whatever the clock says. It is empty if it does not.
func (b *batch) differs(r *recording) string {
	if b.world > 0 && r.meta.world > 0 && b.world != r.meta.world {
		return fmt.Sprintf("a job of %d ranks, not %d", r.meta.world, b.world)
	}
	for step := range r.steps {
		if _, shared := b.steps[step]; shared {
			return ""
		}
	}
	if len(b.steps) > 0 && len(r.steps) > 0 {
		return "other steps"
	}
	return ""
}

func batchesOf(all []*recording) []*batch {
	slices.SortStableFunc(all, func(a, b *recording) int { return cmp.Compare(a.first, b.first) })
	var batches []*batch
	for _, r := range all {
		i := slices.IndexFunc(batches, func(b *batch) bool { return r.first <= b.last+clockSlack && b.differs(r) == "" })
		if i < 0 {
			i, batches = len(batches), append(batches, &batch{ranks: map[int]bool{}, steps: map[string]model.Time{}})
		}
		batches[i].add(r)
	}
	return batches
}

func (b *batch) add(r *recording) {
	b.recordings, b.ranks[r.rank] = append(b.recordings, r), true
	b.world, b.last = cmp.Or(b.world, r.meta.world), max(b.last, r.last)
	maps.Copy(b.steps, r.steps)
}

// oneRun keeps the run with the most ranks, or the latest of equals, and one recording of each of its ranks.
func (j *job) oneRun(all []*recording) []*recording {
	others := batchesOf(all)
	slices.Reverse(others)
	run := slices.MaxFunc(others, func(a, b *batch) int { return cmp.Compare(len(a.ranks), len(b.ranks)) })
	others = slices.DeleteFunc(others, func(b *batch) bool { return b == run })
	var skewed []*recording
	for i := 0; i < len(others); i++ {
		if run.continuesIn(others[i]) {
			for _, r := range others[i].recordings {
				run.add(r)
			}
			skewed = append(skewed, others[i].recordings...)
			others, i = slices.Delete(others, i, i+1), -1 // it may vouch for one that was passed over
		}
	}
	if len(skewed) > 0 {
		j.notef("The clock of %s is more than a minute off the others'. The calls end in step with theirs, so the run is taken to be the same.", RankList(ranksOf(skewed)))
	}
	for _, b := range others[:min(len(others), mostNamed)] {
		why := cmp.Or(run.differs(b.recordings[0]), "recorded at another time")
		j.unseenf("Left out as of a different run (%s): %s, as in %s.", why, RankList(ranksOf(b.recordings)), b.recordings[0].path)
	}
	if more := len(others) - mostNamed; more > 0 {
		j.unseenf("Further runs that are left out: %d.", more)
	}
	return j.distinct(run.recordings)
}

// continuesIn reports whether another batch is more ranks of the same run, on a host whose clock is wrong.
func (b *batch) continuesIn(other *batch) bool {
	if slices.ContainsFunc(other.recordings, func(r *recording) bool { return b.ranks[r.rank] || b.differs(r) != "" }) {
		return false
	}
	type identity struct {
		hash   uint64
		digits int
	}
	ours := map[identity]*stream{}
	for _, r := range b.recordings {
		for _, s := range r.streams {
			ours[identity{s.hash, s.digits}] = s
		}
	}
	var votes, inFavour int
	for _, r := range other.recordings {
		for _, s := range r.streams {
			if peer := ours[identity{s.hash, s.digits}]; peer != nil {
				shared, together := endTogether(s, peer)
				votes, inFavour = votes+shared, inFavour+together
			}
		}
	}
	return votes > 0 && 4*inFavour >= 3*votes
}

// endTogether counts the collectives that two ranks share, and those that end at the same moment once the offset of
// the clocks is taken out. In one run, nearly all do.
func endTogether(a, b *stream) (shared, together int) {
	var offsets, slack []model.Time
	for row := range bySequence([][]record{a.calls, b.calls}) {
		x, y := row[0], row[1]
		if x != nil && y != nil && !a.kindOf(x).pointToPoint() && !a.kindOf(x).op.Rooted() {
			offsets, slack = append(offsets, x.start-y.start+x.duration-y.duration), append(slack, 100+min(x.duration, y.duration)/10)
		}
	}
	if len(offsets) < 3 {
		return 0, 0
	}
	usual := median(slices.Clone(offsets))
	for i, offset := range offsets {
		if max(offset-usual, usual-offset) <= slack[i] {
			together++
		}
	}
	return len(offsets), together
}

// median sorts the times.
func median(times []model.Time) model.Time {
	slices.Sort(times)
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

// distinct keeps each rank's latest recording, or the fullest of copies.
func (j *job) distinct(all []*recording) []*recording {
	slices.SortStableFunc(all, func(a, b *recording) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.first, a.first), cmp.Compare(b.calls, a.calls))
	})
	var kept, repeated []*recording
	for i, r := range all {
		if i > 0 && r.rank == all[i-1].rank {
			repeated = append(repeated, r)
		} else {
			kept = append(kept, r)
		}
	}
	if len(repeated) > 0 {
		j.unseenf("There is more than one profile of %s. The latest is used, and not %s.", RankList(ranksOf(repeated)), repeated[0].path)
	}
	return kept
}
