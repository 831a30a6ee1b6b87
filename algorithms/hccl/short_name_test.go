package hccl

import "testing"

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"AllReduceMidCountFor91093Executor":                  "MidCount",
		"AlignedAllGatherVDoubleRingFor91093Executor":        "DoubleRing",
		"ReduceScatterMeshExecutor":                          "Mesh",
		"AllReduceMeshOpbaseSmallCountDeterministicExecutor": "MeshSmallCountDeter",
		"RunAlltoAllVStaged":                                 "Staged",
		"SendExecutor":                                       "Send",
	} {
		if got := shortName(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
