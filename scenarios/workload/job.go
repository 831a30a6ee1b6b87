package workload

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

type framework uint8

const (
	pyTorch framework = iota
	deepSpeed
	megatron
	mindSpeed
	vLLM
	sgLang
)

var frameworkNames = []string{
	pyTorch: "pytorch", deepSpeed: "deepspeed", megatron: "megatron", mindSpeed: "mindspeed", vLLM: "vllm", sgLang: "sglang",
}

func (f framework) String() string   { return frameworkNames[f] }
func (f framework) serves() bool     { return f == vLLM || f == sgLang }
func (f framework) isMegatron() bool { return f == megatron || f == mindSpeed }

// degrees is how a job divides its ranks.
type degrees struct {
	tp, cp, pp, dp int
	ep, etp        int
	virtual        int // pipeline stages on each rank
	sp             bool
}

func (d degrees) ranks() int { return d.tp * d.cp * d.pp * d.dp }

// job is what training and serving have in common.
type job struct {
	builder
	degrees
	source     input.Source
	framework  framework
	product    model.Product
	model      Model
	parameters int64 // in place of a model, for plain data parallelism
	dtype      model.DType
	stage      int
	buffers    bufferSettings
}

func (f *workloadFile) readJob(w *Workload) error {
	j := &job{source: f.root.Source(), product: f.product}
	named := f.fields.Get("framework").Require("name one of " + strings.Join(frameworkNames, ", "))
	j.framework = framework(named.Choice("framework", frameworkNames...))
	section, other, describe := "training", "serving", j.train
	if j.framework.serves() {
		section, other, describe = "serving", "training", j.serve
	}
	if node := f.fields.Get(other); node.Present() {
		node.Fail(&input.Error{Problem: fmt.Sprintf("does not go with %s", j.framework), Fix: fmt.Sprintf("write `%s:`, or name another framework", section)})
	}
	j.readModel(f)
	j.readDegrees(f)
	j.buffers = readBufferSettings(f.fields.Get("buffers"), j.framework)
	if err := cmp.Or(f.root.Err(), j.checkModel()); err != nil {
		return err
	}
	activations, err := describe(f.fields.Get(section))
	if err = cmp.Or(err, j.assignBuffers()); err != nil {
		return err
	}
	if j.pp > 1 {
		j.notef("Counts are for a rank of pipeline stage %d (of 0 to %d); `stage:` picks another.", j.stage, j.pp-1)
	}
	w.Ranks, w.Communicators, w.MoE, w.Notes = j.ranks(), j.communicators(), j.moe, j.notes
	w.Serves, w.RuleOfThumb = j.framework.serves(), activations.bytes().RoundUp(model.MiB)
	return nil
}

func (j *job) readModel(f *workloadFile) {
	j.dtype = model.BF16
	if node := f.fields.Get("parameters"); node.Present() && !j.framework.serves() && !f.fields.Get("model").Present() {
		j.parameters = input.Value(node, parseCount)
	} else {
		named := f.fields.Get("model").Require("name a config.json, or one of " + strings.Join(ModelNames(), ", "))
		refuse(f.fields, "is counted from the model", "parameters")
		j.model = input.Value(named, func(name string) (Model, error) {
			m, err := openModel(f.directory, name)
			return m, cmp.Or(err, m.incomplete)
		})
		j.dtype = j.model.dtype
		if !j.model.knownFamily && !j.framework.serves() {
			j.notef("The model's type is not a known one, so its parameters are counted as Llama's or DeepSeek's would be: %d.", j.model.parameters())
		}
	}
	if node := f.fields.Get("dtype"); node.Present() {
		j.dtype = []model.DType{model.BF16, model.FP16}[node.Choice("activation type", "bf16", "fp16")]
	}
}

