package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// everyWay runs a test with each launcher, started by hcclsim and by its script.
func everyWay(t *testing.T, test func(t *testing.T, kind string, drive driver)) {
	for _, kind := range launcherKinds {
		for name, drive := range drivers {
			t.Run(kind.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t, kind.name, drive)
			})
		}
	}
}

func TestRanksGetTheirVariablesAndNoOthers(t *testing.T) {
	const awkward = `allreduce=level0:NA;level1:NHR/a,b c'"$(touch x)` + "`id`"
	everyWay(t, func(t *testing.T, kind string, drive driver) {
		record, dir := t.TempDir(), filepath.Join(t.TempDir(), "it's $HOME")
		site := localSite(t, kind, "STANDIN_RECORD="+record, "HCCL_SOCKET_IFNAME=lo", "ASCEND_HOME_PATH=/opt/cann 9",
			"HCCL_BUFFSIZE=1", "HCCL_TEST_PROFILING=1", "ASCEND_RT_VISIBLE_DEVICES=4,5", "ASCEND_GLOBAL_LOG_LEVEL=0", "HCCL_ALGO=inherited")
		said := drive(t, small(predict.Variables{"HCCL_ALGO": awkward}, model.AllGather), dir, site)
		finished := testenv.Must(Load(dir)).Finished()
		if len(finished) != 1 {
			t.Fatalf("the run is unfinished: %s", said)
		}
		if run := finished[0]; run.Op != model.AllGather || run.Stride != 2 || run.DType != model.BF16 || run.Env["HCCL_ALGO"] != awkward {
			t.Errorf("loaded %+v", run)
		}
		ranks := testenv.Must(os.ReadDir(record))
		if len(ranks) != 2 {
			t.Errorf("%d ranks ran", len(ranks))
		}
		for _, rank := range ranks {
			got := slices.DeleteFunc(strings.Split(string(testenv.Must(os.ReadFile(filepath.Join(record, rank.Name())))), "\n"), func(entry string) bool {
				return !strings.HasPrefix(entry, "HCCL_") && !strings.HasPrefix(entry, "ASCEND_")
			})
			slices.Sort(got)
			if want := []string{"ASCEND_HOME_PATH=/opt/cann 9", "HCCL_ALGO=" + awkward, "HCCL_SOCKET_IFNAME=lo", "HCCL_TEST_USE_DEVS=0,2"}; !slices.Equal(got, want) {
				t.Errorf("a rank got %q, want %q", got, want)
			}
		}
	})
}

func TestEachFailureIsCaughtAndItsLogKept(t *testing.T) {
	everyWay(t, func(t *testing.T, kind string, drive driver) {
		for way, sign := range map[string]string{
			"flag": "parse_cmd_line", "value": "check_cmd_line", "device": "device_init", "variable": "get_env", "rootinfo": "HcclGetRootInfo",
			"communicator": "retcode: 7", "collective": "execute failed", "memory": "allocation error", "wrong": "total err", "short": "success",
		} {
			if kind == "openmpi" && (way == "flag" || way == "value") {
				continue // it takes seconds over each non-zero status, and "device" has one too
			}
			dir := t.TempDir()
			said := drive(t, small(nil, model.AllReduce), dir, localSite(t, kind, "STANDIN_FAIL="+way))
			c := testenv.Must(Load(dir))
			log := testenv.Must(os.ReadFile(filepath.Join(dir, "logs", c.Runs[0].Name+".try1")))
			if len(c.Finished()) > 0 || !strings.Contains(string(log), sign) || strings.Contains(said, ": done") {
				t.Errorf("%s: said %q of the log %q", way, said, log)
			}
		}
	})
}

