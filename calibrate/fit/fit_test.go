package fit

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func clusterOf(product model.Product, own *model.Calibration, quoted bool) *topology.Cluster {
	return testenv.Must(topology.Build(topology.Spec{Product: product, Servers: 4, Calibration: own, QuotedCosts: quoted}))
}

func place(cluster *topology.Cluster, points []calibrate.Point) []calibrate.Case {
	return testenv.Must(calibrate.Place(cluster, predict.Options{}, points))
}

func fitTo(cluster *topology.Cluster, points []calibrate.Point) *Result {
	return testenv.Must(Costs(context.Background(), cluster.Product(), place(cluster, points), cluster.CostBasis(), nil))
}

// throughFile gives the costs as a later command reads them.
func throughFile(result *Result) *model.Calibration {
	return testenv.Must(model.ParseCalibration("costs.yaml", result.Calibration.YAML(), result.Calibration.Product))
}

func estimate(c calibrate.Case) predict.Estimate {
	prepared := testenv.Must(c.Predictor.Prepare(context.Background(), c.Call, c.Run))
	return testenv.Must(c.Predictor.Estimate(context.Background(), prepared, c.Timing))
}

// synthetic is a sweep of our own predictions with 3% noise. It tests the fitter, and says nothing of accuracy.
func synthetic(truth *topology.Cluster, seed uint64, ranks ...int) []calibrate.Point {
	var points []calibrate.Point
	for _, count := range ranks {
		for _, op := range []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter} {
			for size := 16 * model.KiB; size <= model.GiB; size *= 2 {
				points = append(points, calibrate.Point{File: "sweep.csv", Line: len(points) + 2, Op: op, Ranks: count, Bytes: size})
			}
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i, c := range place(truth, points) {
		points[i].Time = estimate(c).Time * model.Time(math.Exp(0.03*random.NormFloat64()))
	}
	return points
}

var planted = &model.Calibration{Product: model.A2, Costs: []model.FittedCost{
	{Key: "hccs.efficiency", Value: 0.5}, {Key: "roce.efficiency", Value: 0.4}, {Key: "host_period", Value: 90},
}}

func TestRecoversPlantedCostsDespiteNoiseAndSpikes(t *testing.T) {
	points := synthetic(clusterOf(model.A2, planted, false), 1, 2, 8, 16, 32)
	spikes := []int{3, 70, 150}
	for _, i := range spikes {
		points[i].Time *= 4
	}
	result := fitTo(clusterOf(model.A2, nil, false), points)
	for _, want := range planted.Costs {
		i := slices.IndexFunc(result.Costs, func(c Change) bool { return c.Key == want.Key })
		if i < 0 {
			t.Fatalf("%s was not determined", want.Key)
		}
		if got := result.Costs[i]; math.Abs(math.Log(got.After/want.Value)) > min(0.03, 3*got.Uncertainty) {
			t.Errorf("%s is %g ± %.1f%%, want %g", want.Key, got.After, 100*got.Uncertainty, want.Value)
		}
	}
	var lines []int
	for _, outlier := range result.Outliers {
		lines = append(lines, outlier.Line-2)
	}
	if slices.Sort(lines); !slices.Equal(lines, spikes) {
		t.Errorf("the outliers are points %v, want %v", lines, spikes)
	}
	if result.Before.Median < 0.1 || result.CrossValidated.Median > 0.03 {
		t.Errorf("the median error went from %v to %v", result.Before, result.CrossValidated)
	}
}

func TestUnmeasuredCostsKeepThePreset(t *testing.T) {
	preset := clusterOf(model.A2, nil, false)
	result := fitTo(preset, synthetic(clusterOf(model.A2, planted, false), 2, 2, 4))
	if !slices.Contains(result.Undetermined, "roce.efficiency") {
		t.Errorf("one server cannot determine RoCE, but only %v are undetermined", result.Undetermined)
	}
	if got, want := clusterOf(model.A2, result.Calibration, false).Costs().Links[model.RoCE], preset.Costs().Links[model.RoCE]; got != want {
		t.Errorf("RoCE costs %+v, want the preset's %+v", got, want)
	}
}

func TestRangesHoldFreshMeasurementsAndWidenBeyondThem(t *testing.T) {
	truth := clusterOf(model.A2, planted, false)
	result := fitTo(clusterOf(model.A2, nil, false), synthetic(truth, 3, 2, 8, 16))
	// Through the file, as a user's costs come.
	fitted := clusterOf(model.A2, testenv.Must(model.ParseCalibration("costs.yaml", result.Calibration.YAML(), model.A2)), false)
	fresh, inside := place(fitted, synthetic(truth, 4, 2, 8, 16)), 0
	for _, c := range fresh {
		e := estimate(c)
		if e.Evidence != predict.Calibrated {
			t.Fatalf("%v on %d ranks is %s", c.Op, c.Ranks, e.Evidence)
		}
		if e.Low <= c.Time && c.Time <= e.High {
			inside++
		}
	}
	if share := float64(inside) / float64(len(fresh)); share < 0.7 || share > 0.93 {
		t.Errorf("the ranges hold %.0f%% of fresh measurements, want about 80%%", 100*share)
	}
	width := func(op model.Op, ranks int, want predict.Evidence) model.Time {
		e := estimate(place(fitted, []calibrate.Point{{Op: op, Ranks: ranks, Bytes: model.GiB}})[0])
		if e.Evidence != want {
			t.Errorf("%v on %d ranks is %s, want %s", op, ranks, e.Evidence, want)
		}
		return e.High / e.Time
	}
	measured, more := width(model.AllReduce, 16, predict.Calibrated), width(model.AllReduce, 32, predict.Calibrated)
	if other := width(model.Broadcast, 32, predict.Assumed); measured >= more || more >= other {
		t.Errorf("ranges of %v as measured, %v on more ranks and %v for another executor do not widen", measured, more, other)
	}
	width(model.AllToAll, 8, predict.Public)
}

func TestOneMeasurementIsEnough(t *testing.T) {
	for _, ranks := range []int{1, 8} {
		result := fitTo(clusterOf(model.A3, nil, false), []calibrate.Point{{File: "one.csv", Ranks: ranks, Bytes: model.GiB, Time: 12 * model.Millisecond}})
		if _, err := model.ParseCalibration("costs.yaml", result.Calibration.YAML(), model.A3); err != nil {
			t.Error(err)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	points := synthetic(clusterOf(model.A3, nil, false), 1, 2, 4, 6, 8, 10, 12, 14, 16, 32, 48, 64, 64)
	for b.Loop() {
		fitTo(clusterOf(model.A3, nil, true), points)
	}
}

func TestAnOptionalCostIsOnOnlyWhereTheDataShowIt(t *testing.T) {
	for _, perTensor := range []float64{0, 45} {
		truth := clusterOf(model.A3, &model.Calibration{Product: model.A3, Costs: []model.FittedCost{{Key: "host_tensor", Value: perTensor}}}, false)
		points := synthetic(truth, 5, 16, 32)
		for i := range points {
			points[i].Timing = model.Synced
		}
		for i, c := range place(truth, points) {
			points[i].Time = estimate(c).Time * model.Time(1+0.03*math.Sin(float64(i)))
		}
		got := clusterOf(model.A3, fitTo(clusterOf(model.A3, nil, false), points).Calibration, false).Costs().HostTensor
		if math.Abs(float64(got)-perTensor) > 0.05*perTensor {
			t.Errorf("host_tensor is %v, want %v us", got, perTensor)
		}
	}
}

func TestUndeterminedCostsStayAtThePriorThatTheFitUsed(t *testing.T) {
	points := synthetic(clusterOf(model.A2, planted, false), 1, 2)
	for _, quoted := range []bool{false, true} {
		prior := clusterOf(model.A2, nil, quoted)
		later := clusterOf(model.A2, throughFile(fitTo(prior, points)), false)
		if got, want := later.Costs().ReduceBeatInflow, prior.Costs().ReduceBeatInflow; got != want {
			t.Errorf("quoted %t: got %v, want %v", quoted, got, want)
		}
	}
}

func TestAFewLargeCallsMoveACostFarFromItsPrior(t *testing.T) {
	const efficiency = 0.2
	slow := &model.Calibration{Product: model.A2, Costs: []model.FittedCost{{Key: model.HCCS.EfficiencyKey(), Value: efficiency}}}
	points := slices.DeleteFunc(synthetic(clusterOf(model.A2, slow, false), 1, 2), func(p calibrate.Point) bool { return p.Bytes < 128*model.MiB })
	fitted := clusterOf(model.A2, fitTo(clusterOf(model.A2, nil, false), points).Calibration, false)
	if got := fitted.Costs().Links[model.HCCS].Efficiency; math.Abs(got/efficiency-1) > 0.1 {
		t.Errorf("got an efficiency of %.3f, want %v", got, efficiency)
	}
}
