package campaign

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

func torchCampaign(runs ...Run) *Campaign {
	for i := range runs {
		runs[i].DType, runs[i].Sizes, runs[i].Predicted = model.FP32, Sweep{First: 2048, Factor: 4, Count: 2}, []model.Time{1, 2}
	}
	return newCampaign(torchHCCL, clusterOf("product: a2"), runs, 1)
}

var (
	pairInServer = Placement{Ranks: 2, Servers: 1, Stride: 2}
	pairAcross   = Placement{Ranks: 2, Servers: 2, Stride: 1}
	oneRank      = Placement{Ranks: 1, Servers: 1, Stride: 1}
)

// torchNodes gives the printed command for each node, all on this machine. torch_npu is the stand-in.
func torchNodes(t *testing.T, start Start, environ ...string) (nodes []*exec.Cmd) {
	t.Helper()
	testenv.Program(t, Torchrun)
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	for node := range start.Nodes {
		command := exec.CommandContext(t.Context(), "sh", "-c", "exec "+start.Command)
		command.Env = append([]string{
			"PATH=" + os.Getenv("PATH"), "PYTHONPATH=" + testenv.Must(filepath.Abs("testdata")), "PYTHONDONTWRITEBYTECODE=1",
			"MASTER_ADDR=127.0.0.1", "MASTER_PORT=" + port, "GLOO_SOCKET_IFNAME=lo", fmt.Sprint("NODE_RANK=", node), "TMPDIR=" + t.TempDir(),
		}, environ...)
		nodes = append(nodes, command)
	}
	return nodes
}

// runNodes gives node 0's output, and each node's exit status.
func runNodes(nodes []*exec.Cmd) (said string, statuses []int) {
	outputs, statuses := make([][]byte, len(nodes)), make([]int, len(nodes))
	var group sync.WaitGroup
	for i, node := range nodes {
		group.Go(func() {
			outputs[i], _ = node.CombinedOutput() // the status tells
			statuses[i] = node.ProcessState.ExitCode()
		})
	}
	group.Wait()
	return string(outputs[0]), statuses
}

func written(t *testing.T, c *Campaign) (dir string, start Start) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "it's $HOME")
	if err := c.WriteBenchmark(dir, Site{}); err != nil {
		t.Fatal(err)
	}
	// On Python 3.11, the torchrun of PyTorch 1.13 cannot read its own default for these flags.
	return dir, c.TorchrunStart(dir, Torchrun, []string{"--redirects=1", "--tee=1"})
}

func recordedStarts(record string) (starts []string) {
	for _, rank := range testenv.Must(os.ReadDir(record)) {
		starts = append(starts, string(testenv.Must(os.ReadFile(filepath.Join(record, rank.Name())))))
	}
	slices.Sort(starts)
	return starts
}

func TestTorchrunOnTwoNodesResumesAndIsRead(t *testing.T) {
	t.Parallel()
	c := torchCampaign(
		Run{Op: model.AllToAll, Placement: pairAcross, Env: predict.Variables{"HCCL_ALGO": "level0:NA;level1:NHR"}},
		Run{Op: model.AllReduce, Placement: pairInServer},
		Run{Op: model.Broadcast, Placement: pairAcross, Env: predict.Variables{"HCCL_DETERMINISTIC": "true"}},
	)
	dir, start := written(t, c)
	plan := testenv.Must(c.torchPlan(Site{}))
	plan.Runs[1].Nodes = []int{1} // a run need not include node 0
	if err := c.writeBenchmark(dir, plan); err != nil {
		t.Fatal(err)
	}
	testenv.WriteIn(t, dir, c.Runs[2].logName(), "backend hccl, PyTorch 2\n2048 bytes: 7.5 us\n8192 bytes: 9 us\n")
	record := t.TempDir()
	said, statuses := runNodes(torchNodes(t, start, "STANDIN_RECORD="+record, "HCCL_BUFFSIZE=1", "HCCL_IF_IP=127.0.0.1", "ASCEND_RT_VISIBLE_DEVICES=3"))
	if !slices.Equal(statuses, []int{0, 0}) || !strings.Contains(said, "do not inherit ASCEND_RT_VISIBLE_DEVICES, HCCL_BUFFSIZE") {
		t.Fatalf("statuses %v: %s", statuses, said)
	}
	if got, want := recordedStarts(record), []string{
		"hccl node=0 rank=0/2 npu:0 HCCL_ALGO=level0:NA;level1:NHR HCCL_IF_IP=127.0.0.1",
		"hccl node=1 rank=0/2 npu:0 HCCL_IF_IP=127.0.0.1",
		"hccl node=1 rank=1/2 npu:0 HCCL_ALGO=level0:NA;level1:NHR HCCL_IF_IP=127.0.0.1",
		"hccl node=1 rank=1/2 npu:2 HCCL_IF_IP=127.0.0.1",
	}; !slices.Equal(got, want) {
		t.Errorf("the ranks were %q, want %q", got, want)
	}
	folder := testenv.Must(calibrate.Read([]string{dir}, calibrate.Defaults{}, Read))
	table := testenv.Must(calibrate.Read([]string{filepath.Join(dir, "measurements.csv")}, calibrate.Defaults{}, nil))
	if len(folder.Points) != 6 || len(table.Points) != 4 || folder.Points[4].Time != 7.5 { // no column holds the last run's variable
		t.Fatalf("the folder holds %+v, and the CSV %+v", folder, table)
	}
	describe := func(p calibrate.Point) string {
		return fmt.Sprint(p.Op, p.Ranks, p.Servers, p.Stride, p.Bytes, p.DType, p.Vars, p.Timing, float64(p.Time))
	}
	for i, p := range table.Points {
		if describe(p) != describe(folder.Points[i]) {
			t.Errorf("the CSV has %s, and the folder %s", describe(p), describe(folder.Points[i]))
		}
	}
}

