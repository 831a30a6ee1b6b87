package hccl

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

// mostLoops bounds the loops of a proof, because the checker unrolls every one.
const mostLoops = 12

// shapesOf lists the ways to lay out that many ranks in equal servers and superpods.
func shapesOf(ranks int) []string {
	var shapes []string
	for perServer := 1; perServer <= min(ranks, 16); perServer++ {
		if ranks%perServer != 0 {
			continue
		}
		servers := ranks / perServer
		for pods := 1; pods <= servers; pods++ {
			if servers%pods == 0 {
				shapes = append(shapes, shape("a3", pods, servers/pods, perServer))
			}
		}
		if perServer <= 8 {
			shapes = append(shapes, shape("a2", 1, servers, perServer))
		}
		if perServer == 8 {
			shapes = append(shapes, shape("910", 1, servers, perServer))
		}
	}
	return shapes
}

// Every distinct choice that a plan could replay, on every equal layout of 1 to 33 ranks.
func TestEveryCandidateIsProved(t *testing.T) {
	for ranks := 1; ranks <= 33; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			t.Parallel()
			for _, topology := range shapesOf(ranks) {
				library := open(t, topology)
				for op := model.AllReduce; op <= model.AllToAll; op++ {
					proveCandidates(t, topology, library, op)
				}
			}
		})
	}
}

func proveCandidates(t *testing.T, topology string, library *library, op model.Op) {
	ranks := library.layout.ranks
	roots := []int{0}
	if op.Rooted() {
		roots = slices.Compact([]int{0, ranks / 2, ranks - 1})
	}
	for _, size := range []model.Bytes{8 * kib, 3 * mib, 250 * mib} {
		seen := map[string]bool{}
		for _, settings := range library.Candidates(op, testenv.Must(settingsOf(model.A3))) {
			for _, root := range roots {
				call := model.Call{Op: op, Bytes: size, Root: root}
				run := testenv.Must(library.Run(call, settings))
				if key := fmt.Sprint(run.Choice, root); !seen[key] {
					seen[key] = true
					if err := prove(run, call, ranks); err != nil {
						t.Fatalf("%s, %s of %s, root %d, %v: %v", topology, op, size, root, run.Choice, err)
					}
				}
			}
		}
	}
}

// Any product, shape, op, size, type and settings give a proved schedule or a clear refusal, and
// together the cases reach every row of every table.
func TestRandomCallsAreProvedOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 11))
	reached := map[string]int{}
	for range 4000 {
		topology, size, stride := randomLayout(random)
		group, err := groupOf(topology, size, stride)
		if err != nil {
			continue // the group does not fit
		}
		opened, err := New(group)
		if err != nil {
			requireRefusal(t, topology, err)
			continue
		}
		for range 40 {
			release := pick(random, append(model.Releases(), model.CANN92)...)
			items, call := randomSettings(random), randomCall(random, group.Ranks())
			// HCCL's parser refuses some settings on some products.
			if settings, err := settingsOf(group.Product(), items...); err == nil {
				name := func() string {
					return fmt.Sprintf("%s group %d:%d, CANN %s, %+v, %v", topology, size, stride, release, call, items)
				}
				proveOrRefuse(t, name, opened.(*library).under(release), call, settings, reached)
			}
		}
	}
	for _, rare := range []struct {
		topology, setting string
		call              model.Call
	}{
		{shape("a3", 1, 1, 16), "OP_EXPANSION_MODE=AIV", model.Call{Bytes: 16 * mib}},
		{shape("a3", 2, "[2, 1]", 4), "ALGO=level1:AHC", model.Call{Op: model.AllGather, Bytes: 64 * mib, ZeroCopy: true}},
		{shape("a3", 2, "[2, 1]", 4), "ALGO=level1:AHC", model.Call{Op: model.ReduceScatter, Bytes: 64 * mib, ZeroCopy: true}},
	} {
		name := func() string { return fmt.Sprint(rare) }
		proveOrRefuse(t, name, open(t, rare.topology), rare.call, testenv.Must(settingsOf(model.A3, rare.setting)), reached)
	}
	requireEveryRow(t, reached)
}

func proveOrRefuse(t *testing.T, name func() string, l *library, call model.Call, settings env.Settings, reached map[string]int) {
	run, err := l.Run(call, settings)
	if err != nil {
		requireRefusal(t, name(), err)
		if refusal, ok := errors.AsType[*algorithms.Refusal](err); !ok || !slices.Contains(refusal.Releases, l.Release()) {
			t.Fatalf("%s: %v does not list the release that gave it", name(), err)
		}
	} else if run.Loops > mostLoops || call.Buffer(l.layout.ranks) > mostLoops*settings.Buffer() {
		return
	}
	q, unset := l.ask(call, settings)
	if unset != nil {
		return
	}
	// Common rows are proved many times over, and then make way for the rare ones.
	key := keyOf(q.choose())
	if reached[key]++; err == nil && reached[key] <= 30 {
		if err := prove(run, call, l.layout.ranks); err != nil {
			t.Fatalf("%s: %v: %v", name(), run.Choice, err)
		}
	}
}

