package env

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"hcclsim/model"
)

const (
	connectGrace   = 20 * model.Second   // between the connect timeout and the report of the failure
	longestAIVWait = 1091 * model.Second // 254 hardware ticks
	execStep       = 68 * model.Second   // on 910 and 300I
	eventMargin    = 30 * model.Second   // torch_npu's, above the execution timeout
)

// Effective is the values that a process ends up with, defaults included. It is comparable.
type Effective struct {
	Settings
	Product         model.Product
	Connect         model.Time // HCCL_CONNECT_TIMEOUT as stored
	RetryParams     RetryParams
	RDMA            RDMA
	BasePort        int
	logicalSuperpod string

	askedExec     model.Time // before the product's rounding
	askedEvent    model.Time // 0 if unset
	asksIntraRoCE bool       // even where the server has no such path
}

// RetryParams is a value of HCCL_OP_RETRY_PARAMS.
type RetryParams struct {
	MaxCnt                 int
	HoldTime, IntervalTime model.Time
}

// String writes the value as HCCL reads it.
func (p RetryParams) String() string {
	return fmt.Sprintf("MaxCnt:%d,HoldTime:%.0f,IntervalTime:%.0f", p.MaxCnt, float64(p.HoldTime/model.Millisecond),
		float64(p.IntervalTime/model.Millisecond))
}

// RDMA is the settings of the NIC's queue pairs.
type RDMA struct {
	timeout, Retries           int // the first is an exponent, and 0 means never
	trafficClass, serviceLevel int
}

// GiveUp is about how long the NIC tries before it reports an error, by the rules of RDMA verbs. 0 means for ever.
func (r RDMA) GiveUp() model.Time {
	if r.timeout == 0 {
		return 0
	}
	return model.Time(math.Ldexp(4.096, r.timeout) * float64(r.Retries+1))
}

func defaults(product model.Product) Effective {
	return Effective{
		Product: product, Connect: 120 * model.Second, askedExec: 1836 * model.Second, BasePort: 60000,
		RetryParams: RetryParams{MaxCnt: 1, HoldTime: 5 * model.Second, IntervalTime: model.Second},
		RDMA:        RDMA{timeout: 20, Retries: 7, trafficClass: 132, serviceLevel: 4},
	}
}

// ConnectFailure is when a peer that never comes is reported.
func (e Effective) ConnectFailure() model.Time { return e.Connect + connectGrace }

// Exec is how long a device waits for a peer inside a collective, outside AIV kernels. 0 means for ever.
func (e Effective) Exec() model.Time {
	switch {
	case (ascend910 | atlas300I).has(e.Product):
		return execStep * max(1, model.Time(math.Floor(float64(e.askedExec/execStep))))
	case ascend950.has(e.Product):
		return model.Second * model.Time(math.Floor(float64(e.askedExec/model.Second)))
	}
	return model.Second * model.Time(math.Ceil(float64(e.askedExec/model.Second)))
}

// AIVExec is how long an AIV kernel waits, before the device rounds it to its tick of about 4 s. It is 0 without AIV.
func (e Effective) AIVExec() model.Time {
	switch {
	case e.Mode != AIV || !recent.has(e.Product):
		return 0
	case e.askedExec == 0 || e.askedExec > longestAIVWait:
		return longestAIVWait
	case ascend950.has(e.Product):
		return e.askedExec
	}
	return e.Exec()
}

// Event is when torch_npu gives up on a collective. It is 0 where that is not known.
func (e Effective) Event() model.Time {
	if e.askedEvent > 0 || e.Exec() == 0 {
		return e.askedEvent
	}
	return e.Exec() + eventMargin
}

// Expansion names the mode in force, as the product spells it.
func (e Effective) Expansion() string {
	switch {
	case ascend950.has(e.Product) && (e.Mode == DefaultMode || e.Mode == AICPU):
		return aiCPU950
	case e.Mode != DefaultMode:
		return e.Mode.String()
	case a3.has(e.Product):
		return AICPU.String()
	}
	return Host.String()
}

// Vars lists the variables that give these values, leaving out the defaults.
func (e Effective) Vars() []Var {
	e.IntraRoCE = e.asksIntraRoCE
	usual := defaults(e.Product).otherVars()
	return append(e.Settings.Vars(), slices.DeleteFunc(e.otherVars(), func(v Var) bool { return slices.Contains(usual, v) })...)
}

