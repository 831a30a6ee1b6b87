package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate/diagnose"
	"hcclsim/calibrate/diagnose/planted"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/profile/profiletest"
	"hcclsim/topology"
)

// writeExampleProfiles writes three runs of a job on four A2 servers: yesterday and profiles are healthy, and today has
// a late rank and a slow NIC.
func writeExampleProfiles(t *testing.T) {
	t.Helper()
	job := planted.Job{
		Spec: topology.Spec{Product: model.A2, Servers: 4}, TP: 8, PP: 1, EP: 1, Steps: 3,
		Activation: 32 * model.MiB, Gradient: 256 * model.MiB, Noise: 0.03, Slowdown: 1, LinkShare: 1,
	}
	for _, folder := range []string{"yesterday", "profiles", "today"} {
		if job.Seed++; folder == "today" {
			job.Faults = []planted.Fault{
				{Kind: planted.LateRank, Rank: 13, Server: 1, Factor: 1.2},
				{Kind: planted.SlowNIC, Rank: 26, Server: 3, Factor: 0.5, Degraded: []topology.Degradation{{Rank: 26, Link: model.RoCE, Factor: 0.5}}},
			}
			job.Matrix = true
		}
		made, err := job.Profile(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		clock := func(rank int) model.Time { return model.Time(rank/8) * model.Second }
		if err := profiletest.Write(folder, *made.Run, profiletest.Options{Clock: clock}); err != nil {
			t.Fatal(err)
		}
	}
}

// diagnosis runs diagnose, and checks that its exit status tells whether there is a suspect.
func diagnosis(t *testing.T, args ...string) (result diagnose.Result) {
	t.Helper()
	status, stdout, stderr := execute(append([]string{"diagnose", "--format", "json"}, args...)...)
	var read struct {
		Suspects []struct {
			Kind         diagnose.Kind
			Rank, Server *int
		}
		Unseen []string
		Job    *diagnose.Job
	}
	if err := json.Unmarshal([]byte(stdout), &read); err != nil || read.Suspects == nil || status != min(len(read.Suspects), exitFailure) {
		t.Fatalf("status %d, %v: %s%s", status, err, stderr, stdout)
	}
	for _, s := range read.Suspects {
		result.Suspects = append(result.Suspects, diagnose.Suspect{Kind: s.Kind, Rank: s.Rank, Server: s.Server})
	}
	result.Unseen, result.Job = read.Unseen, read.Job
	return result
}

func TestDiagnoseProfiles(t *testing.T) {
	t.Chdir(t.TempDir())
	writeExampleProfiles(t)
	healthy := diagnosis(t, "--topo", "a2.yaml", "--baseline", "yesterday", "profiles")
	if len(healthy.Suspects)+len(healthy.Unseen)+len(healthy.Job.Baseline.Changes) > 0 {
		t.Errorf("a healthy job: %+v, %+v", healthy, healthy.Job.Baseline)
	}
	found := diagnosis(t, "--topo", "a2.yaml", "today").Suspects
	if len(found) != 2 || found[0].Kind != diagnose.SlowLink || *found[0].Rank != 26 || found[1].Kind != diagnose.LateRank || *found[1].Rank != 13 {
		t.Errorf("a late rank and a slow NIC: %+v", found)
	}
	alone := diagnosis(t, "today")
	if len(alone.Suspects) != 1 || *alone.Suspects[0].Rank != 13 || !strings.Contains(strings.Join(alone.Unseen, ""), "Links are not checked") {
		t.Errorf("without a topology: %+v", alone)
	}
	_, text, _ := execute("diagnose", "--topo", "a2.yaml", "--baseline", "yesterday", "--report", "page", "today")
	for _, want := range []string{"late rank (rank 13, server 1, node01): it costs", "Since the baseline", "compute", "degraded:"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if picture, err := os.ReadFile("page/ranks.svg"); err != nil || !strings.Contains(string(picture), "late rank") {
		t.Errorf("the map marks no late rank: %v", err)
	}
	if _, rows, _ := execute("diagnose", "--format", "csv", "today"); !strings.Contains(rows, "\nlate_rank,13,") {
		t.Error(rows)
	}

	small, points := writeFile(t, "small.yaml", "product: a2\nservers: 2\n"), writeFile(t, "points.csv", "op,bytes\n")
	for want, args := range map[string][]string{
		"nothing is named":        {},
		"absent":                  {"absent"},
		"the profiled job has 32": {"--topo", small, "today"},
		"holds no profile, but":   {"--baseline", points, "today"},
		"only with --topo":        {"--env", "HCCL_BUFFSIZE=400", "today"},
		"only to a benchmark":     {"--op", "allreduce", "today"},
	} {
		if status, stdout, stderr := execute(append([]string{"diagnose"}, args...)...); status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%q exits %d: %s", args, status, stderr)
		}
	}
}

func TestDiagnoseFindsFaultsInEveryFormat(t *testing.T) {
	made := testenv.Must(planted.Job{
		Spec: topology.Spec{Product: model.A2, Servers: 4}, TP: 8, PP: 1, EP: 1, Steps: 3, Matrix: true,
		Activation: 32 * model.MiB, Gradient: 256 * model.MiB, Noise: 0.03, Slowdown: 1, LinkShare: 1,
		Faults: []planted.Fault{
			{Kind: planted.LateRank, Rank: 5, Factor: 1.2},
			{Kind: planted.SlowNIC, Rank: 19, Degraded: []topology.Degradation{{Rank: 19, Link: model.RoCE, Factor: 0.5}}},
		},
	}.Profile(t.Context()))
	for _, format := range []profiletest.Format{profiletest.Trace, profiletest.Database, profiletest.Communication} {
		folder := t.TempDir()
		if err := profiletest.Write(folder, *made.Run, profiletest.Options{Format: format}); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, s := range diagnosis(t, "--topo", "a2.yaml", folder).Suspects {
			if got = append(got, string(s.Kind)); s.Rank != nil {
				got = append(got, fmt.Sprint(*s.Rank))
			}
		}
		if want := "slow_link 19 late_rank 5"; strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", format, got, want)
		}
	}
}

