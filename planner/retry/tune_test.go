package retry

import (
	"math"
	"reflect"
	"testing"

	"hcclsim/model"
)

func tuned(t *testing.T, risk Risk, on opModel) *Tuning {
	t.Helper()
	off := on
	off.params = Params{}
	tuning, err := tune(t.Context(), risk, []int{0, 0}, off, on, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tuning
}

// An HCCS port is down for an exponential time of mean m. It is checked after a poll U, uniform in 1 s, and the hold H.
// So the op fails with probability p = E[exp(-(U+H)/m)] = m (1 - exp(-1/m)) exp(-H/m), and an outage costs
// 1/2 + H + pR, plus half an op that is run twice if it survives. That is least near H = m ln(R (1 - exp(-1/m))).
func TestMonteCarloAgreesWithClosedForm(t *testing.T) {
	const perDay, m, restart, op, overhead = 3.0, 8.0, 360.0, 2.0, 0.001
	risk := Risk{
		Outages: []Outages{{Link: model.HCCS, Fault: PortDown, PerDay: perDay, Mean: m * second}},
		Restart: restart * second, Length: 10 * Day, Overhead: new(overhead), Samples: 30_000, Seed: 1,
	}
	tuning := tuned(t, risk, roundModel())
	for _, loss := range tuning.Candidates {
		hold := float64(loss.Params.HoldTime / second)
		p := m * (1 - math.Exp(-1/m)) * math.Exp(-hold/m)
		want := perDay*(0.5+hold+p*restart+(1-p)*op/2) + overhead*86400
		if got := float64(loss.Total / second); math.Abs(got-want) > 4*float64(loss.Error/second) || math.Abs(got/want-1) > 0.03 || math.Abs(1-loss.Survival-p) > 0.01 {
			t.Errorf("%v: loses %.1f s and survives %.3f, want %.1f s and %.3f", loss.Params, got, loss.Survival, want, 1-p)
		}
	}
	if got, want := float64(tuning.Off.Total/second), perDay*(0.5+restart); math.Abs(got/want-1) > 0.02 {
		t.Errorf("without retry: %.1f s, want %.1f s", got, want)
	}
	// The best hold is 29.96 s.
	if best := *tuning.Best.Params; best.HoldTime != 30*second || best.MaxCnt != 1 || !tuning.Pays {
		t.Errorf("recommends %v, pays %v", best, tuning.Pays)
	}
	if again := tuned(t, risk, roundModel()); !reflect.DeepEqual(tuning, again) {
		t.Error("the same seed gave another result")
	}
}

// On one NPU, dead ports alternate between a move and a restart, and the NIC is shared for half of a long job.
func TestAnNPUMovesOnce(t *testing.T) {
	risk := Risk{
		Outages: []Outages{{Link: model.RoCE, Fault: PortDown, PerDay: 2, Mean: Forever}},
		Restart: 600 * second, Length: 100 * Day, StepShare: 0.2, Samples: 6000, Seed: 2,
	}
	tuning := tuned(t, risk, roundModel())
	const shared = 0.5 * 0.2 * (3.0/2 - 1)
	if got := tuning.Current; math.Abs(got.Survival-0.5) > 0.01 || math.Abs(float64(got.Sharing/Day)/shared-1) > 0.05 || tuning.Pays {
		t.Errorf("%+v, pays %v", got, tuning.Pays)
	}
}