func (e Effective) otherVars() []Var {
	return []Var{
		{ConnectName, number(e.Connect / model.Second)}, {ExecName, number(e.askedExec / model.Second)},
		{EventName, number(e.askedEvent / model.Second)},
		{RetryParamsName, e.RetryParams.String()}, {superpodName, e.logicalSuperpod}, {BasePortName, number(e.BasePort)},
		{rdmaTimeoutName, number(e.RDMA.timeout)}, {rdmaRetriesName, number(e.RDMA.Retries)},
		{trafficClassName, number(e.RDMA.trafficClass)}, {serviceLevelName, number(e.RDMA.serviceLevel)},
	}
}

// Fact is one effective value, as it is printed.
type Fact struct{ Key, Value string }

// Facts lists the values. Algorithms are what HCCL_ALGO asks for; an op's own selection may still overrule them.
func (e Effective) Facts() []Fact {
	determinism := e.Determinism
	if ascend950.has(e.Product) {
		determinism = max(determinism, Deterministic)
	}
	facts := []Fact{
		{"mode", e.Expansion()}, {"buffer_mib", number(e.Buffer() / model.MiB)}, {"deterministic", determinism.String()},
		{"connect_s", number(e.Connect / model.Second)}, {"connect_failure_s", number(e.ConnectFailure() / model.Second)},
		{"exec_s", number(e.Exec() / model.Second)},
	}
	if e.AIVExec() > 0 {
		facts = append(facts, Fact{"aiv_exec_s", number(e.AIVExec() / model.Second)})
	}
	return append(append(facts, []Fact{
		{"intra", either(e.asksIntraRoCE, "roce", "pcie")},
		{"inter_server", either(ascend950.has(e.Product), "ub", either(a3.has(e.Product) && !e.NoInterHCCS, "hccs", "roce"))},
		{"retry_l1", either(e.Retry.L1, "1", "0")}, {"retry_l2", either(e.Retry.L2, "1", "0")}, {"max_cnt", number(e.RetryParams.MaxCnt)},
		{"hold_ms", number(e.RetryParams.HoldTime / model.Millisecond)}, {"interval_ms", number(e.RetryParams.IntervalTime / model.Millisecond)},
		{"logic_superpod_id_len", number(len(e.logicalSuperpod))}, {"base_port", number(e.BasePort)},
		{"rdma_timeout", number(e.RDMA.timeout)}, {"rdma_retry_cnt", number(e.RDMA.Retries)}, {"qps", number(e.QueuePairs.Most())},
		{"multi_qp_threshold_kib", number(e.QueuePairs.Threshold() / model.KiB)}, {"rdma_tc", number(e.RDMA.trafficClass)},
		{"rdma_sl", number(e.RDMA.serviceLevel)},
	}...), e.algoFacts()...)
}

func (e Effective) algoFacts() []Fact {
	if ascend950.has(e.Product) {
		return e.Selector.facts()
	}
	var facts []Fact
	add := func(key string, l Levels) {
		for i, a := range []Algorithm{l.Level1, l.Level2} {
			facts = append(facts, Fact{key + "." + levelNames[i+1], either(a == Auto, "auto", a.String())})
		}
	}
	algo := e.Algo.obeyed()
	add("all", algo.global)
	for op := range model.OpCount {
		add(op.String(), algo.For(op))
	}
	return facts
}

// MarshalJSON writes the facts as one object, with numbers as numbers.
func (e Effective) MarshalJSON() ([]byte, error) {
	var items [][]byte
	for _, f := range e.Facts() {
		if _, err := strconv.ParseFloat(f.Value, 64); err != nil {
			f.Value = strconv.Quote(f.Value)
		}
		items = append(items, fmt.Appendf(nil, "%q:%s", f.Key, f.Value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(items, []byte(","))), nil
}

// Seconds writes a timeout in full, such as "1836 s".
func Seconds(t model.Time) string { return number(t/model.Second) + " s" }

func number[N int | model.Bytes | model.Time](n N) string {
	return strconv.FormatFloat(math.Round(float64(n)*100)/100, 'f', -1, 64)
}
