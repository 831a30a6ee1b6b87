package hccl

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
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
	reached := map[*row]int{}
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
			items, call := randomSettings(random), randomCall(random, group.Ranks())
			settings, err := settingsOf(group.Product(), items...)
			if err != nil {
				continue // HCCL's parser refuses it on this product
			}
			name := fmt.Sprintf("%s group %d:%d, %+v, %v", topology, size, stride, call, items)
			run, err := opened.Run(call, settings)
			if err != nil {
				requireRefusal(t, name, err)
			} else if run.Loops > mostLoops || call.Buffer(group.Ranks()) > mostLoops*settings.Buffer() {
				continue
			}
			q, unset := opened.(*library).ask(call, settings)
			if unset != nil {
				continue
			}
			// Common rows are proved many times over, and then make way for the rare ones.
			if reached[q.choose()]++; err == nil && reached[q.choose()] <= 60 {
				if err := prove(run, call, group.Ranks()); err != nil {
					t.Fatalf("%s: %v: %v", name, run.Choice, err)
				}
			}
		}
	}
	requireEveryRow(t, reached)
}

func requireEveryRow(t *testing.T, reached map[*row]int) {
	seen := map[string]bool{}
	for row := range reached {
		seen[row.executor.name+": "+row.when] = true
	}
	for _, product := range products {
		for _, row := range slices.Concat(anyProduct, product.layouts, slices.Concat(product.tables[:]...)) {
			if key := row.executor.name + ": " + row.when; !seen[key] {
				seen[key] = true
				t.Errorf("no case reached %s", key)
			}
		}
	}
}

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
	return shape(product, len(pods), list(pods), list(ranks)), size, stride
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
