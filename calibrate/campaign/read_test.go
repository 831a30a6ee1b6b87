package campaign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

func TestReadCampaign(t *testing.T) {
	run := func(name, more string) string {
		return `{"name": "` + name + `", "op": "allgather", "ranks": 4, "servers": 2, "stride": 2, "dtype": "bf16", "timing": "queued",
			"env": {"HCCL_BUFFSIZE": "16"}, "sizes": {"first_bytes": 19992, "factor": 2, "count": 2}, "predicted_us": [1, 2]` + more + "}"
	}
	dir := t.TempDir()
	runs := []string{run("cut", ""), run("broken", `, "attempts": [{"log": "x.log", "problem": "ran out of time"}]`), run("waiting", "")}
	if _, err := calibrate.Read([]string{dir}, calibrate.Defaults{}, Read); err == nil || !strings.Contains(err.Error(), ManifestName) {
		t.Errorf("an empty folder: got %v", err)
	}
	const manifest = `{"version": 1, "benchmark": "hccl_test", "product": "a3", "runs": [%s]}`
	const firstRow = `the minbytes is 19992, maxbytes is 39984, iters is 20, warmup_iters is 10
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
19992             | 100.00         | 0.24576              | success
`
	log := filepath.Join(dir, "logs", "cut.log")
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, ManifestName), fmt.Appendf(nil, manifest, strings.Join(runs, ",")), 0o600),
		os.Mkdir(filepath.Dir(log), 0o700), os.WriteFile(log, []byte(firstRow), 0o600),
	); err != nil {
		t.Fatal(err)
	}

	m := testenv.Must(calibrate.Read([]string{dir}, calibrate.Defaults{}, Read))
	if len(m.Points) != 1 {
		t.Fatalf("got %+v", m)
	}
	p := m.Points[0]
	if p.File != log || p.Line != 3 || p.Op != model.AllGather || p.Ranks != 4 || p.Servers != 2 || p.Stride != 2 || p.Bytes != 19992 ||
		p.DType != model.BF16 || p.Time != 100 || !slices.Equal(p.Vars, []env.Var{{Name: "HCCL_BUFFSIZE", Value: "16"}}) {
		t.Errorf("got %+v", p)
	}
	failed := []calibrate.Failure{{File: log, Reason: "has only 1 of its 2 rows"}, {File: filepath.Join(dir, "x.log"), Reason: "ran out of time"}}
	if !reflect.DeepEqual(m.Failed, failed) || !slices.Equal(m.Notes, []string{dir + ": only 1 of the campaign's 3 runs have finished"}) {
		t.Errorf("failures %v, notes %q", m.Failed, m.Notes)
	}
}
