package fit

import (
	"context"
	"math"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/topology"
)

// The times are our own predictions with 3% noise, so this tests the fitter and says nothing of accuracy.
func TestSyncedCallsOnTwoServersGiveTheSkewOfEight(t *testing.T) {
	for _, factor := range []float64{0.5, 1.6} {
		jitter := factor * float64(clusterOf(model.A3, nil, false).Costs().ServerJitter)
		costs := &model.Calibration{Product: model.A3, Costs: []model.FittedCost{{Key: "server_jitter", Value: jitter}}}
		sweep := func(ranks ...int) (points []calibrate.Point) {
			for _, count := range ranks {
				for _, op := range []model.Op{model.AllReduce, model.Broadcast} {
					for size := model.MiB; size <= 256*model.MiB; size *= 4 {
						points = append(points, calibrate.Point{File: "synced.csv", Op: op, Ranks: count, Bytes: size, Timing: model.Synced})
					}
				}
			}
			for i, c := range place(eightServers(costs), points) {
				points[i].Time = estimate(c).Time * model.Time(1+0.03*math.Sin(float64(i)))
			}
			return points
		}
		fitted := eightServers(throughFile(fitTo(eightServers(nil), sweep(16, 32))))
		if got := float64(fitted.Costs().ServerJitter); math.Abs(got/jitter-1) > 0.15 {
			t.Errorf("server_jitter is %.0f us, want %.0f", got, jitter)
		}
		if got := testenv.Must(calibrate.Validate(context.Background(), place(fitted, sweep(64, 128)), nil)); got.P90Error > 0.08 {
			t.Errorf("server_jitter of %.0f us: 64 and 128 ranks are missed by %.3f at p90", jitter, got.P90Error)
		}
	}
}

func eightServers(own *model.Calibration) *topology.Cluster {
	return testenv.Must(topology.Build(topology.Spec{Product: model.A3, Servers: 8, Calibration: own}))
}
