package fit

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// fourServers is a cluster of A2, with further lines of its topology file.
func fourServers(more string) *topology.Cluster {
	return testenv.Must(topology.Build(testenv.Must(topology.Parse("a2.yaml", []byte("product: a2\nservers: 4\n"+more)))))
}

// campaign is a sparse sweep of our own predictions, with noise.
func campaign(truth *topology.Cluster, seed uint64, noise float64, groups ...calibrate.Point) []calibrate.Point {
	if groups == nil {
		groups = []calibrate.Point{{Ranks: 2}, {Ranks: 8}, {Ranks: 16}, {Ranks: 32}}
	}
	var points []calibrate.Point
	for _, point := range groups {
		for _, point.Op = range []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter, model.Broadcast, model.AllToAll} {
			for _, point.Bytes = range []model.Bytes{8 * model.KiB, 2 * model.MiB, 16 * model.MiB, 128 * model.MiB, model.GiB} {
				point.File, point.Line = "points.csv", len(points)+2
				points = append(points, point)
			}
		}
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i, c := range place(truth, points) {
		points[i].Time = estimate(c).Time * model.Time(math.Exp(noise*random.NormFloat64()))
	}
	return points
}

func edited(points []calibrate.Point, edit func(*calibrate.Point)) []calibrate.Point {
	points = slices.Clone(points)
	for i := range points {
		edit(&points[i])
	}
	return points
}

func TestMistakesAreDoubted(t *testing.T) {
	clean := campaign(fourServers(""), 1, 0.03)
	slowNIC := campaign(fourServers("degraded: [{rank: 3, link: roce, factor: 0.5}]"), 1, 0.03)
	healthyPair := campaign(fourServers(""), 2, 0.03, calibrate.Point{Ranks: 2, Servers: 2})[:5] // its allreduce
	for name, c := range map[string]struct {
		points []calibrate.Point
		cause  string
	}{
		"a slow NIC":                  {slowNIC, slowLink},
		"a slow NIC, a healthy pair":  {slices.Concat(slowNIC, healthyPair), slowLink},
		"a slow NIC in the last host": {campaign(fourServers("degraded: [{rank: 30, link: roce, factor: 0.4}]"), 1, 0.03), slowLink},
		"NICs of half the rate":       {campaign(fourServers("links: {roce: {bandwidth: 100 Gb/s}}"), 1, 0.03), otherRate},
		"elements for bytes":          {edited(clean, func(p *calibrate.Point) { p.Bytes /= 2 }), elements},
		"nanoseconds":                 {edited(clean, func(p *calibrate.Point) { p.Time *= 1000 }), otherUnit},
		"per-rank sizes": {edited(clean, func(p *calibrate.Point) {
			if p.Op.Shared() {
				p.Bytes /= model.Bytes(p.Ranks)
			}
		}), perRank},
		"one file in elements": {slices.Concat(clean, edited(clean[:25], func(p *calibrate.Point) { p.File, p.Bytes = "b.csv", p.Bytes/2 })), elements},
	} {
		t.Run(name, func(t *testing.T) {
			result := fitTo(fourServers(""), c.points)
			if !slices.ContainsFunc(result.Doubts, func(d Doubt) bool { return slices.Contains(d.Causes, c.cause) }) {
				t.Errorf("the doubts are %q; want one that names %q", result.Doubts, c.cause)
			}
		})
	}
}

// An alltoall shows a slow NIC at once. Without one, a healthy pair must not hide it.
func TestAHealthyPairDoesNotHideASlowNIC(t *testing.T) {
	pair := campaign(fourServers(""), 2, 0.03, calibrate.Point{Ranks: 2, Servers: 2})
	for _, rank := range []string{"3", "30"} {
		points := slices.Concat(campaign(fourServers("degraded: [{rank: "+rank+", link: roce, factor: 0.5}]"), 1, 0.03), pair)
		points = slices.DeleteFunc(points, func(p calibrate.Point) bool { return p.Op == model.AllToAll })
		doubts := fitTo(fourServers(""), points).Doubts
		if !slices.ContainsFunc(doubts, func(d Doubt) bool { return slices.Contains(d.Causes, slowLink) }) {
			t.Errorf("with a slow NIC on rank %s, the doubts are %q", rank, doubts)
		}
	}
}

