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
	guessed      bool // the workload names no rule, so this is the product's default operator
}

// windowOf is nil where no operator sets a floor.
func windowOf(request Request) (*window, error) {
	experts := request.Workload.MoE
	if experts == nil {
		return nil, nil
	}
	rule, err := moe.RuleFor(request.Cluster.Product(), experts.Rule)
	if err != nil || rule == nil {
		return nil, err
	}
	all, err := moe.NewWindow([]moe.Rule{*rule}, moe.ShapeOf(experts), nil, request.Settings.Buffer())
	if err != nil {
		return nil, err
	}
	return &window{all.Binding(), experts.Communicator, experts.Rule == ""}, nil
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
			g.Name, present.MiBs(), w.AdvisedMB, w.Name, w.IfShort))
	}
	if len(w.Broken) > 0 {
		warnings = append(warnings, fmt.Sprintf("No buffer size makes %s take this shape: %s.", w.Name, strings.Join(w.Broken, "; ")))
	}
	return warnings
}

// describe says which rule the floor rests on, and how well that is known.
func (w *window) describe() string {
	text := fmt.Sprintf("The MoE floor is %d under %s, a rule that no real message has confirmed.", w.AdvisedMB, w.Name)
	if w.Confirmed {
		text = fmt.Sprintf("The MoE floor is %d under %s, a rule that real messages confirm.", w.AdvisedMB, w.Name)
	}
	if w.guessed {
		text += " That is the product's default operator; `hcclsim buffsize` shows the others."
	}
	return text
}
