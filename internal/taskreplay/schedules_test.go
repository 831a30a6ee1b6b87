package taskreplay

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// traffic is the bytes that a schedule puts on each kind of link.
func traffic(s schedule.Schedule, group *topology.Group) (bytes [model.LinkCount]float64) {
	var route engine.Route
	var sends []schedule.Send
	for _, transfer := range s.Transfers {
		for rank := range int32(group.Ranks()) {
			sends = transfer.Pattern.Sends(rank, sends[:0])
			for _, send := range sends {
				group.Route(rank, send.To, transfer.Via, &route)
				bytes[route.Path.Link] += send.Share * float64(transfer.Bytes)
			}
		}
	}
	for _, part := range s.Parts {
		for link, moved := range traffic(part, group) {
			bytes[link] += moved * float64(max(1, s.Count))
		}
	}
	return bytes
}

// apart is how far a figure is from the true one, as a signed share of it.
func apart(got, want float64) float64 {
	if got == want {
		return 0
	}
	return min(9.99, got/want-1)
}

// worstLink is the largest difference in bytes on any kind of link between ranks.
func worstLink(got [model.LinkCount]float64, want func(model.Link) float64) (worst float64) {
	for _, link := range []model.Link{model.SIO, model.HCCS, model.PCIe, model.RoCE} {
		if off := apart(got[link], want(link)); math.Abs(off) > math.Abs(worst) {
			worst = off
		}
	}
	return worst
}

func execution(t *testing.T, predictor *predict.Predictor, group *topology.Group, call model.Call, run algorithms.Run) float64 {
	costs := group.Cluster().Costs()
	prepared := testenv.Must(predictor.Prepare(t.Context(), call, run))
	return float64(testenv.Must(prepared.Time(t.Context(), &costs, model.Device)).Execution)
}

// differences are those between a schedule and HCCL's tasks, for each call of one executor.
type differences struct{ time, tasks, streams, links, copies []float64 }

func span(values []float64) string {
	return fmt.Sprintf("%+4.0f..%+4.0f%%", 100*slices.Min(values), 100*slices.Max(values))
}

func sizes(values []float64) []float64 {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = math.Abs(value)
	}
	return values
}

// Under the replay's own costs, nothing is fitted: any difference is the schedule's.
func TestSchedulesFollowTheTasks(t *testing.T) { onSampleAndAll(t, schedulesFollowTheTasks) }

func schedulesFollowTheTasks(t *testing.T, calls []recorded, files *graphFiles) {
	const farthest = 0.2 // in time, for any one call
	groups := newPredictors(withReplayCosts)
	executors, seen := map[string]*differences{}, map[string]bool{}
	var times []float64
	for _, c := range calls {
		predictor, group := groups.of(c)
		run, err := predictor.Run(c.call, c.settings)
		if err != nil || run.Executor != c.row["executor"] {
			t.Errorf("%v: runs %q, %v", c, run.Executor, err)
			continue
		}
		key := fmt.Sprint(c.row["file"], c.row["graph"], run.Choice)
		if seen[key] {
			continue
		}
		seen[key] = true
		graph, steps, want := files.of(c), run.Schedule(), number(c.row["replay_us"])
		if want == 0 {
			want = float64(replayOn(group, graph))
		}
		name := c.product.String() + " " + run.Executor
		if executors[name] == nil {
			executors[name] = &differences{}
		}
		d, got := executors[name], execution(t, predictor, group, c.call, run)
		tasks, streams := graph.Busiest()
		moved, recordedBytes := traffic(steps, group), graph.Traffic()
		link := worstLink(moved, func(link model.Link) float64 { return float64(recordedBytes[link]) })
		copies := apart(moved[model.Memory], float64(recordedBytes[model.Memory]))
		d.time, d.tasks = append(d.time, apart(got, want)), append(d.tasks, apart(float64(steps.Tasks()), float64(tasks)))
		d.streams = append(d.streams, apart(float64(steps.Streams()), float64(streams)))
		d.links, d.copies, times = append(d.links, link), append(d.copies, copies), append(times, apart(got, want))
		if math.Abs(apart(got, want)) > farthest || math.Abs(link) > 0.05 {
			t.Errorf("%v: %.1f us for %.1f, and a link's bytes differ by %+.0f%%", c, got, want, 100*link)
		}
		if *only != "" {
			fmt.Printf("%+6.1f%% %9.2f us for %9.2f; tasks %d for %d; streams %d for %d; links %+.0f%%; copies %+.0f%%; %v %v\n",
				100*apart(got, want), got, want, steps.Tasks(), tasks, steps.Streams(), streams, 100*link, 100*copies, c, run.Levels())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(executors)) {
		d := executors[name]
		t.Logf("time %s (median %4.1f%%) tasks %s streams %s links %s copies %s %3d %s", span(d.time), 100*quantile(sizes(d.time), 0.5),
			span(d.tasks), span(d.streams), span(d.links), span(d.copies), len(d.time), name)
	}
	wantWithin(t, sizes(times), 0.005, 0.03)
}

func TestBytesOnEachKindOfLink(t *testing.T) {
	groups, within, all := newPredictors(func(*topology.Spec) {}), 0, 0
	for _, c := range recordedCalls(t, testenv.Shared(t, "hccl-runs/traffic.csv.gz")) {
		predictor, group := groups.of(c)
		run, err := predictor.Run(c.call, c.settings)
		if (err != nil) == (c.row["outcome"] == "ok") {
			t.Errorf("%v is %s: %v", c, c.row["outcome"], err)
		}
		if all++; err != nil {
			if c.row["outcome"] != "ok" {
				within++
			}
			continue
		}
		steps := run.Schedule()
		moved, want := traffic(steps, group), func(link model.Link) float64 { return number(c.row["all_"+link.String()]) }
		off := worstLink(moved, want)
		if math.Abs(off) <= 0.02 {
			within++
		}
		if math.Abs(off) > 0.02 || *only != "" {
			t.Logf("links %+.0f%% (sio %.0f for %.0f, hccs %.0f for %.0f, pcie %.0f for %.0f, roce %.0f for %.0f); copies %+.0f%%; tasks %d for %s on rank 0; %v",
				100*off, moved[model.SIO], want(model.SIO), moved[model.HCCS], want(model.HCCS), moved[model.PCIe], want(model.PCIe),
				moved[model.RoCE], want(model.RoCE), 100*apart(moved[model.Memory], number(c.row["all_local_copy"])), steps.Tasks(), c.row["tasks"], c)
		}
	}
	t.Logf("%d of %d calls are within 2%% on every kind of link", within, all)
	if float64(within) < 0.99*float64(all) {
		t.Error("want 99%")
	}
}
