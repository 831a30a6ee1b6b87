// Package retry models HCCL's operator retry on A3: what becomes of an op when a link fails, and which
// setting loses the least time to outages that come at random.
package retry

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// Request is a question about one call on one communicator.
type Request struct {
	Call     model.Call
	Settings env.Settings
	// ChooseLevels says that HCCL_OP_RETRY_ENABLE was not given, and asks for the levels that cover the communicator.
	ChooseLevels bool
	Params       Params
	Timers       Timers
	Job          Job
	// Ports are the host ports that HCCL uses, as the kernel's list of reserved ports spells them.
	Ports string

	Outage *Outage // if set, its timeline is played
	Risk   *Risk   // if set, the parameters are tuned

	Options  predict.Options
	Progress predict.Progress
}

// Study is the answer to a Request.
type Study struct {
	Active bool    `json:"active"` // no precondition blocks retry
	Unmet  []Unmet `json:"unmet"`  // the preconditions that do not hold
	Enable string  `json:"enable"` // the HCCL_OP_RETRY_ENABLE that was studied
	Params Params  `json:"params"` // the HCCL_OP_RETRY_PARAMS that was studied
	Timers Timers  `json:"timers"`

	// The op's time on the device. Shared is nil if no failover is possible.
	Plain     predict.Estimate  `json:"without_retry"`
	WithRetry predict.Estimate  `json:"with_retry"`
	Shared    *predict.Estimate `json:"after_failover"`
	// PlainRefusal says why the op does not run without retry. Its time with retry then stands in for Plain.
	PlainRefusal string `json:"refused_without_retry,omitempty"`

	Limits   []Limit   `json:"limits"`             // for each kind of link that the op uses
	Timeline *Timeline `json:"timeline,omitempty"` // if one outage was given
	Tuning   *Tuning   `json:"tuning,omitempty"`   // if random outages were given

	Env           predict.Variables `json:"env"`                      // the variables to deploy; empty if retry is blocked or does not pay
	ReservedPorts string            `json:"reserved_ports,omitempty"` // the host ports that HCCL uses, to be reserved
	Warnings      []string          `json:"warnings"`                 // the unmet preconditions that do not block retry
	Notes         []string          `json:"notes"`
	Caveats       []string          `json:"caveats"`
}

// Timeline is an op's way through one outage.
type Timeline struct {
	Outage   Outage     `json:"outage"`
	Events   []Event    `json:"events"`
	Outcome  Outcome    `json:"outcome"`
	Survives bool       `json:"survives"`
	End      model.Time `json:"end_us"` // when the op ends or fails, from its start
	// Marginal says that the moment of the hosts' poll decides whether the op survives.
	Marginal bool `json:"marginal"`
	// Remedy is a setting that is sure to survive, where the given one is not.
	Remedy *Params `json:"remedy,omitempty"`
}

// analysis is the working state of Run.
type analysis struct {
	Request
	Study   *Study
	group   *topology.Group
	links   []model.Link // that the op uses
	off, on opModel      // without retry, and with it
}

// Run answers the request.
func Run(ctx context.Context, group *topology.Group, request Request) (*Study, error) {
	if o := request.Outage; o != nil && (o.Rank < 0 || o.Rank >= group.Ranks()) {
		return nil, &input.Error{
			Field: "rank", Problem: fmt.Sprintf("the group has no rank %d", o.Rank),
			Fix: fmt.Sprintf("use 0 to %d", group.Ranks()-1),
		}
	}
	request = request.withLinks(group)
	if request.ChooseLevels {
		request.Settings.Retry = levelsFor(group, request.hasOutageOn(model.HCCS))
	}
	predictor := predict.New(group, request.Options)
	unmet, err := libraryPreconditions(predictor, group, request)
	if err != nil {
		return nil, err
	}
	unmet = append(unmet, jobPreconditions(group, request)...)
	s := &Study{Unmet: unmet, Enable: formatLevels(request.Settings.Retry), Params: request.Params, Timers: request.Timers}
	s.Active = !slices.ContainsFunc(s.Unmet, func(u Unmet) bool { return u.Blocks })
	a := analysis{Request: request, Study: s, group: group}
	if err := a.timeOp(ctx, predictor.NewCache(model.Device, nil)); err != nil {
		return nil, err
	}
	s.Limits = a.limits()
	if a.Outage != nil {
		s.Timeline = a.timeline()
	}
	if err := a.tune(ctx); err != nil {
		return nil, err
	}
	a.advise()
	return s, nil
}

