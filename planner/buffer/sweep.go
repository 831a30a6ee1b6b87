// Package buffer sizes HCCL_BUFFSIZE, by the time that a size gives and the memory that it takes.
// Like HCCL's own messages, it writes MB for whole MiB.
package buffer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// Request asks for the size of HCCL_BUFFSIZE that suits some communicators of one rank.
type Request struct {
	Communicators []Communicator
	Settings      env.Settings // its buffer is the present size
	Timing        model.Timing
	// These are 0 where there is none. The budget is for the buffers of all the communicators.
	Floor, Budget, ruleOfThumb model.Bytes
	Progress                   predict.Progress
}

// Communicator is a group of ranks with a buffer of its own.
type Communicator struct {
	Name      string
	Predictor *predict.Predictor
	Calls     []Weighted
	fixed     model.Bytes // its size, or 0 if it follows HCCL_BUFFSIZE
	source    string      // where its size comes from
}

// Weighted is a call, and how often it is made.
type Weighted struct {
	Call  model.Call
	Count int
}

func (c Communicator) follows() bool { return c.fixed == 0 }

func (c Communicator) sizeMB(variableMB int) int { return cmp.Or(c.fixed.MiBs(), variableMB) }

func (c Communicator) largest() model.Bytes {
	var largest model.Bytes
	for _, weighted := range c.Calls {
		largest = max(largest, weighted.Call.Bytes)
	}
	return largest
}

// sweep is the state of one search.
type sweep struct {
	Request
	loads   []load
	caches  []*predict.Cache // by communicator
	points  []Point          // by size
	refused map[int]error    // the sizes at which some call cannot run
}

// Advise is Sweep, with the recommendation priced on the calls that are not listed.
func Advise(ctx context.Context, request Request) (*Result, error) {
	s := newSweep(request)
	result, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	return result, s.priceUnlisted(ctx, result)
}

// Sweep times the calls over a range of sizes, and recommends the smallest that is within Tolerance of
// the best. It passes over sizes below the floor or Least, or over the budget.
func Sweep(ctx context.Context, request Request) (*Result, error) { return newSweep(request).run(ctx) }

func newSweep(request Request) *sweep {
	s := &sweep{Request: request, loads: loadsOf(request.Communicators), refused: map[int]error{}}
	for _, c := range request.Communicators {
		s.caches = append(s.caches, c.Predictor.NewCache(request.Timing, request.Progress))
	}
	return s
}

func (s *sweep) run(ctx context.Context) (*Result, error) {
	jumps := s.jumps(s.grid(1))
	if err := s.measure(ctx, withJumps(s.grid(s.bottomMB()), jumps), false); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.points, Point.allowed) { // only the smallest sizes can still fit the budget
		if err := s.measure(ctx, []int{1}, false); err != nil {
			return nil, err
		}
	}
	if err := s.checkFeasible(); err != nil {
		return nil, err
	}
	// Time is no smooth function of the size, so each probe may move the best as well as the answer.
	for !s.sizeIsIrrelevant() {
		_, advised := s.choose()
		below := s.triedBelow(advised.SizeMB)
		if below+1 >= advised.SizeMB {
			break
		}
		if err := s.measure(ctx, []int{(below + advised.SizeMB) / 2}, true); err != nil {
			return nil, err
		}
	}
	return s.result(jumps), nil
}

func (s *sweep) presentMB() int { return s.Settings.Buffer().MiBs() }

// sizeIsIrrelevant reports whether nothing that is known depends on the variable.
func (s *sweep) sizeIsIrrelevant() bool { return s.Floor == 0 && s.flat() }

func (s *sweep) flat() bool { return !slices.ContainsFunc(s.loads, load.followsVariable) }

func (s *sweep) checkFeasible() error {
	if len(s.points) == 0 {
		return s.refused[s.presentMB()]
	}
	if slices.ContainsFunc(s.points, Point.allowed) {
		return nil
	}
	i := slices.IndexFunc(s.points, func(p Point) bool { return !p.BelowFloor })
	if i < 0 {
		return s.refused[s.Floor.MiBs()]
	}
	least, why := s.points[i], "the smallest size that runs"
	if least.SizeMB == s.Floor.MiBs() {
		why = "the MoE floor"
	}
	return &input.Error{
		Field:   "memory_budget",
		Problem: fmt.Sprintf("no size fits %v: at HCCL_BUFFSIZE=%d, %s, the buffers take %d MiB per rank", s.Budget, least.SizeMB, why, least.MemoryMiB),
		Fix:     "raise the budget; a communicator takes twice its size and 1 MiB",
	}
}

