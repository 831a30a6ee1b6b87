package campaign

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

func TestNCCLDesignForcesEachProtocolAndNothingOfHCCL(t *testing.T) {
	c := testenv.Must(Design(t.Context(), clusterOf("product: h100\nservers: 2\nranks_per_server: 4"), Request{MaxSize: LeastMaxSize, Repeats: 1}))
	var purposes []string
	var variables string
	for _, run := range c.Runs {
		purposes = append(purposes, run.Purpose)
		for _, v := range run.Env.Sorted() {
			variables += v.String() + "\n"
		}
		if run.Env["NCCL_NVLS_ENABLE"] != "0" {
			t.Errorf("%s may run NVLS", run.Name)
		}
	}
	if want := []string{"nvlink pair", "one server", "pair across servers", "two servers"}; c.Benchmark != NCCLTests || !slices.Equal(slices.Compact(purposes), want) {
		t.Errorf("%s measures %q", c.Benchmark, purposes)
	}
	if strings.Contains(variables, "HCCL") || !strings.Contains(variables, "allreduce:Tree") || !strings.Contains(variables, "allreduce:LL128") {
		t.Errorf("the runs set\n%s", variables)
	}
}

func TestRunsNCCLTests(t *testing.T) {
	bin := t.TempDir()
	if err := os.Symlink(testenv.Must(filepath.Abs("testdata/nccl-standin")), filepath.Join(bin, "all_reduce_perf")); err != nil {
		t.Fatal(err)
	}
	for name, drive := range drivers {
		for _, c := range []struct{ launcher, wrong string }{{"mpich", ""}, {"srun", ""}, {"srun", "7"}} {
			t.Run(name+"/"+c.launcher+c.wrong, func(t *testing.T) {
				site, dir := localSite(t, c.launcher, "NCCL_PROTO=LL", "NCCL_IB_HCA=mlx5", "STANDIN_WRONG="+c.wrong), t.TempDir()
				site.BinDir = bin
				runs := small(predict.Variables{"NCCL_ALGO": "Ring;allreduce:Tree"}, model.AllReduce).Runs
				said := drive(t, newCampaign(ncclTests, clusterOf("product: h100"), runs, 1), dir, site)
				finished := testenv.Must(Load(dir)).Finished()
				if (len(finished) == 1) != (c.wrong == "") {
					t.Fatalf("%d runs finished: %s", len(finished), said)
				}
				for _, run := range finished {
					log := testenv.Must(os.ReadFile(run.Log))
					if times := testenv.Must(ncclTests.times(run, log)); times[0] != 40.5 ||
						!strings.Contains(string(log), "devices=0,2 algo=Ring;allreduce:Tree nvls= hca=mlx5 proto=.") {
						t.Errorf("got %v from\n%s", times, log)
					}
				}
			})
		}
	}
}