func TestImpossibleTimesAreRefused(t *testing.T) {
	for name, points := range map[string][]calibrate.Point{
		"milliseconds":           edited(campaign(fourServers(""), 1, 0.03), func(p *calibrate.Point) { p.Time /= 1000 }),
		"NICs of twice the rate": campaign(fourServers("links: {roce: {bandwidth: 400 Gb/s}}"), 1, 0.03, calibrate.Point{Ranks: 2, Servers: 2}),
	} {
		cluster := fourServers("")
		_, err := Costs(t.Context(), model.A2, place(cluster, points), cluster.CostBasis(), nil)
		if fault, ok := errors.AsType[*input.Error](err); !ok || fault.Line == 0 || !strings.Contains(fault.Problem, "physical limit") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCleanNoisyDataPass(t *testing.T) {
	for seed, c := range []struct {
		cluster *topology.Cluster
		noise   float64
	}{
		{fourServers(""), 0.01}, {fourServers(""), 0.03}, {fourServers(""), 0.08}, {clusterOf(model.A3, nil, false), 0.05},
		{fourServers("degraded: [{rank: 3, link: roce, factor: 0.5}]"), 0.03}, // a fault that the topology describes
	} {
		if result := fitTo(c.cluster, campaign(c.cluster, uint64(seed), c.noise)); len(result.Doubts)+len(result.Warnings) > 0 {
			t.Errorf("seed %d: doubts %q and warnings %q", seed, result.Doubts, result.Warnings)
		}
	}
}

func TestCalibratedHoldsOnlyNearTheMeasurements(t *testing.T) {
	truth := fourServers("")
	points := slices.DeleteFunc(campaign(truth, 1, 0.03, calibrate.Point{Ranks: 16}), func(p calibrate.Point) bool { return p.Bytes > 16*model.MiB })
	fitted := testenv.Must(topology.Build(topology.Spec{Product: model.A2, Servers: 16, Calibration: throughFile(fitTo(truth, points))}))
	for name, c := range map[string]struct {
		point calibrate.Point
		want  predict.Evidence
	}{
		"as measured":                {calibrate.Point{Ranks: 16, Bytes: 16 * model.MiB}, predict.Calibrated},
		"twice the ranks and size":   {calibrate.Point{Ranks: 32, Bytes: 32 * model.MiB}, predict.Calibrated},
		"far more ranks":             {calibrate.Point{Ranks: 128, Bytes: 16 * model.MiB}, predict.Assumed},
		"far larger":                 {calibrate.Point{Ranks: 16, Bytes: 4 * model.GiB}, predict.Assumed},
		"set by the host's sync":     {calibrate.Point{Ranks: 16, Bytes: 8 * model.KiB, Timing: model.Synced}, predict.Assumed},
		"hardly changed by the sync": {calibrate.Point{Ranks: 16, Bytes: 64 * model.MiB, Timing: model.Synced}, predict.Calibrated},
	} {
		c.point.Op = model.AllGather
		if got := estimate(place(fitted, []calibrate.Point{c.point})[0]).Evidence; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAMissWidensTheRangeOnlyWhereItWasSeen(t *testing.T) {
	truth := fourServers("")
	missed := func(p calibrate.Point) bool {
		return p.Op == model.AllReduce && p.Ranks == 8 && p.Bytes >= 32*model.MiB && p.Bytes <= 128*model.MiB
	}
	points := edited(synthetic(truth, 1, 4, 8), func(p *calibrate.Point) {
		if missed(*p) {
			p.Time *= 1.5
		}
	})
	for _, c := range place(clusterOf(model.A2, throughFile(fitTo(truth, points)), false), points) {
		switch e := estimate(c); {
		case missed(c.Point) && (c.Time > e.High || e.Low < e.Time/1.2):
			t.Errorf("%v took %v, and its range is %v to %v", c.Bytes, c.Time, e.Low, e.High)
		case !missed(c.Point) && e.High > 1.2*e.Time:
			t.Errorf("%v of %v on %d ranks has a range up to %v for %v", c.Op, c.Bytes, c.Ranks, e.High, e.Time)
		}
	}
}
