package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// prediction spells out the JSON keys that scripts rely on.
type prediction struct {
	Op                       string
	Ranks, Bytes, Loops      int
	Time                     float64 `json:"time_us"`
	Low                      float64 `json:"low_us"`
	High                     float64 `json:"high_us"`
	Bound                    float64 `json:"bound_us"`
	BoundBy                  string  `json:"bound_by"`
	Evidence                 string
	Executor, Level1, Level2 string
	Notes                    []string
	Explanation              struct{ Below, Above struct{ Bytes int } }
}

func simulateOne(t *testing.T, args ...string) prediction {
	t.Helper()
	return decode[struct{ Results []prediction }](t, append([]string{"simulate"}, args...)...).Results[0]
}

// TestOracle holds the whole path, from YAML to JSON, against times that SimGrid gave.
func TestOracle(t *testing.T) {
	for _, row := range testenv.ReadCSV(t, "testdata/oracle.csv") {
		schedule, size, slowRank := row["schedule"], row["bytes"], row["slow_rank"]
		spec := fmt.Sprintf("product: generic\nservers: %s\nfabric: {servers_per_leaf: %s, oversubscription: %s}\n"+
			"links: {nic: {bandwidth: %s B/s, latency: %s us}}\n",
			row["ranks"], row["group"], row["oversubscription"], row["bandwidth_Bps"], row["alpha_us"])
		if slowRank != "-1" {
			spec += fmt.Sprintf("degraded: [{rank: %s, link: nic, factor: %s}]\n", slowRank, row["slow_factor"])
		}
		op := "allreduce"
		if schedule == "pairwise" || schedule == "direct" {
			op = "alltoall"
		}
		want, _ := strconv.ParseFloat(row["time_us"], 64)
		topo := writeFile(t, "oracle.yaml", spec)
		for _, plain := range []string{"--no-shortcuts=false", "--no-shortcuts"} {
			got := simulateOne(t, "--topo", topo, "--schedule", schedule, "--op", op, "--size", size, plain)
			if !(math.Abs(got.Time/want-1) <= 1e-8) || got.Bound > got.Time {
				t.Errorf("%v %s: got %v us, limit %v us", row, plain, got.Time, got.Bound)
			}
		}
	}
}

func TestSimulateSaysWhatIsIgnored(t *testing.T) {
	args := []string{"--topo", "a3.yaml", "--size", "4K"}
	unset, named := simulateOne(t, args...), simulateOne(t, append(args, "--env", "HCCL_ALGO=level0:NA;level1:ring")...)
	if named.Time != unset.Time || !strings.Contains(strings.Join(named.Notes, "\n"), "ignores level1:ring") {
		t.Errorf("got %+v against %+v", named, unset)
	}
	if unset.Evidence != "assumed" || unset.Low >= unset.Time || unset.High <= unset.Time || unset.Ranks != 128 || unset.Loops != 1 {
		t.Errorf("got %+v", unset)
	}
}

// On one A2 server, HCCL's small allreduce ends at 256 KiB.
func TestExplainFindsTheLimitToTheByte(t *testing.T) {
	at := func(size string) prediction {
		return simulateOne(t, "--topo", "a2.yaml", "--group", "8", "--explain", "--size", size)
	}
	if got := at("5000").Explanation; got.Below.Bytes != 0 || got.Above.Bytes != 256<<10+1 {
		t.Errorf("from below: %+v", got)
	}
	if got := at("1G").Explanation; got.Below.Bytes != 256<<10 || got.Above.Bytes != 0 {
		t.Errorf("from above: %+v", got)
	}
}

func TestWhatBinds(t *testing.T) {
	for line, want := range map[string]string{
		"--size 1G":                 "bandwidth",
		"--size 1K --timing device": "latency",
		"--size 1K --group 2 --env HCCL_OP_EXPANSION_MODE=AIV": "host",
		"--size 1G --group 8 --env HCCL_OP_EXPANSION_MODE=AIV": "bandwidth",
	} {
		if got := simulateOne(t, strings.Fields("--topo a2.yaml "+line)...).BoundBy; got != want {
			t.Errorf("%s: bound by %s, want %s", line, got, want)
		}
	}
}

func TestCountsFileMatchesImbalance(t *testing.T) {
	args := []string{"--topo", "a2.yaml", "--group", "4", "--op", "allgatherv"}
	even := simulateOne(t, append(args, "--size", "48M")...)
	skewed := simulateOne(t, append(args, "--size", "48M", "--imbalance", "2")...)
	listed := simulateOne(t, append(args, "--counts", writeFile(t, "counts.csv", "# bytes\n24M, 8M, 8M, 8388608\n"))...)
	if listed.Time != skewed.Time || listed.Bytes != 48<<20 || skewed.Time <= even.Time {
		t.Errorf("even %v, imbalanced %v, from the file %v for %d bytes", even.Time, skewed.Time, listed.Time, listed.Bytes)
	}
}
