package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/model"
)

// Llama-3-8B has 32 layers, and 4096 tokens make 32 MiB of activations.
func trainLlama(t *testing.T, framework, parallel, training, more string) Workload {
	t.Helper()
	return described(t, model.A2, fmt.Sprintf("framework: %s\nmodel: llama-3-8b\nparallel: {%s}\ntraining: {sequence: 4096, %s}\n%s", framework, parallel, training, more))
}

func TestModelParallelCounts(t *testing.T) {
	for _, c := range []struct {
		parallel, training, more string
		groups, want             []string
	}{
		// 4 L m for the layers, and m each for the embedding and the output layer.
		{"tp: 4", "accumulation: 2", "", []string{"tp"}, []string{"tp 4:1 260 allreduce 32 hidden 130", "tp 4:1 6 allreduce 0.0156"}},
		{"tp: 4", "recompute: true", "", []string{"tp"}, []string{"tp 4:1 194 allreduce 32 hidden 65", "tp 4:1 3 allreduce 0.0156"}},
		{"tp: 4, sp: true, pp: 2", "recompute: true", "stage: 0", []string{"tp", "pp"}, []string{
			"tp 4:1 129 allgather 32 hidden 32", "tp 4:1 97 reducescatter 32 hidden 32", "pp 2:4 1 sendrecv 8",
		}},
		{"tp: 4, sp: true, pp: 2", "", "", []string{"tp"}, []string{
			"tp 4:1 98 allgather 32 hidden 33", "tp 4:1 65 reducescatter 32 hidden 33", "tp 4:1 3 allreduce 0.0156",
		}},
		{"pp: 4, virtual_stages: 2", "accumulation: 8, overlap: [pipeline]", "stage: 0", []string{nextPeer, previousPeer}, []string{
			"pp_next 4:1 16 sendrecv 32 hidden 16", "pp_previous 4:1 8 sendrecv 32 hidden 8",
		}},
		{"pp: 2, virtual_stages: 2", "accumulation: 8", "stage: 0", []string{"pp", nextPeer, previousPeer}, []string{
			"pp_next 2:1 16 sendrecv 32 hidden 16", "pp_previous 2:1 8 sendrecv 32 hidden 8",
		}},
		{"pp: 4, virtual_stages: 2", "accumulation: 8, no_pipeline_overlap: true", "stage: 0", []string{"pp", nextPeer}, []string{"pp 4:1 24 sendrecv 32"}},
		{"tp: 2, pp: 2, dp: 4, order: tp_pp_dp", "", "", []string{"pp"}, []string{"pp 2:2 1 sendrecv 32"}},
		{"tp: 2, cp: 4", "cp_algorithm: ulysses", "", []string{"cp"}, []string{"cp 4:2 128 alltoall 4", "cp 4:2 128 alltoall 1"}},
		{"tp: 2, cp: 4", "cp_algorithm: ring", "", []string{"cp"}, []string{"cp 4:2 320 sendrecv 2 hidden 320"}},
		{"cp: 8", "cp_algorithm: hybrid, ulysses: 2", "", []string{"cp_ulysses", "cp_ring"}, []string{
			"cp_ulysses 2:1 128 alltoall 4", "cp_ulysses 2:1 128 alltoall 1", "cp_ring 4:2 320 sendrecv 2 hidden 320",
		}},
	} {
		t.Run(c.parallel+" "+c.training, func(t *testing.T) {
			wantLines(t, summary(trainLlama(t, "megatron", c.parallel, c.training, c.more), c.groups...), c.want...)
		})
	}
}

func TestExpertCounts(t *testing.T) {
	const job = "framework: megatron\nmodel: qwen3-30b-a3b\nparallel: {tp: 2, sp: true, pp: 3, ep: 4, dp: 4}\ntraining: {sequence: 4096, %s}"
	groups := []string{"tp", "ep", "ep_tp", "tp_ep_mp"}
	wantLines(t, summary(described(t, model.A3, fmt.Sprintf(job, "dispatcher: alltoall, imbalance: 1.25, overlap: [experts]")), groups...),
		"tp 2:1 48 allgather 16 hidden 16", "tp 2:1 32 reducescatter 16 hidden 16",
		"ep 4:2 64 alltoallv 80 hidden 64", "ep_tp 2:1 32 allgather 160", "ep_tp 2:1 32 reducescatter 160")
	wantLines(t, summary(described(t, model.A3, fmt.Sprintf(job, "")), groups[1:]...),
		"tp_ep_mp 8:1 32 allgather 64", "tp_ep_mp 8:1 32 reducescatter 64")
	wantLines(t, summary(described(t, model.A3, fmt.Sprintf(job, "dispatcher: alltoall_seq")), groups...),
		"tp 2:1 48 allgather 16 hidden 16", "tp 2:1 32 reducescatter 16 hidden 16",
		"tp 2:1 64 alltoall 8", "tp 2:1 32 allgather 128", "tp 2:1 32 reducescatter 128", "ep 4:2 64 alltoallv 64")
	wantLines(t, summary(described(t, model.A3, fmt.Sprintf(job, "dispatcher: alltoall_seq, tp_extend_ep: true")), groups[1:]...),
		"tp_ep_mp 8:1 64 alltoallv 64")
}

