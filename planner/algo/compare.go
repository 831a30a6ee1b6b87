package algo

import (
	"math"

	"hcclsim/model"
)

// tie is the share by which two times must differ to count as different. Congested replays amplify
// rounding to well below it, and no measurement could tell closer times apart.
const tie = 1e-3

// meanRatio compares the trials' times with the references'.
func meanRatio(trials, references []trial) float64 {
	return ratioOf(trials, func(i int) (model.Time, model.Time) { return trials[i].Time, references[i].Time })
}

// ratioOf joins a pair of times for each trial into one ratio. With weights it is that of the weighted sums,
// which is what a job feels. Without, it is the geometric mean, which weighs every size alike.
func ratioOf(trials []trial, times func(i int) (time, reference model.Time)) float64 {
	var logs float64
	var sum, references model.Time
	for i, t := range trials {
		time, reference := times(i)
		logs += math.Log(1 - model.Saving(reference, time))
		sum, references = sum+time*model.Time(t.weight), references+reference*model.Time(t.weight)
	}
	if references > 0 {
		return float64(sum / references)
	}
	return math.Exp(logs / float64(max(1, len(trials))))
}

func compare(trials, defaults []trial) Comparison {
	if err := refusal(trials); err != nil {
		return Comparison{Refusal: err.Error()}
	}
	c := Comparison{Gain: 1 - meanRatio(trials, defaults)}
	for i, t := range trials {
		gain := model.Saving(defaults[i].Time, t.Time)
		if gain > max(tie, c.BestGain) {
			c.BestGain, c.BestGainAt, c.BestBefore, c.BestAfter = gain, t.Call.Bytes, defaults[i].Time, t.Time
		}
		if -gain > max(tie, c.WorstLoss) {
			c.WorstLoss, c.WorstLossAt = -gain, t.Call.Bytes
		}
	}
	return c
}

// firstNearLeast is the index of the first value that ties with the least. Candidates are ordered
// from the default to the most elaborate, so a near tie goes to the simpler one.
func firstNearLeast(values []float64) int {
	least := math.Inf(1)
	for _, value := range values {
		least = min(least, value)
	}
	for i, value := range values {
		if value <= least*(1+tie) {
			return i
		}
	}
	return 0
}
