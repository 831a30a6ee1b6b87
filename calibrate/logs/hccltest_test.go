package logs

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

// The layouts are hccl_test's. The numbers are made up.
const (
	bannerLine = "the minbytes is 8192, maxbytes is 16384, iters is 20, warmup_iters is 10\n"
	headerLine = "data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n"
	smallRow   = "8192              | 100.00         | 0.08192              | success\n"
	largeRow   = "16384             | 125.00         | 0.13107              | success\n"
	start      = bannerLine + headerLine
	goodRun    = start + smallRow + largeRow
)

func sizesOf(log HCCLLog) (sizes []model.Bytes) {
	for _, row := range log.Rows {
		sizes = append(sizes, row.Size)
	}
	return sizes
}

func eachLine(text, format string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		fmt.Fprintf(&out, format, strings.TrimSuffix(line, "\n"))
	}
	return out.String()
}

func TestGenerationsAndDecorations(t *testing.T) {
	for name, text := range map[string]string{
		"current": goodRun,
		"oldest": bannerLine + "data_size(Bytes): |   avg_time(us): | alg_bandwidth(GB/s): | check_result:\n" +
			"8192              |     100.00    |       0.07629        | success\n" +
			"16384             |     125.00    |       0.12207        | success\n",
		"unchecked":  strings.ReplaceAll(goodRun, "success", "NULL"),
		"CRLF":       eachLine(goodRun, "%s\r\n"),
		"colour":     eachLine(goodRun, "\x1b[1;32m%s\x1b[0m\n"),
		"MPICH":      eachLine(goodRun, "[0] %s\n"),
		"Open MPI":   eachLine(goodRun, "[1,0]<stdout>:%s\n"),
		"Open MPI 5": eachLine(goodRun, "[prterun-node-7@1,0]<stdout>: %s\n"),
		"srun":       eachLine(goodRun, "  0: %s\n"),
		"pdsh":       eachLine(goodRun, "node-12: %s\n"),
		"timestamps": eachLine(goodRun, "2026-03-01T10:11:12.5Z %s\n"),
	} {
		log := ParseHCCLTest([]byte(text))
		if log.Runs != 1 || len(log.Failures) > 0 || !slices.Equal(sizesOf(log), []model.Bytes{8192, 16384}) {
			t.Errorf("%s: %+v", name, log)
			continue
		}
		row := log.Rows[1]
		if row.Line != 4 || row.Time != 125 || row.Checked == (name == "unchecked") || math.Abs(float64(row.Bandwidth)/131072e3-1) > 1e-4 {
			t.Errorf("%s: %+v", name, row)
		}
	}
}

