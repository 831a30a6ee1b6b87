package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate/campaign"
	"hcclsim/calibrate/logs"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// standInFlags make `calibrate run` start the stand-ins for srun and hccl_test, on this machine.
func standInFlags(t *testing.T) []string {
	t.Helper()
	const testdata = "../../calibrate/campaign/testdata/"
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(bin, "standin"), testdata+"standin").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, op := range model.Ops() {
		if name, ok := logs.HCCLProgram(op); ok {
			if err := os.Symlink("standin", filepath.Join(bin, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("SLURM_JOB_NUM_NODES", "")
	return []string{"calibrate", "run", "--bin", bin, "--launcher-path", testdata + "srun", "--out", t.TempDir()}
}

func TestCampaignFailsThenResumes(t *testing.T) {
	args := append(standInFlags(t), "--topo", writeFile(t, "one.yaml", "product: a2\nranks_per_server: 4\n"), "--repeats", "1")
	t.Setenv("STANDIN_ONLY", "broadcast_test")
	t.Setenv("STANDIN_FAIL", "memory")
	if status, stdout, stderr := execute(args...); status != exitFailure || !strings.Contains(stdout, "Failed: ") || !strings.Contains(stderr, "resumes") {
		t.Errorf("exit %d, stdout %s, stderr %s", status, stdout, stderr)
	}
	t.Setenv("STANDIN_FAIL", "")
	if got := decode[struct{ Runs, Finished int }](t, args...); got.Runs == 0 || got.Finished != got.Runs {
		t.Errorf("%+v", got)
	}
}

func TestVerifyReadsThePlansOwnJSON(t *testing.T) {
	topo := writeFile(t, "two.yaml", "product: a2\nservers: 2\nranks_per_server: 2\n")
	plan := decode[map[string]any](t, "plan", "--topo", topo, "--op", "allreduce", "--size", "1M..4M")
	plan["env"] = map[string]string{"HCCL_ALGO": "level0:NA;level1:NB"} // whatever the presets advise
	text, err := json.Marshal(plan)
	if err != nil {
		t.Fatal(err)
	}
	stdout := succeed(t, append(standInFlags(t), "--verify", writeFile(t, "plan.json", string(text)))...)
	if strings.Count(stdout, "20%  faster") != 4 { // three sizes, and all of them
		t.Errorf("the stand-in gains 20%%, but the report is:\n%s", stdout)
	}

	folder := t.TempDir()
	args := []string{"calibrate", "run", "--launcher", "torchrun", "--out", folder, "--verify", writeFile(t, "plan.json", string(text))}
	succeed(t, args...)
	finishTorchRuns(t, folder)
	if stdout := succeed(t, args...); strings.Count(stdout, "20%  faster") != 4 {
		t.Errorf("through PyTorch, the report is:\n%s", stdout)
	}
}

func TestCalibrateRunBadInput(t *testing.T) {
	const dry = "calibrate run --dry-run --launcher mpich "
	for line, want := range map[string]string{
		dry:                                                          "--topo",
		dry + "--topo a2.yaml --repeats 0":                           "--repeats",
		dry + "--topo a2.yaml --deadline 1e6d":                       "--deadline",
		dry + "--topo a2.yaml --deadline 0":                          "--deadline",
		dry + "--topo a2.yaml --max-size 1M":                         "16 MiB",
		dry + "--topo a2.yaml --hostfile missing":                    "missing",
		dry + "--topo a2.yaml --env HCCL_ALGO=up":                    "HCCL_ALGO",
		"calibrate run --dry-run --launcher torchrun --topo a2.yaml": "--dry-run",
		dry + "--verify plan.json --repeats 1":                       "2 to 100",
		dry + "--verify plan.json --dtype bf16":                      "--verify",
	} {
		if status, stdout, stderr := execute(strings.Fields(line)...); status != exitUsage || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, stderr %q; want exit 2 and %q", line, status, stderr, want)
		}
	}
}

// finishTorchRuns writes the logs that benchmark.py would, with the predicted times, or in a verification with a gain of 20%.
func finishTorchRuns(t *testing.T, folder string) {
	t.Helper()
	for _, run := range testenv.Must(campaign.Load(folder)).Runs {
		log := "backend hccl, PyTorch 2\n"
		for _, time := range run.Predicted {
			if run.Purpose == "default" || run.Purpose == "plan" {
				time = 100
			}
			if run.Purpose == "plan" {
				time *= 0.8
			}
			log += fmt.Sprintf("0 bytes: %f us\n", float64(time))
		}
		testenv.WriteIn(t, filepath.Join(folder, "logs"), run.Name+".log", log)
	}
}

func TestTorchrunFolderIsWrittenReportedAndFitted(t *testing.T) {
	topo, folder := writeFile(t, "two.yaml", "product: a2\nservers: 2\nranks_per_server: 2\n"), t.TempDir()
	args := []string{"calibrate", "run", "--launcher", "torchrun", "--topo", topo, "--out", folder, "--repeats", "1", "--max-size", "16MiB"}
	wantSaid(t, 0, `torchrun --nnodes=2 --node_rank="$NODE_RANK"`, args...)
	first := testenv.Must(campaign.Load(folder)).Runs[0].Name
	testenv.WriteIn(t, filepath.Join(folder, "logs"), first+".try1", "failed: on node 1, a rank ended with status 1\n")
	wantSaid(t, exitFailure, "status 1", args...)
	finishTorchRuns(t, folder)
	if stdout := succeed(t, args...); strings.Contains(stdout, "--nnodes") {
		t.Errorf("a finished campaign is to be started again:\n%s", stdout)
	}
	wantSaid(t, 0, "through PyTorch", "calibrate", "fit", "--topo", topo, folder, "--out", filepath.Join(t.TempDir(), "costs.yaml"))
	wantSaid(t, exitUsage, "--launcher that began it", slices.Replace(args, 3, 4, "mpich")...)
}