func TestOnlyTheFirstChunkIsCutIntoBuckets(t *testing.T) {
	const layer, embedding, bucket = 218_112_000, 128256 * 4096, 40_000_000
	w := trainLlama(t, "megatron", "pp: 2, virtual_stages: 4, dp: 2", "overlap: [gradients]", "stage: 0")
	var got []piece
	for _, traffic := range communicatorNamed(t, w, "dp_cp").Traffic {
		got = append(got, piece{int64(traffic.Call.Bytes / 4), traffic.Count})
	}
	const first = embedding + 4*layer
	if want := []piece{{bucket, first / bucket}, {first % bucket, 1}, {4 * layer, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDPTakesWhatTheClusterLeaves(t *testing.T) {
	f, err := Parse("job.yaml", []byte("topology: a2-2x8.yaml\nframework: megatron\nmodel: llama-3-8b\nparallel: {tp: 4}\ntraining: {sequence: 8}"))
	if err != nil {
		t.Fatal(err)
	}
	for ranks, want := range map[int]int{0: 4, 64: 16} {
		w, err := f.BuildOn(model.A2, ranks)
		if err != nil {
			t.Fatal(err)
		}
		if got := communicatorNamed(t, w, "dp_cp").Size; got != want {
			t.Errorf("on %d ranks dp is %d, want %d", ranks, got, want)
		}
	}
}

func TestTiedEmbeddingsJoinTheEndsOfThePipeline(t *testing.T) {
	w := described(t, model.A2, "framework: megatron\nmodel: qwen3-0.6b\nparallel: {tp: 2, pp: 4}\nstage: 3\ntraining: {sequence: 1024}")
	if c := communicatorNamed(t, w, "embd"); !slices.Equal(c.Groups[1], []int{1, 7}) || c.Traffic[0].Call.Bytes != 151936*1024/2*4 {
		t.Errorf("got %+v", c)
	}
}

func TestDataParallelVolumes(t *testing.T) {
	const p = 8_030_261_248
	for _, c := range []struct {
		framework, training       string
		reduced, scattered, given model.Bytes // in a step of 4 micro-batches
		first                     model.Bytes // the first message of gradients
		hides                     bool
	}{
		{"pytorch", "", 4 * 4 * p, 0, 0, 25 * model.MiB, true},
		{"pytorch", "no_sync: true, gradients: bf16, bucket_mb: 100", 2 * p, 0, 0, 100 * model.MiB, true},
		{"megatron", "", 4 * p, 0, 0, 4 * p, false},
		{"megatron", "gradients: bf16, overlap: [gradients]", 2 * p, 0, 0, 2 * 40e6, true},
		{"megatron", "scheme: distributed-optimizer", 0, 4 * p, 2 * p, 4 * p, false},
		{"deepspeed", "scheme: zero1", 2 * p, 0, 2 * p, 1e9, false},
		{"deepspeed", "scheme: zero2, bucket_elements: 2e8, overlap: [gradients]", 4 * 2 * p, 0, 2 * p, 4e8, true},
		{"deepspeed", "scheme: zero3", 0, 4 * 2 * p, 8 * 2 * p, 1e9, true},
		{"deepspeed", "scheme: zero3, trainable_parameters: 2e7", 0, 4 * 4e7, 8 * 2 * p, 4e7, true},
		{"pytorch", "scheme: fsdp, gradients: fp32", 0, 4 * 4 * p, 8 * 2 * p, 4 * 218_112_000, true},
		{"pytorch", "scheme: fsdp-grad-op, no_sync: true", 0, 2 * p, 4 * 2 * p, 2 * 218_112_000, true},
		{"pytorch", "scheme: fsdp-hybrid, shard_size: 8", 4 * 2 * p / 8, 4 * 2 * p, 8 * 2 * p, 2 * 218_112_000, true},
	} {
		w := trainLlama(t, c.framework, "dp: 16", "global_batch: 64, "+c.training, "")
		var total [model.OpCount]model.Bytes
		for _, group := range w.Communicators {
			for _, traffic := range group.Traffic {
				if traffic.Call.Bytes > 4 {
					total[traffic.Call.Op] += traffic.Call.Bytes * model.Bytes(traffic.Count)
				}
			}
		}
		first := w.Communicators[0].Traffic[0]
		if total[model.AllReduce] != c.reduced || total[model.ReduceScatter] != c.scattered || total[model.AllGather] != c.given ||
			first.Call.Bytes != c.first || (first.Hidden == first.Count) != c.hides {
			t.Errorf("%s %s: totals %d, first %+v", c.framework, c.training, total[:3], first)
		}
	}
}

func TestDDPNeedsOnlyAParameterCount(t *testing.T) {
	w := described(t, model.A2, "framework: pytorch\nparameters: 25557032\nranks: 16\ntraining: {scheme: ddp}")
	wantLines(t, summary(w), "dp 16:1 3 allreduce 25 hidden 3", "dp 16:1 1 allreduce 22.4923 hidden 1")
}

func TestMindSpeedBuffers(t *testing.T) {
	const adaptive = "buffers: {adaptive: true, groups: {dp_cp: 400}}"
	wantLines(t, bufferLines(trainLlama(t, "mindspeed", "tp: 2, pp: 2, cp: 2", "cp_algorithm: ring", adaptive)),
		"tp 32", "cp 4", "pp 16", "dp_cp 400", "mp 10", "world 0")
	wantLines(t, bufferLines(trainLlama(t, "mindspeed", "cp: 8", "cp_algorithm: hybrid, ulysses: 2", adaptive)),
		"cp_ulysses 16", "cp_ring 4", "dp_cp 400", "cp 10", "world 0")
	wantLines(t, bufferLines(trainLlama(t, "mindspeed", "pp: 4, virtual_stages: 2", "overlap: [pipeline]", "")),
		"pp_next 20", "pp_previous 20", "mp 0", "world 0")
}

func TestGroupsFollowMegatronsRankFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	for range 50 {
		tp, cp, pp, dp := 2<<random.IntN(3), 2<<random.IntN(2), 2<<random.IntN(2), 2+random.IntN(4)
		w := trainLlama(t, "megatron", fmt.Sprintf("tp: %d, cp: %d, pp: %d, dp: %d", tp, cp, pp, dp), "cp_algorithm: ring", "")
		// What the ranks of one group have in common.
		shared := map[string]func(rank int) [2]int{
			"tp":    func(r int) [2]int { return [2]int{r / tp} },
			"cp":    func(r int) [2]int { return [2]int{r % tp, r / (tp * cp)} },
			"dp":    func(r int) [2]int { return [2]int{r % (tp * cp), r / (tp * cp * dp)} },
			"dp_cp": func(r int) [2]int { return [2]int{r % tp, r / (tp * cp * dp)} },
			"pp":    func(r int) [2]int { return [2]int{r % (tp * cp * dp)} },
			"mp":    func(r int) [2]int { return [2]int{r / tp % (cp * dp)} },
			"world": func(int) [2]int { return [2]int{} },
		}
		for name, key := range shared {
			want := map[[2]int][]int{}
			for rank := range w.Ranks {
				want[key(rank)] = append(want[key(rank)], rank)
			}
			groups := communicatorNamed(t, w, name).Groups
			if len(groups) != len(want) || slices.ContainsFunc(groups, func(g []int) bool { return !slices.Equal(g, want[key(g[0])]) }) {
				t.Fatalf("tp %d cp %d pp %d dp %d: %s is %v", tp, cp, pp, dp, name, groups)
			}
		}
	}
}

func TestStagesHoldEveryParameterOnce(t *testing.T) {
	var total model.Bytes
	for stage := range 61 {
		w := described(t, model.A3, fmt.Sprintf("framework: megatron\nmodel: deepseek-v3\nparallel: {pp: 61, ep: 2, dp: 4}\nstage: %d\ntraining: {sequence: 8}", stage))
		total += communicatorNamed(t, w, "dp_cp").Traffic[0].Call.Bytes
		if stage >= 3 {
			total += 2 * communicatorNamed(t, w, "ep_dp").Traffic[0].Call.Bytes
		}
	}
	if total != 4*671_026_419_200 {
		t.Errorf("got %d parameters", total/4)
	}
}