// choose finds the fastest of the allowed points, and the first that comes close to it.
func (s *sweep) choose() (best, advised Point) {
	allowed := slices.DeleteFunc(slices.Clone(s.points), func(p Point) bool { return !p.allowed() })
	least := min(s.leastMB(), allowed[len(allowed)-1].SizeMB)
	allowed = slices.DeleteFunc(allowed, func(p Point) bool { return p.SizeMB < least })
	best = slices.MinFunc(allowed, func(a, b Point) int { return cmp.Compare(a.Time, b.Time) })
	if s.sizeIsIrrelevant() {
		present := slices.MinFunc(allowed, func(a, b Point) int { return cmp.Compare(s.distance(a), s.distance(b)) })
		return present, present
	}
	return best, allowed[slices.IndexFunc(allowed, func(p Point) bool { return p.Time <= best.Time*(1+Tolerance) })]
}

func (s *sweep) distance(p Point) int { return max(p.SizeMB-s.presentMB(), s.presentMB()-p.SizeMB) }

// triedBelow is the largest size under sizeMB that needs no more looking at.
func (s *sweep) triedBelow(sizeMB int) int {
	below := max(s.Floor.MiBs(), s.leastMB()) - 1
	for _, point := range s.points {
		if point.SizeMB < sizeMB {
			below = max(below, point.SizeMB)
		}
	}
	for refused := range s.refused {
		if refused < sizeMB {
			below = max(below, refused)
		}
	}
	return below
}

func (s *sweep) result(jumps []Jump) *Result {
	best, advised := s.choose()
	r := &Result{
		Points: s.points, RecommendedMB: advised.SizeMB, BestMB: best.SizeMB, PresentMB: s.presentMB(),
		LeastMB: s.leastMB(), RuleOfThumbMB: s.ruleOfThumb.MiBs(),
		FloorMB: s.Floor.MiBs(), BudgetMiB: int(s.Budget / model.MiB), Flat: s.flat(), Jumps: jumps, Notes: s.notes(advised.SizeMB), Caveats: s.caveats(),
	}
	r.Warnings = []string{}
	if r.Flat && r.FloorMB == 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf(
			"HCCL_BUFFSIZE=%d reaches none of these calls, and no floor depends on it. Raising it gains nothing.", r.PresentMB))
	}
	present, runs := r.At(r.PresentMB)
	for i, c := range s.Communicators {
		usage := Usage{
			Name: c.Name, Ranks: c.Predictor.Ranks(), Source: c.source, Follows: c.follows(), Largest: c.largest(),
			SizeMB: c.sizeMB(r.PresentMB), RecommendedMB: c.sizeMB(advised.SizeMB), RecommendedMemoryMiB: advised.memoryOf[i],
		}
		if usage.MemoryMiB = c.memoryMiB(r.PresentMB, false); runs {
			usage.MemoryMiB = present.memoryOf[i]
		}
		r.Communicators = append(r.Communicators, usage)
	}
	return r
}

func (s *sweep) notes(advisedMB int) []string {
	notes := []string{}
	if i := slices.IndexFunc(s.loads, func(l load) bool {
		return l.followsVariable() && l.Call.Op == model.AllToAllV && l.Call.Bytes > model.FromMiBs(advisedMB)
	}); i >= 0 {
		notes = append(notes, fmt.Sprintf("The vendor warns of a sharp drop for an alltoallv beyond the buffer, as that of %v is at %d. Measure it first.",
			s.loads[i].Call.Bytes, advisedMB))
	}
	last := 0
	for size := range s.refused {
		last = max(last, size)
	}
	if last > 0 {
		notes = append(notes, fmt.Sprintf("%d of the sizes tried are left out. At %d: %v.", len(s.refused), last, s.refused[last]))
	}
	return notes
}

func (s *sweep) caveats() []string {
	caveats := []string{}
	for _, l := range s.loads {
		var kinds []predict.Evidence
		for _, point := range s.points {
			kinds = append(kinds, s.ask(l, point.SizeMB).Evidence)
		}
		caveats = lists.AppendNew(caveats, l.on.Predictor.Caveats(kinds...)...)
		caveats = lists.AppendNew(caveats, predict.CaptureCaveats(l.Call)...)
	}
	if s.flat() {
		return caveats
	}
	return append(caveats, "The only public sweep of the variable is on two A3 ranks, from 32 up: confirm a gain, or a smaller size, with hccl_test.")
}
