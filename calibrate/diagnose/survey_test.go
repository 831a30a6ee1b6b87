package diagnose

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate"
	"hcclsim/calibrate/campaign"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

var surveyCases = flag.Int("surveys", 1, "how many planted surveys to try of each kind")

// bench makes up the measurements of a cluster, which may be evenly off its preset.
type bench struct {
	t       *testing.T
	truth   *topology.Cluster
	timer   *probeTimer
	servers []topology.Server
	points  []calibrate.Point
	scale   model.Time
}

func buildTopology(yaml string) *topology.Cluster {
	return testenv.Must(topology.Build(testenv.Must(topology.Parse("t.yaml", []byte(yaml)))))
}

func newBench(t *testing.T, yaml string, off bool, design func(*topology.Cluster) []calibrate.Point) *bench {
	cluster := buildTopology(yaml)
	b := &bench{t: t, truth: cluster, timer: newProbeTimer(cluster, predict.Options{}, nil), servers: cluster.All().Layout().Servers(), scale: 1}
	if off {
		b.truth, b.scale = buildTopology(yaml+"\nlinks: {roce: {efficiency: 0.7}, hccs: {efficiency: 0.75}}"), 1.15
	}
	b.points = b.timed(b.truth, design(cluster))
	return b
}

func (b *bench) timed(truth *topology.Cluster, points []calibrate.Point) []calibrate.Point {
	v := testenv.Must(calibrate.Validate(b.t.Context(), testenv.Must(calibrate.Place(truth, predict.Options{}, points)), nil))
	for i := range points {
		points[i].Time = v.Points[i].Predicted * b.scale
	}
	return points
}

// measure adds 3% of noise: to each row, or in every other case to each run as a whole. Small calls get more.
func (b *bench) measure(random *rand.Rand, slow []topology.Degradation) calibrate.Measurements {
	var touched, points []calibrate.Point
	for _, p := range b.points {
		if slices.ContainsFunc(slow, func(d topology.Degradation) bool { return slices.Contains(p.OnServers, d.Rank/len(b.servers[0])) }) {
			touched = append(touched, p)
		} else {
			points = append(points, p)
		}
	}
	if len(touched) > 0 {
		points = append(points, b.timed(testenv.Must(b.truth.WithDegraded(slow)), touched)...)
	}
	byRun, noise := random.IntN(2) == 0, map[string]float64{}
	for i, p := range points {
		run := fmt.Sprint(p.OnServers, p.Op, p.Ranks, p.FirstDevice)
		if _, drawn := noise[run]; !drawn || !byRun {
			noise[run] = 0.03 * random.NormFloat64()
		}
		if points[i].Time *= model.Time(1 + noise[run]); p.Bytes < model.MiB {
			points[i].Time *= model.Time(1 + random.Float64())
		}
	}
	return calibrate.Measurements{Points: points}
}

func (b *bench) diagnose(measured calibrate.Measurements, baseline *calibrate.Measurements) Result {
	return testenv.Must(b.timer.diagnose(b.t.Context(), SurveyRequest{Measured: measured, Baseline: baseline}))
}

func (b *bench) slowNIC(server, device int) []topology.Degradation {
	return []topology.Degradation{{Rank: b.servers[server][device].Rank, Link: model.RoCE, Factor: 0.5}}
}

func (b *bench) slowServer(server int, factor float64, links ...model.Link) (lines []topology.Degradation) {
	for _, at := range b.servers[server] {
		for _, link := range links {
			lines = append(lines, topology.Degradation{Rank: at.Rank, Link: link, Factor: factor})
		}
	}
	return lines
}

