package buffer

import (
	"hcclsim/algorithms"
	"hcclsim/model"
	"hcclsim/planner/impact"
	"hcclsim/planner/predict"
)

// Tolerance is how much slower than the best a size may be, and still be recommended.
const Tolerance = 0.02

// Result is the answer to a Request. Memory is per rank, and sums the communicators.
type Result struct {
	Points        []Point `json:"sweep"`          // by size
	RecommendedMB int     `json:"recommended_mb"` // the smallest within 2% of the best time that meets the floor and the budget
	// BestMB is the fastest size that may be recommended.
	BestMB    int `json:"best_mb"`
	PresentMB int `json:"present_mb"` // HCCL_BUFFSIZE as given, or its default
	// LeastMB is the smallest size that is recommended, unless the budget allows none so large.
	LeastMB       int `json:"least_mb"`
	RuleOfThumbMB int `json:"rule_of_thumb_mb,omitempty"`  // the vendor's: the message, or a micro-batch's activations
	FloorMB       int `json:"floor_mb,omitempty"`          // the least that the MoE operators accept
	BudgetMiB     int `json:"memory_budget_mib,omitempty"` // the most memory for one rank's buffers, as given
	// Flat says that the variable changes the time of no call. With no floor either, the present size is kept.
	Flat bool `json:"flat"`
	// Safe says that the recommendation may be set for a whole job, whatever else that sends.
	Safe bool `json:"safe_for_any_call"`
	// Unlisted is what the recommendation costs other calls; nil if none fails or gets much slower.
	Unlisted      *impact.Report `json:"unlisted,omitempty"`
	Jumps         []Jump         `json:"jumps"`
	Communicators []Usage        `json:"communicators"`
	Warnings      []string       `json:"warnings"`
	Notes         []string       `json:"notes"`
	Caveats       []string       `json:"caveats"`
}

// Point is one value of HCCL_BUFFSIZE. Its time sums the calls, each as often as it is made.
type Point struct {
	SizeMB int `json:"buffsize_mb"`
	predict.Estimate
	MemoryMiB  int  `json:"memory_mib"`  // of all the buffers on one rank
	Loops      int  `json:"loops"`       // the most of any call that the variable reaches
	BelowFloor bool `json:"below_floor"` // the MoE operators need more
	OverBudget bool `json:"over_budget"` // it takes more memory than the budget
	// Probe marks a size that was tried only to narrow down the recommendation.
	Probe bool `json:"probe"`

	memoryOf []int // by communicator
}

func (p Point) allowed() bool { return !p.BelowFloor && !p.OverBudget }

// Jump is the smallest size at which HCCL runs a call in another way than just below it.
type Jump struct {
	SizeMB       int               `json:"buffsize_mb"`
	Communicator string            `json:"communicator"`
	Op           model.Op          `json:"op"`
	Bytes        model.Bytes       `json:"bytes"`
	Below        algorithms.Choice `json:"below"`
	From         algorithms.Choice `json:"from"`
}

// Usage is one communicator's buffer, now and under the recommendation.
type Usage struct {
	Name                 string      `json:"name"`
	Ranks                int         `json:"ranks"`
	Source               string      `json:"source"`           // what sets its size
	Follows              bool        `json:"follows_variable"` // HCCL_BUFFSIZE sets its size
	Largest              model.Bytes `json:"largest_message_bytes"`
	SizeMB               int         `json:"buffsize_mb"` // at present
	MemoryMiB            int         `json:"memory_mib"`  // on each of its ranks, at present
	RecommendedMB        int         `json:"recommended_mb"`
	RecommendedMemoryMiB int         `json:"recommended_memory_mib"`
}

// At finds the point of a size.
func (r *Result) At(sizeMB int) (Point, bool) {
	for _, point := range r.Points {
		if point.SizeMB == sizeMB {
			return point, true
		}
	}
	return Point{}, false
}
