package buffer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner"
)

// load is a call on its communicator.
type load struct {
	Weighted
	on           Communicator
	id, position int // of the load, and of its communicator
}

// reached reports whether the variable can change the load's time.
func (l load) reached() bool { return l.on.follows() && !l.kernel }

func (l load) volume() float64 { return float64(l.Call.Bytes) * float64(l.Count) }

func loadsOf(communicators []Communicator) []load {
	var loads []load
	for position, c := range communicators {
		for _, weighted := range c.Calls {
			loads = append(loads, load{weighted, c, len(loads), position})
		}
	}
	return loads
}

// replayKey is equal for the sizes at which a load runs alike.
type replayKey struct {
	load   int
	choice algorithms.Choice
	sizeMB int // 0 for every size that holds the whole call
}

type outcome struct {
	planner.Estimate
	err error // the call is too large for the engine at this size
}

// plan says what HCCL runs for a load when the variable has the given value.
func (s *sweep) plan(l load, variableMB int) (replayKey, algorithms.Run, error) {
	if l.kernel {
		run, err := l.on.Predictor.RunKernel(l.Call)
		return replayKey{load: l.id}, run, err
	}
	settings, sizeMB := s.Settings, l.on.sizeMB(variableMB)
	settings.BuffSize = bytesOf(sizeMB)
	run, err := l.on.Predictor.Run(l.Call, settings)
	if run.Loops == 1 && !cutsMessages(l.Call.Op) {
		sizeMB = 0
	}
	return replayKey{l.id, run.Choice, sizeMB}, run, err
}

// cutsMessages reports whether an op passes each message through the buffer in pieces, which Loops does not count.
func cutsMessages(op model.Op) bool {
	return op.Plain() == model.AllToAll || op.Plain() == model.SendRecv || op == model.Gather
}

// measure adds a point for each size at which every call runs.
func (s *sweep) measure(ctx context.Context, sizes []int, probe bool) error {
	if err := s.replay(ctx, sizes); err != nil {
		return err
	}
	for _, size := range sizes {
		if slices.ContainsFunc(s.points, func(p Point) bool { return p.SizeMB == size }) {
			continue
		}
		point, err := s.point(size)
		if err != nil {
			s.refused[size] = err
			continue
		}
		point.Probe = probe
		s.points = append(s.points, point)
	}
	slices.SortFunc(s.points, func(a, b Point) int { return cmp.Compare(a.SizeMB, b.SizeMB) })
	return nil
}

// replay times whatever runs at these sizes and has not been timed yet.
func (s *sweep) replay(ctx context.Context, sizes []int) error {
	var keys []replayKey
	var runs []algorithms.Run
	for _, size := range sizes {
		for _, l := range s.loads {
			key, run, err := s.plan(l, size)
			if _, known := s.timed[key]; err == nil && !known {
				s.timed[key], keys, runs = outcome{}, append(keys, key), append(runs, run)
			}
		}
	}
	outcomes := make([]outcome, len(keys))
	err := planner.Each(ctx, len(keys), s.Progress, func(ctx context.Context, i int) error {
		l := s.loads[keys[i].load]
		prepared, err := l.on.Predictor.Prepare(ctx, l.Call, runs[i])
		if err == nil {
			outcomes[i].Estimate, err = l.on.Predictor.Estimate(ctx, prepared, s.Timing)
		}
		if _, tooLarge := errors.AsType[*input.Error](err); tooLarge {
			outcomes[i].err, err = err, nil
		}
		return err
	})
	for i, key := range keys {
		s.timed[key] = outcomes[i]
	}
	return err
}

// point sums the loads, which replay has timed.
func (s *sweep) point(sizeMB int) (Point, error) {
	point := Point{SizeMB: sizeMB, BelowFloor: bytesOf(sizeMB) < s.Floor}
	aiv := make([]bool, len(s.Communicators))
	for _, l := range s.loads {
		key, run, err := s.plan(l, sizeMB)
		timed, count := s.timed[key], model.Time(l.Count)
		if err := cmp.Or(err, timed.err); err != nil {
			return Point{}, err
		}
		point.Time += count * timed.Time
		point.Low += count * timed.Low
		point.High += count * timed.High
		point.Evidence = point.Evidence.Weaker(timed.Evidence)
		aiv[l.position] = aiv[l.position] || run.Driver == model.VectorDriver && !l.kernel
		if l.reached() {
			point.Loops = max(point.Loops, run.Loops)
		}
	}
	point.Evidence = cmp.Or(point.Evidence, planner.Assumed)
	for i, c := range s.Communicators {
		point.memoryOf = append(point.memoryOf, c.memoryMiB(sizeMB, aiv[i]))
		point.MemoryMiB += point.memoryOf[i]
	}
	point.OverBudget = s.Budget > 0 && bytesOf(point.MemoryMiB) > s.Budget
	return point, nil
}

func (c Communicator) memoryMiB(variableMB int, aiv bool) int {
	if c.Predictor.Ranks() == 1 { // HCCL allocates nothing for a rank alone
		return 0
	}
	return memoryMiB(c.sizeMB(variableMB), aiv)
}
