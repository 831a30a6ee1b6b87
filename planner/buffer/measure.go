package buffer

import (
	"cmp"
	"context"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// load is a call on its communicator.
type load struct {
	Weighted
	on       Communicator
	position int // of its communicator
}

// followsVariable reports whether the variable can change the load's time.
func (l load) followsVariable() bool { return l.on.follows() && !l.Call.IsMoEKernel() }

func (l load) volume() float64 { return float64(l.Call.Bytes) * float64(l.Count) }

func loadsOf(communicators []Communicator) []load {
	var loads []load
	for position, c := range communicators {
		for _, weighted := range c.Calls {
			loads = append(loads, load{weighted, c, position})
		}
	}
	return loads
}

// ask says what HCCL runs for a load when the variable has the given value.
func (s *sweep) ask(l load, variableMB int) predict.Answer {
	settings := s.Settings
	settings.BuffSize = model.FromMiBs(l.on.sizeMB(variableMB))
	return s.caches[l.position].Ask(predict.Query{Call: l.Call, Settings: settings})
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
	for position, cache := range s.caches {
		var answers []predict.Answer
		for _, l := range s.loads {
			for i := 0; i < len(sizes) && l.position == position; i++ {
				answers = append(answers, s.ask(l, sizes[i]))
			}
		}
		if err := cache.Time(ctx, answers...); err != nil {
			return err
		}
	}
	return nil
}

// point sums the loads, which replay has timed.
func (s *sweep) point(sizeMB int) (Point, error) {
	point := Point{SizeMB: sizeMB, BelowFloor: model.FromMiBs(sizeMB) < s.Floor}
	aiv := make([]bool, len(s.Communicators))
	for _, l := range s.loads {
		timed, count := s.ask(l, sizeMB), model.Time(l.Count)
		if timed.Refusal != nil {
			return Point{}, timed.Refusal
		}
		point.Time += count * timed.Time
		point.Low += count * timed.Low
		point.High += count * timed.High
		point.Evidence = point.Evidence.Weaker(timed.Evidence)
		aiv[l.position] = aiv[l.position] || timed.Run.Driver == model.VectorDriver && !l.Call.IsMoEKernel()
		if l.followsVariable() {
			point.Loops = max(point.Loops, timed.Run.Loops)
		}
	}
	point.Evidence = cmp.Or(point.Evidence, predict.Assumed)
	for i, c := range s.Communicators {
		point.memoryOf = append(point.memoryOf, c.memoryMiB(sizeMB, aiv[i]))
		point.MemoryMiB += point.memoryOf[i]
	}
	point.OverBudget = s.Budget > 0 && model.FromMiBs(point.MemoryMiB) > s.Budget
	return point, nil
}

func (c Communicator) memoryMiB(variableMB int, aiv bool) int {
	if c.Predictor.Ranks() == 1 { // HCCL allocates nothing for a rank alone
		return 0
	}
	return env.BufferMemory(model.FromMiBs(c.sizeMB(variableMB)), aiv).MiBs()
}