func TestGlooNeverPassesForAnNPU(t *testing.T) {
	t.Parallel()
	c := torchCampaign(Run{Op: model.AllGather, Placement: oneRank})
	dir, start := written(t, c)
	said, statuses := runNodes(torchNodes(t, start, "STANDIN_RECORD="+t.TempDir(), "STANDIN_FAIL=backend"))
	if status := testenv.Must(Load(dir)).Status(dir, Site{}); statuses[0] == 0 || len(status.Failures) != 1 || status.Failures[0].Problem != "did not run on hccl" {
		t.Errorf("%+v: %s", status, said)
	}

	start.Command += " --rehearse"
	if said, statuses = runNodes(torchNodes(t, start)); statuses[0] != 0 || len(testenv.Must(Load(dir)).Finished()) > 0 {
		t.Fatalf("status %v: %s", statuses, said)
	}
	_, err := calibrate.Read([]string{filepath.Join(dir, "rehearsal", "measurements.csv")}, calibrate.Defaults{}, Read)
	wantInputError(t, err, "time_us")
	if err := os.Rename(filepath.Join(dir, "rehearsal", c.Runs[0].logName()), filepath.Join(dir, c.Runs[0].logName())); err != nil {
		t.Fatal(err)
	}
	if m := testenv.Must(calibrate.Read([]string{dir}, calibrate.Defaults{}, Read)); len(m.Points) > 0 || !strings.Contains(fmt.Sprint(m.Failed), "timed on gloo") {
		t.Errorf("got %+v", m)
	}
}

func TestTheBenchmarkChecksEveryOp(t *testing.T) {
	t.Parallel()
	command := `torchrun --master_port="$MASTER_PORT" --nproc_per_node=2 --redirects=1 --tee=1 testdata/every_op.py`
	for _, op := range torchOps {
		command += " " + op.String()
	}
	said, statuses := runNodes(torchNodes(t, Start{Nodes: 1, Command: command}, "PYTHONPATH=."))
	for _, op := range torchOps {
		if statuses[0] != 0 || !strings.Contains(said, ":"+op.String()+" of 24 bytes gave a wrong result") {
			t.Fatalf("%v: status %d: %s", op, statuses[0], said)
		}
	}
}

func TestKillingTorchrunEndsItsRanks(t *testing.T) {
	t.Parallel()
	_, start := written(t, torchCampaign(Run{Op: model.AllReduce, Placement: oneRank}))
	record := t.TempDir()
	node := torchNodes(t, start, "STANDIN_RECORD="+record, "STANDIN_FAIL=hang")[0]
	killOnceRanksRun(t, node, record, 1)
	wantRanksGone(t, record)
}

// killOnceRanksRun gives a command no chance to end its ranks.
func killOnceRanksRun(t *testing.T, command *exec.Cmd, record string, ranks int) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	waitForRanks(record, ranks)
	if err := command.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = command.Wait() // it was killed
}

func FuzzTorchTimes(f *testing.F) {
	testenv.Seed(f, "backend hccl, PyTorch 2\n8 bytes: 1.5 us\n# node 0 is a\n", "backend hccl\n8 bytes: NaN us\n", "backend gloo,\n8 bytes: 1 us\n")
	f.Fuzz(func(t *testing.T, log string) {
		times, _ := torchTimes("hccl", []byte(log))
		if len(times) > 0 && (!strings.HasPrefix(log, "backend hccl") || !(slices.Min(times) > 0)) {
			t.Errorf("got %v", times)
		}
	})
}
