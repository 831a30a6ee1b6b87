package predict

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/engine"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func onFabric(t *testing.T, text string, options Options) *Predictor {
	t.Helper()
	spec, err := topology.Parse("topo.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		t.Fatal(err)
	}
	return New(cluster.All(), options)
}

func overPairs(t *testing.T, p *Predictor, call model.Call, pairs env.QueuePairs) (Prediction, []string) {
	t.Helper()
	simulation, err := p.Simulate(t.Context(), Request{Calls: []model.Call{call}, Settings: env.Settings{QueuePairs: pairs}})
	if err != nil {
		t.Fatal(err)
	}
	return simulation.Results[0], simulation.Caveats
}

func callOf(op model.Op, size model.Bytes) model.Call {
	return model.Call{Op: op, Bytes: size, DType: model.FP16}
}

// fullestBin is the mean slowdown of the worst flow, when each throws its pairs into bins that are as fast as it is.
func fullestBin(flows, pairs, bins int) float64 {
	const trials = 20_000
	random, sum := rand.New(rand.NewPCG(1, 2)), 0.0
	for range trials {
		load := make([]float64, bins)
		for range flows * pairs {
			load[random.IntN(bins)] += 1 / float64(pairs)
		}
		sum += max(1, slices.Max(load))
	}
	return sum / trials
}

// Each rank under the first leaf sends to a leaf of its own, so that only the first leaf's uplinks are shared.
func TestCollisionsMatchBallsInBins(t *testing.T) {
	const seeds = 100
	for _, row := range []struct {
		flows, uplinks int
		table          [5]float64
	}{
		{8, 8, [...]float64{2.6, 2.1, 1.8, 1.5, 1.3}},
		{32, 32, [...]float64{3.5, 2.7, 2.2, 1.8, 1.4}},
		{8, 32, [...]float64{1.7, 1.2, 1.0, 1.0, 1.0}},
	} {
		p := onFabric(t, fmt.Sprintf("{product: a2, servers: %d, fabric: {servers_per_leaf: %d, balancing: ecmp}}",
			(row.flows+1)*row.uplinks/8, row.uplinks/8), Options{})
		var engines []*engine.Engine
		for _, hashed := range p.group.Hashed(p.group, seeds) {
			engines = append(engines, engine.New(hashed, engine.Options{}))
		}
		p.fabric.seeded = func() []*engine.Engine { return engines }
		call := callOf(model.BatchSendRecv, 128*model.MiB)
		for from := range row.flows {
			call.Pairs = append(call.Pairs, model.Pair{From: from, To: (from + 1) * row.uplinks})
		}
		for i, pairs := range []int{1, 2, 4, 8, 32} {
			got, want := meanSlowdown(t, p, call, pairs), fullestBin(row.flows, pairs, row.uplinks)
			t.Logf("%d flows on %d uplinks, %d pairs: engine %.2f, balls in bins %.2f, table %.1f", row.flows, row.uplinks, pairs, got, want, row.table[i])
			if math.Abs(got/want-1) > 0.1 || math.Abs(got/row.table[i]-1) > 0.1 {
				t.Error("that is more than 10% off")
			}
		}
	}
}

func meanSlowdown(t *testing.T, p *Predictor, call model.Call, pairs int) float64 {
	t.Helper()
	run, err := p.Run(call, env.Settings{QueuePairs: env.QueuePairs{PerConnection: pairs}})
	if err != nil {
		t.Fatal(err)
	}
	prepared, err := p.Prepare(t.Context(), call, run)
	if err != nil {
		t.Fatal(err)
	}
	timeOf := func(replay *engine.Replay) float64 {
		times, err := prepared.timeOf(t.Context(), replay, &p.basis.Costs, model.Device)
		if err != nil {
			t.Fatal(err)
		}
		return float64(times.Execution)
	}
	var sum float64
	for _, replay := range prepared.seeded {
		sum += timeOf(replay)
	}
	return sum / float64(len(prepared.seeded)) / timeOf(prepared.ideal)
}