// wantRanksGone waits until no recorded rank is alive. One that init has yet to reap counts as gone.
func wantRanksGone(t *testing.T, record string) {
	t.Helper()
	ranks := testenv.Must(os.ReadDir(record))
	if len(ranks) == 0 {
		t.Error("no rank started")
	}
	for _, rank := range ranks {
		for wait := 0; ; wait++ {
			stat, err := os.ReadFile("/proc/" + rank.Name() + "/stat")
			if err != nil || strings.Contains(string(stat), ") Z ") {
				break
			} else if wait == 300 {
				t.Fatalf("a rank is left: %s", stat)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
}

func TestDeadlineEndsEveryRank(t *testing.T) {
	everyWay(t, func(t *testing.T, kind string, drive driver) {
		record, dir := t.TempDir(), t.TempDir()
		site := localSite(t, kind, "STANDIN_FAIL=hang", "STANDIN_RECORD="+record)
		site.Deadline = 2 * time.Second
		if said := drive(t, small(nil, model.AllReduce), dir, site); !strings.Contains(said, "deadline of 2s") && !strings.Contains(said, "status 124") {
			t.Errorf("said %q", said)
		}
		wantRanksGone(t, record)
	})
}

func TestScriptSignalsTheLauncherOnce(t *testing.T) {
	record, path := t.TempDir(), testenv.Must(filepath.Abs("testdata/slow"))+":"+os.Getenv("PATH")
	site := localSite(t, "openmpi", "STANDIN_FAIL=hang", "STANDIN_RECORD="+record, "PATH="+path)
	site.Deadline = 2 * time.Second
	runScript(t, small(nil, model.AllReduce), t.TempDir(), site)
	wantRanksGone(t, record)
}

func TestDeadlineReachesALauncherThatLeadsItsOwnGroup(t *testing.T) {
	for name, drive := range drivers {
		t.Run(name, func(t *testing.T) {
			record := t.TempDir()
			site := localSite(t, "mpich", "STANDIN_FAIL=hang", "STANDIN_RECORD="+record)
			site.Launcher, site.Deadline = testenv.Must(FindLauncher(t.Context(), "", "testdata/wrapped-mpirun")), 2*time.Second
			drive(t, small(nil, model.AllReduce), t.TempDir(), site)
			wantRanksGone(t, record)
		})
	}
}

func TestInterruptKeepsWhatIsDone(t *testing.T) {
	record, dir := t.TempDir(), t.TempDir()
	site := localSite(t, "mpich", "STANDIN_FAIL=hang", "STANDIN_ONLY=broadcast_test", "STANDIN_RECORD="+record)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	ops := []model.Op{model.AllReduce, model.Broadcast, model.Reduce}
	go func() { ended <- small(nil, ops...).Execute(ctx, dir, site, func(string) {}) }()
	for wait := 0; len(testenv.Must(os.ReadDir(record))) < 4 && wait < 3000; wait++ {
		time.Sleep(10 * time.Millisecond)
	}
	wantInputError(t, small(nil, ops...).Execute(ctx, dir, site, func(string) {}), "in use")
	if cancel(); !errors.Is(<-ended, context.Canceled) {
		t.Error("the interruption is not reported")
	}
	wantRanksGone(t, record)
	if c := testenv.Must(Load(dir)); len(c.Finished()) != 1 || c.Runs[1].problem() != "was interrupted" || len(c.Runs[2].Attempts) > 0 {
		t.Errorf("the manifest holds %+v", c.Runs)
	}
}

func TestResumeRepeatsOnlyWhatFailed(t *testing.T) {
	for first, begin := range drivers {
		for second, resume := range drivers {
			record, dir := t.TempDir(), t.TempDir()
			begin(t, small(nil, model.AllReduce, model.AllToAll), dir, localSite(t, "srun", "STANDIN_FAIL=memory", "STANDIN_ONLY=alltoall_test"))
			said := resume(t, small(nil, model.AllReduce, model.AllToAll), dir, localSite(t, "srun", "STANDIN_RECORD="+record))
			kept := testenv.Must(filepath.Glob(filepath.Join(dir, "logs", "*.try*")))
			if len(testenv.Must(Load(dir)).Finished()) != 2 || len(testenv.Must(os.ReadDir(record))) != 2 || len(kept) != 1 {
				t.Errorf("%s, then %s: kept %q, and said %q", first, second, kept, said)
			}
		}
	}
}

func TestStopsAfterFailuresInARowAndThenGetsPastThem(t *testing.T) {
	for name, drive := range drivers {
		dir, site := t.TempDir(), localSite(t, "srun", "STANDIN_FAIL=rootinfo", "STANDIN_ONLY=reduce_test")
		for want := range 2 {
			said := drive(t, small(nil, model.Reduce, model.Reduce, model.Reduce, model.AllReduce), dir, site)
			if got := len(testenv.Must(Load(dir)).Finished()); got != want {
				t.Errorf("%s: start %d finished %d runs: %s", name, want+1, got, said)
			}
		}
	}
}

func TestOtherFoldersAreLeftAlone(t *testing.T) {
	for name, drive := range drivers {
		site, other := localSite(t, "srun"), t.TempDir()
		execute(t, small(predict.Variables{"HCCL_BUFFSIZE": "4"}, model.AllReduce), other, site)
		manifest := testenv.Must(os.ReadFile(filepath.Join(other, ManifestName)))
		for _, dir := range []string{filepath.Dir(writeFile(t, "notes")), other} {
			before := len(testenv.Must(os.ReadDir(dir)))
			if said := drive(t, small(nil, model.AllReduce), dir, site); !strings.Contains(said, "holds") || len(testenv.Must(os.ReadDir(dir))) != before {
				t.Errorf("%s: said %q", name, said)
			}
		}
		if !slices.Equal(manifest, testenv.Must(os.ReadFile(filepath.Join(other, ManifestName)))) {
			t.Errorf("%s rewrote another campaign's manifest", name)
		}
	}
}

func TestDesignedCampaignRunsAsFarAsItsHostsGo(t *testing.T) {
	for name, drive := range drivers {
		c := testenv.Must(Design(t.Context(), clusterOf("product: a2\nservers: 2\nranks_per_server: 3"), Request{MaxSize: model.GiB, Repeats: 1}))
		dir, site := t.TempDir(), localSite(t, "mpich")
		said := drive(t, c, dir, site)
		c = testenv.Must(Load(dir))
		for _, run := range c.Runs {
			if (run.Log != "") != (run.Servers == 1) {
				t.Errorf("%s: %s on %d servers has log %q: %s", name, run.Name, run.Servers, run.Log, said)
			}
		}
		if status := c.Status(dir, site); status.NeedHosts == 0 || status.Finished+status.NeedHosts != status.Runs {
			t.Errorf("%s: %+v", name, status)
		}
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	good := string(testenv.Must(small(nil, model.AllReduce).manifest()))
	for want, text := range map[string]string{
		"not valid JSON": good[:40], "version 2": strings.Replace(good, `"version": 1`, `"version": 2`, 1),
		"no name of a run": strings.Replace(good, `"01-`, `"../01-`, 1), "0 servers": strings.Replace(good, `"servers": 1`, `"servers": 0`, 1),
		"must be positive": strings.Replace(good, `"first_bytes": `, `"first_bytes": -`, 1),
		"sum":              strings.Replace(good, `"op": "allreduce"`, `"op": "sum"`, 1), "no runs": `{"version": 1}`,
	} {
		path := writeFile(t, text)
		if err := os.Rename(path, filepath.Join(filepath.Dir(path), ManifestName)); err != nil {
			t.Fatal(err)
		}
		_, err := Load(filepath.Dir(path))
		wantInputError(t, err, want)
	}
}
