package profile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

const process = `{"name": "process_name", "pid": 7, "tid": 0, "args": {"name": "Communication"}, "ph": "M"}`

// The digits of these groups are those of the calls in a published profile.
const fourRanks = `{"distributed_args": {"world_size": 4}, "parallel_group_info": {
	"group_name_0": {"group_name": "default_group", "global_ranks": [0, 1, 2, 3]},
	"group_name_7": {"group_name": "dp_cp", "global_ranks": [2, 3]},
	"group_name_13": {"group_name": "mp", "global_ranks": [0, 2]}}}`

func call(op string, digits int, duration float64, args string) string {
	return fmt.Sprintf(`{"name": "hcom_%s__%03d_0_1", "pid": 7, "tid": %d, "ts": "1.5", "dur": %g, "args": {%s}, "ph": "X"}`, op, digits, digits, duration, args)
}

func halves(count int) string { return fmt.Sprintf(`"data_type": "BFP16", "count": %d`, count) }

func list(events ...string) string { return "[\n" + strings.Join(events, ",\n") + "\n]" }

// folder writes a rank's folder, with no metadata if that is empty.
func folder(t *testing.T, trace, meta string) string {
	t.Helper()
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(dir, outputFolder), 0o755), os.WriteFile(filepath.Join(dir, outputFolder, traceName), []byte(trace), 0o644))
	if meta != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, metadataName), []byte(meta), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t *testing.T, path string, options Options) workload.Workload {
	t.Helper()
	w, err := Read(t.Context(), path, options)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func wantFault(t *testing.T, path string, options Options, text string) {
	t.Helper()
	_, err := Read(t.Context(), path, options)
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}

func TestPublishedTraces(t *testing.T) {
	for _, sample := range []string{"ddp-8rank-level0", "ddp-8rank-db", "ddp-8rank-level1/rank0", "ddp-8rank-level1/rank0/" + outputFolder + "/" + traceName} {
		path := testenv.Shared(t, "samples/profiles/"+sample)
		var options Options
		if sample == "ddp-8rank-level0" { // it has no tasks to show the peers
			wantFault(t, path, options, GroupSizeFlag)
			options.GroupSize = 8
		}
		w := read(t, path, options)
		if len(w.Communicators) != 1 || w.Ranks != 8 || len(w.Communicators[0].Traffic) != 4 {
			t.Fatalf("%s: %+v", sample, w)
		}
		for i, count := range []model.Bytes{4097000, 16781312, 37752832, 2469696} {
			got := w.Communicators[0].Traffic[i]
			want := model.Call{Op: model.AllReduce, DType: model.FP32, Bytes: 4 * count}
			if !reflect.DeepEqual(got.Call, want) || got.Count != 1 || !strings.Contains(got.Source, "MESH-RING") {
				t.Errorf("%s: call %d is %+v, want one %+v", sample, i, got, want)
			}
		}
	}
}

func TestGroupsComeFromMetadata(t *testing.T) {
	if got := GroupHash("group_name_0"); got != 5862276093215481612 {
		t.Errorf("hash %d", got)
	}
	trace := list(call("allReduce", 612, 1, halves(8)), call("allGather", 691, 1, halves(8)), call("allReduce", 346, 1, halves(8)), process)
	w := read(t, filepath.Join(folder(t, trace, fourRanks), outputFolder, traceName), Options{GroupSize: 3})
	var got []string
	for _, c := range w.Communicators {
		got = append(got, fmt.Sprintf("%s %d %v %d", c.Name, c.Stride, c.Groups, c.Traffic[0].Call.Bytes))
	}
	want := []string{"default_group 1 [[0 1 2 3]] 16", "dp_cp 1 [[0 1] [2 3]] 32", "mp 2 [[0 2] [1 3]] 16"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGroupsWithTheSameDigits(t *testing.T) {
	twin := 1
	for GroupHash(fmt.Sprint("group_name_", twin))%1000 != 612 {
		twin++
	}
	meta := fmt.Sprintf(`{"parallel_group_info": {"group_name_0": {"global_ranks": [0, 1, 2, 3]}, "group_name_%d": {"group_name": "tp", "global_ranks": [0, 1]}}}`, twin)
	wantFault(t, folder(t, list(process, call("allReduce", 612, 1, halves(8))), meta), Options{}, "fit both")
	named := fmt.Sprintf(`{"name": "thread_name", "pid": 7, "tid": 612, "args": {"name": "Group group_name_%d Communication"}, "ph": "M"}`, twin)
	for _, trace := range []string{
		list(process, named, call("allReduce", 612, 1, halves(8))),
		list(process, call("allReduce", 612, 1, halves(8)+`, "rank_size": 2`)),
	} {
		if got := read(t, folder(t, trace, meta), Options{}).Communicators[0]; got.Name != "tp" || got.Size != 2 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSiblingsFillTheJobOrStayAway(t *testing.T) {
	for _, c := range []struct {
		ranks []int
		job   int
		want  string
	}{
		{[]int{5, 7}, 8, "[[0 2] [1 3] [4 6] [5 7]]"},
		{[]int{2, 3, 6, 7}, 8, "[[0 1 4 5] [2 3 6 7]]"},
		{[]int{0, 6}, 8, "[[0 6]]"},
		{[]int{1, 2}, 4, "[[1 2]]"},
	} {
		if got := fmt.Sprint(siblings(c.ranks, c.job)); got != c.want {
			t.Errorf("%v of %d: got %s, want %s", c.ranks, c.job, got, c.want)
		}
	}
}

func TestCountsBecomeBytes(t *testing.T) {
	for op, want := range map[string]model.Bytes{
		"allReduce": 200, "broadcast": 200, "reduce": 200, "send": 200, "receive": 200, "batchSendRecv": 200, "alltoallv": 200, "alltoAllVC": 200,
		"allGather": 800, "reduceScatter": 800, "scatter": 800, "alltoall": 800, "allGatherV": 800,
	} {
		w := read(t, folder(t, list(process, call(op, 1, 1, halves(100)+`, "rank_size": 4`)), ""), Options{})
		if got := w.Communicators[0].Traffic[0].Call; got.Bytes != want || got.DType != model.BF16 {
			t.Errorf("%s: got %+v, want %d bytes", op, got, want)
		}
	}
}

func TestMuchTimeInCallsThatAreLeftOutIsWarnedOf(t *testing.T) {
	for duration, want := range map[float64]string{1: "", 300: "75% of rank 0's time"} {
		events := list(process, call("allReduce", 1, 100, halves(8)), call("barrier", 1, duration, halves(8)))
		got := strings.Join(read(t, folder(t, events, ""), Options{GroupSize: 2}).Warnings, "")
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%v us left out beside 100: got %q, want %q", duration, got, want)
		}
	}
}

func TestStepsAndObservedTimes(t *testing.T) {
	events := []string{process, `{"name": "ProfilerStep#1", "ph": "X"}`, `{"name": "ProfilerStep#2", "ph": "X"}`,
		`{"name": "hcom_allReduce__001_0_1", "pid": 8, "tid": 1, "dur": 5, "ph": "X"}`, // the same call, as a kernel
		call("barrier", 1, 1, halves(8))}
	for _, duration := range []float64{30, 10, 100, 20} {
		events = append(events, call("allReduce", 1, duration, halves(8)))
	}
	w := read(t, folder(t, `{"unit": [1], "traceEvents": `+list(events...)+"}", ""), Options{GroupSize: 2})
	got := w.Communicators[0].Traffic
	if len(got) != 1 || got[0].Count != 2 || *got[0].Observed != (workload.Observed{Total: 80, Median: 25, Shortest: 10}) {
		t.Errorf("got %+v, observed %+v", got, got[0].Observed)
	}
	if !strings.Contains(strings.Join(w.Notes, "\n"), `"barrier" is unknown: 1`) {
		t.Errorf("notes %q do not mention the call that was left out", w.Notes)
	}
	events = append(events, call("alltoallv", 1, 1, halves(1030)), call("alltoallv", 1, 1, halves(1050)), call("alltoallv", 1, 1, halves(1070)))
	got = read(t, folder(t, list(events...), ""), Options{GroupSize: 2}).Communicators[0].Traffic
	if len(got) != 2 || got[0].Count != 4 || got[1].Count != 3 || got[1].Call.Bytes != 2100 {
		t.Errorf("with unequal steps, got %+v", got)
	}
}

func TestEveryCutIsCalledTruncated(t *testing.T) {
	trace := list(process, call("allReduce", 1, 1.5, halves(8)))
	path := filepath.Join(t.TempDir(), traceName)
	for length := range len(trace) {
		if err := os.WriteFile(path, []byte(trace[:length]), 0o644); err != nil {
			t.Fatal(err)
		}
		wantFault(t, path, Options{GroupSize: 2}, "is truncated")
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	good := list(process, call("allReduce", 612, 1, halves(8)))
	for _, c := range []struct{ trace, meta, want string }{
		{`{"step": {}}`, "", "not a list of trace events"},
		{"[1]", "", "not a list of trace events"},
		{"\x1f\x8b", "", "uncompressed"},
		{"[]", "", "no hcom_ call"},
		{good + good, "", "damaged after event 2"},
		{list(process, "{oops}"), "", "damaged after event 1"},
		{`[{"name": "` + strings.Repeat("x", int(2*largestEvent)), "", "longer than 16 MiB"},
		{list(process, call("allReduce", 1, -1, halves(8))), "", "trace_view.json:3: dur"},
		{list(process, call("allReduce", 1, 1, "")), "", "allreduce has no count"},
		{list(process, call("allReduce", 612, 1, halves(8)+`, "rank_size": 2`)), fourRanks, "2 ranks here and 4"},
		{good, fourRanks[:90], "profiler_metadata.json:2: not valid JSON"},
		{good, `{"parallel_group_info": {"g": {"global_ranks": [1, 1]}}}`, "parallel_group_info.g.global_ranks"},
	} {
		wantFault(t, folder(t, c.trace, c.meta), Options{GroupSize: 2}, c.want)
	}
	wantFault(t, filepath.Join(t.TempDir(), "absent"), Options{}, "cannot be read")
	wantFault(t, folder(t, good, ""), Options{GroupSize: -1}, GroupSizeFlag)
}

func TestUnevenGroupHasNoStride(t *testing.T) {
	meta := `{"parallel_group_info": {"group_name_0": {"global_ranks": [0, 1, 4, 5]}}}`
	w := read(t, folder(t, list(call("allReduce", 612, 1, halves(8)), process), meta), Options{})
	if got := w.Communicators[0].Stride; got != 0 {
		t.Errorf("ranks 0, 1, 4 and 5 have stride %d", got)
	}
}

func TestCallsOfThe950(t *testing.T) {
	event := func(name, dtype string, thread int) string {
		return fmt.Sprintf(`{"name": %q, "pid": 7, "tid": %d, "dur": 5, "args": {"count": 64, "data_type": %q}, "ph": "X"}`, name, thread, dtype)
	}
	events := []string{process,
		`{"name": "thread_name", "pid": 7, "tid": 1, "args": {"name": "Group group_name_0 Communication"}, "ph": "M"}`,
		`{"name": "thread_name", "pid": 7, "tid": 2, "args": {"name": "Group group_name_0 Aicpu Communication"}, "ph": "M"}`,
		event("hcom_allGather__612_0_1", "FP16", 1), event("hcom_allReduce_AicpuKernel_612_-1_1", "FP16", 2),
		event("allreduceAicpuKernel", "FP16", 2), event("hcom_allReduce_Novel_612_9_1", "FP16", 2), event("hcom_allReduce", "FP16", 2)}
	for i, dtype := range []string{"HIF8", "FP8E4M3", "FP8E5M2", "FP8E8M0"} {
		events = append(events, event(fmt.Sprintf("hcom_broadcast_AicpuKernel_612_%d_1", i+1), dtype, 2))
	}
	w := read(t, folder(t, list(events...), fourRanks), Options{})
	var got []string
	for _, traffic := range w.Communicators[0].Traffic {
		got = append(got, fmt.Sprint(traffic.Call.DType, " ", int64(traffic.Call.Bytes)))
	}
	if want := []string{"fp16 512", "hif8 64", "fp8e4m3 64", "fp8e5m2 64", "fp8e8m0 64"}; len(w.Communicators) != 1 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q in %d groups, want %q in one", got, len(w.Communicators), want)
	}
	if !strings.Contains(strings.Join(w.Notes, "\n"), "not understood: 2.") {
		t.Errorf("notes %q", w.Notes)
	}
}