func ownSurvey(t *testing.T) func(*topology.Cluster) []calibrate.Point {
	return func(cluster *topology.Cluster) (points []calibrate.Point) {
		for _, run := range testenv.Must(campaign.Survey(t.Context(), cluster, campaign.Request{DType: model.FP16, MaxSize: 64 * model.MiB, Repeats: 1})).Runs {
			for _, size := range []model.Bytes{run.Sizes.Last() / 4, run.Sizes.Last()} {
				points = append(points, calibrate.Point{
					Op: run.Op, Ranks: run.Ranks, Where: calibrate.Where{OnServers: run.OnServers}, FirstDevice: run.FirstDevice,
					Bytes: size, DType: run.DType, Vars: run.Env.Sorted(), Time: 1,
				})
			}
		}
		return points
	}
}

// usersPairs has whole servers allreduce with each partner that the steps lead to.
func usersPairs(steps ...int) func(*topology.Cluster) []calibrate.Point {
	return func(cluster *topology.Cluster) (points []calibrate.Point) {
		count := cluster.Ranks() / cluster.FullServer()
		for a := range count {
			for _, step := range steps {
				b := (a + step) % count
				if step == 0 { // disjoint neighbours
					b = a ^ 1
				}
				for _, size := range []model.Bytes{8 * model.KiB, 64 * model.MiB, 128 * model.MiB} {
					points = append(points, calibrate.Point{
						Op: model.AllReduce, Ranks: 2 * cluster.FullServer(), Where: calibrate.Where{OnServers: []int{min(a, b), max(a, b)}}, Bytes: size, Time: 1,
					})
				}
			}
		}
		return points
	}
}

func suspectServers(r Result) (servers []int) {
	for _, s := range r.Suspects {
		if servers = append(servers, -1); s.Server != nil {
			servers[len(servers)-1] = *s.Server
		}
	}
	slices.Sort(servers)
	return servers
}

func TestSurveysFindPlantedFaults(t *testing.T) {
	const a2, a3 = "product: a2\nservers: 16", "product: a3\nsuperpods: 2\nservers_per_superpod: 4"
	for i, c := range []struct {
		name, yaml string
		own        bool
		design     func(*topology.Cluster) []calibrate.Point
	}{
		{"A2 survey", a2, true, ownSurvey(t)}, {"A3 survey", a3, true, ownSurvey(t)}, {"A3 superpod survey", "product: a3\nservers: 5", true, ownSurvey(t)},
		{"A2 ring", a2, false, usersPairs(1)}, {"A2 of five", "product: a2\nservers: 5", false, usersPairs(1, 2)}, {"A3 pairs", a3, false, usersPairs(1, 3, 5)},
	} {
		timer := newProbeTimer(buildTopology(c.yaml), predict.Options{}, nil) // its replays serve both truths
		for _, off := range []bool{false, true} {
			t.Run(fmt.Sprint(c.name, "/off=", off), func(t *testing.T) {
				b, random := newBench(t, c.yaml, off, c.design), rand.New(rand.NewPCG(uint64(i), uint64(len(t.Name()))))
				b.timer = timer
				var one, two, alarms int
				for range *surveyCases {
					servers := random.Perm(len(b.servers))[:2]
					links := b.truth.LinkKinds()
					if c.own && random.IntN(2) == 0 { // whole pairs cannot tell all NICs from one
						links = []model.Link{model.RoCE}
					}
					nic, server := b.slowNIC(servers[0], random.IntN(len(b.servers[0]))), b.slowServer(servers[1], 0.4+0.3*random.Float64(), links...)
					for k, slow := range [][]topology.Degradation{nic, server} {
						r := b.diagnose(b.measure(random, slow), nil)
						if slices.Equal(suspectServers(r), servers[k:k+1]) && (!c.own || r.Suspects[0].Kind == []Kind{SlowLink, SlowServer}[k]) {
							one++
						} else {
							t.Logf("%v on server %d: %+v", slow[0], servers[k], r.Suspects)
						}
					}
					r := b.diagnose(b.measure(random, slices.Concat(nic, server)), nil)
					if slices.Equal(suspectServers(r), slices.Sorted(slices.Values(servers))) {
						two++
					} else {
						t.Logf("%v and %v on servers %v: %+v", nic[0], server[0], servers, r)
					}
					for range 5 {
						alarms += min(1, len(b.diagnose(b.measure(random, nil), nil).Suspects))
					}
				}
				n := *surveyCases
				t.Logf("one fault %d of %d, two faults %d of %d, false alarms %d of %d", one, 2*n, two, n, alarms, 5*n)
				missed := n / 10
				if c.name == "A3 pairs" {
					// A known shortfall: a server has two pairs over its NICs, and a slow partner leaves one, in which a NIC adds only a sixth.
					missed = (4*n + 9) / 10
				}
				if 2*n-one > 2*n/20 || n-two > missed || alarms > 5*n/100 {
					t.Error("that misses its targets")
				}
			})
		}
	}
}

