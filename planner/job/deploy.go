package job

import (
	"context"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
)

// variables puts as much of the plan into job-wide variables as can go there without changing another communicator,
// or harming a call that is not listed. They need no change to the job's code, and work on every release of torch_npu.
func (s *search) variables(ctx context.Context) (env.Settings, error) {
	variables := s.Settings
	variables.Algo, variables.QueuePairs = env.Algo{}, s.queuePairs
	if size := s.commonBuffer(); size != s.Settings.Buffer() {
		harm, err := s.harmOfBuffer(ctx, size)
		if err != nil {
			return variables, err
		}
		if harm.Clean() {
			variables.BuffSize = size
		}
	}
	base := variables
	for _, takesAlgo := range []bool{false, true} { // those with no other way come first
		for _, m := range s.members {
			if s.takesAlgo(m) != takesAlgo {
				continue
			}
			wider, obstacle, err := s.widen(ctx, base, variables, m)
			switch {
			case err != nil:
				return variables, err
			case obstacle == "":
				variables = wider
			case !takesAlgo:
				m.because("%s would be faster, but is left out: only the variable can give it to this group, and for the whole job it %s.",
					assignments(predict.VariablesOf(wider).Beyond(predict.VariablesOf(variables))), obstacle)
			}
		}
	}
	return variables, nil
}

// widen adds a member's choices to the variables, and says what stands against that.
func (s *search) widen(ctx context.Context, base, variables env.Settings, m *member) (wider env.Settings, obstacle string, _ error) {
	wider = variables
	wider.Algo = overlay(variables.Algo, m.chosen.Algo)
	if m.chosen.Mode == env.AIV && s.busy() == 1 {
		wider.Mode = env.AIV
	}
	if wider == variables {
		return wider, "", nil
	}
	if i := slices.IndexFunc(s.members, func(o *member) bool { return o.disturbed(variables, wider) }); i >= 0 {
		return wider, "changes " + s.members[i].Name, nil
	}
	harm, err := s.harmOf(ctx, base, wider)
	return wider, harm.String(), err
}

func assignments(variables predict.Variables) string {
	var words []string
	for _, v := range variables.Sorted() {
		words = append(words, v.Assignment())
	}
	return lists.And(words)
}

// commonBuffer is the value of HCCL_BUFFSIZE: that of the communicators that nothing else reaches, or that
// on which all its followers agree, or else the present one.
func (s *search) commonBuffer() model.Bytes {
	var sizes []model.Bytes
	for _, m := range s.members {
		switch {
		case m.Buffer.Size > 0 || m.Buffer.Variable != "":
		case !m.Buffer.Settable:
			return m.chosen.Buffer()
		default:
			sizes = append(sizes, m.chosen.Buffer())
		}
	}
	if sizes = slices.Compact(sizes); len(sizes) == 1 {
		return sizes[0]
	}
	return s.Settings.Buffer()
}

// disturbed reports whether going from one set of variables to another takes the communicator off its plan.
// Its own hccl_algo is not counted on to undo that.
func (m *member) disturbed(from, to env.Settings) bool {
	before, after := m.chosen, m.chosen
	before.Algo, after.Algo = from.Algo, to.Algo
	return !m.runsAlike(after, before) && !m.runsAlike(after, m.chosen)
}

// configure gives the config that brings the communicator from the variables to its plan, and what it then runs under.
func (s *search) configure(m *member, variables env.Settings) (*Config, env.Settings) {
	effective := m.present(variables)
	if m.Buffer.Variable != "" {
		effective.BuffSize = m.chosen.BuffSize
	}
	if !m.takesOptions() {
		return nil, effective
	}
	var config Config
	if m.chosen.BuffSize != effective.BuffSize {
		effective.BuffSize, config.BufferMB = m.chosen.BuffSize, m.chosen.BuffSize.MiBs()
	}
	if m.chosen.Mode == env.AIV && effective.Mode != env.AIV { // the only mode that a plan chooses
		effective.Mode, config.Mode = env.AIV, aivWithFallback
	}
	if s.takesAlgo(m) && !m.runsAlike(effective, m.chosen) {
		effective.Algo, config.Algo = overlay(effective.Algo, m.chosen.Algo), m.chosen.Algo.String()
	}
	if config == (Config{}) {
		return nil, effective
	}
	return &config, effective
}

// overlay is what a communicator runs when it is given own under a variable of base: ops that own does not name keep base's choice.
func overlay(base, own env.Algo) env.Algo {
	if levels := own.For(model.AllReduce); levels != (env.Levels{}) && own == env.Global(levels) {
		return own
	}
	for _, op := range model.Ops() {
		if levels := own.For(op); op == op.Plain() && levels != (env.Levels{}) {
			base = base.With(op, levels)
		}
	}
	return base
}