func requireEveryRow(t *testing.T, reached map[string]int) {
	for _, product := range products {
		for _, tables := range product.tables {
			for _, row := range slices.Concat(tables()[:]...) {
				if key := keyOf(&row); reached[key] == 0 {
					reached[key]++
					t.Errorf("no case reached %s", key)
				}
			}
		}
	}
}

// keyOf is equal for the rows that several products, releases or ops have in common.
func keyOf(r *row) string { return fmt.Sprint(r.executor.name, r.executor.refuse, ": ", r.words) }

func requireRefusal(t *testing.T, name string, err error) {
	if refusal, ok := errors.AsType[*input.Error](err); !ok || refusal.Problem == "" || refusal.Fix == "" {
		t.Fatalf("%s: %v is not a refusal with a fix", name, err)
	}
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func randomLayout(random *rand.Rand) (topology string, size, stride int) {
	product := pick(random, "a3", "a3", "a3", "a3", "a2", "a2", "a2", "a2-box16", "910", "300t-pro", "300i-duo")
	counts := []int{1, 2, 3, 4, 4, 6, 8, 8}
	if product == "a3" || product == "a2-box16" || product == "300i-duo" {
		counts = append(counts, 12, 16)
	}
	pods := []int{pick(random, 1, 1, 2, 2, 3, 4, 5)}
	if product == "a3" {
		pods = slices.Repeat(pods, pick(random, 1, 1, 2, 2, 3))
		if random.IntN(4) == 0 {
			pods[0] += 1 + random.IntN(3)
		}
	}
	servers := 0
	for _, count := range pods {
		servers += count
	}
	perServer := pick(random, counts...)
	for perServer*servers > 40 {
		perServer /= 2
	}
	ranks := slices.Repeat([]int{perServer}, servers)
	if random.IntN(6) == 0 {
		ranks[random.IntN(servers)] = pick(random, counts...)
	}
	if random.IntN(6) == 0 {
		size, stride = 1+random.IntN(12), pick(random, 1, 2, 3, 4, 8)
	}
	list := func(values []int) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }
	if product != "a3" {
		return shape(product, 1, servers, list(ranks)), size, stride
	}
	topology = shape(product, len(pods), list(pods), list(ranks))
	return strings.Replace(topology, "}", pick(random, "}", "}", ", hccs_ports: 6}"), 1), size, stride
}

func randomSettings(random *rand.Rand) []string {
	names := []string{"NA", "ring", "H-D_R", "NHR", "NHR_V1", "NB", "AHC", "AHC_BROKE", "pipeline", "pipeline", "pairwise", "fullmesh"}
	algo := fmt.Sprintf("level0:%s;level1:%s;level2:%s", pick(random, "NA", "NA", "NA", "NA", "ring", "null"), pick(random, names...), pick(random, names...))
	return []string{
		"ALGO=" + pick(random, "", algo),
		"BUFFSIZE=" + pick(random, "", "", "", "1", "16", "400"),
		"OP_EXPANSION_MODE=" + pick(random, "", "", "AIV", "AIV", "HOST", "AI_CPU", "HOST_TS", "AICPU_CacheDisable"),
		"DETERMINISTIC=" + pick(random, "", "", "true", "strict"),
		"INTER_HCCS_DISABLE=" + pick(random, "", "", "", "true"),
		"INTRA_ROCE_ENABLE=" + pick(random, "", "", "1"),
		"OP_RETRY_ENABLE=" + pick(random, "", "", "", "L1:1"),
	}
}

func randomCall(random *rand.Rand, ranks int) model.Call {
	call := model.Call{
		Op:        pick(random, append(model.Ops(), model.AllReduce, model.AllReduce, model.AllGather, model.ReduceScatter)...),
		Bytes:     model.Bytes(1<<pick(random, random.IntN(31), 12+random.IntN(19))) + model.Bytes(pick(random, 0, 0, random.IntN(999))),
		DType:     pick(random, model.FP16, model.FP16, model.FP32, model.FP32, model.BF16, model.Int8, model.Int64, model.FP64),
		Reduction: pick(random, model.Sum, model.Sum, model.Sum, model.Sum, model.Prod, model.Max),
		ZeroCopy:  random.IntN(4) == 0,
		Captured:  random.IntN(4) == 0,
	}
	if call.Op.Rooted() {
		call.Root = random.IntN(ranks)
	}
	if call.Op.TakesCounts() && random.IntN(2) == 0 {
		counts := ranks
		if call.Op.Plain() == model.AllToAll {
			counts *= ranks
		}
		share := call.Share(ranks)
		for range counts {
			call.Counts = append(call.Counts, times(random.IntN(3), share))
		}
		call.Counts[0] = share
	}
	if call.Op == model.BatchSendRecv {
		for range 1 + random.IntN(8) {
			call.Pairs = append(call.Pairs, model.Pair{From: random.IntN(ranks), To: random.IntN(ranks)})
		}
	}
	return call
}
