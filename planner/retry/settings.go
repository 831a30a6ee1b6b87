package retry

import (
	"cmp"

	"hcclsim/model"
	"hcclsim/model/env"
)

// Params is a value of HCCL_OP_RETRY_PARAMS. It is env.RetryParams, with the keys of a report.
type Params struct {
	MaxCnt       int        `json:"max_cnt"`          // the most re-runs
	HoldTime     model.Time `json:"hold_time_us"`     // the sleep before the first re-run
	IntervalTime model.Time `json:"interval_time_us"` // the sleep before each later one
}

// longestSleep is the most that HCCL takes for either time.
const longestSleep = 60 * model.Second

func defaultParams() Params { return Params(env.Inspect(model.A3, nil).Effective.RetryParams) }

// String spells the value as HCCL reads it.
func (p Params) String() string {
	return env.RetryParams(p).String()
}

// Timers are the clocks that run during an outage.
type Timers struct {
	// Retransmit is how long the NIC waits before it sends again, which it does Retransmissions times.
	Retransmit      model.Time `json:"retransmit_us"`
	Retransmissions int        `json:"retransmissions"`
	// Exec is the effective HCCL_EXEC_TIMEOUT; 0 waits for ever.
	Exec model.Time `json:"exec_timeout_us"`
	// Agreement is how long the ranks take to stop and compare their state.
	Agreement model.Time `json:"agreement_us"`
}

// TimersOf gives the timers that a process ends up with. A NIC that never gives up is taken to wait Forever.
func TimersOf(effective env.Effective) Timers {
	retransmit := effective.RDMA.GiveUp() / model.Time(effective.RDMA.Retries+1)
	return Timers{
		Retransmit: cmp.Or(retransmit, Forever), Retransmissions: effective.RDMA.Retries,
		Exec: cmp.Or(effective.AIVExec(), effective.Exec()),
	}
}

// pollPeriod is how often a host looks for a completion error.
const pollPeriod = model.Second

// Day is the unit of outage rates and of lost time.
const Day = 24 * 3600 * model.Second

// Forever is the length of an outage that does not end. It is finite so that JSON can hold it.
const Forever = 1e6 * Day