func (r Request) hasOutageOn(link model.Link) bool {
	return r.Outage != nil && r.Outage.Link == link ||
		r.Risk != nil && slices.ContainsFunc(r.Risk.Outages, func(o Outages) bool { return o.Link == link })
}

// timeOp replays the op without retry, with it, and with it after a failover.
func (a *analysis) timeOp(ctx context.Context, cache *predict.Cache) error {
	s, without := a.Study, a.Settings
	without.Retry = env.Retry{}
	if refusal := cache.Ask(predict.Query{Call: a.Call, Settings: without}).Refusal; refusal != nil {
		s.PlainRefusal, without = refusal.Error(), a.Settings // retry changes the executor, and HCCL refuses only the other
	}
	plain, err := a.timed(ctx, cache, without)
	if err != nil {
		return err
	}
	s.Plain, s.WithRetry, a.links = plain.Estimate, plain.Estimate, plain.Links
	s.Caveats = append(cache.Caveats(s.Plain.Evidence), predict.CaptureCaveats(a.Call)...)
	a.off = opModel{Timers: a.Timers, healthy: s.Plain.Time}
	a.on = a.off
	if !s.Active {
		return nil
	}
	with, err := a.timed(ctx, cache, a.Settings)
	if err != nil {
		return err
	}
	s.WithRetry, a.links = with.Estimate, with.Links
	a.on.params, a.on.healthy = a.Params, with.Time
	return a.timeFailover(ctx, cache)
}

func (a *analysis) timeFailover(ctx context.Context, cache *predict.Cache) error {
	if !a.Settings.Retry.L2 || !a.group.Layout().SpansSuperpods() || a.Job.WithoutBackup > 0 {
		return nil
	}
	rank := 0
	if a.Outage != nil {
		rank = a.Outage.Rank
	}
	derived, ok := a.group.AfterFailover(rank)
	if !ok {
		a.Study.Unmet = append(a.Study.Unmet, Unmet{
			Name: "backup-nic", Message: "the NPU's dies share a NIC already, so there is none to move to",
			Fix: "cable a NIC for each die",
		})
		return nil
	}
	shared, err := a.timed(ctx, cache.For(predict.New(derived, a.Options)), a.Settings)
	a.Study.Shared, a.on.hasBackup, a.on.afterFailover = &shared.Estimate, true, shared.Time
	return err
}

func (a *analysis) timed(ctx context.Context, cache *predict.Cache, settings env.Settings) (predict.Answer, error) {
	answer := cache.Ask(predict.Query{Call: a.Call, Settings: settings})
	err := cache.Time(ctx, answer)
	return answer, cmp.Or(err, answer.Refusal)
}

func (a *analysis) limits() []Limit {
	limits := []Limit{}
	for _, kind := range []Limit{
		{Link: model.RoCE, Fault: PortDown}, {Link: model.RoCE, Fault: NPUDown}, {Link: model.RoCE, Fault: PathDown},
		{Link: model.HCCS, Fault: PortDown}, {Link: model.HCCS, Fault: PathDown},
	} {
		if slices.Contains(a.links, kind.Link) {
			kind.Without, kind.With = a.off.longestSurvived(kind.Link, kind.Fault), a.on.longestSurvived(kind.Link, kind.Fault)
			limits = append(limits, kind)
		}
	}
	return limits
}

func (a *analysis) timeline() *Timeline {
	t, outage := &Timeline{Outage: *a.Outage}, *a.Outage
	if !slices.Contains(a.links, outage.Link) {
		outage.At = Forever
	}
	t.Outcome, t.End = a.on.play(outage, pollPeriod/2, &t.Events)
	t.Survives = t.Outcome.survives()
	if a.on.sureToSurvive(outage) {
		return t
	}
	early, _ := a.on.play(outage, 0, nil)
	late, _ := a.on.play(outage, pollPeriod, nil)
	t.Marginal = t.Survives || early.survives() || late.survives()
	if remedy, ok := a.on.remedy(outage); ok && a.Study.Active {
		t.Remedy = &remedy
	}
	return t
}

func (a *analysis) tune(ctx context.Context) (err error) {
	if a.Risk == nil {
		return nil
	}
	for _, kind := range a.Risk.Outages {
		if !slices.Contains(a.links, kind.Link) {
			return &input.Error{Field: "outages", Problem: fmt.Sprintf("this op uses no %v link", kind.Link), Fix: "give another link=, or a larger --group"}
		}
	}
	npus := make([]int, a.group.Ranks())
	for rank := range npus {
		at := a.group.Place(rank)
		npus[rank] = at.Rank - at.Device%2
	}
	a.Study.Tuning, err = tune(ctx, *a.Risk, npus, a.off, a.on, a.Progress)
	return err
}
