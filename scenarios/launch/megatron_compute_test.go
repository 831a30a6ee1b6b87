package launch

import (
	"reflect"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

func TestFlagsOfComputeAndMemory(t *testing.T) {
	const fused = "--swiglu --use-flash-attn --use-fused-rmsnorm --use-fused-swiglu --use-fused-rotary-pos-emb --cross-entropy-loss-fusion " +
		"--attention-dropout 0 --hidden-dropout 0.0 "
	for flags, want := range map[string]string{
		fused: "",
		"--swiglu --no-gradient-accumulation-fusion --hidden-dropout 0":                            "unfused: [attention, norm, swiglu, rope, loss, accumulation], dropout: [attention]",
		fused + "--recompute-granularity full --recompute-method block --recompute-num-layers 3":   "recompute: true, recompute_layers: 3",
		fused + "--recompute-granularity full --recompute-method block --recompute-num-layers 0":   "",
		fused + "--recompute-granularity full --recompute-method uniform --recompute-num-layers 2": "recompute: true, recompute_unit: 2",
		fused + "--recompute-granularity selective --recompute-activation-function --recompute-activation-function-num-layers 2 --recompute-norm " +
			"--enable-recompute-layers-per-pp-rank": "recompute_parts: [attention, activation, norm], recompute_activation_layers: 2, recompute_per_stage: true",
		fused + "--position-embedding-type alibi --attention-mask-type general --sliding-window 1024": "positions: alibi, mask: general, window: 1024",
		fused + "--use-ascend-coc --reuse-fp32-param --swap-attention --swap-optimizer":               "tp_overlap: coc, reuse_fp32: true, swap: [attention, optimizer]",
		fused + "--moe-zero-memory level0 --mtp-num-layers 0":                                         "unmodelled: [--moe-zero-memory]",
		fused + "--pipeline-model-parallel-size 2 --noop-layers 7,0":                                  "padded_layers: 8, noop_layers: [0, 7]",
		fused + "--pipeline-model-parallel-size 4 --num-layers 10":                                    "stage_layers: [2, 3, 3, 2]",
	} {
		job := testenv.Must(lineOf(t, train+flags).Read(onA3()))
		file := testenv.Must(workload.Parse("job.yaml", []byte("training: {sequence: 4096, micro_batch: 1, global_batch: 64, "+want+"}")))
		if _, err := job.Build(model.A3, 0); err != nil || !reflect.DeepEqual(job.File.Training, file.Training) {
			t.Errorf("%s: %v\n%s", flags, err, testenv.Must(job.YAML()))
		}
	}
}
