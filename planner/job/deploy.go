package job

import (
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
)

// takesOptions reports whether the user can pass pg_options to the communicator.
func (g *group) takesOptions() bool { return g.Buffer.Settable && g.Buffer.Variable == "" }

// variables puts as much of the plan into job-wide variables as can go there without changing another
// communicator. They need no change to the job's code, and torch_npu does not document hccl_algo.
func (s *search) variables() env.Settings {
	variables := s.Settings
	variables.Algo = env.Algo{}
	if size := s.commonBuffer(); size != s.Settings.Buffer() {
		variables.BuffSize = size
	}
	for _, m := range s.members {
		if m.chosen.Mode == env.AIV && s.busy() == 1 {
			variables.Mode = env.AIV
		}
	}
	for _, takesOptions := range []bool{false, true} { // those with no other way come first
		for _, m := range s.members {
			wider := variables
			wider.Algo = overlay(variables.Algo, m.chosen.Algo)
			if m.takesOptions() == takesOptions && !slices.ContainsFunc(s.members, func(o *member) bool { return o.disturbed(variables, wider) }) {
				variables = wider
			}
		}
	}
	for _, m := range s.members {
		if _, effective := m.configure(variables); !m.takesOptions() && !m.runsAlike(effective, m.chosen) {
			m.because("%s would be faster, but is left out: the framework gives this group no options, and as HCCL_ALGO it would change another.",
				m.chosen.Algo)
		}
	}
	return variables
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
func (m *member) configure(variables env.Settings) (*Config, env.Settings) {
	effective := m.present(variables)
	if m.Buffer.Variable != "" {
		effective.BuffSize = m.chosen.BuffSize
	}
	if !m.takesOptions() {
		return nil, effective
	}
	var config Config
	if m.chosen.BuffSize != effective.BuffSize {
		effective.BuffSize, config.BufferMB = m.chosen.BuffSize, megabytes(m.chosen.BuffSize)
	}
	if m.chosen.Mode == env.AIV && effective.Mode != env.AIV { // the only mode that a plan chooses
		effective.Mode, config.Mode = env.AIV, aivWithFallback
	}
	if !m.runsAlike(effective, m.chosen) {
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
