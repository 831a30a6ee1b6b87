package job

import (
	"fmt"
	"strings"

	"hcclsim/model"
	"hcclsim/scenarios/moe"
)

// window is the room that a job's MoE operators need in one communicator's buffer.
type window struct {
	moe.Floor
	communicator string
	basis        string
}

// windowOf is nil where no operator sets a floor.
func windowOf(request Request) (*window, error) {
	all, err := moe.ForWorkload(request.Workload, request.Cluster.Product(), request.Settings, nil)
	if all == nil || err != nil {
		return nil, err
	}
	return &window{all.Binding(), request.Workload.MoE.Communicator, all.Basis()}, nil
}

// floorOf is the smallest buffer that a communicator may be given.
func (w *window) floorOf(g *group) model.Bytes {
	if w == nil || w.communicator != g.Name {
		return 0
	}
	return w.Advised()
}

// warnings say where the job would not run as it is set now.
func (w *window) warnings(g *group, present model.Bytes) []string {
	if w.floorOf(g) == 0 {
		return nil
	}
	var warnings []string
	if present.MiBs() < w.PassingMB {
		warnings = append(warnings, fmt.Sprintf("The buffer of %s is %d, below the MoE floor of %d (%s; if too small: %s).",
			g.Name, present.MiBs(), w.AdvisedMB, w.basis, w.IfShort))
	}
	if len(w.Broken) > 0 {
		warnings = append(warnings, fmt.Sprintf("No buffer size makes %s take this shape: %s.", w.Name, strings.Join(w.Broken, "; ")))
	}
	return warnings
}

// describe says which rule the floor rests on, and how well that is known.
func (w *window) describe() string {
	if w.Confirmed {
		return fmt.Sprintf("The MoE floor is %d (%s). Real messages confirm that rule.", w.AdvisedMB, w.basis)
	}
	return fmt.Sprintf("The MoE floor is %d (%s). No real message has confirmed that rule.", w.AdvisedMB, w.basis)
}
