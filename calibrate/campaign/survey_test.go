package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

func surveyOf(t *testing.T, yaml string) *Campaign {
	return testenv.Must(Survey(t.Context(), clusterOf(yaml), Request{Suite: VendorTests, DType: model.FP16, MaxSize: LeastMaxSize, Repeats: 1}))
}

func TestASurveyCoversEveryServerAndLeafInFewRounds(t *testing.T) {
	for yaml, mostRounds := range map[string]int{
		"product: a2\nservers: 3": 8, "product: a2\nservers: 32": 6, "product: a2\nservers: 33": 10, "product: h100\nservers: 7": 10,
		"product: a2\nservers: 64\nfabric: {servers_per_leaf: 16, oversubscription: 4}": 7,
		"product: a2\nservers: 6\nfabric: {servers_per_leaf: 1}":                        6,
		"product: a3\nservers: 5": 14, "product: a3\nsuperpods: 4\nservers_per_superpod: 8": 10,
		"product: a3\nsuperpods: 2\nservers_per_superpod: [5, 2]": 20,
	} {
		c, plan := surveyOf(t, yaml), floorPlanOf(clusterOf(yaml))
		alone, busy, load := map[int]bool{}, map[[2]int]bool{}, map[[2]int]int{}
		partners, leaves := make([][]int, len(plan.servers)), map[int]bool{}
		for _, run := range c.Runs {
			a, b := run.OnServers[0], slices.Max(run.OnServers)
			overNICs := a != b && (c.Product != model.A3.String() || plan.superpod(a) != plan.superpod(b) || run.Env["HCCL_INTER_HCCS_DISABLE"] != "")
			for _, server := range run.OnServers {
				if busy[[2]int{run.Round, server}] {
					t.Errorf("%q: round %d uses server %d twice", yaml, run.Round, server)
				}
				busy[[2]int{run.Round, server}], alone[server] = true, alone[server] || a == b
				if overNICs && run.perServer() == len(plan.servers[a]) {
					partners[server] = append(partners[server], a+b-server)
				}
				if at := [2]int{run.Round, plan.leaf(server)}; overNICs && plan.leaf(a) != plan.leaf(b) {
					if load[at], leaves[plan.leaf(server)] = load[at]+1, true; load[at] > plan.room {
						t.Errorf("%q: round %d overloads leaf %d", yaml, run.Round, plan.leaf(server))
					}
				}
			}
		}
		for server, list := range partners {
			if slices.Sort(list); len(slices.Compact(list)) < 2 || !alone[server] || len(partners) > plan.perLeaf && !leaves[plan.leaf(server)] {
				t.Errorf("%q: server %d has partners %v; alone %v; leaves %v", yaml, server, list, alone[server], leaves)
			}
		}
		if rounds := c.Runs[len(c.Runs)-1].Round; rounds > mostRounds {
			t.Errorf("%q: %d rounds, want at most %d", yaml, rounds, mostRounds)
		}
	}
}

// The stand-in for srun starts every rank on this machine, so the hosts appear only in text.
func TestASurveyFailsResumesAndIsRead(t *testing.T) {
	const yaml = "product: a2\nservers: 4\nranks_per_server: 2"
	for name, drive := range drivers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, dir := surveyOf(t, yaml), filepath.Join(t.TempDir(), "survey")
			program, _ := hcclTest.binary(c.Runs[0].Op)
			site := localSite(t, "srun", "STANDIN_FAIL=device", "STANDIN_ONLY="+program)
			site.Hosts = []string{"a.example", "b.example", "c.example", "d.example"}
			said := drive(t, c, dir, site)
			if m := testenv.Must(calibrate.Read([]string{dir}, calibrate.Defaults{}, Read)); len(m.Failed) < 4 || m.Failed[3].OnServers.String() != "3" {
				t.Fatalf("failures %v after %s", m.Failed, said)
			}
			site.Environ = site.Environ[:2]
			said = drive(t, surveyOf(t, yaml), dir, site)
			m := testenv.Must(calibrate.Read([]string{dir}, calibrate.Defaults{}, Read))
			if len(m.Failed) > 0 || len(m.Points) != surveySizes*len(c.Runs) || m.Names[2] != "c.example" {
				t.Fatalf("%d points, failures %v, names %v after %s", len(m.Points), m.Failed, m.Names, said)
			}
			for i, run := range c.Runs {
				var want string
				for _, server := range run.OnServers {
					want += site.Hosts[server] + "\n"
				}
				got, p := string(testenv.Must(os.ReadFile(filepath.Join(dir, run.hostFileName())))), m.Points[surveySizes*i]
				if got != want || !slices.Equal(p.OnServers, run.OnServers) || p.FirstDevice != run.FirstDevice {
					t.Errorf("%s ran on %q, and was read as %+v", run.Name, got, p)
				}
			}
			slices.Reverse(site.Hosts)
			if said = drive(t, surveyOf(t, yaml), dir, site); !strings.Contains(said, "other hosts") {
				t.Errorf("with other hosts: %s", said)
			}
		})
	}
}

func TestASurveyOfThisMachineThroughMPI(t *testing.T) {
	for _, kind := range []string{"mpich", "openmpi"} {
		for name, drive := range drivers {
			t.Run(kind+"/"+name, func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "survey")
				said := drive(t, surveyOf(t, "product: a2\nservers: 2\nranks_per_server: 2"), dir, localSite(t, kind))
				if finished := testenv.Must(Load(dir)).Finished(); len(finished) != 1 || finished[0].OnServers.String() != "0" {
					t.Errorf("finished %v: %s", finished, said)
				}
			})
		}
	}
}

func TestTorchrunMakesTheRunsOfARoundTogether(t *testing.T) {
	t.Parallel()
	c := torchCampaign(Run{Op: model.AllReduce, Placement: oneRank}, Run{Op: model.AllReduce, Placement: oneRank})
	for i := range c.Runs {
		c.Runs[i].Round, c.Runs[i].OnServers, c.Runs[i].FirstDevice = 1, []int{1 - i}, i
	}
	dir, start := written(t, c)
	record := t.TempDir()
	said, statuses := runNodes(torchNodes(t, start, "STANDIN_RECORD="+record))
	if got := fmt.Sprint(statuses, recordedStarts(record)); !strings.Contains(got, "[0 0] [hccl node=0 rank=0/1 npu:1") ||
		!strings.Contains(got, "node=1 rank=0/1 npu:0") {
		t.Fatalf("%s: %s", got, said)
	}
	for _, path := range []string{dir, filepath.Join(dir, "measurements.csv")} {
		m := testenv.Must(calibrate.Read([]string{path}, calibrate.Defaults{}, Read))
		if len(m.Points) != 4 || m.Points[0].OnServers.String() != "1" || m.Points[3].FirstDevice != 1 || path == dir && len(m.Names) != 2 {
			t.Errorf("%s holds %+v", path, m)
		}
	}
}
