package profile

import (
	"math/rand/v2"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// largestSample bounds the durations that are kept of one kind of call.
const largestSample = 10_000

// durations summarises the times of one kind of call. With more than largestSample calls, the median is estimated from a sample.
type durations struct {
	calls           int
	total, shortest model.Time
	sample          []model.Time // a uniform random sample of the calls
}

func (d *durations) add(duration model.Time, random *rand.Rand) {
	if d.calls == 0 || duration < d.shortest {
		d.shortest = duration
	}
	d.calls++
	d.total += duration
	if len(d.sample) < largestSample {
		d.sample = append(d.sample, duration)
	} else if i := random.IntN(d.calls); i < largestSample {
		d.sample[i] = duration
	}
}

// observed divides the total among the steps.
func (d *durations) observed(steps int) *workload.Observed {
	slices.Sort(d.sample)
	n := len(d.sample)
	return &workload.Observed{Total: d.total / model.Time(steps), Median: (d.sample[(n-1)/2] + d.sample[n/2]) / 2, Shortest: d.shortest}
}