func TestFailures(t *testing.T) {
	const hcclError = "hccl interface return err ./src/test.cc:90, retcode: 4\n"
	const rankFailed = "total err is 3\nlocal rank_id 5, check result failed, "
	small, large := []model.Bytes{8192}, []model.Bytes{16384}
	for name, c := range map[string]struct {
		text, reason string
		trusted      []model.Bytes
	}{
		"flag":         {"./test: invalid option -- 'q'\nThis is an error in parse_cmd_line.\n", "unknown flag", nil},
		"stray word":   {"non-option ARGV-elements: x\n", "unknown flag", nil},
		"value":        {"Error: [-p,--npus] is invalid\nThis is an error in check_cmd_line.\n", "bad flag value", nil},
		"device":       {"acl interface return err a.cc:1, retcode: 107001.\nThis is an error in device_init.\n", "could not be opened", nil},
		"variable":     {"Check whether HCCL_BUFFSIZE is 0\nThis is an error in get_env.\n", "bad environment variable", nil},
		"root info":    {bannerLine + "Process 0 HcclGetRootInfo failed, ret 1\n", "no root info", nil},
		"other rank":   {"Process 3 received invalid data from root process 0\n", "no root info", nil},
		"communicator": {bannerLine + hcclError + "This is an error in init_hcclComm.\n", "communicator", nil},
		"leftovers":    {bannerLine + "hccl interface return errreturn err a.cc:2, retcode: 7 \n", "earlier run", nil},
		"collective":   {start + smallRow + hcclError + "hccl_op_base execute failed, see the log\n", "collective failed", small},
		"after error":  {start + smallRow + hcclError + largeRow, "after the failure on line 4", small},
		"memory":       {start + smallRow + "memory allocation error, no room\n", "out of device memory", small},
		"verdict":      {start + strings.Replace(smallRow, "success", "failed", 1) + largeRow, "8192 bytes: wrong result", large},
		"older verdict": {
			start + smallRow + "rank id 2, check result failed\n" + strings.Replace(largeRow, "success", "failed", 1), "rank id 2", small,
		},
		"rank before header": {bannerLine + rankFailed + smallRow + headerLine + smallRow + largeRow, "wrong result on rank 5", large},
		"rank after row":     {goodRun + rankFailed + largeRow, "wrong result on rank 5", small},
		"cut short":          {start + smallRow + largeRow[:23], "cut short", small},
		"no rows":            {bannerLine, "no rows", nil},
		"no calls":           {strings.Replace(goodRun, "iters is 20", "iters is 0", 1), "-n 0", nil},
		"no time":            {strings.Replace(goodRun, "125.00", "nan", 1), "no usable", small},
		"zero time":          {strings.Replace(goodRun, "125.00", "0.00", 1), "no usable", small},
		"loader":             {"./test: error while loading shared libraries: libmpi.so.12\n", "library is missing", nil},
		"killed":             {start + smallRow + "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n", "abnormally", small},
	} {
		for _, format := range []string{"%s\n", "[1,3]<stdout>:%s\r\n"} {
			log := ParseHCCLTest([]byte(eachLine(c.text, format)))
			if !slices.Equal(sizesOf(log), c.trusted) || !strings.Contains(fmt.Sprint(log.Failures), c.reason) {
				t.Errorf("%s: trusts %v, want %v; failures %v, want %q", name, sizesOf(log), c.trusted, log.Failures, c.reason)
			}
		}
	}
}

func TestAFailureStaysInItsRun(t *testing.T) {
	log := ParseHCCLTest([]byte(bannerLine + strings.Repeat("hccl interface return err a.cc:1, retcode: 4\n", 8) + goodRun))
	if log.Runs != 2 || len(log.Rows) != 2 || len(log.Failures) != 1 || log.Failures[0].Line != 2 {
		t.Errorf("%+v", log)
	}
}

func TestWarningsAndNoiseAreNoFailures(t *testing.T) {
	const warning = "Warning: The result overflows. No verification is performed.\n"
	const noise = "| 0     910B3 | OK | 93.6   40 |\n[INFO] HCCL(12,test): up\n"
	log := ParseHCCLTest([]byte(noise + start + warning + smallRow + warning + noise + largeRow))
	if len(log.Rows) != 2 || len(log.Failures) != 0 || len(log.Warnings) != 1 {
		t.Errorf("%+v", log)
	}
}

