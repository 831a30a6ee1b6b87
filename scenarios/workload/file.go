package workload

import (
	"fmt"
	"math"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// File is the format of a workload file: a list of calls, or a training or serving job. A zero field is a key left out.
// Parse reads one, yaml.Marshal writes one, and Build checks it and counts its calls.
// A program that fills one must keep to the bounds in the tags, as Parse does.
type File struct {
	Version    int    `yaml:"version,omitempty" min:"1" max:"1" form:"version" doc:"The file's format."`
	Name       string `yaml:"name,omitempty" type:"string,number" doc:"The name in reports; the file's if left out."`
	Topology   string `yaml:"topology,omitempty" doc:"A topology file, relative to this one, or a built-in topology."`
	Ranks      int    `yaml:"ranks,omitempty" min:"2" doc:"The job's ranks."`
	FirstRanks bool   `yaml:"first_ranks,omitempty" doc:"The cluster may be larger than the job, which then runs on its first ranks."`

	Calls  []CallSpec           `yaml:"calls,omitempty" doc:"The calls of one rank in one step."`
	Groups input.Map[GroupSpec] `yaml:"groups,omitempty" doc:"The named groups of a list of calls."`

	Framework   Framework     `yaml:"framework,omitempty" doc:"vllm and sglang go with serving, the others with training."`
	Model       string        `yaml:"model,omitempty" examples:"llama-3-70b,qwen3-235b-a22b,deepseek-v3" doc:"A Hugging Face config.json, its directory, or a built-in model."`
	ModelConfig *ModelConfig  `yaml:"model_config,omitempty" doc:"The model's shape, in place of model."`
	Parameters  Elements      `yaml:"parameters,omitempty" examples:"500000000" doc:"A count in place of model, for DDP or ZeRO alone."`
	DType       string        `yaml:"dtype,omitempty" enum:"bf16,fp16" doc:"The type of activations and gathered parameters."`
	Parallel    ParallelSpec  `yaml:"parallel,omitempty" doc:"tp, cp, pp and dp multiply to the ranks. The others reuse ranks."`
	Stage       *int          `yaml:"stage,omitempty" min:"0" doc:"The pipeline stage that is counted; pp / 2 if left out."`
	Training    *TrainingSpec `yaml:"training,omitempty" doc:"One optimizer step."`
	Serving     *ServingSpec  `yaml:"serving,omitempty" doc:"One forward pass."`
	Buffers     BufferSpec    `yaml:"buffers,omitempty" doc:"Buffer sizes that the framework sets."`

	// Source is where the fields stood. The topology and the model are looked for beside its file.
	Source input.Source `yaml:"-"`
}

// CallSpec is one entry of a list of calls.
type CallSpec struct {
	Op      model.Op    `yaml:"op" required:"add one, such as 'op: allreduce'" doc:"The collective."`
	Size    model.Bytes `yaml:"size" examples:"25MiB" required:"add one, such as 'size: 25MiB'" doc:"One rank's largest buffer."`
	Count   int         `yaml:"count,omitempty" min:"1" doc:"How many such calls a step makes."`
	Group   string      `yaml:"group,omitempty" type:"string,integer" doc:"A name under groups, or \"SIZE[:STRIDE]\"; world if left out."`
	DType   model.DType `yaml:"dtype,omitempty" doc:"The elements' type."`
	Hidden  int         `yaml:"hidden,omitempty" min:"0" doc:"How many of the calls can run behind compute."`
	Name    string      `yaml:"name,omitempty" type:"string,number" doc:"What makes the calls."`
	Capture bool        `yaml:"capture,omitempty" doc:"The calls are replayed from a captured graph; false if left out."`
}

// GroupSpec is a named group of a list of calls.
type GroupSpec struct {
	Size     int `yaml:"size" min:"2" required:"say how many ranks the group has" doc:"The ranks in one group."`
	Stride   int `yaml:"stride,omitempty" min:"1" doc:"The distance between them."`
	BufferMB int `yaml:"buffer_mb,omitempty" min:"1" doc:"The group's own buffer size, in place of HCCL_BUFFSIZE."`
}

// ParallelSpec is how a job divides its ranks.
type ParallelSpec struct {
	TP            int  `yaml:"tp,omitempty" min:"1" doc:"The tensor-parallel degree."`
	SP            bool `yaml:"sp,omitempty" doc:"Whether sequence parallelism is on."`
	PP            int  `yaml:"pp,omitempty" min:"1" doc:"The pipeline's stages."`
	VirtualStages int  `yaml:"virtual_stages,omitempty" min:"1" doc:"The pipeline stages on each rank."`
	CP            int  `yaml:"cp,omitempty" min:"1" doc:"The context-parallel degree."`
	EP            int  `yaml:"ep,omitempty" min:"1" doc:"The expert-parallel degree."`
	ETP           int  `yaml:"etp,omitempty" min:"1" doc:"The experts' tensor-parallel degree; tp if left out."`
	DP            int  `yaml:"dp,omitempty" min:"1" doc:"The data-parallel degree; what is left, if left out."`

	Order string `yaml:"order,omitempty" enum:"tp_dp_pp,tp_pp_dp" doc:"How training numbers its ranks, fastest first; tp_pp_dp is Megatron's --use-tp-pp-dp-mapping."`
}

// TrainingSpec is the settings of one optimizer step.
type TrainingSpec struct {
	Sequence     int   `yaml:"sequence,omitempty" min:"1" doc:"The tokens in one sample."`
	MicroBatch   int   `yaml:"micro_batch,omitempty" min:"1" doc:"The samples in one micro-batch."`
	GlobalBatch  int   `yaml:"global_batch,omitempty" min:"1" doc:"The samples in one step."`
	Accumulation int   `yaml:"accumulation,omitempty" min:"1" doc:"The micro-batches in one step, in place of global_batch."`
	PaddedLayers int   `yaml:"padded_layers,omitempty" min:"1" doc:"The layer count, raised to a multiple of the stages."`
	StageLayers  []int `yaml:"stage_layers,omitempty,flow" min:"0" doc:"The layers of each pipeline stage, if they differ."`
	NoopLayers   []int `yaml:"noop_layers,omitempty,flow" min:"0" doc:"Which of padded_layers are empty, from 0. If left out, all count as real ones."`

	Recompute                 bool     `yaml:"recompute,omitempty" doc:"Full recomputation, which repeats each layer's forward calls."`
	RecomputeLayers           int      `yaml:"recompute_layers,omitempty" min:"1" doc:"Only the first so many layers of each virtual stage are recomputed: the block method."`
	RecomputeUnit             int      `yaml:"recompute_unit,omitempty" min:"1" doc:"The layers that are recomputed from one stored input: the uniform method."`
	RecomputeParts            []string `yaml:"recompute_parts,omitempty,flow" enum:"attention,activation,norm" doc:"What the other layers recompute; attention is selective recomputation."`
	RecomputeActivationLayers int      `yaml:"recompute_activation_layers,omitempty" min:"1" doc:"Only so many layers recompute their activation function."`
	RecomputeNormLayers       int      `yaml:"recompute_norm_layers,omitempty" min:"1" doc:"Only so many layers recompute their norms."`
	RecomputePerStage         bool     `yaml:"recompute_per_stage,omitempty" doc:"These counts are for a whole stage, and not for each virtual one."`

	Unfused    []string  `yaml:"unfused,omitempty,flow" enum:"attention,norm,swiglu,rope,loss,accumulation" doc:"What runs without a fused kernel; nothing if left out."`
	Dropout    []string  `yaml:"dropout,omitempty,flow" enum:"attention,hidden" doc:"Where dropout is above 0."`
	Positions  string    `yaml:"positions,omitempty" enum:"rope,alibi,learned" doc:"The position embedding; rope if left out."`
	Mask       string    `yaml:"mask,omitempty" enum:"causal,general" doc:"The attention mask; causal if left out."`
	Window     int       `yaml:"window,omitempty" min:"1" doc:"The tokens of a sliding attention window."`
	TPOverlap  TPOverlap `yaml:"tp_overlap,omitempty" doc:"What fuses TP's collectives with their matrix products; userbuffers is Megatron's --tp-comm-overlap."`
	ReuseFP32  bool      `yaml:"reuse_fp32,omitempty" doc:"MindSpeed's --reuse-fp32-param."`
	Swap       []string  `yaml:"swap,omitempty,flow" enum:"attention,optimizer" doc:"What MindSpeed keeps in the host's memory."`
	Unmodelled []string  `yaml:"unmodelled,omitempty,flow" doc:"Flags that change compute or memory and have no key. Estimates name them."`

	CPAlgorithm       string   `yaml:"cp_algorithm,omitempty" enum:"ring,ulysses,hybrid" doc:"How context parallelism works."`
	Ulysses           int      `yaml:"ulysses,omitempty" min:"2" doc:"The Ulysses degree under hybrid."`
	Dispatcher        string   `yaml:"dispatcher,omitempty" enum:"alltoall,alltoall_seq,allgather" doc:"How tokens reach their experts; if left out, allgather under Megatron and MindSpeed, else alltoall."`
	TPExtendEP        bool     `yaml:"tp_extend_ep,omitempty" doc:"MindSpeed's --moe-tp-extend-ep: whole experts are spread over tp x ep ranks."`
	SplitSharedExpert *bool    `yaml:"split_shared_expert,omitempty" doc:"Whether TP splits the shared expert; true if left out."`
	Imbalance         float64  `yaml:"imbalance,omitempty" min:"1" doc:"The busiest rank's routed tokens over the mean."`
	Overlap           []string `yaml:"overlap,omitempty" enum:"gradients,parameters,pipeline,experts" doc:"What runs behind compute."`
	NoPipelineOverlap bool     `yaml:"no_pipeline_overlap,omitempty" doc:"Megatron's --no-overlap-p2p-communication. Without it, virtual stages overlap their messages."`

	Scheme              SchemeName `yaml:"scheme,omitempty" doc:"How replicas are kept in step. Each framework has its own."`
	Gradients           string     `yaml:"gradients,omitempty" enum:"fp32,bf16,fp16" doc:"The type in which gradients are reduced."`
	BucketMB            int        `yaml:"bucket_mb,omitempty" min:"1" doc:"In place of the scheme's bucket size."`
	BucketElements      Elements   `yaml:"bucket_elements,omitempty" examples:"500000000" doc:"The bucket size in elements, in place of bucket_mb."`
	NoSync              bool       `yaml:"no_sync,omitempty" doc:"DDP and FSDP reduce once in a step, not after each micro-batch."`
	ShardSize           int        `yaml:"shard_size,omitempty" min:"2" doc:"The ranks that share one copy under fsdp-hybrid."`
	TrainableParameters Elements   `yaml:"trainable_parameters,omitempty" examples:"500000000" doc:"For LoRA, the parameters that have gradients."`
}

// ServingSpec is the settings of one forward pass.
type ServingSpec struct {
	Phase               string `yaml:"phase" enum:"decode,prefill" required:"add 'phase: prefill' or 'phase: decode'" doc:"The kind of pass. Prefill needs max_num_batched_tokens."`
	MaxNumSeqs          int    `yaml:"max_num_seqs,omitempty" min:"1" doc:"The server's --max-num-seqs."`
	MaxNumBatchedTokens int    `yaml:"max_num_batched_tokens,omitempty" min:"1" doc:"The server's --max-num-batched-tokens."`
	SpeculativeTokens   int    `yaml:"speculative_tokens,omitempty" min:"0" doc:"Draft tokens for each sequence."`
	GraphSizes          []int  `yaml:"graph_sizes,omitempty" min:"1" doc:"The graph capture sizes. A decode batch is padded up to one, and runs eagerly above them all."`
	LargestGraph        int    `yaml:"largest_graph,omitempty" min:"1" doc:"In place of graph_sizes, the largest one; under vLLM at most 512 if both are left out."`
	Eager               bool   `yaml:"eager,omitempty" doc:"The server captures no graph (--enforce-eager); false if left out."`
	Sequences           int    `yaml:"sequences,omitempty" min:"1" doc:"The sequences in this pass; in decode, max_num_seqs if left out."`
	Tokens              int    `yaml:"tokens,omitempty" min:"1" doc:"The tokens in a prefill pass; max_num_batched_tokens if left out."`
	Logits              *bool  `yaml:"logits,omitempty" doc:"Whether the logits are gathered; true if left out."`

	Dispatch          string  `yaml:"dispatch,omitempty" enum:"16-bit,int8" doc:"The type in which tokens are sent to experts."`
	DispatchTokens    int     `yaml:"dispatch_tokens,omitempty" min:"1" doc:"Under SGLang, the most tokens that a rank dispatches in decode."`
	DeepEPMode        string  `yaml:"deepep_mode,omitempty" enum:"auto,normal,low_latency,fused,none" doc:"SGLang's --deepep-mode; fused for ascend_fuseep, none without DeepEP. If left out, only this phase's floor counts."`
	DeepEPRoundTokens int     `yaml:"deepep_round_tokens,omitempty" min:"1" doc:"The tokens in each round, if DeepEP's normal mode works in rounds."`
	SplitSharedExpert *bool   `yaml:"split_shared_expert,omitempty" doc:"Whether TP splits the shared expert; if left out, true under vLLM, whose enable_shared_expert_dp makes it false."`
	RedundantExperts  int     `yaml:"redundant_experts,omitempty" min:"0" doc:"The copies that EPLB adds."`
	Imbalance         float64 `yaml:"imbalance,omitempty" min:"1" doc:"The busiest rank's routed tokens over the mean."`
	MoERule           string  `yaml:"moe_rule,omitempty" doc:"The rule of the buffer's floor, as in buffsize --moe-rule."`
	PrefillMC2        bool    `yaml:"prefill_mc2,omitempty" doc:"vLLM-Ascend's enable_prefill_mc2."`
	FusedMC2          bool    `yaml:"fused_mc2,omitempty" doc:"vLLM-Ascend's enable_fused_mc2, or VLLM_ASCEND_ENABLE_FUSED_MC2=1."`
	MC2Hierarchy      bool    `yaml:"mc2_hierarchy,omitempty" doc:"vLLM-Ascend's enable_mc2_hierarchy_comm. On A2, HCCL_INTRA_PCIE_ENABLE=1 with HCCL_INTRA_ROCE_ENABLE=0 does the same."`
	LoRA              bool    `yaml:"lora,omitempty" doc:"vLLM's --enable-lora, under which experts are reached by alltoallv."`
	MegaMoE           bool    `yaml:"mega_moe,omitempty" doc:"As fused_mc2, where the fused operator is known to be MegaMoe."`
	DynamicEPLB       bool    `yaml:"dynamic_eplb,omitempty" doc:"Whether dynamic EPLB adds its group."`
}

// BufferSpec is what a job says of its buffers, besides HCCL_BUFFSIZE.
type BufferSpec struct {
	Groups   input.Map[int] `yaml:"groups,omitempty" min:"1" doc:"Each group's own hccl_buffer_size, in MB."`
	P2PMB    int            `yaml:"p2p_mb,omitempty" min:"1" doc:"P2P_HCCL_BUFFSIZE."`
	Adaptive bool           `yaml:"adaptive,omitempty" doc:"MindSpeed's --hccl-group-buffer-adaptive."`
	EPFactor float64        `yaml:"ep_factor,omitempty" min:"0" doc:"MindSpeed's factor for the adaptive size of expert groups."`
	DeepEPMB int            `yaml:"deepep_mb,omitempty" min:"1" doc:"SGLang's DEEPEP_HCCL_BUFFSIZE."`
}

// Framework is the software that runs a job.
type Framework string

// The frameworks.
const (
	PyTorch   Framework = "pytorch"
	DeepSpeed Framework = "deepspeed"
	Megatron  Framework = "megatron"
	MindSpeed Framework = "mindspeed"
	VLLM      Framework = "vllm"
	SGLang    Framework = "sglang"
)

// Choices lists the frameworks.
func (Framework) Choices() []string {
	return []string{string(PyTorch), string(DeepSpeed), string(Megatron), string(MindSpeed), string(VLLM), string(SGLang)}
}

func (f Framework) serves() bool     { return f == VLLM || f == SGLang }
func (f Framework) isMegatron() bool { return f == Megatron || f == MindSpeed }

// Elements is a number of parameters or gradients, which frameworks often write as 5e8.
type Elements int64

// UnmarshalYAML reads a whole number that may be too large for input.Count.
func (e *Elements) UnmarshalYAML(node *yaml.Node) error {
	count, ok := input.Float(node.Value)
	if !ok || count < 1 || count > 1e14 || count != math.Trunc(count) {
		return &input.Error{Problem: fmt.Sprintf("%q is not allowed", node.Value), Fix: "use a whole number up to 1e14, such as 25557032 or 5e8"}
	}
	*e = Elements(count)
	return nil
}
