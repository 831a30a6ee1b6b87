package predict

import (
	"context"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Request is a set of calls to predict, each on its own.
type Request struct {
	Calls    []model.Call
	Settings env.Settings
	Timing   model.Timing
	// Schedule names a bare algorithm to replay in place of what the library would run.
	Schedule string
	// ScheduleFile is that algorithm, unless it is built in.
	ScheduleFile *custom.Algorithm
	// Runs, if set, are what to replay for each call, so that nothing is chosen.
	Runs []algorithms.Run
	// Late are ranks that start each call after the others.
	Late []Late
	// Explain asks why the library chose as it did.
	Explain bool
	// Timeline asks for that of the largest call.
	Timeline bool
	// Cliffs asks which calls are far slower than their neighbours.
	Cliffs   bool
	Progress Progress
}

// Simulation is the answer to a Request.
type Simulation struct {
	Results []Prediction `json:"results"`
	Cliffs  []Cliff      `json:"cliffs,omitempty"`
	Caveats []string     `json:"caveats"`
}

// Prediction is how long one call takes, and why.
type Prediction struct {
	Op    model.Op    `json:"op"`
	Ranks int         `json:"ranks"`
	Bytes model.Bytes `json:"bytes"`
	Estimate
	Bound model.Time `json:"bound_us"` // the physical limit: no algorithm can be faster
	algorithms.Choice
	Loops int `json:"loops"` // passes through the staging buffer
	// Retries says that operator retry is active for the call.
	Retries bool             `json:"retry"`
	Terms   algorithms.Terms `json:"-"` // zero for a bare schedule
	// AlgorithmRate is the size over the time, and BusRate that by the convention of nccl-tests.
	AlgorithmRate model.Rate `json:"algbw_bytes_per_s"`
	BusRate       model.Rate `json:"busbw_bytes_per_s"`
	Why
	Notes       []string     `json:"notes"`
	Explanation *Explanation `json:"explanation,omitempty"` // with --explain
	Late        *Delay       `json:"late,omitempty"`        // with --late, whose delay the times include
	Timeline    *Timeline    `json:"-"`
}

// Simulate predicts every call of the request, spread over the cores.
func (p *Predictor) Simulate(ctx context.Context, request Request) (*Simulation, error) {
	if err := checkLate(request.Late, p.Ranks()); err != nil {
		return nil, err
	}
	runs := make([]algorithms.Run, len(request.Calls))
	for i := range request.Calls {
		var err error
		if runs[i], err = p.choose(i, request); err != nil {
			return nil, err
		}
	}
	simulation := &Simulation{Results: make([]Prediction, len(runs)), Caveats: bareCaveats()}
	traced := -1
	for i, call := range request.Calls {
		if request.Timeline && (traced < 0 || call.Bytes > request.Calls[traced].Bytes) {
			traced = i
		}
	}
	err := Each(ctx, len(runs), request.Progress, func(ctx context.Context, i int) (err error) {
		result, call := &simulation.Results[i], request.Calls[i]
		if *result, err = p.predict(ctx, call, runs[i], request.Timing, i == traced); err == nil && request.Explain {
			result.Explanation = p.explain(call, request.Settings, runs[i])
		}
		if err == nil && request.Late != nil {
			err = p.addDelay(ctx, result, call, runs[i], request)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if request.Schedule == "" {
		kinds := make([]Evidence, len(runs))
		for i, result := range simulation.Results {
			kinds[i] = result.Evidence
		}
		simulation.Caveats = append(p.Caveats(kinds...), CaptureCaveats(request.Calls...)...)
		for _, result := range simulation.Results {
			simulation.Caveats = lists.AppendNew(simulation.Caveats, result.MissCaveats()...)
		}
		if request.Cliffs {
			simulation.Cliffs, err = p.NewCache(request.Timing, request.Progress).Cliffs(ctx, request.Calls, request.Settings)
		}
	} else {
		simulation.Caveats = append(simulation.Caveats, p.FabricCaveats()...)
	}
	return simulation, err
}

func (p *Predictor) choose(call int, request Request) (algorithms.Run, error) {
	switch {
	case request.Runs != nil:
		return request.Runs[call], nil
	case request.Schedule != "":
		return p.RunBare(request.Schedule, request.ScheduleFile, request.Calls[call])
	default:
		return p.Run(request.Calls[call], request.Settings)
	}
}

func (p *Predictor) predict(ctx context.Context, call model.Call, run algorithms.Run, timing model.Timing, traced bool) (Prediction, error) {
	prepared, err := p.Prepare(ctx, call, run)
	if err != nil {
		return Prediction{}, err
	}
	times, err := prepared.Time(ctx, &p.basis.Costs, timing)
	if err != nil {
		return Prediction{}, err
	}
	bound, rate := p.Bound(call), model.RateOf(call.Bytes, times.Total)
	estimate, err := p.estimate(ctx, prepared, times, timing, bound)
	if err != nil {
		return Prediction{}, err
	}
	why, err := p.why(ctx, prepared, times)
	var timeline *Timeline
	if err == nil && traced {
		timeline, err = p.Timeline(ctx, prepared)
	}
	var terms algorithms.Terms
	if library, err := p.library(); err == nil && run.Driver != model.NoDriver {
		terms = library.Terms()
	}
	return Prediction{
		Op: call.Op, Ranks: p.Ranks(), Bytes: call.Bytes,
		Estimate: estimate, Bound: bound,
		Choice: run.Choice, Loops: run.Loops, Retries: run.Retries, Terms: terms,
		AlgorithmRate: rate, BusRate: rate * model.Rate(call.Op.BusFactor(p.Ranks())),
		Why: why, Notes: append([]string{}, run.Notes...), Timeline: timeline,
	}, err
}