func TestCommandLines(t *testing.T) {
	algo := []env.Var{{Name: "HCCL_ALGO", Value: "level0:NA;level1:NHR"}}
	for line, want := range map[string]*Command{
		"[u@h test]# mpirun -n 8 ./bin/all_reduce_test -b 8K -n 20 -p 8": {Op: model.AllReduce, Ranks: 8, PerServer: 8, DType: model.FP32},
		"$ mpirun -f hosts -n 16 -genv HCCL_ALGO 'level0:NA;level1:NHR' bin/reduce_test -p8 -d bfp16 -o max -r 3 2>&1 | tee log": {
			Op: model.Reduce, Ranks: 16, PerServer: 8, DType: model.BF16, Reduction: model.Max, Root: 3, Vars: algo,
		},
		"+ mpirun -np 4 -nolocal -x PATH -x 'HCCL_ALGO=level0:NA;level1:NHR' alltoallv_test --datatype=int8 -t 1 -z 1": {
			Op: model.AllToAllV, Ranks: 4, DType: model.Int8, DeviceOnly: true, ZeroCopy: true, Vars: algo,
		},
		`HCCL_ALGO="level0:NA;level1:NHR" srun --ntasks=32 ./all_gather_test -n 5`: {Op: model.AllGather, Ranks: 32, DType: model.FP32, Vars: algo},
		"mpirun -f hosts ./scatter_test -n 50":                                     {Op: model.Scatter, DType: model.FP32},
		"mpirun -n 8 ./bin/all_reduce_test":                                        {Op: model.AllReduce, Ranks: 8, DType: model.FP32},
		"mpirun -n $N ./bin/all_reduce_test -p 8":                                  nil,
		"mpirun -n 8 ./bin/all_reduce_test -d int128":                              nil,
		"mpirun -n 8 ./bin/all_gather_test -d hif8":                                {Op: model.AllGather, Ranks: 8, DType: model.HiF8},
	} {
		log := ParseHCCLTest([]byte(line + "\n" + goodRun + goodRun))
		if got := log.Rows[0].Command; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
		if log.Rows[2].Command != nil {
			t.Errorf("%s also describes the next run", line)
		}
	}
}

func TestPadding(t *testing.T) {
	// 4998 elements round up to 2 * 128 * 24, which is 24576 bytes.
	padded, plain := HCCLRow{Row: Row{Size: 19992, Time: 100}, Bandwidth: 0.24576e9}, HCCLRow{Row: Row{Size: 19992, Time: 100}, Bandwidth: 0.20064e9}
	got := []model.Bytes{
		padded.Padding(model.AllToAll, model.FP32, 24), padded.Padding(model.AllToAllV, model.FP32, 24),
		plain.Padding(model.AllToAll, model.FP32, 24), padded.Padding(model.AllGather, model.FP32, 24),
		padded.Padding(model.AllToAll, model.FP32, 48),
	}
	if want := []model.Bytes{4584, 4584, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHCCLProgram(t *testing.T) {
	if name, ok := HCCLProgram(model.ReduceScatterV); !ok || name != "reduce_scatterv_test" {
		t.Errorf("got %q", name)
	}
	if name, ok := HCCLProgram(model.SendRecv); ok {
		t.Errorf("sendrecv has no test, got %q", name)
	}
}

// A log that is cut anywhere yields only rows of the whole log, and a damaged one only usable rows.
func TestDamagedLogs(t *testing.T) {
	text := "mpirun -n 8 -genv HCCL_BUFFSIZE '9' ./bin/all_reduce_test -p 8\n" + goodRun
	whole := ParseHCCLTest([]byte(text)).Rows
	for end := range text {
		if rows := ParseHCCLTest([]byte(text[:end])).Rows; len(rows) > 0 && !reflect.DeepEqual(rows, whole[:len(rows)]) {
			t.Fatalf("cut at %d: %+v", end, rows)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		damaged := []byte(text)
		for range 4 {
			damaged[random.IntN(len(damaged))] = byte(random.IntN(128))
		}
		for _, row := range ParseHCCLTest(damaged).Rows {
			if row.Size <= 0 || !(row.Time > 0) {
				t.Fatalf("%q gives %+v", damaged, row)
			}
		}
	}
}

func TestRealLogs(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "samples/hccl-test"), "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatal("no samples", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		log := ParseHCCLTest(text)
		if len(log.Failures) > 0 || len(log.Rows) != strings.Count(string(text), "success") {
			t.Errorf("%+v", log)
		}
		for _, row := range log.Rows {
			if ratio := float64(row.Bandwidth / model.RateOf(row.Size, row.Time)); math.Abs(ratio-1) > 1e-3 {
				t.Errorf("%s:%d: the printed bandwidth is %g of size over time", path, row.Line, ratio)
			}
		}
	}
}
