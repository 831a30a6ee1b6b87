package profile_test

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/profile/profiletest"
)

func only(run profile.Run, ranks ...int) profile.Run {
	run.Ranks = slices.Clone(run.Ranks)
	for i := range run.Ranks {
		run.Ranks[i].Profiled = slices.Contains(ranks, i)
	}
	return run
}

func later(by model.Time) profiletest.Options {
	return profiletest.Options{Clock: func(int) model.Time { return by }}
}

func TestMissingRanksAreNamed(t *testing.T) {
	want := madeUp(1, 4)
	got := readRun(t, write(t, t.TempDir(), only(want, 0, 4, 5, 6), profiletest.Options{}))
	wantSaid(t, got.Unseen, "no usable profile of ranks 1 to 3 and 7")
	call := groupOf(t, got, 4, 5, 6, 7).Calls[1]
	if len(got.Ranks) != 8 || call.Size != 32*model.MiB || call.Spans[2] != want.Groups[1].Calls[1].Spans[2] || call.Spans[3].Duration != 0 {
		t.Errorf("%d ranks, %+v", len(got.Ranks), call)
	}
	// Without metadata, a group may be larger than it looks, and an allgather's size depends on that.
	got = readRun(t, write(t, t.TempDir(), only(want, 0, 4, 5, 7), profiletest.Options{NoMetadata: true}))
	wantSaid(t, got.Unseen, "ranks 1 to 3 and 6", "is unknown")
	if call := groupOf(t, got, 4, 5, 7).Calls[1]; call.Size != 0 {
		t.Errorf("got %+v", call)
	}
}

func TestTruncatedFileKeepsItsSoundCalls(t *testing.T) {
	for _, format := range formats {
		want := madeUp(1, 300)
		dir := write(t, t.TempDir(), want, profiletest.Options{Format: format})
		path := filepath.Join(dir, profiletest.File(want, 5, format))
		if err := os.Truncate(path, testenv.Must(os.Stat(path)).Size()*7/8); err != nil {
			t.Fatal(err)
		}
		got := readRun(t, dir)
		wantSaid(t, got.Unseen, path, "truncated")
		kept := 0
		for _, g := range []profile.Group{want.Groups[1], want.Groups[3]} {
			for i, call := range groupOf(t, got, g.Members...).Calls {
				if call.Spans[1].Duration == 0 {
					g.Calls[i].Spans[1] = profile.Span{}
				} else {
					kept++
				}
			}
		}
		if wantCalls(t, got, want); kept < 150 || kept >= 600 {
			t.Errorf("%s: %d of 600 calls are kept", format, kept)
		}
	}
}

func TestDamagedFileGivesWayToAnother(t *testing.T) {
	want := madeUp(1, 4)
	dir := write(t, t.TempDir(), want, profiletest.Options{})
	testenv.WriteIn(t, dir, profiletest.File(want, 2, profiletest.Database), "not a database")
	testenv.WriteIn(t, dir, filepath.Join(profiletest.Folder(want, 3), "profiler_metadata.json"), "{")
	got := readRun(t, dir)
	wantSaid(t, got.Unseen, "ascend_pytorch_profiler_2.db", "profiler_metadata.json")
	wantCalls(t, got, want)
}

func TestOtherRunsAreLeftOut(t *testing.T) {
	const hour = 3600e6
	want, larger := madeUp(1, 9), madeUp(1, 9)
	larger.Ranks = append(larger.Ranks, profile.Rank{})
	for _, c := range []struct {
		other   profile.Run
		options profiletest.Options
		said    string
	}{
		{only(madeUp(2, 9), 6, 7), later(hour), "different run (recorded at another time): ranks 6 and 7"},
		{only(larger, 6, 7), later(0), "different run (a job of 9 ranks, not 8): ranks 6 and 7"},
	} {
		got := readRun(t, write(t, t.TempDir(), only(want, 0, 1, 2, 3, 4, 5), later(0)), write(t, t.TempDir(), c.other, c.options))
		wantSaid(t, got.Unseen, c.said, "no usable profile of ranks 6 and 7")
	}
	got := readRun(t, write(t, t.TempDir(), want, later(hour)), write(t, t.TempDir(), madeUp(2, 9), later(0)))
	wantSaid(t, got.Unseen, "different run (recorded at another time): ranks 0 to 7")
	wantCalls(t, got, want)

	got = readRun(t, write(t, t.TempDir(), want, profiletest.Options{Clock: func(rank int) model.Time { return model.Time(rank/4) * 8 * hour }}))
	wantSaid(t, got.Notes, "more than a minute off")
	if wantCalls(t, got, want); len(got.Unseen) > 0 {
		t.Errorf("a wrong clock is taken for another run: %q", got.Unseen)
	}
}

