package launch

import (
	"slices"
	"strconv"
	"strings"

	"hcclsim/scenarios/script"
	"hcclsim/scenarios/workload"
)

// Edit is a change to the flags of a Megatron or MindSpeed command.
type Edit struct {
	Set    []string `json:"set"`    // flags with their values, to add or to put in place of those of the same name
	Remove []string `json:"remove"` // the names of flags to take out, with their values
}

// Edited is the command after an edit.
func (l *Line) Edited(edit Edit) *Line {
	edited := *l
	edited.flags = slices.DeleteFunc(slices.Clone(l.flags), func(f flag) bool { return slices.Contains(edit.Remove, f.name) })
	edited.flags = append(edited.flags, parseSettings(edit.Set, l.job.Line)...)
	return &edited
}

func parseSettings(settings []string, line int) (flags []flag) {
	for _, setting := range settings {
		fields := strings.Fields(setting)
		f := flag{name: fields[0], line: line}
		for _, text := range fields[1:] {
			f.values = append(f.values, script.Word{Text: text, Line: line, Known: true})
		}
		flags = append(flags, f)
	}
	return flags
}

// Relayout is the edit that turns the command of one job into that of the same job under another layout.
// It keeps to the command's own way of saying a thing. A nil Line stands for a command that says only what it must.
func (l *Line) Relayout(from, to *workload.TrainingJob) Edit {
	if l == nil {
		l = &Line{}
		for _, topic := range layoutTopics {
			l.flags = append(l.flags, parseSettings(topic.write(&Line{}, from), 0)...)
		}
	}
	edit := Edit{Set: []string{}, Remove: []string{}}
	for _, topic := range layoutTopics {
		wanted := topic.write(l, to)
		if slices.Equal(wanted, topic.write(l, from)) {
			continue
		}
		flags := parseSettings(wanted, 0)
		for i, f := range flags {
			given, found := l.find(f.name)
			same := found && slices.EqualFunc(given.values, f.values, func(a, b script.Word) bool { return a.Text == b.Text })
			if isDefault := !found && strings.HasSuffix(wanted[i], "-parallel-size 1") && f.name != expertTensorFlag; !same && !isDefault {
				edit.Set = append(edit.Set, wanted[i])
			}
		}
		for name := range strings.FieldsSeq(topic.flags) {
			if l.has(name) && !slices.ContainsFunc(flags, func(f flag) bool { return f.name == name }) {
				edit.Remove = append(edit.Remove, name)
			}
		}
	}
	return edit
}

func (l *Line) has(names ...string) bool {
	_, found := l.find(names...)
	return found
}

const (
	expertTensorFlag = "--expert-tensor-parallel-size"
	// These need tensor parallelism, an interleaved pipeline and context parallelism. Without it they stop the job, or mislead.
	withTensor  = "--tp-comm-overlap --use-ascend-mc2 --use-mc2 --use-ascend-coc"
	withVirtual = "--overlap-p2p-communication-warmup-flush --overlap-param-gather-with-optimizer-step"
	withContext = "--use-cp-send-recv-overlap"
)

// layoutTopics are the parts of a layout. One that changes is written anew, and its other flags are removed.
var layoutTopics = []struct {
	write func(*Line, *workload.TrainingJob) []string
	flags string
}{
	{(*Line).tensorFlags, "--sequence-parallel " + withTensor},
	{(*Line).pipelineFlags, `--num-layers-per-virtual-pipeline-stage --num-virtual-stages-per-pipeline-rank --num-layer-list --noop-layers
		--decoder-first-pipeline-num-layers --decoder-last-pipeline-num-layers --account-for-embedding-in-pipeline-split
		--account-for-loss-in-pipeline-split --microbatch-group-size-per-virtual-pipeline-stage ` + withVirtual},
	{(*Line).contextFlags, "--context-parallel-algo --ulysses-degree-in-cp --cp-window-size --cp-comm-type --hierarchical-context-parallel-sizes " + withContext},
	{(*Line).expertFlags, "--moe-tp-extend-ep " + expertTensorFlag},
	{(*Line).batchFlags, ""},
	{(*Line).recomputeFlags, `--recompute-granularity --recompute-method --recompute-num-layers --recompute-activations --recompute-modules
		--enable-recompute-layers-per-pp-rank --recompute-activation-function --recompute-activation-function-num-layers
		--recompute-norm --recompute-norm-num-layers`},
	{(*Line).orderFlags, "--use-tp-pp-dp-mapping"},
}

func valued(name string, numbers ...int) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = strconv.Itoa(number)
	}
	return name + " " + strings.Join(texts, ",")
}

// kept lists those of some switches that the command has, if they still apply.
func (l *Line) kept(apply bool, switches string) []string {
	return slices.DeleteFunc(strings.Fields(switches), func(name string) bool { return !apply || !l.has(name) })
}

