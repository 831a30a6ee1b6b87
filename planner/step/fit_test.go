package step

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gopkg.in/yaml.v3"

	"hcclsim/internal/testenv"
	"hcclsim/internal/testenv/runs"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

var update = flag.Bool("update", false, "refit the compute costs, and rewrite fitted.yaml")

// sample is a timed run, ready to be estimated under any costs.
type sample struct {
	runs.Run
	family    string // samples of one family are held out together
	job       *workload.TrainingJob
	estimator *Estimator
	timer     timer
}

// source is a set of runs, with what its topology has besides the product and the servers.
type source struct {
	set, topology string
	keep          func(runs.Run) bool // nil for all
}

// fitting is the runs that a product's costs are fitted to.
type fitting struct {
	product model.Product
	credit  string
	sources []source
	family  func(runs.Run) string
}

func onDevice(device string) func(runs.Run) bool {
	return func(r runs.Run) bool { return r["device"] == device }
}

// isLong leaves out short A3 steps: most are means of four, which seem to include one that took 2 s longer.
func isLong(r runs.Run) bool { return r.Step() >= 10*model.Second }

var leadingLetters = regexp.MustCompile(`^[A-Za-z]+`)

func modelFamily(r runs.Run) string {
	return strings.TrimPrefix(strings.ToLower(leadingLetters.FindString(r["model"])), "chat")
}
func modelName(r runs.Run) string { return r["model"] }
func degreesOf(r runs.Run) string { return "tp " + r["tp"] + ", pp " + r["pp"] }

var fittings = []fitting{
	{model.A2, "the README of Ascend/MindSpeed-LLM, 2024", []source{{"a2-modellink-readme", "", onDevice("a2")}}, modelFamily},
	{model.A3, "Qwen3 runs in Kingsley-Yoimiya/lab-workspace, 2026", []source{{"a3-qwen3-layouts", "", isLong}}, degreesOf},
	{
		model.A100, "VIA-Research/vTrain, and Korthikanti et al. 2022",
		[]source{{"a100-vtrain-multi", "nics_per_server: 4", nil}, {"a100-megatron-2022", "", nil}},
		func(r runs.Run) string { return either(r["framework"] == "Megatron-DeepSpeed", r["model"], "2022") },
	},
	{model.B200, "MooreThreads/SimuMax, release 1.2", []source{{"b200-simumax", "", nil}}, modelName},
}

func (f fitting) samples(t *testing.T) (samples []sample) {
	t.Helper()
	for _, from := range f.sources {
		estimators := map[string]*Estimator{}
		for _, run := range runs.Dense(t, from.set) {
			if run.Step() == 0 || from.keep != nil && !from.keep(run) {
				continue
			}
			w, err := run.Workload(f.product)
			topo := fmt.Sprintf("{product: %v, servers: %d, %s}", f.product, run.Count("ranks")/run.Count("ranks_per_server"), from.topology)
			if estimators[topo] == nil {
				estimators[topo] = estimatorOn(topo)
			}
			e := estimators[topo]
			if err == nil {
				err = e.refuse(w.Training)
			}
			if err != nil {
				t.Errorf("%s, row %s: %v", from.set, run["id"], err)
				continue
			}
			open := testenv.Must(e.channelsOf(w.Training, e.present))
			samples = append(samples, sample{run, f.family(run), w.Training, e, timer{ctx: t.Context(), channels: open}})
		}
	}
	return samples
}

// under estimates the sample with other costs.
func (s sample) under(c costs, rounds int) Step {
	e, device := *s.estimator, *s.estimator.device
	device.costs, e.device = c, &device
	return testenv.Must(e.estimate(s.job, s.timer, rounds))
}

// miss is the distance between the logarithms of the estimate and the measurement.
func (s sample) miss(estimate model.Time) float64 { return math.Log(float64(estimate / s.Step())) }

// priorWidths is how far each cost may well lie from its start, as a distance between logarithms.
var priorWidths = costs{matmulRate: 0.1, attentionRate: 0.2, vectorRate: 0.3, operatorTime: 0.7, lossBytes: 0.5, fusedHiding: 0.3, straggling: 1, stepOverhead: 1}

