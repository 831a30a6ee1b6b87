package profile_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/scenarios/profile"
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