func (j *job) readDegrees(f *workloadFile) {
	node := f.fields.Get("parallel")
	fields := node.Fields("tp", "sp", "pp", "virtual_stages", "cp", "ep", "etp", "dp")
	if j.framework.serves() {
		refuse(fields, "applies only to training", "virtual_stages", "etp")
	}
	degree := func(key string, fallback int) int { return cmp.Or(bounded(fields.Get(key), 1, mostRanks), fallback) }
	j.tp, j.cp, j.pp, j.ep = degree("tp", 1), degree("cp", 1), degree("pp", 1), degree("ep", 1)
	j.etp, j.virtual, j.sp = degree("etp", j.tp), degree("virtual_stages", 1), fields.Get("sp").Bool(false)
	replica := j.tp * j.cp * j.pp
	j.dp = degree("dp", max(cmp.Or(f.ranks, f.clusterRanks)/replica, 1))
	expected := f.ranks
	if !fields.Get("dp").Present() {
		expected = cmp.Or(f.ranks, f.clusterRanks)
	}
	product := fmt.Sprintf("tp %d x cp %d x pp %d x dp %d", j.tp, j.cp, j.pp, j.dp)
	switch {
	case replica > mostRanks || j.ranks() > mostRanks:
		node.Fail(&input.Error{Problem: fmt.Sprintf("%s is more than %d ranks", product, mostRanks), Fix: "check the degrees"})
	case expected > 0 && j.ranks() != expected:
		node.Fail(&input.Error{
			Problem: fmt.Sprintf("%s is %d ranks, but the job has %d", product, j.ranks(), expected),
			Fix:     "make the degrees multiply to the ranks; ep and sp reuse ranks and do not count",
		})
	case j.ranks() == 1:
		node.Fail(&input.Error{Problem: "the job has one rank", Fix: "give it a degree above 1, such as `parallel: {dp: 8}`"})
	}
	j.stage = j.pp / 2
	if stage := f.fields.Get("stage"); stage.Present() {
		j.stage = bounded(stage, 0, j.pp-1)
	}
}

// rule is a condition that a job must meet, and what to say if it does not.
type rule struct {
	broken       bool
	field        string
	problem, fix string
}

func (j *job) check(rules ...rule) error {
	for _, r := range rules {
		if r.broken {
			return j.source.Errorf(r.field, r.fix, "%s", r.problem)
		}
	}
	return nil
}

func divides(field string, degree, count int, things string) rule {
	return rule{count%degree != 0, field, fmt.Sprintf("%d does not divide the %d %s", degree, count, things), "use a degree that does"}
}

func (j *job) checkModel() error {
	return j.check(
		rule{j.parameters > 0 && j.ranks() != j.dp, "parallel", "needs the model's shape for anything but dp", "give `model` in place of `parameters`"},
		rule{j.model.Experts == 0 && j.ep > 1, "parallel.ep", "is above 1, but the model has no experts", "remove it"},
		rule{j.model.Experts == 0 && j.etp != j.tp, "parallel.etp", "is set, but the model has no experts", "remove it"},
		rule{j.sp && j.tp == 1, "parallel.sp", "splits the sequence over the tp group, and tp is 1", "raise tp, or remove sp"},
		divides("parallel.tp", j.tp, j.model.heads, "attention heads"),
	)
}

func (j *job) isFirstStage() bool { return j.stage == 0 }
func (j *job) isLastStage() bool  { return j.stage == j.pp-1 }

// hiddenStates is the activations of so many tokens between two layers.
func (j *job) hiddenStates(tokens int) tensor {
	return tensor{int64(tokens) * int64(j.model.Hidden), j.dtype}
}

// layerMix counts a stage's layers by kind.
type layerMix struct{ dense, moe int }

func (j *job) mixOf(layers []int) layerMix {
	var mix layerMix
	for _, layer := range layers {
		if j.model.hasExperts(layer) {
			mix.moe++
		} else {
			mix.dense++
		}
	}
	return mix
}

// tensorBlocks counts the blocks that TP splits: every attention, every dense FFN, and perhaps the shared experts.
func (j *job) tensorBlocks(mix layerMix, splitShared bool) int {
	return 2*mix.dense + mix.moe + countIf(splitShared && j.model.sharedWidth > 0, mix.moe)
}

// routed is what the busiest rank sends to experts, for so many tokens on each rank.
func (j *job) routed(tokens int, imbalance float64) tensor {
	return j.hiddenStates(int(math.Ceil(float64(tokens*j.model.TopK) * imbalance)))
}

// readFactor reads a number from lowest to 1000. It is 0 if the node is absent.
func readFactor(node input.Node, lowest float64) float64 {
	return input.Value(node, func(text string) (float64, error) {
		factor, err := strconv.ParseFloat(text, 64)
		if err == nil && factor >= lowest && factor <= 1000 {
			return factor, nil
		}
		return 0, &input.Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: fmt.Sprintf("use a number from %g to 1000", lowest)}
	})
}

// parseCount reads a number of elements, which frameworks often write as 5e8.
func parseCount(text string) (int64, error) {
	count, err := strconv.ParseFloat(text, 64)
	if err == nil && count >= 1 && count <= 1e14 && count == math.Trunc(count) {
		return int64(count), nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: "use a whole number up to 1e14, such as 25557032 or 5e8"}
}