func TestCallsThatDisagreeAreLeftOut(t *testing.T) {
	want, other := madeUp(1, 4), madeUp(1, 4)
	other.Groups[0].Calls[2].Size *= 2
	got := readRun(t, write(t, t.TempDir(), only(want, 1, 2, 3, 4, 5, 6, 7), later(0)), write(t, t.TempDir(), only(other, 0), later(0)))
	wantSaid(t, got.Unseen, "Calls of rank 0 differ")
	want.Groups[0].Calls[2].Spans[0] = profile.Span{}
	wantCalls(t, got, want)
}

func TestDuplicatesAreNamed(t *testing.T) {
	want := madeUp(1, 4)
	dir := write(t, t.TempDir(), want, later(0))
	if got := readRun(t, dir, dir, filepath.Join(dir, profiletest.Folder(want, 1))); len(got.Unseen) > 0 {
		t.Errorf("a path given twice is no duplicate: %q", got.Unseen)
	}
	got := readRun(t, dir, write(t, t.TempDir(), only(want, 3), later(0)))
	wantSaid(t, got.Unseen, "more than one profile of rank 3")
	wantCalls(t, got, want)
}

func snapshot(t *testing.T, dir string, mode fs.FileMode) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if files[path] = testenv.Must(entry.Info()).ModTime().String(); !entry.IsDir() {
			files[path] += string(testenv.Must(os.ReadFile(path)))
		}
		return os.Chmod(path, mode)
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestNestedReadOnlyFoldersStayAsTheyAre(t *testing.T) {
	want, root := madeUp(1, 4), t.TempDir()
	dir := filepath.Join(root, "a b?mode=rwc#%41&性能'")
	database := profiletest.Options{Format: profiletest.Database}
	write(t, filepath.Join(dir, "host0", "today"), only(want, 0, 1, 2, 3), database)
	write(t, filepath.Join(dir, "host1"), only(want, 4, 5, 6, 7), profiletest.Options{})
	before := snapshot(t, root, 0o500)
	wantCalls(t, readRun(t, dir), want)
	if !maps.Equal(before, snapshot(t, root, 0o700)) {
		t.Error("the input has changed")
	}
	if err := os.Symlink(dir, filepath.Join(dir, "loop")); err != nil {
		t.Fatal(err)
	}
	wantCalls(t, readRun(t, dir), want)
}

func TestHolds(t *testing.T) {
	run, other := madeUp(1, 1), t.TempDir()
	dir := write(t, t.TempDir(), run, profiletest.Options{})
	for path, want := range map[string]bool{
		dir: true, filepath.Join(dir, profiletest.File(run, 0, profiletest.Trace)): true, testenv.WriteIn(t, other, "mine.json", `[{"ph": "M"}]`): true,
		other: false, testenv.WriteIn(t, other, "campaign.json", `{"runs": []}`): false, filepath.Join(dir, "absent"): false,
	} {
		if profile.Holds(path) != want {
			t.Errorf("%s: want %t", path, want)
		}
	}
}

func TestInterruptedRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := profile.ReadRun(ctx, []string{write(t, t.TempDir(), madeUp(1, 1), later(0))}, profile.Options{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGroupPastTheLimitIsNamed(t *testing.T) {
	const call = `{"name": "hcom_allReduce__001_0_1", "ph": "X", "pid": 7, "dur": 5, "args": {"count": 64, "data_type": "FP16", "rank_size": 200000}},`
	path := testenv.WriteIn(t, t.TempDir(), "trace_view.json", "["+strings.Repeat(call, 600)+`{"name": "process_name", "ph": "M", "pid": 7, "args": {"name": "HCCL"}}]`)
	wantSaid(t, readRun(t, path).Unseen, "Calls of group-001 are left out")
}