func (l *Line) tensorFlags(j *workload.TrainingJob) []string {
	return append(asked(option{valued("--tensor-model-parallel-size", j.TP), true}, option{"--sequence-parallel", j.SP}), l.kept(j.TP > 1, withTensor)...)
}

func (l *Line) pipelineFlags(j *workload.TrainingJob) []string {
	const first, last = "--decoder-first-pipeline-num-layers", "--decoder-last-pipeline-num-layers"
	sizes, interleaved := j.StageLayers, j.VirtualStages > 1
	byEnds := len(sizes) > 1 && len(slices.Compact(slices.Clone(sizes[1:len(sizes)-1]))) <= 1 &&
		(j.Framework == workload.Megatron || interleaved || l.has(first, last))
	byCount := sizes != nil || l.has("--num-virtual-stages-per-pipeline-rank")
	flags := asked(
		option{valued("--pipeline-model-parallel-size", j.PP), true},
		option{valued("--num-virtual-stages-per-pipeline-rank", j.VirtualStages), interleaved && byCount},
		option{valued("--num-layers-per-virtual-pipeline-stage", j.PaddedLayers/j.PP/j.VirtualStages), interleaved && !byCount},
		option{valued("--num-layers", j.PaddedLayers), l.has("--num-layers") || j.PaddedLayers > j.Shape.Layers},
		option{valued("--noop-layers", j.NoopLayers...), j.NoopLayers != nil},
		option{valued("--num-layer-list", sizes...), sizes != nil && !byEnds},
	)
	if byEnds {
		flags = append(flags, asked(option{valued(first, sizes[0]), j.PP > 2}, option{valued(last, sizes[j.PP-1]), true})...)
	}
	return append(flags, l.kept(interleaved, withVirtual)...)
}

func (l *Line) contextFlags(j *workload.TrainingJob) []string {
	flags := []string{valued("--context-parallel-size", j.CP)}
	if j.CP == 1 {
		return flags
	}
	ring, ulysses := j.Ulysses < j.CP, j.Ulysses > 1
	if j.Framework == workload.Megatron {
		return append(flags, asked(
			option{"--cp-comm-type " + strings.Join(asked(option{"a2a", ulysses}, option{"p2p", ring}), "+"), true},
			option{valued("--hierarchical-context-parallel-sizes", j.Ulysses) + " " + strconv.Itoa(j.CP/j.Ulysses), ring && ulysses},
		)...)
	}
	return slices.Concat(flags, l.kept(ring, withContext), asked(
		option{"--context-parallel-algo megatron_cp_algo", !ulysses},
		option{"--context-parallel-algo ulysses_cp_algo", !ring},
		option{"--context-parallel-algo hybrid_cp_algo", ring && ulysses},
		option{valued("--ulysses-degree-in-cp", j.Ulysses), ring && ulysses},
	))
}

func (l *Line) expertFlags(j *workload.TrainingJob) []string {
	const degree, extend = "--expert-model-parallel-size", "--moe-tp-extend-ep"
	switch {
	case j.Shape.Experts == 0:
		return nil
	case j.TPExtendEP, l.has(extend) && j.TP > 1 && j.ETP == 1 && j.EP%j.TP == 0:
		return []string{valued(degree, j.EP/j.TP), extend}
	}
	return asked(option{valued(degree, j.EP), true}, option{valued(expertTensorFlag, j.ETP), j.ETP != j.TP || l.has(expertTensorFlag)})
}

// batchFlags pins the global batch, which otherwise follows the micro-batch and the replicas.
func (l *Line) batchFlags(j *workload.TrainingJob) []string {
	const global = "--global-batch-size"
	return asked(
		option{valued("--micro-batch-size", j.MicroBatch), true},
		option{valued(global, j.GlobalBatch), l.has(global) || j.MicroBatches > 1},
	)
}

func (*Line) recomputeFlags(j *workload.TrainingJob) []string {
	r := j.Recompute
	block := r.Full && r.Layers > 0
	return asked(
		option{"--recompute-granularity selective", r.Selective && !r.Full},
		option{"--recompute-granularity full", r.Full},
		option{"--recompute-method block", block},
		option{"--recompute-method uniform", r.Full && !block},
		option{valued("--recompute-num-layers", max(r.Layers, r.Unit, 1)), r.Full},
		option{"--enable-recompute-layers-per-pp-rank", r.PerStage},
		option{"--recompute-activation-function", r.Activation},
		option{valued("--recompute-activation-function-num-layers", r.ActivationLayers), r.ActivationLayers > 0},
		option{"--recompute-norm", r.Norm},
		option{valued("--recompute-norm-num-layers", r.NormLayers), r.NormLayers > 0},
	)
}

func (*Line) orderFlags(j *workload.TrainingJob) []string {
	return asked(option{"--use-tp-pp-dp-mapping", j.PipelineFirst})
}