func TestDiagnoseClearsNoSampleOfOneRank(t *testing.T) {
	for _, sample := range []string{"ddp-8rank-db", "ddp-8rank-level0", "ddp-8rank-level1", "multi-server-2023"} {
		result := diagnosis(t, "--topo", "a2.yaml", testenv.Shared(t, "samples/profiles/"+sample))
		if len(result.Suspects) > 0 || len(result.Job.Groups) == 0 || !strings.Contains(strings.Join(result.Unseen, ""), "Lateness is not checked") {
			t.Errorf("%s: %+v", sample, result)
		}
	}
}

// rawDurations reads the milliseconds of each rank's calls, by the calls' names, without the product's readers.
func rawDurations(t *testing.T, folder string, ranks int) map[string]map[int]float64 {
	calls := map[string]map[int]float64{}
	for rank := range ranks {
		var steps map[string]map[string]map[string]struct {
			Times map[string]float64 `json:"Communication Time Info"`
		}
		text := testenv.Must(os.ReadFile(filepath.Join(folder, fmt.Sprint("rank", rank), "ASCEND_PROFILER_OUTPUT", "communication.json")))
		if err := json.Unmarshal(text, &steps); err != nil {
			t.Fatal(err)
		}
		for _, kinds := range steps {
			for _, ops := range kinds {
				for name, op := range ops {
					if !strings.HasPrefix(name, "hcom_") {
						continue
					}
					if calls[name] == nil {
						calls[name] = map[int]float64{}
					}
					calls[name][rank] = op.Times["Elapse Time(ms)"]
				}
			}
		}
	}
	return calls
}

func TestDiagnoseAgreesWithTheFourRankSample(t *testing.T) {
	folder := testenv.Shared(t, "samples/profiles/pp2-dp2-4rank")
	var transfer, waiting [4]float64
	var behind float64 // of rank 0, in the calls that it shares with rank 1 alone
	for _, durations := range rawDurations(t, folder, 4) {
		shortest := math.Inf(1)
		for _, duration := range durations {
			shortest = min(shortest, duration)
		}
		if len(durations) == 2 && durations[0] > 0 && durations[1] > 0 {
			behind += 1000 * (durations[1] - durations[0])
		}
		for rank, duration := range durations {
			transfer[rank], waiting[rank] = transfer[rank]+1000*shortest, waiting[rank]+1000*(duration-shortest)
		}
	}
	result := diagnosis(t, "--topo", "a2.yaml", folder)
	if len(result.Suspects) > 0 || len(result.Job.Ranks) != 4 {
		t.Fatalf("the first stage waits for the second, which is no fault: %+v", result)
	}
	for rank, r := range result.Job.Ranks {
		if math.Abs(float64(r.Transfer)-transfer[rank]) > 0.1 || math.Abs(float64(r.Waiting)-waiting[rank]) > 0.1 || r.Stage != rank/2 {
			t.Errorf("got %+v, want %v us of transfer and %v us of waiting", r, transfer[rank], waiting[rank])
		}
	}
	work := float64(result.Job.Step) - transfer[1] - waiting[1]
	latest := slices.MaxFunc(result.Job.Ranks, func(a, b diagnose.RankTimes) int { return cmp.Compare(*a.Lateness, *b.Lateness) })
	if latest.Rank != 0 || math.Abs(*latest.Lateness*work/behind-1) > 0.2 {
		t.Errorf("rank %d is the latest, by %v; want rank 0 by %v", latest.Rank, *latest.Lateness, behind/work)
	}
}
