package fit

import (
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/topology"
)

// withoutKernelFit is the preset with its MoE costs as they were before the fit. Its links stay fitted, to collectives.
func withoutKernelFit(cluster *topology.Cluster, quoted model.CostBasis) model.CostBasis {
	basis := cluster.CostBasis()
	basis.Costs.MoE, basis.Uncertainty = quoted.Costs.MoE, quoted.Uncertainty
	return basis
}

// Each EP size is predicted by a fit to the others. With -v this prints the errors.
func TestKernelsOnHeldOutSizes(t *testing.T) {
	for _, c := range []struct {
		set           string
		product       model.Product
		median, worst float64
	}{
		{"moe-a3", model.A3, 0.1, 0.25},
		{"moe-a2-deepep", model.A2, 0.15, 0.3},
		{"moe-950", model.Ascend950DT, 0.15, 0.4},
	} {
		points := testenv.Must(calibrate.Read([]string{testenv.Shared(t, "measurements/"+c.set+"/kernels.csv")}, calibrate.Defaults{}, nil)).Points
		cluster := testenv.Must(topology.Build(topology.Spec{Product: c.product, Servers: 8}))
		prior := withoutKernelFit(cluster, clusterOf(c.product, nil, true).CostBasis())
		fitted := map[int]model.Costs{}
		var errors []float64
		for _, held := range place(cluster, points) {
			costs, known := fitted[held.Ranks]
			if !known {
				seen := slices.DeleteFunc(slices.Clone(points), func(p calibrate.Point) bool { return p.Ranks == held.Ranks })
				costs = costsOf(prior.Costs, testenv.Must(Costs(t.Context(), c.product, place(cluster, seen), prior, nil)))
				fitted[held.Ranks] = costs
			}
			prepared := testenv.Must(held.Predictor.Prepare(t.Context(), held.Call, held.Run))
			errors = append(errors, math.Abs(float64(testenv.Must(prepared.Time(t.Context(), &costs, held.Timing)).Total/held.Time)-1))
		}
		median, worst := calibrate.Quantile(0.5, errors), slices.Max(errors)
		t.Logf("%s: median %.3f, worst %.3f", c.set, median, worst)
		if median > c.median || worst > c.worst {
			t.Errorf("%s: errors of %.3f and %.3f exceed %g and %g", c.set, median, worst, c.median, c.worst)
		}
	}
}

func costsOf(costs model.Costs, result *Result) model.Costs {
	for _, cost := range model.CostTable() {
		if at := slices.IndexFunc(result.Costs, func(c Change) bool { return c.Key == cost.Key }); at >= 0 {
			*cost.In(&costs) = result.Costs[at].After
		}
	}
	return costs
}

func TestKernelsMoveOnlyTheirOwnCosts(t *testing.T) {
	path := testenv.WriteIn(t, t.TempDir(), "kernels.csv", `ep,tokens,hidden,top_k,experts,dispatch_dtype,kernel,op,time_us
16,8,4096,8,128,int8,V2,dispatch,100
16,32,4096,8,128,int8,V2,dispatch,112
16,128,4096,8,128,int8,V2,dispatch,160
32,128,4096,8,128,int8,V2,dispatch,170
`)
	points := testenv.Must(calibrate.Read([]string{path}, calibrate.Defaults{}, nil)).Points
	own := throughFile(fitTo(clusterOf(model.A3, nil, false), points))
	if len(own.Covered) > 0 || slices.ContainsFunc(own.Costs, func(c model.FittedCost) bool { return !strings.HasPrefix(c.Key, "moe_") }) {
		t.Errorf("the fit speaks of collectives: %+v", own)
	}
	for _, c := range place(clusterOf(model.A3, own, false), points) {
		if got := estimate(c); got.Evidence != "calibrated" || math.Abs(float64(got.Time/c.Time)-1) > 0.06 {
			t.Errorf("line %d: got %+v for %v", c.Line, got, c.Time)
		}
	}
}
