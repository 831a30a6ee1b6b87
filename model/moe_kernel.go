package model

import (
	"fmt"
	"strings"
)

// MoEKernel marks an alltoallv as a MoE dispatch or combine kernel, which writes into the library's window and runs
// none of its algorithms. The call's bytes are a rank's copies of its tokens, one for each chosen expert.
// The zero value marks nothing.
type MoEKernel struct {
	Combine bool // it brings the experts' results back; otherwise it dispatches
	Form    MoEForm
	// Layered asks for A2's two-level form, in which a token crosses to a server once, and is passed on there.
	Layered               bool
	Hidden, TopK, Experts int
}

// MoEForm is a family of dispatch and combine kernels.
type MoEForm uint8

// The forms.
const (
	LowLatencyMoE MoEForm = iota + 1 // for decoding: CANN's MC2 operators, and DeepEP's low-latency mode
	NormalMoE                        // for prefill: DeepEP's normal mode
	FusedMoE                         // part of an operator that also runs the experts
)

func (f MoEForm) String() string { return [...]string{"", "low-latency", "normal", "fused"}[f] }

const dispatchRole, combineRole = "dispatch", "combine"

// MoERoles lists what Role can give for a kernel.
func MoERoles() []string { return []string{dispatchRole, combineRole} }

// Role is "dispatch" or "combine", and empty for the zero value.
func (k MoEKernel) Role() string {
	switch {
	case k.Form == 0:
		return ""
	case k.Combine:
		return combineRole
	default:
		return dispatchRole
	}
}

// IsMoEKernel reports whether the call is a MoE dispatch or combine kernel.
func (c Call) IsMoEKernel() bool { return c.MoE.Form != 0 }

// MoECosts are the work of a dispatch or combine kernel on its own rank, beside the bytes on the links.
type MoECosts struct {
	Dispatch, Combine         Time // the fixed part
	Expert                    Time // a dispatch's count of the tokens for one expert
	Token                     Time // each copy of a token, whatever its width
	DispatchRate, CombineRate Rate // at which the cores pass the copies through
	Relay                     Time // the fixed part of the layered form's second level
	RelayRate                 Rate // at which that level passes the copies through
	// NormalPeers is the extra time, as a share, of a normal kernel's flows for each doubling of the ranks.
	NormalPeers float64
}

func moeCosts() []Cost {
	costs := []Cost{
		timeCost("moe_dispatch", "the fixed work of a MoE dispatch kernel", func(c *Costs) *Time { return &c.MoE.Dispatch }),
		timeCost("moe_combine", "the fixed work of a MoE combine kernel", func(c *Costs) *Time { return &c.MoE.Combine }),
		timeCost("moe_expert", "a dispatch's count of the tokens for each expert", func(c *Costs) *Time { return &c.MoE.Expert }),
		timeCost("moe_token", "a MoE kernel's work for each copy of a token, whatever its width", func(c *Costs) *Time { return &c.MoE.Token }),
		rateCost("moe_dispatch_rate", "a dispatch's packing and unpacking of tokens", func(c *Costs) *Rate { return &c.MoE.DispatchRate }),
		rateCost("moe_combine_rate", "a combine's weighted sum of tokens", func(c *Costs) *Rate { return &c.MoE.CombineRate }),
		timeCost("moe_relay", "the fixed work of a layered MoE kernel's second level", func(c *Costs) *Time { return &c.MoE.Relay }),
		rateCost("moe_relay_rate", "that level's passing on of tokens", func(c *Costs) *Rate { return &c.MoE.RelayRate }),
		shareCost("moe_normal_peers", "extra time of a normal MoE kernel's flows, for each doubling of the ranks", func(c *Costs) *float64 { return &c.MoE.NormalPeers }),
	}
	for i := range costs {
		costs[i].MoE = true
	}
	return costs
}

// KernelCoverage is what a fit measured of one MoE kernel.
type KernelCoverage struct {
	Kernel      string  `json:"kernel" yaml:"kernel" required:"each entry says what was measured of one kernel" doc:"Its form and its role."`
	Links       []Link  `json:"links" yaml:"links,omitempty" doc:"The kinds of link that were used."`
	FewestRanks int     `json:"fewest_ranks" yaml:"fewest_ranks" min:"1" required:"each entry says what was measured of one kernel" doc:"The smallest group."`
	MostRanks   int     `json:"most_ranks" yaml:"most_ranks" min:"1" required:"each entry says what was measured of one kernel" doc:"The largest group."`
	Smallest    Bytes   `json:"smallest_bytes" yaml:"smallest_bytes" examples:"7MiB" required:"each entry says what was measured of one kernel" doc:"The fewest bytes that a rank sent."`
	Largest     Bytes   `json:"largest_bytes" yaml:"largest_bytes" examples:"448MiB" required:"each entry says what was measured of one kernel" doc:"The most."`
	Points      int     `json:"points" yaml:"points,omitempty" min:"1" doc:"The number of measurements."`
	Spread      float64 `json:"spread" yaml:"spread" min:"0" max:"10" required:"each entry says what was measured of one kernel" doc:"Four in five held-out measurements were within this relative distance."`
}

func kernelsYAML(kernels []KernelCoverage) string {
	if len(kernels) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("kernels:\n")
	for _, k := range kernels {
		fmt.Fprintf(&text, "  - kernel: %q\n    links: %s\n", k.Kernel, flowList(k.Links, Link.String))
		fmt.Fprintf(&text, "    fewest_ranks: %d\n    most_ranks: %d\n", k.FewestRanks, k.MostRanks)
		fmt.Fprintf(&text, "    smallest_bytes: %d\n    largest_bytes: %d\n", k.Smallest, k.Largest)
		fmt.Fprintf(&text, "    points: %d\n    spread: %.3g\n", k.Points, k.Spread)
	}
	return text.String()
}
