package profile_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/profile/profiletest"
)

var formats = []profiletest.Format{profiletest.Trace, profiletest.Database, profiletest.Communication}

// madeUp is eight ranks on two hosts, as tp 4 by dp 2. Members arrive at a call apart, and leave it together.
func madeUp(seed uint64, rounds int) profile.Run {
	random := rand.New(rand.NewPCG(seed, 1))
	run := profile.Run{Steps: 2}
	for rank := range 8 {
		run.Ranks = append(run.Ranks, profile.Rank{Profiled: true, Host: fmt.Sprint("node-", rank/4), Step: 5000})
	}
	for i, members := range [][]int{{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 4}, {1, 5}, {2, 6}, {3, 7}} {
		run.Groups = append(run.Groups, profile.Group{Name: fmt.Sprint("group_name_", i), Label: map[int]string{4: "tp", 2: "dp"}[len(members)], Members: members})
	}
	clocks := make([]model.Time, 8)
	for round := range rounds {
		for i := range run.Groups {
			g := &run.Groups[i]
			call := profile.Call{Op: []model.Op{model.AllReduce, model.AllGather, model.ReduceScatter}[round%3], Size: model.Bytes(round%5+1) * 16 * model.MiB, Sequence: round + 3}
			var end model.Time
			for _, rank := range g.Members {
				if clocks[rank] > 0 {
					clocks[rank] += model.Time(random.IntN(5000))
				}
				end = max(end, clocks[rank]+500)
			}
			for _, rank := range g.Members {
				call.Spans, clocks[rank] = append(call.Spans, profile.Span{Start: clocks[rank], Duration: end - clocks[rank]}), end
			}
			g.Calls = append(g.Calls, call)
		}
	}
	return run
}

func write(t testing.TB, dir string, run profile.Run, options profiletest.Options) string {
	t.Helper()
	if err := profiletest.Write(dir, run, options); err != nil {
		t.Fatal(err)
	}
	return dir
}

func readRun(t *testing.T, paths ...string) profile.Run {
	t.Helper()
	run, err := profile.ReadRun(t.Context(), paths, profile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func groupOf(t *testing.T, run profile.Run, members ...int) profile.Group {
	t.Helper()
	i := slices.IndexFunc(run.Groups, func(g profile.Group) bool { return slices.Equal(g.Members, members) })
	if i < 0 {
		t.Fatalf("no group has the members %v; unseen: %q", members, run.Unseen)
	}
	return run.Groups[i]
}

// wantCalls checks every group's calls, to the nanosecond.
func wantCalls(t *testing.T, got, want profile.Run) {
	t.Helper()
	if len(got.Groups) != len(want.Groups) {
		t.Fatalf("got %d groups, want %d; unseen: %q", len(got.Groups), len(want.Groups), got.Unseen)
	}
	for _, g := range want.Groups {
		if calls := groupOf(t, got, g.Members...).Calls; !slices.EqualFunc(calls, g.Calls, sameCall) {
			t.Errorf("%v: got %+v, want %+v", g.Members, calls, g.Calls)
		}
	}
}

func sameCall(a, b profile.Call) bool {
	return a.Op == b.Op && a.Size == b.Size && a.DType == b.DType && slices.EqualFunc(a.Spans, b.Spans, func(x, y profile.Span) bool {
		return math.Abs(float64(x.Start-y.Start)) < 1e-3 && math.Abs(float64(x.Duration-y.Duration)) < 1e-3
	})
}

func wantSaid(t *testing.T, sentences []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(sentences, "\n"), part) {
			t.Errorf("%q lacks %q", sentences, part)
		}
	}
}

func TestEveryFormatGivesTheRunBack(t *testing.T) {
	for _, format := range formats {
		for _, bare := range []bool{false, true} {
			t.Run(fmt.Sprint(format, bare), func(t *testing.T) {
				want := madeUp(1, 6)
				want.Groups[2].Links = []profile.Link{{From: 0, To: 4, Kind: model.RoCE, Bytes: 1e6, Time: 50}, {From: 4, To: 0, Kind: model.RoCE, Bytes: 2e6, Time: 70}}
				skew := func(rank int) model.Time { return model.Time(rank/4) * 7e6 }
				dir := write(t, t.TempDir(), want, profiletest.Options{Format: format, NoMetadata: bare, Clock: skew})
				var progress []int
				got, err := profile.ReadRun(t.Context(), []string{dir}, profile.Options{Progress: func(done, total int) { progress = append(progress, 10*done+total) }})
				if err != nil || len(got.Unseen) > 0 || !slices.Equal(progress, []int{18, 28, 38, 48, 58, 68, 78, 88}) {
					t.Fatalf("error %v, unseen %q, progress %v", err, got.Unseen, progress)
				}
				wantCalls(t, got, want)
				if format == profiletest.Communication {
					for i := range want.Ranks {
						want.Ranks[i].Step = 0
					}
				}
				dp := groupOf(t, got, 0, 4)
				if !slices.Equal(got.Ranks, want.Ranks) || got.Steps != 2 || !reflect.DeepEqual(dp.Links, want.Groups[2].Links) || dp.Calls[0].Sequence != 3 || !bare && dp.Label != "dp" {
					t.Errorf("ranks %+v, %d steps, dp %+v", got.Ranks, got.Steps, dp)
				}
			})
		}
	}
}
