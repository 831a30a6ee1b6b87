// Package retry models HCCL's operator retry on A3: what becomes of an op when a link fails, and which
// setting loses the least time to outages that come at random.
package retry

import (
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

// analysis is a study in the making.
type analysis struct {
	Request
	Study   *Study
	group   *topology.Group
	links   []model.Link // that the op uses
	off, on scene
}

// Run answers the request.
func Run(ctx context.Context, group *topology.Group, request Request) (*Study, error) {
	if o := request.Outage; o != nil && (o.Rank < 0 || o.Rank >= group.Ranks()) {
		return nil, &input.Error{Field: "rank", Problem: fmt.Sprintf("the group has no rank %d", o.Rank), Fix: fmt.Sprintf("use 0 to %d", group.Ranks()-1)}
	}
	request = request.withLinks(group)
	if request.ChooseLevels {
		request.Settings.Retry = levelsFor(group, request.threatens(model.HCCS))
	}
	predictor := predict.New(group, request.Options)
	unmet, err := obstacles(predictor, group, request)
	if err != nil {
		return nil, err
	}
	unmet = append(unmet, preconditions(group, request)...)
	s := &Study{Unmet: unmet, Enable: spellLevels(request.Settings.Retry), Params: request.Params, Timers: request.Timers}
	s.Active = !slices.ContainsFunc(s.Unmet, func(u Unmet) bool { return u.Blocks })
	q := analysis{Request: request, Study: s, group: group}
	if err := q.timeOp(ctx, predictor); err != nil {
		return nil, err
	}
	s.Limits = q.limits()
	if q.Outage != nil {
		s.Timeline = q.timeline()
	}
	if err := q.tune(ctx); err != nil {
		return nil, err
	}
	q.advise()
	return s, nil
}

func (r Request) threatens(link model.Link) bool {
	return r.Outage != nil && r.Outage.Link == link ||
		r.Risk != nil && slices.ContainsFunc(r.Risk.Outages, func(o Outages) bool { return o.Link == link })
}

// timeOp replays the op without retry, with it, and with it after a failover.
func (q *analysis) timeOp(ctx context.Context, predictor *predict.Predictor) (err error) {
	s, plain := q.Study, q.Settings
	plain.Retry = env.Retry{}
	if _, err := predictor.Run(q.Call, plain); err != nil { // retry changes the executor, and only its own runs
		s.PlainRefusal, plain = err.Error(), q.Settings
	}
	if s.Plain, q.links, err = q.predict(ctx, predictor, plain); err != nil {
		return err
	}
	q.off = scene{Timers: q.Timers, healthy: s.Plain.Time}
	q.on, s.WithRetry, s.Caveats = q.off, s.Plain, predictor.Caveats(s.Plain.Evidence)
	s.Caveats = append(s.Caveats, predict.CaptureCaveats(q.Call)...)
	if !s.Active {
		return nil
	}
	if s.WithRetry, q.links, err = q.predict(ctx, predictor, q.Settings); err != nil {
		return err
	}
	q.on.params, q.on.healthy = q.Params, s.WithRetry.Time
	return q.timeFailover(ctx)
}

func (q *analysis) timeFailover(ctx context.Context) error {
	if !q.Settings.Retry.L2 || !q.group.Layout().SpansSuperpods() || q.Job.WithoutBackup > 0 {
		return nil
	}
	rank := 0
	if q.Outage != nil {
		rank = q.Outage.Rank
	}
	derived, ok := q.group.AfterFailover(rank)
	if !ok {
		q.Study.Unmet = append(q.Study.Unmet, Unmet{Name: "backup-nic", Message: "the NPU's dies share a NIC already, so there is none to move to", Fix: "cable a NIC for each die"})
		return nil
	}
	shared, _, err := q.predict(ctx, predict.New(derived, q.Options), q.Settings)
	q.Study.Shared, q.on.canMove, q.on.moved = &shared, true, shared.Time
	return err
}

func (q *analysis) predict(ctx context.Context, p *predict.Predictor, settings env.Settings) (predict.Estimate, []model.Link, error) {
	run, err := p.Run(q.Call, settings)
	if err != nil {
		return predict.Estimate{}, nil, err
	}
	prepared, err := p.Prepare(ctx, q.Call, run)
	if err != nil {
		return predict.Estimate{}, nil, err
	}
	estimate, err := p.Estimate(ctx, prepared, model.Device)
	return estimate, prepared.Links(), err
}

func (q *analysis) limits() []Limit {
	limits := []Limit{}
	for _, kind := range []Limit{
		{Link: model.RoCE, Fault: PortDown}, {Link: model.RoCE, Fault: NPUDown}, {Link: model.RoCE, Fault: PathDown},
		{Link: model.HCCS, Fault: PortDown}, {Link: model.HCCS, Fault: PathDown},
	} {
		if slices.Contains(q.links, kind.Link) {
			kind.Without, kind.With = q.off.longestSurvived(kind.Link, kind.Fault), q.on.longestSurvived(kind.Link, kind.Fault)
			limits = append(limits, kind)
		}
	}
	return limits
}

func (q *analysis) timeline() *Timeline {
	t, outage := &Timeline{Outage: *q.Outage}, *q.Outage
	if !slices.Contains(q.links, outage.Link) {
		outage.At = Forever
	}
	t.Outcome, t.End = q.on.play(outage, pollPeriod/2, &t.Events)
	t.Survives = t.Outcome.survives()
	if q.on.sureToSurvive(outage) {
		return t
	}
	early, _ := q.on.play(outage, 0, nil)
	late, _ := q.on.play(outage, pollPeriod, nil)
	t.Marginal = t.Survives || early.survives() || late.survives()
	if remedy, ok := q.on.remedy(outage); ok && q.Study.Active {
		t.Remedy = &remedy
	}
	return t
}

func (q *analysis) tune(ctx context.Context) (err error) {
	if q.Risk == nil {
		return nil
	}
	for _, kind := range q.Risk.Outages {
		if !slices.Contains(q.links, kind.Link) {
			return &input.Error{Field: "outages", Problem: fmt.Sprintf("this op uses no %v link", kind.Link), Fix: "give another link=, or a larger --group"}
		}
	}
	npus := make([]int, q.group.Ranks())
	for rank := range npus {
		at := q.group.Place(rank)
		npus[rank] = at.Rank - at.Device%2
	}
	q.Study.Tuning, err = tune(ctx, *q.Risk, npus, q.off, q.on, q.Progress)
	return err
}
