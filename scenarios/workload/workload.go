package workload

import (
	"errors"
	"fmt"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Workload is the communication of one step of a job: an optimizer step in training, a forward pass in serving.
// It is what one rank sees; in a pipeline, a rank of one stage.
type Workload struct {
	Name          string
	Ranks         int
	FirstRanks    bool      // it may run on the first ranks of a larger cluster
	Topology      string    // a scenario that suits it, if any
	Framework     Framework // empty for a list of calls and a profile
	Serves        bool      // it is inference, and not training. A list of calls and a profile do not tell
	Communicators []Communicator
	Training      *TrainingJob // nil unless Megatron or MindSpeed trains a model
	MoE           *MoE         // nil if no operator sets a floor for the buffer
	RuleOfThumb   model.Bytes  // the vendor's advice for HCCL_BUFFSIZE: one micro-batch's activations
	Warnings      []string     // what makes its figures misleading
	Notes         []string
}

// Capture makes every call a captured one.
func (w *Workload) Capture() {
	for _, c := range w.Communicators {
		for i := range c.Traffic {
			c.Traffic[i].Call.Captured = true
		}
	}
}

// Captured reports whether all of a job's calls are replayed from a captured graph.
func (w *Workload) Captured() (captured bool) {
	for _, c := range w.Communicators {
		for _, traffic := range c.Traffic {
			if captured = traffic.Call.Captured; !captured {
				return false
			}
		}
	}
	return captured
}

// Communicator is one group that a rank belongs to, with its own buffer.
type Communicator struct {
	Name         string
	Size, Stride int     // Stride is 0 if the ranks are not evenly spaced
	Groups       [][]int // all the disjoint groups that run at once, ranks ascending
	Buffer       Buffer
	Traffic      []Traffic // empty if the group holds a buffer but is idle in this step
}

// Under is what the communicator runs under, given the job's variables: a buffer size of its own outranks theirs.
func (c Communicator) Under(variables env.Settings) env.Settings {
	if c.Buffer.Size > 0 {
		variables.BuffSize = c.Buffer.Size
	}
	return variables
}

// InCommunicator says whose call was refused. Other errors pass unchanged.
func InCommunicator(err error, name string) error {
	if refusal, ok := errors.AsType[*input.Error](err); ok {
		named := *refusal
		named.Problem = fmt.Sprintf("communicator %s: %s", name, refusal.Problem)
		return &named
	}
	return err
}

// Buffer says what decides a communicator's buffer size.
type Buffer struct {
	Size     model.Bytes // 0 if it follows HCCL_BUFFSIZE
	Source   string      // where the size comes from
	Settable bool        // whether the user can give this group a size of its own
	Variable string      // the variable that does so; empty where the process group's options do
}

// Traffic is one call that a step repeats.
type Traffic struct {
	Source        string // the part of the job that issues it
	Call          model.Call
	Count, Hidden int // calls per step, and those of them that can hide behind compute
	Observed      *Observed
}

// Observed is what a profile recorded for the calls of one Traffic.
type Observed struct {
	Total, Median, Shortest model.Time
}

// MoE is the shape of the dispatch and combine operators, which need a window in the buffer.
type MoE struct {
	Communicator  string // whose buffer holds the window
	Hidden        int    // the width of a dispatched token
	Experts       int    // routed ones, redundant copies included
	TopK          int
	EP            int
	SharedExperts int    // the operator's sharedExpertNum: shared experts on ranks of their own
	Int8          bool   // tokens are dispatched as int8
	Rounds        bool   // DeepEP's normal mode works in rounds
	Rule          string // the floor's rule, if the workload names one
	// The tokens follow from vLLM-Ascend's settings or SGLang's. With neither, they are the Batch.
	Serving *Serving
	DeepEP  *DeepEP
	Batch
	Assumed []string // what the job leaves to defaults that differ between releases, each to follow "assuming"
}

// Batch is the most tokens that one rank passes to an operator in one call.
type Batch struct {
	Tokens     int
	TokensFrom string // how that follows from the job's settings
}

// DeepEP is the batches of SGLang's two modes. That of a mode which does not run is zero.
type DeepEP struct {
	LowLatency, Normal Batch
	Whole              bool // the job names its mode, so no other floor is left out
	Fused              bool // fused_deep_moe stands in for the low-latency operators
}
