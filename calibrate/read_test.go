package calibrate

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
	"hcclsim/model/env"
)

// madeUpLog has hccl_test's layout, and a second row that failed.
const madeUpLog = `the minbytes is 19992, maxbytes is 39984, iters is 20, warmup_iters is 10
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
19992             | 100.00         | 0.24576              | success
39984             | 100.00         | 0.49152              | failed
`

func writeIn(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// readText reads text under a name that gives no hint of its format, and leaves that name out of the points.
func readText(t *testing.T, text string, defaults Defaults) (Measurements, error) {
	t.Helper()
	m, err := Read([]string{writeIn(t, t.TempDir(), "data", text)}, defaults, nil)
	for i := range m.Points {
		m.Points[i].File = ""
	}
	return m, err
}

func wantInputError(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an input error with %q", err, want)
	}
}

func TestReadCSV(t *testing.T) {
	m, err := readText(t, "\ufeff# by hand\r\ntime_us, Op,ranks,bytes,servers,stride,dtype,algo,buffsize_mb,expansion,timing,who\r\n"+
		"12.5,all_gather,16,1MiB,2,2,bf16,level0:NA;level1:ring,400.0,AIV,device,me\r\n\r\n,,,,,,,,,,,\r\n"+
		"7,allreduce,8,1024,,,,,,,,\r\n", Defaults{DType: new(model.Int8)})
	want := []Point{
		{
			Line: 3, Op: model.AllGather, Ranks: 16, Servers: 2, Stride: 2, Bytes: model.MiB, DType: model.BF16, Timing: model.Device, Time: 12.5,
			Vars: []env.Var{
				{Name: "HCCL_ALGO", Value: "level0:NA;level1:ring"}, {Name: "HCCL_BUFFSIZE", Value: "400"}, {Name: "HCCL_OP_EXPANSION_MODE", Value: "AIV"},
			},
		},
		{Line: 6, Op: model.AllReduce, Ranks: 8, Stride: 1, Bytes: 1024, DType: model.FP32, Timing: model.Queued, Time: 7},
	}
	if err != nil || !reflect.DeepEqual(m.Points, want) {
		t.Errorf("got %+v, %v", m.Points, err)
	}
	if len(m.Notes) != 2 || !strings.Contains(m.Notes[0], `"who" is ignored`) || !strings.Contains(m.Notes[1], "flags") {
		t.Errorf("notes: %q", m.Notes)
	}
}

func TestReadRefuses(t *testing.T) {
	const header = shortestHeader + "\n"
	for text, want := range map[string]string{
		"":                               "known format",
		"product: a3\n":                  "known format",
		header:                           "no rows",
		"op,ranks,bytes,time\n":          "data:1: time_us: the header lacks",
		"op,ranks,bytes,time_us,op\n":    "twice",
		header + "allreduce,8,1024\n":    "data:2: the row has 3 cells",
		header + "alreduce,8,1024,5\n":   `data:2: op: unknown op "alreduce"`,
		header + "allreduce,0,1024,5\n":  "data:2: ranks",
		header + "allreduce,8,-4,5\n":    "data:2: bytes",
		header + "allreduce,8,1024,\n":   "data:2: time_us: is empty",
		header + "allreduce,8,1024,0\n":  "data:2: time_us",
		header + "allreduce,8,1K,NaN\n":  "data:2: time_us",
		header + "allreduce,8,1K,Inf\n":  "data:2: time_us",
		header + "\"allreduce,8,1K,5\nx": "data:2: not valid CSV",
		madeUpLog:                        "--op: is required",
	} {
		_, err := readText(t, text, Defaults{})
		wantInputError(t, err, want)
	}
	_, err := readText(t, madeUpLog, Defaults{Op: new(model.AllReduce)})
	wantInputError(t, err, "--ranks: is required")
	_, err = readText(t, madeUpLog, Defaults{Op: new(model.SendRecv), Ranks: 2})
	wantInputError(t, err, "no test of sendrecv")
}

func TestReadLog(t *testing.T) {
	buffer := func(size string) env.Var { return env.Var{Name: "HCCL_BUFFSIZE", Value: size} }
	flags := Defaults{Op: new(model.AllToAll), Ranks: 24, Servers: 3, Timing: new(model.Device), Vars: []env.Var{buffer("400")}}
	for command, want := range map[string]Point{
		"": {Op: model.AllToAll, Ranks: 24, Servers: 3, DType: model.FP32, padding: 24576 - 19992, Timing: model.Device, Vars: flags.Vars},
		"mpirun -n 8 ./bin/all_gather_test -p 4 -d fp16 -t 1": {
			Op: model.AllGather, Ranks: 8, Servers: 2, DType: model.FP16, Timing: model.Device, Vars: flags.Vars,
		},
		"mpirun -genv HCCL_BUFFSIZE 100 ./bin/reduce_test -t 1": {
			Op: model.Reduce, Ranks: 24, Servers: 3, DType: model.FP32, Timing: model.Queued, Vars: []env.Var{buffer("400"), buffer("100")},
		},
	} {
		want.library, want.Line, want.Stride, want.Bytes, want.Time = "HCCL", 4, 1, 19992, 100
		want.byHCCLTest = true
		m, err := readText(t, command+"\n"+madeUpLog, flags)
		if err != nil || !reflect.DeepEqual(m.Points, []Point{want}) || len(m.Failed) != 1 || m.Failed[0].Line != 5 {
			t.Errorf("%q: got %+v, %v", command, m, err)
		}
		if overruled := strings.Contains(fmt.Sprint(m.Notes), "--op is not used"); overruled != (command != "") {
			t.Errorf("%q: notes %q", command, m.Notes)
		}
	}
}

func TestReadPublicMeasurements(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "measurements"), "*", "points.csv"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no measurements", err)
	}
	for _, path := range paths {
		m, err := Read([]string{path}, Defaults{}, nil)
		if rows := len(testenv.ReadCSV(t, path)); err != nil || len(m.Points) != rows || len(m.Notes) > 0 {
			t.Errorf("%s: %d points of %d rows, notes %q, %v", path, len(m.Points), rows, m.Notes, err)
		}
	}
}
