package profile_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/profile/profiletest"
)

func FuzzProfile(f *testing.F) {
	const events = `[{"name": "process_name", "ph": "M", "pid": 7, "args": {"name": "HCCL"}},
{"name": "thread_name", "ph": "M", "pid": 7, "tid": 1, "args": {"name": "Group group_name_3 Communication"}},
{"name": "ProfilerStep#1", "ph": "X", "pid": 1, "tid": 1, "dur": 900},
{"name": "hcom_allReduce__001_0_1", "ph": "X", "pid": 7, "tid": 1, "dur": 50, "args": {"count": 4096, "data_type": "FP16", "alg_type": "MESH-RING"}},
{"name": "hcom_allGatherV__002_0_1", "ph": "X", "pid": 7, "tid": 2, "dur": "7.5", "args": {"count": 64, "data_type": "INT8", "rank_size": 4}}]`
	const metadata = `{"distributed_args": {"world_size": 8}, "parallel_group_info": {"group_name_3": {"group_name": "dp", "global_ranks": [0, 2, 4, 6]}}}`
	f.Add(events, metadata)
	f.Add(`{"traceEvents": `+events+`}`, "{}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, trace, metadata string) {
		testenv.WriteIn(t, dir, "profiler_metadata.json", metadata)
		if w, err := profile.Read(t.Context(), testenv.WriteIn(t, dir, "trace_view.json", trace), profile.Options{GroupSize: 2}); testenv.Accepted(t, err) {
			testenv.CheckEncodes(t, w)
			for _, c := range w.Communicators {
				if c.Size < 1 {
					t.Errorf("%s has %d ranks", c.Name, c.Size)
				}
			}
		}
	})
}

// FuzzRun damages one file of one rank, of any kind.
func FuzzRun(f *testing.F) {
	run := only(madeUp(1, 2), 0, 4)
	run.Groups[2].Links = []profile.Link{{From: 0, To: 4, Kind: model.RoCE, Bytes: 1e6, Time: 50}}
	run.Groups[0].Calls[1].Op = model.SendRecv
	var dirs, paths []string
	for _, format := range formats {
		dir := write(f, f.TempDir(), run, profiletest.Options{Format: format, NoMetadata: format != profiletest.Database})
		dirs, paths = append(dirs, dir), append(paths, filepath.Join(dir, profiletest.File(run, 0, format)))
	}
	dirs, paths = append(dirs, dirs[0]), append(paths, filepath.Join(filepath.Dir(paths[0]), "communication_matrix.json"))
	for i, path := range paths {
		f.Add(uint8(i), testenv.Must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		i := int(which) % len(paths)
		testenv.WriteIn(t, filepath.Dir(paths[i]), filepath.Base(paths[i]), string(content))
		if w, err := profile.Read(t.Context(), dirs[i], profile.Options{GroupSize: 4}); testenv.Accepted(t, err) {
			testenv.CheckEncodes(t, w)
		}
		got := readRun(t, dirs[i]) // the other rank is sound
		testenv.CheckEncodes(t, got)
		for _, g := range got.Groups {
			if slices.Max(g.Members) >= len(got.Ranks) || slices.ContainsFunc(g.Calls, func(c profile.Call) bool { return len(c.Spans) != len(g.Members) || c.Size < 0 }) {
				t.Errorf("%d ranks, and %+v", len(got.Ranks), g)
			}
		}
	})
}
