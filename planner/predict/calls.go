package predict

import (
	"cmp"
	"fmt"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Calls describes a call for each op and size, on a group of any number of ranks.
type Calls struct {
	Ops       []model.Op      `json:"ops"`
	Sizes     []model.Bytes   `json:"sizes,omitempty"` // each of one rank's largest buffer
	DType     model.DType     `json:"dtype"`
	Reduction model.Reduction `json:"reduce"`
	Root      int             `json:"root"`                // a rank within the group
	Counts    string          `json:"counts,omitempty"`    // the file of a V op's counts, in place of Sizes
	CountsCSV []byte          `json:"-"`                   // that file's text
	Imbalance float64         `json:"imbalance,omitempty"` // a V op's largest share over the mean; 0 for even shares
	Pairs     []model.Pair    `json:"pairs,omitempty"`     // the messages of a batchsendrecv
	ZeroCopy  bool            `json:"zero_copy"`           // the buffers are registered for zero-copy
	Capture   bool            `json:"capture"`             // the calls are replayed from a captured graph
}

// SharedEvenlyBy lowers each size to one that so many ranks share evenly.
func (c Calls) SharedEvenlyBy(ranks int) Calls {
	c.Sizes = EvenSizes(c.Sizes, ranks)
	return c
}

// For makes the calls for a group: the sizes of the first op, then those of the next.
func (c Calls) For(ranks int) ([]model.Call, error) {
	var calls []model.Call
	for _, op := range c.Ops {
		ofOp, err := c.of(op, ranks)
		if err != nil {
			return nil, err
		}
		calls = append(calls, ofOp...)
	}
	return calls, nil
}

func (c Calls) of(op model.Op, ranks int) (calls []model.Call, err error) {
	call := model.Call{Op: op, DType: c.DType, Reduction: c.Reduction, Root: c.Root, ZeroCopy: c.ZeroCopy, Captured: c.Capture}
	if op == model.BatchSendRecv {
		call.Pairs = c.Pairs
	}
	if c.Counts != "" {
		call, err = WithCounts(call, ranks, c.Counts, c.CountsCSV)
		return []model.Call{call}, input.At(err, "", 0, "counts")
	}
	for _, size := range c.Sizes {
		sized := call
		sized.Bytes = size
		if op.TakesCounts() {
			if sized, err = WithImbalance(sized, ranks, cmp.Or(c.Imbalance, 1)); err != nil {
				return nil, input.At(err, "", 0, "imbalance")
			}
		}
		if len(sized.Counts)*len(c.Sizes) > MaxCounts {
			return nil, &input.Error{
				Field: "imbalance", Problem: fmt.Sprintf("these sizes need more than %d counts in all", MaxCounts),
				Fix: "give fewer sizes, or a smaller --group",
			}
		}
		calls = append(calls, sized)
	}
	return calls, nil
}