func TestSurveyVerdicts(t *testing.T) {
	const yaml = "product: a2\nservers: 16"
	b, random := newBench(t, yaml, false, ownSurvey(t)), rand.New(rand.NewPCG(1, 2))
	said := func(r Result) string { return fmt.Sprintf("%+v %+v", r, *r.Survey) }
	healthy := b.measure(random, nil)
	if r := b.diagnose(healthy, nil); len(r.Suspects)+len(r.Unseen) > 0 || slices.ContainsFunc(r.Survey.Hosts, func(h Host) bool { return h.Verdict != Sound }) {
		t.Errorf("a healthy cluster: %s", said(r))
	}

	r := b.diagnose(b.measure(random, b.slowNIC(5, 6)), &healthy)
	if s := r.Suspects; len(s) != 1 || s[0].Rank != nil || *s[0].Link != model.RoCE || math.Abs(s[0].Factor-0.5) > 0.04 || s[0].Degraded[0].Rank != 44 ||
		!strings.Contains(s[0].Evidence, "ranks 44 to 47") || r.Survey.Changes[0] != "server 5: was sound, now suspect." {
		t.Errorf("a slow NIC: %s", said(r))
	}

	leaf := b.measure(random, nil)
	for i, p := range leaf.Points {
		if (p.OnServers[0]/4 == 2) != (slices.Max(p.OnServers)/4 == 2) {
			leaf.Points[i].Time *= 1.7
		}
	}
	if r := b.diagnose(leaf, nil); !slices.Equal(suspectServers(r), []int{-1}) || !strings.Contains(r.Suspects[0].Evidence, "uplink of leaf 2") {
		t.Errorf("a slow uplink: %s", said(r))
	}

	slower := b.measure(random, nil)
	for i := range slower.Points {
		slower.Points[i].Time *= 1.4
	}
	if r := b.diagnose(slower, &healthy); len(r.Suspects) > 0 || !strings.Contains(said(r), "calibrating") || !strings.Contains(said(r), "as long as before") {
		t.Errorf("an evenly slow cluster: %s", said(r))
	}

	dead := b.measure(random, nil)
	dead.Points = slices.DeleteFunc(dead.Points, func(p calibrate.Point) bool { return slices.Contains(p.OnServers, 3) })
	dead.Failed = []calibrate.Failure{{File: "a", Where: calibrate.Where{OnServers: []int{3}}}, {File: "b", Where: calibrate.Where{OnServers: []int{2, 3}}}}
	if r := b.diagnose(dead, nil); r.Survey.Hosts[3].Verdict != NotMeasured || r.Survey.Hosts[2].Verdict != Unclear || !strings.Contains(said(r), "were on server 3.") {
		t.Errorf("a dead server: %s", said(r))
	}

	b = newBench(t, yaml, false, usersPairs(0))
	if r := b.diagnose(b.measure(random, b.slowNIC(5, 6)), nil); !slices.Equal(suspectServers(r), []int{-1}) || r.Suspects[0].Next == "" ||
		r.Survey.Hosts[4].Verdict != Alike || r.Survey.Hosts[5].Reason != "from server 4" {
		t.Errorf("disjoint pairs: %s", said(r))
	}
}
