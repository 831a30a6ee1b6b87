package workload

import "hcclsim/model"

// Workload is the communication of one step of a job: an optimizer step in training, a forward pass in serving.
// It is what one rank sees; in a pipeline, a rank of one stage.
type Workload struct {
	Name          string
	Ranks         int
	Topology      string // a scenario that suits it, if any
	Serves        bool   // it is inference, and not training. A list of calls and a profile do not tell
	Communicators []Communicator
	MoE           *MoE        // nil if no operator sets a floor for the buffer
	RuleOfThumb   model.Bytes // the vendor's advice for HCCL_BUFFSIZE: one micro-batch's activations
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

// Communicator is one group that a rank belongs to, with its own buffer.
type Communicator struct {
	Name         string
	Size, Stride int     // Stride is 0 if the ranks are not evenly spaced
	Groups       [][]int // all the disjoint groups that run at once, ranks ascending
	Buffer       Buffer
	Traffic      []Traffic // empty if the group holds a buffer but is idle in this step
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
	Count, Hidden int  // calls per step, and those of them that can hide behind compute
	Kernel        bool // a MoE dispatch or combine kernel, which runs no HCCL algorithm
	Observed      *Observed
}

// Observed is what a profile recorded for the calls of one Traffic.
type Observed struct {
	Total, Median, Shortest model.Time
}

// MoE is the shape of the dispatch and combine operators, which need a window in the buffer.
type MoE struct {
	Communicator  string // whose buffer holds the window
	Tokens        int    // the most that one rank passes in one call
	TokensFrom    string // how Tokens follows from the job's settings
	Hidden        int
	Experts       int // routed ones, redundant copies included
	TopK          int
	EP            int
	SharedExperts int      // the operator's sharedExpertNum: shared experts on ranks of their own
	Int8          bool     // tokens are dispatched as int8
	Rule          string   // the floor's rule, if the workload names one
	Serving       *Serving // the settings behind Tokens, if they are vLLM-Ascend's
}
