package campaign

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

func waitForRanks(record string, ranks int) {
	for wait := 0; len(testenv.Must(os.ReadDir(record))) < ranks && wait < 3000; wait++ {
		time.Sleep(50 * time.Millisecond)
	}
}

func TestEveryRunOnThe950NamesItsMode(t *testing.T) {
	modes := map[string]bool{}
	for _, run := range testenv.Must(Design(t.Context(), clusterOf("product: 950pr"), Request{MaxSize: LeastMaxSize, Repeats: 1})).Runs {
		modes[run.Env[env.ModeName]] = true
	}
	if modes[""] || !modes["AI_CPU"] || len(modes) < 2 {
		t.Errorf("the modes are %v", modes)
	}
}

func TestTheModeOfALogOnThe950(t *testing.T) {
	const table = `
the minbytes is 8192, maxbytes is 8192, iters is 20, warmup_iters is 10
data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:
8192              | 50.00          | 0.16384              | success
`
	for _, c := range []struct{ variable, flag, want string }{
		{"", "", "CCU_SCHED"}, {"", "-a aiv", "AIV"}, {"", "-a default", "AI"},
		{"HCCL_OP_EXPANSION_MODE=AI_CPU", "", "AI"}, {"HCCL_OP_EXPANSION_MODE=AIV", "--accelerator=ccu_sched", "CCU_SCHED"},
	} {
		log := writeFile(t, c.variable+" mpirun -n 8 all_reduce_test -p 8 "+c.flag+table)
		m := testenv.Must(calibrate.Read([]string{log}, calibrate.Defaults{}, nil))
		driver := testenv.Must(calibrate.Place(clusterOf("product: 950pr"), predict.Options{}, m.Points))[0].Run.Driver
		if c.want == "AI" {
			c.want = model.AICPUDriver.String()
		}
		if driver.String() != c.want {
			t.Errorf("%+v: ran on %v", c, driver)
		}
	}
}

func TestScriptCallsTheLauncherByItsWholePath(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	// The shell would hide how a script was called, so the launcher is a program that prints its own name.
	if err := os.Symlink(testenv.Program(t, "ls"), filepath.Join(bin, "mpirun")); err != nil {
		t.Fatal(err)
	}
	c := small(nil, model.AllReduce)
	site := Site{Launcher: testenv.Must(NameLauncher("openmpi", "")), Environ: []string{"PATH=" + bin + ":" + os.Getenv("PATH")}}
	runScript(t, c, dir, site)
	if log := string(testenv.Must(os.ReadFile(filepath.Join(dir, c.Runs[0].tryName(1))))); !strings.Contains(log, bin+"/mpirun") {
		t.Errorf("the launcher said %q", log)
	}
}

func TestOpenMPIsRefusalOfRootNamesTheCure(t *testing.T) {
	launcher := writeFile(t, "#!/bin/sh\necho 'You can override this protection by adding the --allow-run-as-root option'\nexit 1\n")
	if err := os.Chmod(launcher, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, drive := range drivers {
		site := localSite(t, "srun")
		site.Launcher = testenv.Must(NameLauncher("openmpi", launcher))
		if said := drive(t, small(nil, model.AllReduce), t.TempDir(), site); !strings.Contains(said, "--launcher-arg=--allow-run-as-root") {
			t.Errorf("%s: said %q", name, said)
		}
	}
}

func TestResumeDoesNotMeasureBesideLeftovers(t *testing.T) {
	for name, drive := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, site := t.TempDir(), localSite(t, "srun")
			rank := exec.CommandContext(t.Context(), "sleep", "600")
			rank.Env = []string{testenv.Must(mark(dir))}
			if err := rank.Start(); err != nil {
				t.Fatal(err)
			}
			said := drive(t, small(nil, model.AllReduce), dir, site)
			if !strings.Contains(said, fmt.Sprint("kill ", rank.Process.Pid)) || len(testenv.Must(Load(dir)).Finished()) > 0 {
				t.Errorf("said %q", said)
			}
			_, _ = rank.Process.Kill(), rank.Wait() // it was killed
			if said := drive(t, small(nil, model.AllReduce), dir, site); !strings.Contains(said, ": done") {
				t.Errorf("once it had ended, said %q", said)
			}
		})
	}
}

// The test's own program plays hcclsim, in a second process.
func TestKillingTheCampaignEndsItsRanks(t *testing.T) {
	if dir := os.Getenv("KILLED_FOLDER"); dir != "" {
		execute(t, small(nil, model.AllReduce), dir, localSite(t, "mpich", "STANDIN_FAIL=hang", "STANDIN_RECORD="+os.Getenv("STANDIN_RECORD")))
		return
	}
	testenv.Program(t, "mpirun.mpich")
	record, dir := t.TempDir(), t.TempDir()
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), "KILLED_FOLDER="+dir, "STANDIN_RECORD="+record, "TMPDIR="+t.TempDir())
	killOnceRanksRun(t, command, record, 2)
	wantRanksGone(t, record)
	entry := testenv.Must(mark(dir))
	if starts := recordedStarts(record); !slices.Contains(strings.Split(starts[0], "\n"), entry) {
		t.Errorf("a rank lacks %s", entry)
	}
}
