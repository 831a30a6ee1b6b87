package model

import (
	"fmt"
	"strings"
)

// Coverage is what the measurements held of one executor. V ops count as their plain form.
type Coverage struct {
	Op        Op       `json:"op" yaml:"op" required:"each entry says what was measured of one executor" doc:"The collective."`
	Executor  string   `json:"executor" yaml:"executor,omitempty" doc:"The name that HCCL logs."`
	Levels    []string `json:"levels" yaml:"levels,omitempty" doc:"The algorithms that ran at its levels."`
	Links     []Link   `json:"links" yaml:"links,omitempty" doc:"The kinds of link that were used."`
	Timings   []Timing `json:"timings" yaml:"timings,omitempty" doc:"What the times included."`
	MostRanks int      `json:"most_ranks" yaml:"most_ranks" min:"1" required:"each entry says what was measured of one executor" doc:"The largest group."`
	Largest   Bytes    `json:"largest_bytes" yaml:"largest_bytes" examples:"512MiB" required:"each entry says what was measured of one executor" doc:"The largest size."`
	Points    int      `json:"points" yaml:"points,omitempty" min:"1" doc:"The number of measurements."`
	Spread    Spread   `json:"spread" yaml:"spread" required:"each entry says what was measured of one executor" doc:"The spread of these measurements."`
	Sweeps    []Sweep  `json:"sweeps" yaml:"sweeps,omitempty" doc:"The sizes that were measured on each group. Without it, every size and group up to the largest counts as measured."`
	Misses    []Miss   `json:"misses" yaml:"misses,omitempty" doc:"Where the fitted costs miss the measurements. Ranges there are widened to hold them."`
}

// Sweep is the sizes at which an executor was measured on one group.
type Sweep struct {
	Ranks int    `json:"ranks" yaml:"ranks" min:"1" required:"a sweep has its ranks and sizes" doc:"The size of the group."`
	Links []Link `json:"links" yaml:"links,omitempty" doc:"The kinds of link that were used."`
	From  Bytes  `json:"from_bytes" yaml:"from_bytes" examples:"8KiB" required:"a sweep has its ranks and sizes" doc:"The smallest size."`
	To    Bytes  `json:"to_bytes" yaml:"to_bytes" examples:"512MiB" required:"a sweep has its ranks and sizes" doc:"The largest size."`
}

// Miss is a stretch of a sweep where the fitted costs are wrong in one direction.
type Miss struct {
	Ranks  int     `json:"ranks" yaml:"ranks" min:"1" required:"a miss has its ranks, sizes and ratio" doc:"The size of the group."`
	Timing Timing  `json:"timing" yaml:"timing,omitempty" doc:"What the times included."`
	From   Bytes   `json:"from_bytes" yaml:"from_bytes" examples:"8MiB" required:"a miss has its ranks, sizes and ratio" doc:"The smallest size."`
	To     Bytes   `json:"to_bytes" yaml:"to_bytes" examples:"32MiB" required:"a miss has its ranks, sizes and ratio" doc:"The largest size."`
	Ratio  float64 `json:"ratio" yaml:"ratio" min:"0.001" max:"1000" required:"a miss has its ranks, sizes and ratio" doc:"Measured over predicted time. Four in five of these measurements were no further off."`
}

// yaml is the entry of a costs file's list.
func (c *Coverage) yaml() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, "\n    "+format, args...) }
	fmt.Fprintf(&text, "  - op: %v", c.Op)
	line("executor: %q", c.Executor)
	line("levels: %s", quotedList(c.Levels))
	line("links: %s", flowList(c.Links, Link.String))
	line("timings: %s", flowList(c.Timings, Timing.String))
	line("most_ranks: %d", c.MostRanks)
	line("largest_bytes: %d", c.Largest)
	line("points: %d", c.Points)
	line("spread: %s", c.Spread.yaml())
	line("sweeps:%s", emptyAs(c.Sweeps, " []"))
	for _, s := range c.Sweeps {
		line("  - {ranks: %d, links: %s, from_bytes: %d, to_bytes: %d}", s.Ranks, flowList(s.Links, Link.String), s.From, s.To)
	}
	if len(c.Misses) > 0 {
		line("misses:")
	}
	for _, m := range c.Misses {
		line("  - {ranks: %d, timing: %v, from_bytes: %d, to_bytes: %d, ratio: %.3g}", m.Ranks, m.Timing, m.From, m.To, m.Ratio)
	}
	return text.String()
}
