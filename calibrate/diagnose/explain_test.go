package diagnose

import (
	"math"
	"slices"
	"strings"
	"testing"

	"hcclsim/calibrate/diagnose/planted"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// tensorParallelJob has a TP group in each server of A2, and a DP group for each device.
func tensorParallelJob(servers int, degraded ...topology.Degradation) planted.Job {
	job := planted.Job{
		Spec: topology.Spec{Product: model.A2, Servers: servers}, TP: 8, PP: 1, EP: 1, Steps: 3,
		Activation: 32 * model.MiB, Gradient: 256 * model.MiB, Noise: 0.03, Slowdown: 1, LinkShare: 1,
	}
	for _, d := range degraded {
		job.Faults = append(job.Faults, planted.Fault{Kind: planted.SlowNIC, Rank: d.Rank, Degraded: []topology.Degradation{d}})
	}
	return job
}

func halfNIC(rank int) topology.Degradation {
	return topology.Degradation{Rank: rank, Link: model.RoCE, Factor: 0.5}
}

func requestFor(t testing.TB, job planted.Job) Request {
	t.Helper()
	p, err := job.Profile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return Request{Run: *p.Run, Cluster: p.Cluster}
}

func linksOf(t testing.TB, request Request, suspects int) (result Result) {
	t.Helper()
	if err := slowLinks(t.Context(), request, &result); err != nil {
		t.Fatal(err)
	}
	if t.Logf("%+v", result); len(result.Suspects) != suspects {
		t.Fatalf("got %d suspects, want %d", len(result.Suspects), suspects)
	}
	return result
}

func TestARingCannotTellItsNICsApart(t *testing.T) {
	s := linksOf(t, requestFor(t, tensorParallelJob(4, halfNIC(11))), 1).Suspects[0]
	if s.Kind != SlowLink || s.Rank != nil || s.Server != nil || *s.Link != model.RoCE || !strings.Contains(s.Next, "--survey") {
		t.Error("want a slow RoCE link of no named rank, and the survey")
	}
	if want := []string{"the NIC of rank 11", "the NIC of rank 19", "the NIC of rank 27"}; !slices.Equal(s.Alike, want) {
		t.Errorf("alike are %q, want %q", s.Alike, want)
	}
}

func TestTheMatrixNamesTheNICAndItsCostIsTheSteps(t *testing.T) {
	job := tensorParallelJob(4, halfNIC(11))
	job.Matrix = true
	request := requestFor(t, job)
	s := linksOf(t, request, 1).Suspects[0]
	if s.Rank == nil || *s.Rank != 11 || s.Host != "node01" || math.Abs(s.Factor-0.5) > 0.03 || len(s.Alike) > 0 {
		t.Error("want the NIC of rank 11 on node01 at half its rate, and nothing else")
	}
	lost := request.Run.Ranks[0].Step - requestFor(t, tensorParallelJob(4)).Run.Ranks[0].Step
	if math.Abs(float64(s.Cost/lost)-1) > 0.1 {
		t.Errorf("the cost is %v, but a step is %v longer than without the fault", s.Cost, lost)
	}
}

func TestTheDegradedLinesPredictTheSlowCalls(t *testing.T) {
	checked := 0
	for seed := range uint64(16) {
		job := planted.Random(seed, []planted.Kind{planted.SlowNIC, planted.SlowServer}[seed%2])
		job.Slowdown, job.LinkShare, job.Ragged, job.Unsized = 1, 1, false, false
		request := requestFor(t, job)
		var result Result
		if err := slowLinks(t.Context(), request, &result); err != nil {
			t.Fatal(err)
		}
		if len(result.Suspects) == 0 {
			continue
		}
		checked++
		spec := job.Spec
		spec.Degraded = result.Suspects[0].Degraded
		cluster, err := topology.Build(spec)
		if err != nil {
			t.Fatal(err)
		}
		for _, g := range request.Run.Groups {
			var took model.Time
			calls := slices.DeleteFunc(slices.Clone(g.Calls), func(c profile.Call) bool { return c.Op != g.Calls[0].Op })
			for _, call := range calls {
				transfer, _ := transferOf(call)
				took += transfer / model.Time(len(calls))
			}
			due, _, err := callTimer{}.time(t.Context(), cluster, model.Call{Op: calls[0].Op, Bytes: calls[0].Size, DType: calls[0].DType}, g.Members)
			if err != nil || math.Abs(float64(took/due)-1) > 0.1 {
				t.Errorf("%v: %s %v took %v, and the lines predict %v (%v)", job, g.Label, g.Members, took, due, err)
			}
		}
		request.Cluster = cluster
		linksOf(t, request, 0)
	}
	if checked < 8 {
		t.Errorf("only %d jobs had a suspect", checked)
	}
}

func TestAnEvenlySlowClusterNeedsCalibrating(t *testing.T) {
	job := tensorParallelJob(4)
	if notes := linksOf(t, requestFor(t, job), 0).Notes; len(notes) > 0 {
		t.Errorf("a cluster that is as its preset gets the notes %q", notes)
	}
	job.Slowdown, job.Noise = 2, 0
	if notes := strings.Join(linksOf(t, requestFor(t, job), 0).Notes, " "); !strings.Contains(notes, "needs calibrating") || !strings.Contains(notes, "2.00 times") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestAServerThatEveryGroupCrossesIsNotCleared(t *testing.T) {
	for _, matrix := range []bool{false, true} { // between two servers, every link of the matrix is slow too
		var nics []topology.Degradation
		for rank := range 8 {
			nics = append(nics, halfNIC(rank))
		}
		job := tensorParallelJob(2, nics...)
		job.Matrix = matrix
		if unseen := strings.Join(linksOf(t, requestFor(t, job), 0).Unseen, " "); !strings.Contains(unseen, "One server with slow NICs") {
			t.Errorf("unseen is %q", unseen)
		}
	}
}

func TestAServerThatIsFoundTwiceIsOneSuspect(t *testing.T) {
	slow := func(link model.Link) Suspect {
		return Suspect{Kind: SlowServer, Server: new(2), Link: &link, Cost: 5, Degraded: []topology.Degradation{{Rank: 32, Link: link, Factor: 0.5}}}
	}
	merged := mergeServers([]Suspect{{Kind: SlowServer, Server: new(2), Cost: 1}, slow(model.HCCS), slow(model.SIO)})
	if len(merged) != 1 || merged[0].Link != nil || merged[0].Cost != 11 || len(merged[0].Degraded) != 2 {
		t.Errorf("%+v", merged)
	}
}

func TestALoneGroupIsNotCleared(t *testing.T) {
	job := tensorParallelJob(4, halfNIC(11))
	job.TP = 1
	if unseen := strings.Join(linksOf(t, requestFor(t, job), 0).Unseen, " "); !strings.Contains(unseen, "cannot be told") {
		t.Errorf("unseen is %q", unseen)
	}
}

func TestCallsWithoutSizesAreHeldAgainstTheirSiblings(t *testing.T) {
	job := tensorParallelJob(4, halfNIC(3))
	job.Unsized = true
	if s := linksOf(t, requestFor(t, job), 1).Suspects[0]; s.Degraded[0].Rank != 3 || math.Abs(s.Factor-0.5) > 0.05 {
		t.Error("want the NIC of rank 3 at half its rate")
	}
}

func TestRanksThatShareANICAreOneSuspect(t *testing.T) {
	job := tensorParallelJob(4, halfNIC(11))
	job.Spec.NICsPerServer, job.Matrix = 4, true
	if s := linksOf(t, requestFor(t, job), 1).Suspects[0]; s.Server == nil || *s.Server != 1 || !strings.Contains(s.Evidence, "the NIC of ranks 10 and 11") {
		t.Error("want the NIC of ranks 10 and 11")
	}
}

func TestOneLinkOfAMesh(t *testing.T) {
	job := tensorParallelJob(4)
	job.Matrix = true
	request := requestFor(t, job)
	g := request.Run.Groups[slices.IndexFunc(request.Run.Groups, func(g profile.Group) bool { return g.Label == "tp" && g.Members[0] == 8 })]
	for i, link := range g.Links {
		if min(link.From, link.To) == 9 && max(link.From, link.To) == 12 {
			g.Links[i].Time *= 2
		}
	}
	for _, call := range g.Calls {
		for i := range call.Spans {
			call.Spans[i].Duration *= 1.8
		}
	}
	if s := linksOf(t, request, 1).Suspects[0]; s.Kind != SlowLink || !strings.Contains(s.Evidence, "the hccs link between ranks 9 and 12") {
		t.Error("want the link between ranks 9 and 12")
	}
}

// Groups that share an uplink, under settings that change the algorithm, take what the engine says of them together.
func TestContentionAndSettingsAreNoReasonToCalibrate(t *testing.T) {
	job := tensorParallelJob(8)
	job.Spec.Fabric.Oversubscription = 8
	request := requestFor(t, job)
	request.Vars = []env.Var{{Name: env.AlgoName, Value: "level0:NA;level1:ring"}}
	settings, _, err := env.Parse(model.A2, request.Vars)
	if err != nil {
		t.Fatal(err)
	}
	data := slices.DeleteFunc(slices.Clone(request.Run.Groups), func(g profile.Group) bool { return g.Label != "dp" })
	var groups [][]int
	for _, g := range data {
		groups = append(groups, g.Members)
	}
	timer := callTimer{request.Cluster, settings, predict.Options{}}
	took, _, err := timer.time(t.Context(), request.Cluster, model.Call{Op: model.AllReduce, Bytes: job.Gradient, DType: model.BF16}, groups...)
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range data {
		for _, call := range g.Calls {
			for i := range call.Spans {
				call.Spans[i].Duration = took
			}
		}
	}
	if notes := linksOf(t, request, 0).Notes; len(notes) > 0 {
		t.Errorf("the notes are %q", notes)
	}
	request.Vars = nil
	if notes := linksOf(t, request, 0).Notes; len(notes) == 0 {
		t.Error("the settings make no difference")
	}
}

func BenchmarkSlowLinksOn1024Ranks(b *testing.B) {
	for name, shape := range map[string][3]int{"tp8": {8, 1, 1}, "tp8-pp8": {8, 8, 1}, "dp": {1, 1, 1}, "ep64": {1, 1, 64}} {
		b.Run(name, func(b *testing.B) {
			job := tensorParallelJob(128, halfNIC(11), halfNIC(700))
			job.TP, job.PP, job.EP, job.Matrix = shape[0], shape[1], shape[2], true
			request := requestFor(b, job)
			for b.Loop() {
				var result Result
				if err := slowLinks(b.Context(), request, &result); err != nil || len(result.Suspects) != 2 {
					b.Fatal(err, result.Suspects)
				}
			}
		})
	}
}
