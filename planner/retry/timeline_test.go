package retry

import (
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
)

const second = model.Second

// roundModel has a NIC that tries again after 4, 8, ... 28 s and gives up at 32 s, and an op of 2 s, or 3 s on a shared NIC.
func roundModel() opModel {
	return opModel{
		Timers: Timers{Retransmit: 4 * second, Retransmissions: 7, Exec: 1836 * second},
		params: Params{MaxCnt: 2, HoldTime: 5 * second, IntervalTime: 10 * second}, hasBackup: true, healthy: 2 * second, afterFailover: 3 * second,
	}
}

func TestTimelinesWorkedByHand(t *testing.T) {
	for _, c := range []struct {
		name   string
		link   model.Link
		fault  Fault
		length model.Time
		change func(*opModel)
		want   Outcome
		end    model.Time // in seconds; the outage starts at 1, and each poll takes 1
	}{
		{"third retransmission", model.RoCE, PortDown, 9, nil, Retransmitted, 2 + 12},
		{"back after the last one", model.RoCE, PortDown, 29, nil, Retried, 1 + 32 + 1 + 5 + 2},
		{"down at the check", model.RoCE, PortDown, 39, nil, FailedOver, 1 + 32 + 1 + 5 + 3},
		{"both ports down, attempts left", model.RoCE, NPUDown, 39, nil, StillDown, 1 + 32 + 1 + 5},
		{"moved already", model.RoCE, PortDown, 39, func(s *opModel) { s.hasBackup = false }, StillDown, 39},
		{"off", model.RoCE, PortDown, 29, func(s *opModel) { s.params = Params{} }, NoRetry, 1 + 32 + 1},
		{"timeout in the hold", model.RoCE, PortDown, 39, func(s *opModel) { s.Exec = 35 * second }, TimedOut, 1 + 35},
		{"no backup for HCCS", model.HCCS, PortDown, 7, nil, StillDown, 1 + 1 + 5},
		{"second re-run", model.HCCS, PathDown, 7, nil, Retried, 1 + 1 + 5 + 1 + 10 + 2},
		{"no third", model.HCCS, PathDown, 18, nil, Exhausted, 1 + 1 + 5 + 1 + 10 + 1},
		{"agreement", model.HCCS, PortDown, 7, func(s *opModel) { s.Agreement = 2 * second }, Retried, 1 + 1 + 2 + 5 + 2},
	} {
		s := roundModel()
		if c.change != nil {
			c.change(&s)
		}
		got, end := s.play(Outage{Link: c.link, Fault: c.fault, At: second, For: c.length * second}, second, nil)
		if got != c.want || end != c.end*second {
			t.Errorf("%s: %s at %v, want %s at %v", c.name, got, end, c.want, c.end*second)
		}
	}
}

func TestDefaultNICGivesUpAfter34Seconds(t *testing.T) {
	timers := TimersOf(env.Inspect(model.A3, nil).Effective)
	if got := float64(timers.Retransmit/second) * float64(timers.Retransmissions+1); math.Abs(got-34.36) > 0.01 || timers.Exec != 1836*second {
		t.Errorf("%+v", timers)
	}
}

func TestLimitsPartSurvivalFromFailure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s := roundModel()
		s.params = Params{random.IntN(11), model.Time(random.IntN(61)) * second, model.Time(random.IntN(61)) * second}
		s.Exec, s.hasBackup = model.Time(random.IntN(300))*second, random.IntN(2) == 0
		o := Outage{
			Link: []model.Link{model.RoCE, model.HCCS}[random.IntN(2)], Fault: []Fault{PortDown, NPUDown, PathDown}[random.IntN(3)],
			For: model.Time(random.Float64()) * 200 * second,
		}
		if limit := s.longestSurvived(o.Link, o.Fault); s.sureToSurvive(o) != (o.For <= limit) {
			t.Fatalf("%+v under %+v, with a limit of %v", o, s, limit)
		}
		var events []Event
		_, end := s.play(o, second/2, &events)
		var now model.Time
		for _, e := range events {
			if e.From != now || e.To < now {
				t.Fatalf("a gap in %+v", events)
			}
			now = e.To
		}
		if now != end {
			t.Fatalf("%+v does not end at %v", events, end)
		}
	}
}