func TestShortcutsEqualThePlainEngineUnderECMP(t *testing.T) {
	random := rand.New(rand.NewPCG(20, 2))
	shapes := []string{"product: a2, servers: 4, ranks_per_server: 4", "product: a2, servers: 5, ranks_per_server: 2, nics_per_server: 1",
		"product: a3, superpods: 3, servers_per_superpod: 2, ranks_per_server: 2"}
	ops := []model.Op{model.AllReduce, model.AllGather, model.AllToAll, model.Broadcast, model.ReduceScatter}
	for range 30 {
		text := fmt.Sprintf("{%s, fabric: {balancing: ecmp, servers_per_leaf: %d, uplinks: %d, oversubscription: %d, wiring: %v}}",
			shapes[random.IntN(len(shapes))], 1+random.IntN(2), 1+random.IntN(5), 1+random.IntN(2), topology.Wiring(random.IntN(2)))
		call, pairs := callOf(ops[random.IntN(len(ops))], 15*model.MiB<<random.IntN(7)), env.QueuePairs{PerConnection: 1 + random.IntN(4)}
		quick, _ := overPairs(t, onFabric(t, text, Options{}), call, pairs)
		plain, _ := overPairs(t, onFabric(t, text, Options{NoShortcuts: true}), call, pairs)
		q, p := quick.Collisions, plain.Collisions
		for _, ratio := range []model.Time{quick.Time / plain.Time, q.Fastest / p.Fastest, q.Slowest / p.Slowest} {
			if math.Abs(float64(ratio-1)) > 1e-6 {
				t.Errorf("%s, %v of %v, %v: %v in %+v with shortcuts, %v in %+v without", text, call.Op, call.Bytes, pairs, quick.Time, q, plain.Time, p)
			}
		}
	}
}

func TestOneUplinkEqualsTheIdealFabric(t *testing.T) {
	for _, fabric := range []string{"oversubscription: 1", "oversubscription: 4", "oversubscription: 3, wiring: rail"} {
		for _, op := range []model.Op{model.AllReduce, model.AllToAll} {
			const text = "{product: a2, servers: 4, fabric: {servers_per_leaf: 2, uplinks: 1, balancing: %v, %s}}"
			hashed, _ := overPairs(t, onFabric(t, fmt.Sprintf(text, topology.ECMP, fabric), Options{}), callOf(op, 64*model.MiB), env.QueuePairs{})
			ideal, _ := overPairs(t, onFabric(t, fmt.Sprintf(text, topology.Ideal, fabric), Options{}), callOf(op, 64*model.MiB), env.QueuePairs{})
			if c := hashed.Collisions; math.Abs(float64(hashed.Time/ideal.Time-1)) > 1e-9 || c.Fastest != c.Slowest || c.Ideal != ideal.Time {
				t.Errorf("%s, %v: %v in %+v, and %v on the ideal fabric", fabric, op, hashed.Time, c, ideal.Time)
			}
		}
	}
}

const twoLeaves = "{product: a2, servers: 4, fabric: {servers_per_leaf: 2, balancing: ecmp}}"

func TestECMPIsRepeatableAndAssumed(t *testing.T) {
	call, p := callOf(model.AllReduce, 256*model.MiB), onFabric(t, twoLeaves, Options{})
	first, caveats := overPairs(t, p, call, env.QueuePairs{})
	other := onFabric(t, twoLeaves, Options{})
	overPairs(t, other, callOf(model.AllToAll, 64*model.MiB), env.QueuePairs{PerConnection: 2})
	if again, _ := overPairs(t, other, call, env.QueuePairs{}); !reflect.DeepEqual(first, again) {
		t.Errorf("first %+v, then %+v", first, again)
	}
	c := first.Collisions
	if !slices.IsSorted([]model.Time{first.Low, c.Fastest, first.Time, c.Slowest, first.High}) || c.Fastest == c.Slowest || first.Time < 1.1*c.Ideal {
		t.Errorf("%+v with %+v", first.Estimate, c)
	}
	if first.Evidence != Assumed || !slices.Contains(caveats, ECMPCaveat) || !strings.Contains(first.Busiest.Name, "link ") {
		t.Errorf("evidence %v, busiest %v, caveats %q", first.Evidence, first.Busiest, caveats)
	}
}

