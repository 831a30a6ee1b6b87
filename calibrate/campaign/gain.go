package campaign

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Verdict says on which side of zero a gain's whole interval lies.
type Verdict string

// The verdicts.
const (
	faster      Verdict = "faster"
	slower      Verdict = "slower"
	withinNoise Verdict = "within_noise"
)

// Gain is the share of the default's time that the plan's setting saves.
type Gain struct {
	// Default and Planned are geometric means of the measured times.
	Default   model.Time `json:"default_us"`
	Planned   model.Time `json:"plan_us"`
	Predicted float64    `json:"predicted_gain"` // the share of the default's time that the plan should save
	Measured  float64    `json:"gain"`           // the share that it did save
	// Low and High are a 95% interval, from the spread between repeats.
	Low     float64 `json:"gain_low"`
	High    float64 `json:"gain_high"`
	Verdict Verdict `json:"verdict"`
}

// SizeGain is the gain at one size.
type SizeGain struct {
	Bytes model.Bytes `json:"bytes"`
	Gain
}

// OpGain is the gain of one op, over all its sizes and at each.
type OpGain struct {
	Op model.Op `json:"op"`
	Gain
	// Repeats counts those in which all the op's runs finished. The others are not used.
	Repeats int        `json:"repeats"`
	Sizes   []SizeGain `json:"sizes"`
}

// Gains compares the two sides of a verification, for each op that has two whole repeats.
func (c *Campaign) Gains() ([]OpGain, error) {
	bench, err := c.benchmark()
	if err != nil {
		return nil, err
	}
	gains := []OpGain{}
	for _, op := range model.Ops() {
		var before, after side
		for _, run := range c.wholeRepeats(op) {
			into := &before
			if run.Purpose == planSide {
				into = &after
			}
			if err := into.add(bench, run); err != nil {
				return nil, err
			}
		}
		if len(before.repeats) >= 2 {
			gains = append(gains, compareSides(op, before, after))
		}
	}
	return gains, nil
}

func (c *Campaign) wholeRepeats(op model.Op) []Run {
	broken := map[int]bool{}
	for _, run := range c.Runs {
		if run.Op == op && run.Log == "" {
			broken[run.Repeat] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Runs), func(run Run) bool { return run.Op != op || broken[run.Repeat] })
}

// side is one setting's logarithms of time, with a column for each size.
type side struct {
	sizes     []model.Bytes
	predicted []float64
	repeats   [][]float64
	current   int // the number of the repeat being added
}

func (s *side) add(bench *benchmark, run Run) error {
	log, err := input.ReadText(run.Log)
	if err != nil {
		return err
	}
	times, err := bench.times(run, log)
	if err != nil {
		return &input.Error{File: run.Log, Problem: err.Error(), Fix: "remove it, and the run is made again"}
	}
	if len(s.repeats) == 0 || run.Repeat != s.current {
		s.repeats, s.current = append(s.repeats, nil), run.Repeat
	}
	last := len(s.repeats) - 1
	for i, time := range times {
		s.repeats[last] = append(s.repeats[last], math.Log(float64(time)))
		if last == 0 {
			s.sizes, s.predicted = append(s.sizes, run.Sizes.size(i)), append(s.predicted, math.Log(float64(run.Predicted[i])))
		}
	}
	return nil
}

// means gives each repeat's mean over some sizes. The sizes of one run share its luck, so they count as one sample.
func (s *side) means(from, to int) []float64 {
	means := make([]float64, len(s.repeats))
	for i, repeat := range s.repeats {
		means[i] = stat.Mean(repeat[from:to], nil)
	}
	return means
}

func compareSides(op model.Op, before, after side) OpGain {
	over := func(from, to int) Gain {
		gain := welch(before.means(from, to), after.means(from, to))
		gain.Predicted = saved(stat.Mean(after.predicted[from:to], nil) - stat.Mean(before.predicted[from:to], nil))
		return gain
	}
	result := OpGain{Op: op, Gain: over(0, len(before.sizes)), Repeats: len(before.repeats)}
	for i, size := range before.sizes {
		result.Sizes = append(result.Sizes, SizeGain{size, over(i, i+1)})
	}
	return result
}

// welch is Welch's t interval for two equally long samples of logarithms.
func welch(before, after []float64) Gain {
	n := float64(len(before))
	meanBefore, varBefore := stat.MeanVariance(before, nil)
	meanAfter, varAfter := stat.MeanVariance(after, nil)
	var margin float64
	if sum := varBefore + varAfter; sum > 0 {
		freedom := (n - 1) * sum * sum / (varBefore*varBefore + varAfter*varAfter)
		margin = distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(0.975) * math.Sqrt(sum/n)
	}
	change := meanAfter - meanBefore
	gain := Gain{
		Default: model.Time(math.Exp(meanBefore)), Planned: model.Time(math.Exp(meanAfter)),
		Measured: saved(change), Low: saved(change + margin), High: saved(change - margin), Verdict: withinNoise,
	}
	if gain.Low > 0 {
		gain.Verdict = faster
	} else if gain.High < 0 {
		gain.Verdict = slower
	}
	return gain
}

func saved(logRatio float64) float64 { return 1 - math.Exp(logRatio) }
