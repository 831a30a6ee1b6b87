package retry

import (
	"math"

	"hcclsim/model"
)

// Stage is a part of an op's way through an outage.
type Stage string

// The stages.
const (
	stageRun        Stage = "run"
	stageRetransmit Stage = "retransmit"
	stageDetection  Stage = "detection"
	stageAgreement  Stage = "agreement"
	stageHold       Stage = "hold"
	stageInterval   Stage = "interval"
	stagePortsUp    Stage = "port check: up"
	stagePortsDown  Stage = "port check: down"
	stageFailover   Stage = "failover"
	stageRerun      Stage = "re-run"
	stageResume     Stage = "resume"
	stageTimeout    Stage = "timeout"
)

// Event is a stage and when it ran, from the op's start.
type Event struct {
	Stage Stage      `json:"stage"`
	From  model.Time `json:"from_us"`
	To    model.Time `json:"to_us"`
}

// Outcome is how an op ends.
type Outcome string

// The outcomes. The op survives the first four.
const (
	Untouched     Outcome = "untouched"
	Retransmitted Outcome = "retransmitted"
	Retried       Outcome = "retried"
	FailedOver    Outcome = "failed-over"
	NoRetry       Outcome = "no-retry"
	StillDown     Outcome = "port-still-down"
	Exhausted     Outcome = "attempts-exhausted"
	TimedOut      Outcome = "timed-out"
)

// survives says whether the op completes.
func (o Outcome) survives() bool {
	return o == Untouched || o == Retransmitted || o == Retried || o == FailedOver
}

// opModel is an op under one retry setting: all that decides its outcome, except the outage.
type opModel struct {
	Timers
	params                 Params     // MaxCnt is 0 without retry
	hasBackup              bool       // a RoCE port has a backup
	healthy, afterFailover model.Time // the op's times
}

// player takes one op through one outage.
type player struct {
	*opModel
	outage Outage
	now    model.Time
	events *[]Event // nil if only the end matters
}

// play gives the outcome, and when it is reached. Poll is how long the hosts take to see each error.
func (s *opModel) play(outage Outage, poll model.Time, events *[]Event) (Outcome, model.Time) {
	p := player{opModel: s, outage: outage, events: events}
	outcome := p.run(poll)
	return outcome, p.now
}

func (p *player) run(poll model.Time) Outcome {
	if p.outage.At >= p.healthy {
		return p.finish(Untouched, stageRun, p.healthy)
	}
	p.pass(stageRun, p.outage.At)
	left, resumed := p.healthy-p.outage.At, Retransmitted
	for reruns := 0; ; reruns++ {
		if p.retransmit() {
			return p.finish(resumed, stageResume, left)
		}
		p.pass(stageDetection, poll)
		if p.params.MaxCnt == 0 {
			return p.fail(NoRetry)
		}
		p.pass(stageAgreement, p.Agreement)
		switch reruns {
		case p.params.MaxCnt:
			return p.fail(Exhausted)
		case 0:
			p.pass(stageHold, p.params.HoldTime)
		default:
			p.pass(stageInterval, p.params.IntervalTime)
		}
		if p.down() && p.outage.Fault != PathDown {
			return p.leavePort()
		}
		p.pass(stagePortsUp, 0)
		if !p.down() {
			return p.finish(Retried, stageRerun, p.healthy)
		}
		p.pass(stageRerun, 0) // it meets the same fault at once
		left, resumed = p.healthy, Retried
	}
}

func (p *player) down() bool { return p.now < p.outage.At+p.outage.For }

// retransmit says whether the link returns before the NIC's last attempt. HCCS is taken to fail at once.
func (p *player) retransmit() bool {
	if p.outage.Link != model.RoCE {
		return false
	}
	attempts := math.Ceil(float64((p.outage.At + p.outage.For - p.now) / p.Retransmit))
	most := float64(p.Retransmissions)
	p.pass(stageRetransmit, model.Time(min(attempts, most+1))*p.Retransmit)
	return attempts <= most
}

// leavePort follows a port check that finds the main port down. No further attempt is made.
func (p *player) leavePort() Outcome {
	p.pass(stagePortsDown, 0)
	if !p.hasBackup || p.outage.Link != model.RoCE || p.outage.Fault != PortDown {
		return p.fail(StillDown)
	}
	p.pass(stageFailover, 0)
	return p.finish(FailedOver, stageRerun, p.afterFailover)
}

// expired counts the whole stall against the timeout, which is the cautious reading.
func (p *player) expired() bool { return p.Exec > 0 && p.now >= p.outage.At+p.Exec }

func (p *player) pass(stage Stage, length model.Time) {
	if p.expired() {
		return
	}
	to := p.now + length
	if p.Exec > 0 {
		to = min(to, p.outage.At+p.Exec)
	}
	p.record(stage, to)
}

func (p *player) record(stage Stage, to model.Time) {
	if p.events != nil {
		*p.events = append(*p.events, Event{Stage: stage, From: p.now, To: to})
	}
	p.now = to
}

func (p *player) fail(outcome Outcome) Outcome {
	if p.expired() {
		p.record(stageTimeout, p.now)
		return TimedOut
	}
	return outcome
}

func (p *player) finish(outcome Outcome, stage Stage, length model.Time) Outcome {
	if p.expired() {
		return p.fail(TimedOut)
	}
	p.record(stage, p.now+length)
	return outcome
}
