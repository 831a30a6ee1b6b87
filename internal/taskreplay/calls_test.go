package taskreplay

import (
	"cmp"
	"compress/gzip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

var only = flag.String("only", "", "a regular expression: compare just the calls whose description matches, and list each")

// recorded is a call that HCCL's own code has run.
type recorded struct {
	row      testenv.Row
	topology string
	product  model.Product
	call     model.Call
	settings env.Settings
}

func number(text string) float64 { return testenv.Must(strconv.ParseFloat(cmp.Or(text, "0"), 64)) }

// onSampleAndAll runs a test on the folder of the four layouts that the repository holds, and on that of all of them.
func onSampleAndAll(t *testing.T, test func(t *testing.T, calls []recorded, files *graphFiles)) {
	in := func(t *testing.T, folder string) {
		test(t, recordedCalls(t, filepath.Join(folder, "tasks.csv")), &graphFiles{folder: filepath.Join(folder, "tasks")})
	}
	t.Run("sample", func(t *testing.T) { in(t, "testdata") })
	t.Run("all", func(t *testing.T) { in(t, testenv.Shared(t, "hccl-runs")) })
}

// wantWithin fails unless the median and the 90th percentile of the errors are within the limits.
func wantWithin(t *testing.T, errs []float64, median, p90 float64) {
	t.Helper()
	if len(errs) == 0 {
		testenv.Missing(t, "no call was compared")
	}
	gotMedian, gotP90 := quantile(errs, 0.5), quantile(errs, 0.9)
	t.Logf("%d calls: median %.2f%%, p90 %.2f%%", len(errs), 100*gotMedian, 100*gotP90)
	if gotMedian > median || gotP90 > p90 {
		t.Errorf("want at most %g%% and %g%%", 100*median, 100*p90)
	}
}

func recordedCalls(t *testing.T, path string) []recorded {
	var calls []recorded
	wanted := regexp.MustCompile(*only)
	for _, row := range testenv.ReadCSV(t, path) {
		c := recorded{row: row, product: testenv.Must(model.ParseProduct(row["product"]))}
		if !wanted.MatchString(c.String()) {
			continue
		}
		list := func(column string) string {
			if counts := row[column]; strings.Contains(counts, "+") {
				return "[" + strings.ReplaceAll(counts, "+", ", ") + "]"
			}
			return row[column]
		}
		servers := "servers: " + row["servers_per_superpod"]
		if c.product == model.A3 {
			servers = fmt.Sprintf("superpods: %s, servers_per_superpod: %s", row["superpods"], list("servers_per_superpod"))
		}
		c.topology = fmt.Sprintf("{product: %q, %s, ranks_per_server: %s}", row["product"], servers, list("ranks_per_server"))
		c.call = model.Call{
			Op: testenv.Must(model.ParseOp(row["op"])), Bytes: model.Bytes(number(row["bytes"])),
			DType:     testenv.Must(model.ParseDType(cmp.Or(row["dtype"], "fp16"))),
			Reduction: testenv.Must(model.ParseReduction(cmp.Or(row["reduce"], "sum"))),
			ZeroCopy:  row["zero_copy"] != "", Captured: row["capture"] != "",
		}
		var vars []env.Var
		for _, item := range append(strings.Fields(row["other_env"]), "HCCL_ALGO="+row["hccl_algo"], "HCCL_BUFFSIZE="+row["buffsize_mb"],
			"HCCL_DETERMINISTIC="+row["deterministic"], "HCCL_OP_EXPANSION_MODE="+row["expansion"]) {
			if name, value, _ := strings.Cut(item, "="); value != "" {
				vars = append(vars, env.Var{Name: name, Value: value})
			}
		}
		var err error
		if c.settings, _, err = env.Parse(c.product, vars); err != nil {
			t.Fatalf("%v: %v", c, err)
		}
		calls = append(calls, c)
	}
	if len(calls) == 0 {
		testenv.Missing(t, fmt.Sprintf("no call of %s matches %q", path, *only))
	}
	return calls
}

func (c recorded) String() string {
	r := c.row
	text := fmt.Sprintf("%s-%sx%s", r["product"], r["servers_per_superpod"], r["ranks_per_server"])
	if r["graph"] != "" {
		text = strings.TrimSuffix(r["file"], ".csv.gz") + " " + r["graph"]
	} else {
		text += " pods=" + r["superpods"]
	}
	text += fmt.Sprintf(" %s %s %s", r["executor"], r["op"], r["bytes"])
	for _, column := range []string{"group", "hccl_algo", "deterministic", "buffsize_mb", "expansion", "other_env", "zero_copy", "capture"} {
		if r[column] != "" {
			text += fmt.Sprintf(" %s=%s", column, strings.TrimPrefix(r[column], "level0:NA;"))
		}
	}
	return text
}

// predictors makes each group once, with the costs that the edit gives its topology.
type predictors struct {
	edit   func(*topology.Spec)
	groups map[string]*topology.Group
	made   map[*topology.Group]*predict.Predictor
}

func newPredictors(edit func(*topology.Spec)) *predictors {
	return &predictors{edit, map[string]*topology.Group{}, map[*topology.Group]*predict.Predictor{}}
}

func (p *predictors) of(c recorded) (*predict.Predictor, *topology.Group) {
	key := c.topology + c.row["group"]
	if p.groups[key] == nil {
		spec := testenv.Must(topology.Parse("test.yaml", []byte(c.topology)))
		p.edit(&spec)
		cluster := testenv.Must(topology.Build(spec))
		group := cluster.All()
		if size, stride, given := strings.Cut(c.row["group"], ":"); given {
			group = testenv.Must(cluster.Group(int(number(size)), int(number(stride))))
		}
		p.groups[key], p.made[group] = group, predict.New(group, predict.Options{})
	}
	return p.made[p.groups[key]], p.groups[key]
}

// withReplayCosts gives a topology the replay's own costs, and none of the others.
func withReplayCosts(spec *topology.Spec) {
	m := MachineOf(spec.Product)
	costs := model.Costs{Copy: m.Start, Fork: m.Sync, ServerHop: m.ServerHop, Inflow: m.Inflow}
	links := []model.Link{model.HCCS, model.RoCE, model.Memory}
	switch spec.Product {
	case model.A3:
		links = append(links, model.SIO)
	case model.A2Box16, model.Ascend910:
		links = append(links, model.PCIe)
	}
	for _, link := range links {
		spec.Links[link].Bandwidth = m.Rates[link]
		costs.Links[link] = model.LinkCosts{Efficiency: 1, Latency: m.Latency, Handshake: 2 * m.Notify}
	}
	costs.Links[model.Memory] = model.LinkCosts{Efficiency: 1}
	costs.Links[model.RoCE] = model.LinkCosts{Efficiency: 1, Latency: m.RoCE, Handshake: m.Start + m.Notify}
	spec.Calibration = &model.Calibration{Product: spec.Product}
	for _, cost := range model.CostTable() {
		spec.Calibration.Costs = append(spec.Calibration.Costs, model.FittedCost{Key: cost.Key, Value: *cost.In(&costs)})
	}
}

// graphFiles reads the task files of a folder, and keeps the last.
type graphFiles struct {
	folder, name string
	graphs       map[int]Graph
}

func (f *graphFiles) of(c recorded) Graph {
	if f.name != c.row["file"] {
		file := testenv.Must(os.Open(filepath.Join(f.folder, c.row["file"])))
		defer file.Close()
		f.name, f.graphs = c.row["file"], testenv.Must(ReadGraphs(testenv.Must(gzip.NewReader(file))))
	}
	return f.graphs[int(number(c.row["graph"]))]
}

func replayOn(group *topology.Group, graph Graph) model.Time {
	return testenv.Must(MachineOf(group.Product()).Replay(graph, func(rank int) int { return group.Place(rank).Server }))
}

// quantile is the value that the given share of them does not exceed.
func quantile(values []float64, share float64) float64 {
	return slices.Sorted(slices.Values(values))[min(len(values)-1, int(share*float64(len(values))))]
}