func TestQueuePairsSplitOnlyWhatHCCLSplits(t *testing.T) {
	p := onFabric(t, twoLeaves, Options{})
	timeOf := func(size model.Bytes, captured bool, pairs env.QueuePairs) model.Time {
		call := callOf(model.BatchSendRecv, size)
		for from := range 16 {
			call.Pairs = append(call.Pairs, model.Pair{From: from, To: from + 16})
		}
		call.Captured = captured
		got, _ := overPairs(t, p, call, pairs)
		return got.Time
	}
	for _, c := range []struct {
		size     model.Bytes
		captured bool
		given    env.QueuePairs
		used     int
	}{
		{model.MiB - 2, false, env.QueuePairs{PerConnection: 8}, 1},
		{model.MiB, false, env.QueuePairs{PerConnection: 8}, 2},
		{1800 * model.KiB, false, env.QueuePairs{PerConnection: 8}, 3},
		{64 * model.MiB, false, env.QueuePairs{PerConnection: 8}, 8},
		{16 * model.MiB, false, env.QueuePairs{PerConnection: 8, ThresholdKiB: 4096}, 4},
		{64 * model.MiB, true, env.QueuePairs{PerConnection: 8}, 1},
	} {
		got := timeOf(c.size, c.captured, c.given)
		for _, count := range []int{c.used, c.used + 1} {
			if same := got == timeOf(c.size, false, env.QueuePairs{PerConnection: count, ThresholdKiB: 1}); !c.captured && same != (count == c.used) {
				t.Errorf("%+v: the same time as %d pairs is %v", c, count, same)
			}
		}
		if c.captured && got != timeOf(c.size, true, env.QueuePairs{}) {
			t.Errorf("%+v was split", c)
		}
	}
}

func TestOnlyACallThatCrossesLeavesSpeaksOfTheFabric(t *testing.T) {
	for _, c := range []struct {
		text   string
		op     model.Op
		caveat string
	}{
		{"{product: a2, servers: 8}", model.AllReduce, IdealFabricCaveat},
		{"{product: a2, servers: 4, fabric: {balancing: ecmp}}", model.AllReduce, ""},
		{"{product: a3, servers: 8, fabric: {balancing: ecmp}}", model.AllReduce, ""},
		{"{product: a2, servers: 4, fabric: {balancing: ecmp, wiring: rail}}", model.AllReduce, ""},
		{"{product: a2, servers: 2, fabric: {balancing: ecmp, wiring: rail, servers_per_leaf: 1}}", model.AllToAll, ECMPCaveat},
	} {
		call, p := callOf(c.op, model.GiB), onFabric(t, c.text, Options{})
		got, caveats := overPairs(t, p, call, env.QueuePairs{PerConnection: 4})
		caveats = slices.DeleteFunc(caveats, func(s string) bool { return s != IdealFabricCaveat && s != ECMPCaveat })
		if strings.Join(caveats, "") != c.caveat || (got.Collisions != nil) != (c.caveat == ECMPCaveat) {
			t.Errorf("%s: %+v, %q", c.text, got.Collisions, caveats)
		}
		if single, _ := overPairs(t, p, call, env.QueuePairs{}); got.Collisions == nil && single.Time != got.Time {
			t.Errorf("%s: queue pairs take %v to %v", c.text, single.Time, got.Time)
		}
	}
}

func TestTooManyHashedFlowsAreRefused(t *testing.T) {
	p := onFabric(t, "{product: a2, servers: 1024, fabric: {balancing: ecmp}}", Options{})
	_, err := p.Simulate(t.Context(), Request{Calls: []model.Call{callOf(model.AllToAll, model.GiB)}})
	if refusal, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(refusal.Fix, "fabric.balancing") {
		t.Errorf("got %v", err)
	}
}

func TestQueuePairsReachASiblingThatAloneCrossesLeaves(t *testing.T) {
	cluster := onFabric(t, "{product: a2, servers: 4, fabric: {servers_per_leaf: 3, uplinks: 24, balancing: ecmp}}", Options{}).Group().Cluster()
	p, err := ForGroups(cluster, tile(32, 16, 1), Options{})
	if err != nil {
		t.Fatal(err)
	}
	one, _ := overPairs(t, p, callOf(model.AllToAll, model.GiB), env.QueuePairs{})
	eight, _ := overPairs(t, p, callOf(model.AllToAll, model.GiB), env.QueuePairs{PerConnection: 8})
	if eight.Collisions.Slowest >= one.Collisions.Slowest {
		t.Errorf("%+v with one pair, and %+v with eight", one.Collisions, eight.Collisions)
	}
}
