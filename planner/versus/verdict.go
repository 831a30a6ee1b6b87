package versus

import (
	"cmp"
	"slices"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Margin is the least difference that counts, as a share of the other's time. It is what a plan asks of a setting by default.
const Margin = 0.03

// Outcome is how one schedule fares against another.
type Outcome string

// The outcomes.
const (
	Faster Outcome = "faster"
	Level  Outcome = "level"
	Slower Outcome = "slower"
)

// Verdict holds one schedule against another, over the sizes of an op.
type Verdict struct {
	Op       model.Op `json:"op"`
	Schedule string   `json:"schedule"` // the one judged
	Against  string   `json:"against"`  // the one that it is held against
	// Ranges are in order of size, and leave out the sizes at which either cannot run.
	Ranges []Range `json:"ranges"`
}

// Range is neighbouring sizes with the same outcome.
type Range struct {
	From model.Bytes `json:"from_bytes"`
	To   model.Bytes `json:"to_bytes"`
	// Outcome is faster, slower, or level if the times are within 3%.
	Outcome Outcome `json:"outcome"`
	// LeastGain and MostGain bound the time saved, as a share of the other's. They are negative for a loss.
	LeastGain float64 `json:"least_gain"`
	MostGain  float64 `json:"most_gain"` // see least_gain
}

// Gain is the share of the other entry's time that this one saves, if both ran.
func (e Entry) Gain(other Entry) (gain float64, ok bool) {
	if e.Result == nil || other.Result == nil || other.Result.Time == 0 {
		return 0, false
	}
	return 1 - float64(e.Result.Time/other.Result.Time), true
}

func outcomeOf(gain float64) Outcome {
	switch {
	case gain >= Margin:
		return Faster
	case gain <= -Margin:
		return Slower
	default:
		return Level
	}
}

func (c *Comparison) judge() {
	var ops []model.Op
	for i := range c.Rows {
		row := &c.Rows[i]
		ops = lists.AppendNew(ops, row.Op)
		for _, entry := range row.Entries {
			beats := func(other Entry) bool { gain, _ := entry.Gain(other); return outcomeOf(gain) == Slower }
			if entry.Result != nil && !slices.ContainsFunc(row.Entries, beats) {
				row.Fastest = append(row.Fastest, entry.Schedule)
			}
		}
	}
	subjects := c.subjects()
	for _, op := range ops {
		for n, subject := range subjects {
			for other := range c.Schedules {
				if ranges := c.ranges(op, subject, other); ranges != nil && !slices.Contains(subjects[:n+1], other) {
					c.Verdicts = append(c.Verdicts, Verdict{op, c.Schedules[subject].Name, c.Schedules[other].Name, ranges})
				}
			}
		}
	}
}

// RowsOf lists an op's rows by size.
func (c *Comparison) RowsOf(op model.Op) []Row {
	rows := slices.DeleteFunc(slices.Clone(c.Rows), func(row Row) bool { return row.Op != op })
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(a.Bytes, b.Bytes) })
	return rows
}

func (c *Comparison) ranges(op model.Op, subject, other int) (ranges []Range) {
	var last Outcome
	for _, row := range c.RowsOf(op) {
		gain, ok := row.Entries[subject].Gain(row.Entries[other])
		if !ok {
			last = ""
			continue
		}
		if outcome := outcomeOf(gain); outcome != last {
			ranges, last = append(ranges, Range{From: row.Bytes, Outcome: outcome, LeastGain: gain, MostGain: gain}), outcome
		}
		r := &ranges[len(ranges)-1]
		r.To, r.LeastGain, r.MostGain = row.Bytes, min(r.LeastGain, gain), max(r.MostGain, gain)
	}
	return ranges
}

// Evidence is the weakest behind any of the times.
func (c *Comparison) Evidence() (weakest predict.Evidence) {
	for _, row := range c.Rows {
		for _, entry := range row.Entries {
			if entry.Result != nil {
				weakest = weakest.Weaker(entry.Result.Evidence)
			}
		}
	}
	return weakest
}
