package profile_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

func sample(t *testing.T, path string) string { return testenv.Shared(t, "samples/profiles/"+path) }

func TestPublishedRanksOfEight(t *testing.T) {
	// Only the last has no counts: its sizes come from link bytes, and are held against the counts of the same run.
	for path, members := range map[string]int{
		"ddp-8rank-level0": 1, "ddp-8rank-level1": 8, "ddp-8rank-db": 8, "ddp-8rank-level1/rank0/ASCEND_PROFILER_OUTPUT/communication.json": 8,
	} {
		run := readRun(t, sample(t, path))
		if len(run.Groups) != 1 || len(run.Groups[0].Members) != members || len(run.Groups[0].Links) != members-1 || len(run.Unseen) != 1 {
			t.Fatalf("%s: %+v", path, run)
		}
		for i, count := range []float64{4097000, 16781312, 37752832, 2469696} {
			if call := run.Groups[0].Calls[i]; call.Op != model.AllReduce || math.Abs(float64(call.Size)/(4*count)-1) > 0.002 {
				t.Errorf("%s: got %+v, want %g elements", path, call, count)
			}
		}
	}
}

func TestPublishedProfileOf2023(t *testing.T) {
	path := sample(t, "multi-server-2023")
	calls := groupOf(t, readRun(t, path), 0, 1, 2, 3, 4, 5, 6, 7).Calls
	// The allreduce's link bytes lack the half that reduces.
	if len(calls) != 20 || calls[2].Size != 0 || calls[3].Size != 8*20971520 {
		t.Errorf("got %+v", calls)
	}
	if w := testenv.Must(profile.Read(t.Context(), path, profile.Options{})); w.Communicators[0].Traffic[0].Count != 8 {
		t.Errorf("got %+v", w)
	}
}

func TestPublishedFourRanksAgreeWithTheirFiles(t *testing.T) {
	path := sample(t, "pp2-dp2-4rank")
	run := readRun(t, path)
	for rank := range 4 {
		var steps map[string]map[string]map[string]struct {
			Times map[string]float64 `json:"Communication Time Info"`
		}
		if err := json.Unmarshal(testenv.Must(os.ReadFile(fmt.Sprintf("%s/rank%d/ASCEND_PROFILER_OUTPUT/communication.json", path, rank))), &steps); err != nil {
			t.Fatal(err)
		}
		var got, want []string
		for _, entries := range steps["step13"] {
			for name, entry := range entries {
				if _, key, isCall := strings.Cut(name, "__"); isCall {
					want = append(want, fmt.Sprintf("%s %.2f", key, 1000*entry.Times["Elapse Time(ms)"]))
				}
			}
		}
		for _, g := range run.Groups {
			place, hash := slices.Index(g.Members, rank), profile.GroupHash(g.Name)
			for i := 0; place >= 0 && i < len(g.Calls); i++ {
				got = append(got, fmt.Sprintf("%03d_%d_1@%d %.2f", hash%1000, g.Calls[i].Sequence, hash, float64(g.Calls[i].Spans[place].Duration)))
			}
		}
		slices.Sort(got)
		if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("rank %d: got %q, want %q", rank, got, want)
		}
	}
	if w := testenv.Must(profile.Read(t.Context(), path, profile.Options{})); len(run.Unseen) > 0 || w.Ranks != 4 || len(w.Communicators) != 4 {
		t.Errorf("unseen %q, workload %+v", run.Unseen, w)
	}
}
