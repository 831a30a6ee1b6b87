package layout

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/forecast"
	"hcclsim/planner/step"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
)

// pick chooses really different layouts from candidates that stand best first, and that accept has its last word on.
// Only to reach three does it take tight ones, and then variants of those that it has.
func (s *search) pick(candidates []*candidate, accept func(*candidate) bool) {
	var picked []*candidate
	count := func(is func(*candidate) bool) int {
		return len(slices.DeleteFunc(slices.Clone(picked), func(p *candidate) bool { return !is(p) }))
	}
	newFamily := func(c *candidate) bool {
		return count(func(p *candidate) bool { return familyOf(p.TrainingJob) == familyOf(c.TrainingJob) }) == 0
	}
	varied := func(c *candidate) bool { // neither EP nor an assumed CP crowds the others out
		return newFamily(c) && count(func(p *candidate) bool { return p.TP == c.TP && p.PP == c.PP && p.CP == c.CP }) < 2 &&
			(!s.addsContext(c) || count(s.addsContext) == 0)
	}
	newVariant := func(c *candidate) bool {
		return count(func(p *candidate) bool {
			return familyOf(p.TrainingJob) == familyOf(c.TrainingJob) && p.MicroBatch == c.MicroBatch && p.VirtualStages == c.VirtualStages
		}) == 0
	}
	least, refusals := min(shortest, s.Top), 0
	for _, round := range []struct {
		room   room
		length int
		suits  func(*candidate) bool
	}{{fits, s.Top, varied}, {fits, least, newFamily}, {fits, least, newVariant}, {mayFit, least, newFamily}} {
		for _, c := range candidates {
			switch {
			case len(picked) >= round.length || refusals > mostRefusals || c.room != round.room || !round.suits(c):
			case accept(c):
				picked = append(picked, c)
			default:
				refusals++
			}
		}
	}
}

const mostRefusals = 100

func (s *search) shortlist(candidates []*candidate, present Entry) (list []Entry, tight *Entry) {
	list = []Entry{}
	s.pick(candidates, func(c *candidate) bool {
		e, ok := s.finish(c, present)
		if ok {
			list = append(list, e)
		}
		return ok
	})
	slices.SortStableFunc(list, s.compare)
	i := slices.IndexFunc(candidates, func(c *candidate) bool { return c.room == mayFit && !s.addsContext(c) })
	if i < 0 || len(list) == 0 || !list[len(list)-1].fits() {
		return list, nil
	}
	if e, ok := s.finish(candidates[i], present); ok && e.Time < min(list[0].Time, present.Time)*(1-worthARun) {
		tight = &e
	}
	return list, tight
}

// contextMargin is how much faster a layout must be estimated to stand above another, if it alone adds CP.
const contextMargin = 1.1

// compare puts the layouts that fit first, and then the faster ones.
func (s *search) compare(a, b Entry) int {
	time := func(e Entry) model.Time {
		if e.Layout.CP > 1 && s.present.CP == 1 {
			return e.Time * contextMargin
		}
		return e.Time
	}
	switch {
	case a.fits() == b.fits():
		return cmp.Compare(time(a), time(b))
	case a.fits():
		return -1
	}
	return 1
}

// finish settles a candidate's order of ranks, and estimates it in full. It is false if that shows it not to be what it seemed.
func (s *search) finish(c *candidate, present Entry) (Entry, bool) {
	if s.stopped() {
		return Entry{}, false
	}
	j := s.bestOrder(c)
	edit := s.Script.Relayout(s.present, j)
	if len(edit.Set)+len(edit.Remove) == 0 {
		return present, true
	}
	w, err := s.readBack(j, edit)
	if s.failed(err) {
		return Entry{}, false
	}
	e, err := s.entryOf(w, &present)
	if s.failed(err) {
		return Entry{}, false
	}
	e.Flags = edit
	return e, e.fits() || c.room != fits
}

func (s *search) bestOrder(c *candidate) *workload.TrainingJob {
	if l, differs := s.reordered(c.TrainingJob); differs {
		j, err := s.present.With(l)
		if other := (&candidate{TrainingJob: j}); !s.failed(err) && s.score(other) && other.score < c.score {
			return j
		}
	}
	return c.TrainingJob
}

// readBack is the job that the edited script starts. Its vocabulary and its buffers may follow the new degrees.
func (s *search) readBack(j *workload.TrainingJob, edit launch.Edit) (workload.Workload, error) {
	if s.Script == nil {
		return j.Workload(j.PP / 2)
	}
	read, err := s.read(s.Script.Edited(edit))
	if err != nil {
		return workload.Workload{}, err
	}
	return read.Build(s.Cluster.Product(), s.Cluster.Ranks())
}

func (s *search) read(line *launch.Line) (*launch.Job, error) {
	return line.Read(launch.Options{Product: s.Cluster.Product(), Model: s.Model})
}

// entryOf estimates a job in full. The present entry is nil for the present job itself.
func (s *search) entryOf(w workload.Workload, present *Entry) (Entry, error) {
	request, j := s.Request.Request, w.Training
	request.Workload = w
	f, err := forecast.Of(s.ctx, request, s.Estimator, nil)
	if err != nil {
		return Entry{}, err
	}
	e := Entry{
		Layout: degreesOf(j), Forecast: f, IsPresent: present == nil, estimate: f.Step,
		Flags: launch.Edit{Set: []string{}, Remove: []string{}}, Unmeasured: []Aspect{},
	}
	f.Step = s.Anchor.Apply(f.Step)
	if j.CP > 1 {
		e.Unmeasured = append(e.Unmeasured, CP)
	}
	if j.Shape.Experts > 0 {
		e.Unmeasured = append(e.Unmeasured, EP)
	}
	if present != nil {
		ratio, noise := float64(e.estimate.Time/present.estimate.Time), noiseBetween(e.estimate, present.estimate)
		e.Gain, e.GainLow, e.GainHigh = 1-ratio, 1-ratio*noise, 1-ratio/noise
	}
	return e, nil
}

// noiseBetween is the factor by which the ratio of two layouts' steps may be off: the range of one, had the other been measured.
func noiseBetween(a, b step.Step) float64 {
	reach := func(s step.Step) float64 {
		other := model.Time(math.Nextafter(float64(s.Time), 0)) // any time but its own, which would make it the measured one
		s = (&step.Anchor{Measured: other, Estimated: other}).Apply(s)
		return float64(s.High / s.Time)
	}
	return max(reach(a), reach(b))
}

func tied(list []Entry) (count int) {
	for _, e := range list {
		if float64(e.Time/list[0].Time) > noiseBetween(e.estimate, list[0].estimate) {
			break
		}
		count++
	}
	return count
}
