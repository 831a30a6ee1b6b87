package calibrate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

func TestReadPublicNCCLTestsLogs(t *testing.T) {
	for file, want := range map[string]struct {
		runs          string
		first         model.Time
		points, wrong int
	}{
		"a100-allreduce-mpirun-tags-na":               {"allreduce 16/2", 34.66, 25, 0},
		"a100-alltoall-zero-sizes-na":                 {"alltoall 8/2", 106.6, 26, 0},
		"dgx2-allgather-broadcast-reduce-old-layouts": {"allgather 12/1 broadcast 12/1 reduce 12/1", 57.46, 88, 2},
		"gh200-allreduce-srun-labels-wrong-values":    {"allreduce 16/4", 30.72, 29, 1},
		"h100-allreduce-rows-split-by-info":           {"allreduce 2/1", 893.63, 6, 0},
		"v100-allreduce-old-layout-info-noise":        {"allreduce 16/2", 146.7, 21, 0},
	} {
		m, err := Read([]string{testenv.Shared(t, "samples/nccl-tests/"+file+".log")}, Defaults{}, nil)
		if err != nil {
			t.Errorf("%s: %v", file, err)
			continue
		}
		var runs []string
		for _, p := range m.Points {
			runs = append(runs, fmt.Sprintf("%v %d/%d", p.Op, p.Ranks, p.Servers))
		}
		if got := strings.Join(slices.Compact(runs), " "); got != want.runs || len(m.Points) != want.points || m.Points[0].Time != want.first || len(m.Failed) != want.wrong {
			t.Errorf("%s: %s, %d points from %g us, failed %v", file, got, len(m.Points), m.Points[0].Time, m.Failed)
		}
	}
}

const ncclHead = `#  Rank  0 Group  0 Pid 1 on 10-0-0-7 device  0 [0x07] GPU
#  Rank  1 Group  0 Pid 2 on 10-0-0-7 device  1 [0x46] GPU
#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong
`

func TestReadNCCLTestsRows(t *testing.T) {
	const good = " 1024 256 float sum -1 20.5 0.05 0.05 0 21 0.05 0.05 0\n"
	for name, c := range map[string]struct {
		text           string
		points, failed int
	}{
		"a cut by a host that starts with digits": {
			" 1024 256 float sum -110-0-0-7:1:1 [0] NCCL INFO x\n 20.5 0.05 0.05 010-0-0-7:1:1 [0] NCCL INFO x\n 21 0.05 0.05 0\n", 1, 0,
		},
		"tags in the line":          {"[1,0]<stdout>: 1024 256 float sum -1[1,0]<stdout>: 20.5 0.05 0.05 0 21 0.05 0.05 0 2025-10-01 10:00:00\n", 1, 0},
		"a row that never ends":     {good + " 2048 512 float sum -1 20.5 0.1\n", 1, 1},
		"wrong values out of place": {good + " 2048 512 float sum -1 20.5 0.1 0.1 3 21 0.1 0.1 0\n# Out of bounds values : 1 FAILED\n", 1, 1},
		"wrong values in no row":    {good + "# Out of bounds values : 1 FAILED\n", 0, 1},
		"a failed call":             {good + "node: Test NCCL failure common.cu:1 'unhandled system error'\n", 1, 1},
	} {
		m, err := readText(t, ncclHead+c.text, Defaults{})
		if err != nil || len(m.Points) != c.points || len(m.Failed) != c.failed || c.points > 0 && (m.Points[0].Time != 20.5 || m.Points[0].Op != model.AllReduce) {
			t.Errorf("%s: got %+v, %v", name, m, err)
		}
	}
}

func TestNCCLTestsOpIsNeverGuessed(t *testing.T) {
	const unchecked = ncclHead + " 1024 128 float none -1 20.5 0.05 0.03 N/A 21 0.05 0.03 N/A\n"
	_, err := readText(t, unchecked, Defaults{})
	wantInputError(t, err, "allgather alltoall")
	m, err := readText(t, unchecked, Defaults{Op: new(model.AllToAll)})
	if err != nil || m.Points[0].Op != model.AllToAll {
		t.Fatalf("got %+v, %v", m, err)
	}
	_, err = placeOn(t, "product: a2", m.Points...)
	wantInputError(t, err, "measured with NCCL")
}

func TestAlgoCellOfNCCL(t *testing.T) {
	m, err := readText(t, "op,ranks,bytes,algo,time_us\nallreduce,4,1024,Tree,9\nallreduce,4,1024,Ring/Simple,9\n", Defaults{})
	if err != nil || !slices.Equal(m.Points[0].Vars, []env.Var{{Name: "NCCL_ALGO", Value: "Tree"}}) {
		t.Fatalf("got %+v, %v", m, err)
	}
	cases, err := placeOn(t, "product: h100", m.Points...)
	if err != nil || !strings.HasPrefix(cases[0].Run.Executor, "Tree/") || cases[1].Run.Executor != "Ring/Simple" {
		t.Errorf("got %+v, %v", cases, err)
	}
}
