package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

const failingLog = `the minbytes is 8192, maxbytes is 16384, iters is 20, warmup_iters is 10
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
8192              | 100.00         | 0.08192              | success
16384             | 100.00         | 0.16384              | failed
`

func TestValidateAgreesWithSimulate(t *testing.T) {
	simulated := decode[struct {
		Results []struct {
			Time float64 `json:"time_us"`
		}
	}](t, "simulate", "--topo", "a2.yaml", "--op", "allgather", "--size", "64MiB", "--group", "4:2", "--dtype", "fp32",
		"--timing", "device", "--env", "HCCL_BUFFSIZE=8").Results[0].Time
	factors := []float64{1, 1000, 1, 0.5, 2}
	text := "op,ranks,stride,bytes,buffsize_mb,timing,time_us\n"
	for _, factor := range factors {
		text += fmt.Sprintf("allgather,4,2,67108864,8,device,%v\n", simulated*factor)
	}
	args := []string{"validate", "--topo", "a2.yaml", writeFile(t, "points.csv", text)}

	result := decode[struct {
		Median float64 `json:"median_error"`
		P90    float64 `json:"p90_error"`
		Points []struct {
			Op           string
			Ranks, Bytes int
			Measured     float64 `json:"measured_us"`
			Predicted    float64 `json:"predicted_us"`
			Low          float64 `json:"low_us"`
			High         float64 `json:"high_us"`
		}
	}](t, args...)
	// The absolute errors are 0, 0, 0.5, 0.999 and 1.
	if len(result.Points) != len(factors) || math.Abs(result.Median-0.5) > 1e-9 || math.Abs(result.P90-0.9996) > 1e-9 {
		t.Fatalf("%+v", result)
	}
	for i, p := range result.Points {
		if p.Op != "allgather" || p.Ranks != 4 || p.Bytes != 64<<20 || p.Measured != simulated*factors[i] ||
			p.Predicted != simulated || p.Low > simulated || p.High <= simulated {
			t.Errorf("point %d: %+v", i, p)
		}
	}

	records, err := csv.NewReader(strings.NewReader(succeed(t, append(args, "--format", "csv")...))).ReadAll()
	if err != nil || len(records) != 1+len(factors) {
		t.Errorf("%d records, %v", len(records), err)
	}
	table := succeed(t, append(args, "--worst", "1")...)
	if !strings.Contains(table, "+100%") || strings.Contains(table, "-50%") || !strings.Contains(table, "from 16 MiB") {
		t.Error(table)
	}
}

func TestValidateReportsFailedRows(t *testing.T) {
	status, stdout, stderr := execute("validate", "--topo", "a2.yaml", "--op", "allreduce", "--ranks", "8", writeFile(t, "run.log", failingLog))
	if status != 0 || !strings.Contains(stdout, "1 measurement:") || !strings.Contains(stderr, "run.log:4: 16384 bytes: wrong result") {
		t.Errorf("exits %d:\n%s%s", status, stdout, stderr)
	}
}

func TestValidateBadInput(t *testing.T) {
	log := writeFile(t, "run.log", failingLog)
	failed := writeFile(t, "failed.log", "This is an error in get_env.\n")
	for line, want := range map[string]string{
		"":                                    "no measurements",
		"missing.csv":                         "missing.csv",
		failed:                                "no row that succeeded",
		log:                                   "--op: is required",
		log + " --op allreduce":               "--ranks: is required",
		log + " --op allreduce --ranks 0":     "--ranks: 0",
		log + " --op allreduce --ranks 99999": "run.log:3: ranks",
		log + " --dtype fp17":                 "--dtype",
		log + " --env HCCL_ALGO":              "--env",
		log + " --worst -1":                   "--worst",
	} {
		status, stdout, stderr := execute(strings.Fields("validate --topo a2.yaml " + line)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q exits %d with %q, want %q", line, status, stderr, want)
		}
	}
}

// writeExampleMeasurements puts the files that help examples name into the working directory. Their times are made up.
func writeExampleMeasurements(t *testing.T) {
	t.Helper()
	points := "op,ranks,bytes,time_us\n"
	for size := 1 << 16; size <= 1<<28; size *= 2 {
		points += fmt.Sprintf("allreduce,8,%d,%d\n", size, 100+size/70000)
	}
	for name, text := range map[string]string{"points.csv": points, "allreduce.log": failingLog} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestValidateExamples(t *testing.T) {
	t.Chdir(t.TempDir())
	writeExampleMeasurements(t)
	for line := range strings.Lines(newValidateCommand().Example) {
		if stdout, _ := runLine(t, line); !strings.Contains(stdout, "median error") {
			t.Errorf("%s prints %q", line, stdout)
		}
	}
}
