package job

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/lists"
	"hcclsim/model/env"
	"hcclsim/scenarios/workload"
)

// Route is the way in which a job's user gives a single communicator a setting.
type Route string

// The routes.
const (
	VariablesOnly  Route = "variables" // the framework creates the groups, and takes no options for them
	MindSpeedFlags Route = "mindspeed" // they set a buffer and a mode, and no algorithm
	OwnGroups      Route = "python"    // the user's code creates the groups
)

// AdaptiveFlag is the flag without which MindSpeed applies no group's size.
const AdaptiveFlag = "--hccl-group-buffer-adaptive"

const (
	sizesFlag  = "--hccl-group-buffer"
	modesFlag  = "--hccl-op-mode"
	modesSince = "26.1.0"
)

func routeOf(framework workload.Framework) Route {
	switch framework {
	case workload.Megatron, workload.MindSpeed: // on Ascend, Megatron runs through MindSpeed
		return MindSpeedFlags
	case workload.VLLM, workload.SGLang, workload.DeepSpeed:
		return VariablesOnly
	default:
		return OwnGroups
	}
}

// takesOptions reports whether the communicator can have a buffer and a mode of its own, other than through a variable.
func (g *group) takesOptions() bool { return g.Buffer.Settable && g.Buffer.Variable == "" }

// takesAlgo reports whether it can have algorithms of its own.
func (s *search) takesAlgo(m *member) bool { return s.route == OwnGroups && m.takesOptions() }

// limitReach leaves to the variables the groups that the user has no sure way to reach.
// A name that only a late MindSpeed takes would stop an earlier one, so it is used only for a job that already has such a name.
func (s *search) limitReach() {
	since := func(m *member) string {
		named, _ := workload.MindSpeedGroupNamed(m.Name)
		return named.Since
	}
	for _, m := range s.members {
		shown := func(other *member) bool { return other.Buffer.Size > 0 && since(other) == since(m) }
		switch {
		case !m.takesOptions():
		case s.route == VariablesOnly:
			m.Buffer.Settable = false
		case s.route == MindSpeedFlags && since(m) != "" && !slices.ContainsFunc(s.members, shown):
			m.Buffer.Settable = false
			m.because("MindSpeed can size this group from %s on, and an earlier release stops at its name, so it follows %s here. "+
				"If yours is that recent, give the group a size in %s or `buffers.groups`, and plan again.", since(m), env.BuffSizeName, sizesFlag)
		}
	}
}

// deliver says how the communicators get their own settings, and which software that needs.
func (s *search) deliver(plan *Plan) {
	plan.Route, plan.Flags = s.route, []Flag{}
	switch s.route {
	case MindSpeedFlags:
		s.addMindSpeedFlags(plan)
	case OwnGroups:
		var keys []string
		for _, g := range plan.Communicators {
			keys = lists.AppendNew(keys, g.Config.keys()...)
		}
		if release := env.FirstTorchNPU(keys...); release != "" {
			plan.Needs = "torch_npu " + release
			if s.Workload.Framework == "" {
				s.notes = append(s.notes, "The Python is for a job that creates its own groups. If MindSpeed, DeepSpeed, vLLM or SGLang creates them, "+
					"plan from the launch script or from a workload with `framework:`, to get the settings that it takes.")
			}
		}
	case VariablesOnly:
	}
}

// addMindSpeedFlags names every group that it can, changed or not: the sizes apply only beside the adaptive flag,
// which would resize those that are left out.
func (s *search) addMindSpeedFlags(plan *Plan) {
	var sizes, modes []string
	var sized bool
	var since string
	for i, m := range s.members {
		if !m.takesOptions() {
			continue
		}
		g := plan.Communicators[i]
		named, _ := workload.MindSpeedGroupNamed(m.Name)
		sizes, since = append(sizes, fmt.Sprintf("%s:%d", m.Name, g.Planned.BufferMB)), max(since, named.Since)
		sized = sized || m.Buffer.Size > 0 || g.Config != nil && g.Config.BufferMB > 0
		if g.Config != nil && g.Config.Mode > 0 {
			modes, since = append(modes, fmt.Sprintf("%s:%d", m.Name, g.Config.Mode)), max(since, modesSince)
		}
	}
	if sized {
		plan.Flags = append(plan.Flags, Flag{sizesFlag, strings.Join(sizes, ";")}, Flag{Name: AdaptiveFlag})
	}
	if modes != nil {
		plan.Flags = append(plan.Flags, Flag{modesFlag, strings.Join(modes, ";")})
	}
	if since != "" && len(plan.Flags) > 0 {
		plan.Needs = "MindSpeed " + since
	}
}
