package hccl950

import (
	"slices"

	"hcclsim/algorithms/internal/compose"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// engine is what drives an algorithm on the device.
type engine struct {
	name, title string // in a rule file, and in HCCL's log
	driver      model.Driver
	table       func(model.Op) []row
	limits      []limit
	// drive adapts a template's transfers to the 950 engine that runs them.
	drive func(schedule.Schedule) schedule.Schedule
	// buffered engines loop through the staging buffer, and those that are also copying fill it by tasks of their own.
	buffered, copying bool
	outline           string
}

// limit is a kind of call that an engine leaves to the next.
type limit struct {
	what  string
	holds func(*query) bool
}

var (
	strictOrder = limit{"strict order", (*query).strict}
	unevenMesh  = limit{"meshes of unequal size", func(q *query) bool { return q.uneven }}
	threeDeep   = limit{"three levels", func(q *query) bool { return q.levels == 3 }}
	wideSums    = limit{"products and 64-bit reductions", (*query).wide}
)

var aicpu = engine{
	name: "aicpu", title: "Aicpu", driver: model.AICPUDriver, table: aicpuTable, buffered: true, copying: true,
	drive: func(steps schedule.Schedule) schedule.Schedule { return steps },
}

var aiv = engine{
	name: "aiv", title: "Aiv", driver: model.VectorDriver, table: aivTable, buffered: true,
	limits: []limit{
		strictOrder, unevenMesh, threeDeep,
		{"more than 512 ranks", func(q *query) bool { return q.ranks > 512 }},
		{"8 MiB for each rank, or more", func(q *query) bool { return q.bytes >= model.Bytes(q.ranks)*8*mib }},
		{"more than 16 buffers", func(q *query) bool { return q.bytes > 16*q.settings.Buffer() }},
	},
	drive: func(steps schedule.Schedule) schedule.Schedule {
		return compose.AsKernel(schedule.PeerKernel, steps)
	},
	outline: "an AIV kernel is modelled in outline, with A3's vector cores: flags, then all peers at once",
}

const ccuOutline = "the CCU is modelled in outline, with no streams or staging, for buffers that are not in place"

var ccuSched = engine{
	name: "ccusched", title: "CcuSched", driver: model.CCUSchedDriver, table: ccuSchedTable,
	limits: []limit{strictOrder, unevenMesh, threeDeep, wideSums},
	drive:  withoutStreams, outline: ccuOutline,
}

var ccuMS = engine{
	name: "ccums", title: "CcuMS", driver: model.CCUMSDriver, table: ccuMSTable,
	limits: []limit{
		{"the 950PR", func(q *query) bool { return !q.product.ccuMS }},
		{"more than one server", func(q *query) bool { return q.levels > 1 }},
		strictOrder, wideSums,
	},
	// It sums in its own buffers as the data arrives, so no sum goes through memory.
	drive:   func(steps schedule.Schedule) schedule.Schedule { return withoutStreams(flows(steps)) },
	outline: ccuOutline,
}

func withoutStreams(steps schedule.Schedule) schedule.Schedule {
	return steps.EachTransfer(func(transfer *schedule.Transfer) { transfer.Syncs, transfer.Beside = 0, 0 })
}

// chainOf lists the engines that a mode tries, in order. The last covers every call.
func chainOf(mode env.Mode) []*engine {
	switch mode {
	case env.AIV:
		return []*engine{&aiv, &aicpu}
	case env.CCUSched:
		return []*engine{&ccuSched, &aicpu}
	case env.CCUMS:
		return []*engine{&ccuMS, &ccuSched, &aicpu}
	default:
		return []*engine{&aicpu}
	}
}

// offer lists the engine's rows for the call's layout, that of its thresholds first; or else says what it does not cover.
func (e *engine) offer(q *query) (rows []row, uncovered string) {
	for _, l := range e.limits {
		if l.holds(q) {
			return nil, l.what
		}
	}
	for _, r := range e.table(q.op.Plain()) {
		if r.on(q) {
			rows = append(rows, r)
		}
		if len(rows) == 1 && rows[0].alone {
			break
		}
	}
	first := slices.IndexFunc(rows, func(r row) bool { return r.sizes != nil && r.sizes(q) })
	if first < 0 {
		return nil, "this size on this layout"
	}
	return slices.Concat(rows[first:first+1], rows[:first], rows[first+1:]), ""
}
