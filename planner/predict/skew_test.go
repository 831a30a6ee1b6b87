package predict

import (
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/model"
)

func TestExpectedValuesMatchSampling(t *testing.T) {
	const draws, deviation = 20000, 50
	random := rand.New(rand.NewPCG(1, 2))
	mean := func(draw func() float64) float64 {
		var sum float64
		for range draws {
			sum += draw()
		}
		return sum / draws
	}
	for _, n := range []int{1, 2, 8, 128} {
		want := mean(func() float64 {
			last := math.Inf(-1)
			for range n {
				last = max(last, deviation*random.NormFloat64())
			}
			return last
		})
		if got := float64(expectedLast(n, deviation)); math.Abs(got-want) > 0.05*deviation {
			t.Errorf("the last of %d is %.1f late, and %.1f by sampling", n, got, want)
		}
	}
	for _, centre := range []float64{-200, -30, 0, 70} {
		want := mean(func() float64 { return max(0, centre+deviation*random.NormFloat64()) })
		if got := float64(expectedExcess(model.Time(centre), deviation)); math.Abs(got-want) > 1 {
			t.Errorf("the excess about %g is %.1f, and %.1f by sampling", centre, got, want)
		}
	}
}

func skewedCosts() *model.Costs {
	costs := roundCosts()
	costs.RankJitter, costs.ServerJitter, costs.ServerDrift = 40, 200, 300
	return costs
}

func TestQuickerStepsAlwaysGain(t *testing.T) {
	for _, servers := range []int{1, 2, 48} {
		l := launch{driver: model.AICPUDriver, op: model.AllGather, ranks: 16 * servers, servers: servers}
		for execution := model.Time(1); execution < 1000; execution++ {
			quicker, slower := l.time(execution, skewedCosts(), model.Device), l.time(execution+1, skewedCosts(), model.Device)
			if slower-quicker < 0.25 || quicker < execution {
				t.Fatalf("%d servers: steps of %v take %v, and with 1 us more %v", servers, execution, quicker, slower)
			}
		}
	}
}

func TestWhoWaitsForTheLastServer(t *testing.T) {
	const long = 1e6
	for _, c := range []struct {
		launch launch
		want   float64 // the mean of the largest of 2 and of 8 normal draws is 0.564 and 1.424
	}{
		{launch{driver: model.AICPUDriver, op: model.AllReduce, servers: 1}, 0},
		{launch{driver: model.AICPUDriver, op: model.AllReduce, servers: 2}, 0.564 * 300},
		{launch{driver: model.HostDriver, op: model.AllToAll, servers: 8}, 1.424 * 300},
		{launch{driver: model.AICPUDriver, op: model.Broadcast, servers: 8}, 0},
		{launch{driver: model.AICPUDriver, op: model.AllReduce, servers: 8, captured: true}, 0},
		{launch{driver: model.VectorDriver, op: model.AllReduce, servers: 8}, 42},
	} {
		if got := float64(c.launch.time(long, skewedCosts(), model.Device) - long); math.Abs(got-c.want) > 0.05*c.want+1e-6 {
			t.Errorf("%+v waits %.1f us, want %.1f", c.launch, got, c.want)
		}
	}
}

func TestTheAICPUNeedsTimeForEachTask(t *testing.T) {
	costs := roundCosts()
	costs.AICPUTask = 0.5
	for _, c := range []struct {
		op              model.Op
		execution, want model.Time
		setsPace        bool
	}{
		{model.AllReduce, 400, 74 + 500, true},
		{model.AllReduce, 600, 600, false},
		{model.AllGather, 400, 400, false},
		{model.AllGather, 150, 174, true},
	} {
		l := launch{driver: model.AICPUDriver, op: c.op, tasks: 1000}
		if got, paced := l.time(c.execution, costs, model.Device), l.setsPace(c.execution, costs); got != c.want || paced != c.setsPace {
			t.Errorf("%+v: got %v and %v", c, got, paced)
		}
	}
}

func TestAListOfTensorsIsCopiedBeforeAReduceScatter(t *testing.T) {
	costs := roundCosts()
	costs.HostTensor = 30
	for op, want := range map[model.Op]model.Time{model.AllReduce: 500 + 74 + 150, model.AllGather: 64 * 30, model.ReduceScatter: 64*30 + 500} {
		if got := (launch{driver: model.AICPUDriver, op: op, ranks: 64}).time(500, costs, model.Synced); got != want {
			t.Errorf("%v takes %v, want %v", op, got, want)
		}
	}
}
