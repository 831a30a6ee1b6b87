package job

import (
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/algo"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
	"slices"
)

// Plan is the settings for a job, and what they change.
type Plan struct {
	// Env is all the job-wide variables: those that the user fixed, and the plan's.
	Env predict.Variables `json:"env"`
	// Unset names the user's variables that the plan does without.
	Unset []string `json:"unset"`
	// Route is how single communicators get their settings: "mindspeed" by flags, "python" by pg_options, or "variables" if they cannot.
	Route Route `json:"route"`
	// Flags are MindSpeed's, for the launch line.
	Flags []Flag `json:"flags"`
	// Needs is the oldest software that takes the flags or the options, such as "torch_npu 26.0.0".
	Needs         string      `json:"needs,omitempty"`
	Communicators []GroupPlan `json:"communicators"`
	Now           Outcome     `json:"now"`
	Planned       Outcome     `json:"planned"`
	Gain          float64     `json:"gain"` // the share of the present time that is saved
	Warnings      []string    `json:"warnings"`
	Notes         []string    `json:"notes"`
	Caveats       []string    `json:"caveats"`

	variables env.Settings
}

// SettingsOf is what a communicator runs under once the plan is deployed. One of another pipeline stage gets the variables.
func (p *Plan) SettingsOf(c workload.Communicator) env.Settings {
	if i := slices.IndexFunc(p.Communicators, func(g GroupPlan) bool { return g.Name == c.Name }); i >= 0 {
		return p.Communicators[i].effective
	}
	return (&group{Communicator: c}).present(p.variables)
}

// Flag is one flag of a launch line.
type Flag struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"` // without a shell's quotes
}

// String is the flag as a shell needs it.
func (f Flag) String() string {
	if f.Value == "" {
		return f.Name
	}
	return f.Name + " " + env.Quote(f.Value)
}

// Outcome is the time of one step's calls, and the memory of the buffers on one rank.
type Outcome struct {
	Sum
	MemoryMiB int `json:"memory_mib"` // of the buffers on one rank
}

func (o *Outcome) add(other Outcome) {
	o.Sum.add(other.Sum)
	o.MemoryMiB += other.MemoryMiB
}

// GroupPlan is the plan for one communicator.
type GroupPlan struct {
	Name    string  `json:"name"`
	Size    int     `json:"size"`   // the ranks in each group
	Stride  int     `json:"stride"` // the distance between a group's ranks
	Now     Setup   `json:"now"`
	Planned Setup   `json:"planned"`
	Gain    float64 `json:"gain"` // the share of its present time that is saved
	// Config is what the communicator needs beyond the job-wide variables; nil if nothing.
	Config *Config `json:"pg_options,omitempty"`
	// Ops has the verdict on each op's algorithm, with gains weighted by the calls.
	Ops []algo.Advice `json:"ops"`
	// Reasons say, a sentence each, why the buffer and the expansion mode are as planned.
	Reasons []string `json:"reasons"`

	effective env.Settings
}

// Setup is what a communicator runs under, and what comes of it.
type Setup struct {
	BufferMB int    `json:"buffsize_mb"`    // the size of its buffer
	Algo     string `json:"algo"`           // as HCCL_ALGO spells it; empty for the default
	Mode     string `json:"expansion_mode"` // empty for the product's default
	Outcome
	Evidence predict.Evidence `json:"evidence,omitempty"` // the weakest of its calls
}

// Config is the hccl_config dictionary of torch_npu's process group options, under its own keys.
type Config struct {
	BufferMB int    `json:"hccl_buffer_size,omitempty"`
	Algo     string `json:"hccl_algo,omitempty"`
	Mode     int    `json:"hccl_op_expansion_mode,omitempty"`
}

func (c *Config) keys() (keys []string) {
	if c == nil {
		return nil
	}
	if c.BufferMB > 0 {
		keys = append(keys, "hccl_buffer_size")
	}
	if c.Algo != "" {
		keys = append(keys, "hccl_algo")
	}
	if c.Mode > 0 {
		keys = append(keys, "hccl_op_expansion_mode")
	}
	return keys
}

// aivWithFallback is the number of AIV in a Config. Calls that no kernel covers run in the default mode.
const aivWithFallback = 3

// ratio is 1 where there is no time to compare with.
func ratio(time, reference model.Time) float64 {
	if reference == 0 {
		return 1
	}
	return float64(time / reference)
}