// fitCosts is Gauss-Newton on the costs' logarithms, with a Cauchy loss, since some runs are surely joined to the wrong script.
// A cost is determined if the runs narrow its prior.
func fitCosts(start costs, samples []sample) (fitted costs, determined [costCount]bool) {
	const n, noise, nudge, iterations, longestMove = int(costCount), 0.07, 0.01, 8, 0.7
	fitted = start
	var frozen [costCount]bool
	for iteration := range iterations {
		normal, downhill := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
		for _, s := range samples {
			miss, slopes := s.miss(s.under(fitted, sketchRounds).Time), mat.NewVecDense(n, nil)
			for c := range n {
				if frozen[c] {
					continue
				}
				nudged := fitted
				nudged[c] *= math.Exp(nudge)
				slopes.SetVec(c, (s.miss(s.under(nudged, sketchRounds).Time)-miss)/nudge)
			}
			weight := 1 / (noise*noise + miss*miss)
			normal.SymRankOne(normal, weight, slopes)
			downhill.AddScaledVec(downhill, -weight*miss, slopes)
		}
		for c, width := range priorWidths {
			if iteration == iterations/2 {
				determined[c] = normal.At(c, c)*width*width > 1
				frozen[c] = !determined[c]
			}
			width = either(frozen[c], 1e-6, width)
			normal.SetSym(c, c, normal.At(c, c)+1/(width*width))
			downhill.SetVec(c, downhill.AtVec(c)-math.Log(fitted[c]/start[c])/(width*width))
		}
		var move mat.VecDense
		if err := move.SolveVec(normal, downhill); err != nil {
			panic(err)
		}
		for c := range fitted {
			fitted[c] = either(frozen[c], start[c], fitted[c]*math.Exp(max(-longestMove, min(move.AtVec(c), longestMove))))
		}
	}
	return fitted, determined
}

// heldOut gives each sample's miss under costs that were fitted without its family.
func heldOut(start costs, samples []sample) (misses []float64) {
	without := map[string]costs{}
	for _, s := range samples {
		if _, done := without[s.family]; !done {
			without[s.family], _ = fitCosts(start, others(samples, s.family))
		}
		misses = append(misses, s.miss(s.under(without[s.family], exactRounds).Time))
	}
	return misses
}

func others(samples []sample, family string) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.family == family })
}

func mapped[T, U any](items []T, f func(T) U) []U {
	all := make([]U, len(items))
	for i, item := range items {
		all[i] = f(item)
	}
	return all
}

func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Round(share*float64(len(values)-1)))]
}

func threeDigits(value float64) float64 {
	return testenv.Must(strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64))
}

// TestFittedCosts checks that fitted.yaml is what the runs give. With -update it writes the file.
func TestFittedCosts(t *testing.T) {
	fits := map[string]fit{}
	for _, f := range fittings {
		p, _ := presetOf(f.product)
		samples := f.samples(t)
		fitted, determined := fitCosts(p.start, samples)
		result := fit{Source: fmt.Sprintf("%d runs: %s", len(samples), f.credit), Costs: map[string]float64{}}
		for c, row := range costTable {
			if determined[c] {
				result.Costs[row.name] = threeDigits(fitted[c])
			}
			if stored := cmp.Or(fitOf(p).Costs[row.name], p.start[c]); !*update && !near(stored, fitted[c], 0.1) {
				t.Errorf("%s: %s is stored as %v, and fits as %.3g: run this test with -update", p.name, row.name, stored, fitted[c])
			}
		}
		if *update {
			result.Spread = threeDigits(quantile(mapped(heldOut(p.start, samples), math.Abs), 0.8))
			result.MostRanks = slices.Max(mapped(samples, func(s sample) int { return s.job.Ranks }))
			fits[p.name] = result
		}
	}
	if *update {
		const header = "# Written by `go test ./planner/step -run TestFittedCosts -update`. costs.go has the units.\n"
		if err := os.WriteFile("fitted.yaml", append([]byte(header), testenv.Must(yaml.Marshal(fits))...), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
