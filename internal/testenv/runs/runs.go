// Package runs reads the published training runs that the step and memory estimates are held against.
package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/scenarios/launch"
	"hcclsim/scenarios/workload"
)

// Run is a row of a set's runs.csv.
type Run testenv.Row

// Dense lists a set's runs of dense models, but for those whose record is inconsistent.
func Dense(t testing.TB, set string) (runs []Run) {
	t.Helper()
	for _, row := range testenv.ReadCSV(t, testenv.Shared(t, "steps/"+set+"/runs.csv")) {
		if row["experts"] == "0" && row["grade"] != "C" {
			runs = append(runs, row)
		}
	}
	return runs
}

// Count is a column of whole numbers.
func (r Run) Count(column string) int { return testenv.Must(strconv.Atoi(r[column])) }

// Step is the measured step, or 0 if the run was not timed.
func (r Run) Step() model.Time {
	return model.Time(testenv.Must(strconv.ParseFloat(cmp.Or(r["step_s"], "0"), 64))) * model.Second
}

// Workload is the run's launch script, as the product reads it.
func (r Run) Workload(product model.Product) (workload.Workload, error) {
	script, err := launch.ReadScript("run-"+r["id"]+".sh", []byte(r.Script(product)), nil)
	if err != nil {
		return workload.Workload{}, err
	}
	job, err := script.Lines[0].Read(launch.Options{Product: product})
	if err != nil {
		return workload.Workload{}, err
	}
	return job.Build(product, r.Count("ranks"))
}

var remark = regexp.MustCompile(`^(vocab_assumed|median_of|mean_of|script_ranks|unnamed_hardware|time_from|rank_mib|kernel=)`)

// Script is the command that would start the run.
func (r Run) Script(product model.Product) string {
	var text strings.Builder
	add := func(given bool, format string, args ...any) {
		if given {
			fmt.Fprintf(&text, " --"+format, args...)
		}
	}
	for _, f := range [][2]string{
		{"tp", "tensor-model-parallel-size"}, {"pp", "pipeline-model-parallel-size"}, {"cp", "context-parallel-size"},
		{"layers", "num-layers"}, {"hidden", "hidden-size"}, {"ffn", "ffn-hidden-size"}, {"heads", "num-attention-heads"}, {"head_dim", "kv-channels"},
		{"vocab", "vocab-size"}, {"seq", "seq-length"}, {"micro_batch", "micro-batch-size"}, {"global_batch", "global-batch-size"},
	} {
		add(true, "%s %s", f[1], r[f[0]])
	}
	for _, f := range [][2]string{
		{"gated", "swiglu"}, {"sp", "sequence-parallel"}, {"flash", "use-flash-attn"}, {"dist_opt", "use-distributed-optimizer"},
		{"overlap_grad", "overlap-grad-reduce"}, {"overlap_param", "overlap-param-gather"},
	} {
		add(cmp.Or(r[f[0]], "0") != "0", "%s", f[1])
	}
	others, whole := r["other_flags"], r["recompute"] != "none" && r["recompute"] != "selective"
	add(true, "%s", r["dtype"])
	add(r["tied"] == "0", "untie-embeddings-and-output-weights")
	add(r["kv_heads"] != r["heads"], "group-query-attention --num-query-groups %s", r["kv_heads"])
	add(r["fused_norm"] == "1" && !product.RunsNCCL(), "use-fused-rmsnorm")
	add(r["vpp"] != "1", "num-layers-per-virtual-pipeline-stage %d", r.Count("layers")/r.Count("pp")/r.Count("vpp"))
	add(r["recompute"] == "selective", "recompute-granularity selective")
	add(whole, "recompute-granularity full --recompute-num-layers %s", cmp.Or(r["recompute_layers"], "1"))
	add(whole && !strings.Contains(others, "recompute-method"), "recompute-method uniform")
	for word := range strings.FieldsSeq(others) {
		add(!remark.MatchString(word), "%s", strings.ReplaceAll(word, "=", " "))
	}
	for _, name := range []string{"attention-dropout", "hidden-dropout"} {
		add(!strings.Contains(others, name), "%s 0.0", name)
	}
	each := r.Count("ranks_per_server")
	return fmt.Sprintf("torchrun --nnodes %d --nproc_per_node %d pretrain_gpt.py%s\n", r.Count("ranks")/each, each, text.String())
}
