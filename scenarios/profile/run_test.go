package profile_test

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

// A middle stage makes twice the calls of an end, so one message has different sequences on its two sides.
func TestPipelineMessagesArePaired(t *testing.T) {
	for _, op := range []model.Op{model.SendRecv, model.BatchSendRecv} {
		g := profile.Group{Members: []int{0, 1, 2, 3}}
		for i := range 10 {
			call := profile.Call{Op: op, Size: model.MiB, Spans: make([]profile.Span, 4)}
			for place := range call.Spans {
				if i == 0 || i == 9 {
					call.Op = model.AllReduce
				} else if place != i%3 && place != i%3+1 {
					continue
				}
				call.Spans[place] = profile.Span{Start: model.Time(1000 * i), Duration: model.Time(100 + 10*i + place)}
			}
			g.Calls = append(g.Calls, call)
		}
		want := profile.Run{Ranks: madeUp(1, 0).Ranks[:4], Groups: []profile.Group{g}}
		for _, format := range formats[:2] {
			got := readRun(t, write(t, t.TempDir(), want, profiletest.Options{Format: format}))
			start := func(c profile.Call) model.Time { return max(c.Spans[1].Start, c.Spans[2].Start) }
			slices.SortFunc(got.Groups[0].Calls, func(a, b profile.Call) int { return int(start(a) - start(b)) })
			wantCalls(t, got, want)
		}
		// communication.json names no peers: the collectives are still matched, and no message is guessed.
		got := readRun(t, write(t, t.TempDir(), want, profiletest.Options{Format: profiletest.Communication}))
		wantSaid(t, got.Unseen, "on one rank only: 16")
	}
}

func TestSiblingsWithOneName(t *testing.T) {
	want := madeUp(1, 3)
	want.Groups[1].Name = want.Groups[0].Name
	wantCalls(t, readRun(t, write(t, t.TempDir(), want, profiletest.Options{})), want)

	// Without metadata, the matrix shows that two ranks have the same place.
	want.Groups[0].Links = []profile.Link{{From: 0, To: 1, Kind: model.HCCS, Bytes: 1e6, Time: 50}}
	want.Groups[1].Links = []profile.Link{{From: 4, To: 5, Kind: model.HCCS, Bytes: 1e6, Time: 50}}
	dir := write(t, t.TempDir(), want, profiletest.Options{NoMetadata: true})
	wantSaid(t, readRun(t, dir).Unseen, "cannot be told apart", profile.GroupSizeFlag)
	wantCalls(t, testenv.Must(profile.ReadRun(t.Context(), []string{dir}, profile.Options{GroupSize: 4})), want)
}

func TestGroupsWithTheSameDigitsStayApart(t *testing.T) {
	want := madeUp(1, 3)
	for n := 100; profile.GroupHash(want.Groups[2].Name)%1000 != profile.GroupHash(want.Groups[0].Name)%1000; n++ {
		want.Groups[2].Name = fmt.Sprint("group_name_", n)
	}
	for _, format := range formats {
		wantCalls(t, readRun(t, write(t, t.TempDir(), want, profiletest.Options{Format: format, NoMetadata: true})), want)
	}

	// Older traces number their groups, so that only the first collective tells the two apart.
	want.Groups[2].Calls[0].Size *= 3
	dir := write(t, t.TempDir(), want, profiletest.Options{NoMetadata: true})
	for rank := range want.Ranks {
		name := profiletest.File(want, rank, profiletest.Trace)
		testenv.WriteIn(t, dir, name, strings.ReplaceAll(string(testenv.Must(os.ReadFile(filepath.Join(dir, name)))), "Group group_name_", "Group "))
	}
	got := readRun(t, dir)
	wantCalls(t, got, want)
	wantSaid(t, got.Notes, "only by three digits")
}

func TestWorkloadTakesTheShortestOfAllRanks(t *testing.T) {
	run := madeUp(1, 3)
	for _, format := range formats {
		w := testenv.Must(profile.Read(t.Context(), write(t, t.TempDir(), run, profiletest.Options{Format: format}), profile.Options{}))
		if len(w.Communicators) != 2 || w.Ranks != 8 {
			t.Fatalf("%s: %+v", format, w)
		}
		for i, got := range w.Communicators[0].Traffic {
			want := run.Groups[0].Calls[i]
			if got.Call.Bytes != want.Size || math.Round(float64(got.Observed.Shortest)) != 500 || math.Abs(float64(got.Observed.Total-want.Spans[0].Duration)) > 1e-3 {
				t.Errorf("%s: got %+v, observed %+v", format, got, got.Observed)
			}
		}
	}
}
