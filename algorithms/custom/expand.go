package custom

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// instance is all that a file's steps can depend on.
type instance struct {
	op             model.Op
	ranks, root    int
	roce, barriers bool
}

// slices is how many the op has.
func (in instance) slices() int {
	if in.op == model.AllToAll {
		return in.ranks * in.ranks
	}
	return in.ranks
}

// expansion is an instance written out.
type expansion struct {
	instance
	schedule schedule.Schedule // for slices of one byte, in one piece
	turns    []turn            // one for each of its steps
	err      error
}

// turn is one time round a step of the file.
type turn struct {
	step  *step
	k     int
	flows []flow
}

// Steps proves the algorithm's form of an op for the data's ranks, and gives its steps. Errors are of type *input.Error.
func (a *Algorithm) Steps(op model.Op, d algorithms.Data) (schedule.Schedule, error) {
	in := instance{op: op.Plain(), ranks: d.Ranks, roce: d.RDMA, barriers: !d.NoBarrier}
	if op.Rooted() {
		in.root = d.Root
	}
	if err := a.accepts(in); err != nil || d.Ranks < 2 {
		return schedule.Schedule{}, err
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	e := a.proven[in]
	if e == nil {
		if e = a.expand(in); e.err == nil {
			e.err = a.prove(e)
		}
		a.proven[in] = e
	}
	return e.schedule.EachTransfer(func(transfer *schedule.Transfer) {
		transfer.Bytes *= d.Bytes / schedule.Volume(d.Ranks)
		transfer.Copies *= max(1, d.Pieces)
	}), e.err
}

func (a *Algorithm) accepts(in instance) error {
	switch file := &a.file; {
	case a.steps[in.op] == nil:
		return &input.Error{
			File: a.source.File, Problem: fmt.Sprintf("has no %v, which is needed here; it has %s", in.op, lists.And(a.ops())),
			Fix: fmt.Sprintf("add steps under `%v:`, or choose another --op", in.op),
		}
	case file.Ranks != 0 && file.Ranks != in.ranks:
		return a.source.Errorf("ranks", fmt.Sprintf("print or write it for %d, or remove this line if its steps hold for any n", in.ranks),
			"the steps are for %d ranks, and must run on %d here", file.Ranks, in.ranks)
	case file.Root != nil && in.op.Rooted() && *file.Root != in.root:
		return a.source.Errorf("root", fmt.Sprintf("print or write it for root %d, or in terms of root", in.root),
			"the steps are for root %d, and the root is %d here", *file.Root, in.root)
	case in.ranks > MostRanks:
		return &input.Error{
			File: a.source.File, Problem: fmt.Sprintf("a schedule file runs on at most %d ranks, not %d", MostRanks, in.ranks),
			Fix: "choose a smaller --group, or run it between the servers with --as level1",
		}
	default:
		return nil
	}
}

// expander writes out the steps of one instance.
type expander struct {
	machine
	instance
	everyRank list
	moved     int
	cuts      map[float64]bool
	tables    tables
}

func (a *Algorithm) expand(in instance) *expansion {
	x := &expander{instance: in, cuts: map[float64]bool{}, tables: tables{}}
	x.source = a.source
	x.values = [variableCount]float64{
		rankCount: float64(in.ranks), rootRank: float64(in.root), overRoCE: truth(in.roce), withBarriers: truth(in.barriers),
	}
	x.everyRank.items = []item{{constant(0), constant(float64(in.ranks)), constant(1), constant(0), constant(1)}}
	e := &expansion{instance: in}
	var parts []schedule.Schedule
	steps := 0
	for i := range a.steps[in.op] {
		s := &a.steps[in.op][i]
		count := int(x.eval(&s.repeat, 1))
		if x.at, steps = &s.repeat.place, steps+count; count < 0 || steps > mostSteps {
			x.fail(fmt.Sprintf("use a count from 0, and at most %d steps in all", mostSteps), "the step is repeated %d times", count)
		}
		for k := 0; k < count && x.fault == nil; k++ {
			if flows := x.flows(s, k); flows != nil && x.fault == nil {
				parts, e.turns = append(parts, x.join(s, flows)), append(e.turns, turn{s, k, flows})
			}
		}
	}
	e.schedule, e.err = schedule.Sequence(parts...), x.fault
	return e
}

// flows lists those of one turn, by kind and then by sender.
func (x *expander) flows(s *step, k int) (flows []flow) {
	if x.values[loopTurn] = float64(k); x.eval(&s.when, 1) == 0 {
		return nil
	}
	for i := range s.rules {
		r := &s.rules[i]
		senders := &r.from
		if senders.items == nil {
			senders, x.everyRank.place = &x.everyRank, place{r.path, loopTurn}
		}
		x.each(senders, x.ranks, func(from int, _, _ float64) {
			if x.values[ownRank] = float64(from); x.eval(&r.when, 1) != 0 {
				x.each(&r.to, x.ranks, func(to int, _, _ float64) {
					flows = append(flows, x.flow(r, flow{from: int32(from), to: int32(to), rule: int32(i), kind: r.kind}))
				})
			}
		})
	}
	slices.SortStableFunc(flows, func(a, b flow) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.from, b.from)) })
	return flows
}

// flow fills in what a flow carries.
func (x *expander) flow(r *rule, f flow) flow {
	if f.from == f.to && f.kind != localCopy {
		x.at = &r.to.place
		x.fail("guard it with if, or use copy for local work", "rank %d sends to itself", f.from)
	}
	x.values[receiver] = float64(f.to)
	x.each(&r.slices, x.slices(), func(slice int, from, to float64) {
		if f.chunks = append(f.chunks, schedule.Chunk{Slot: slice, From: from, To: to}); to-from < 1 {
			x.cuts[from], x.cuts[to] = true, true
		}
		x.spend()
	})
	if f.chunks == nil {
		x.spend()
	}
	carried := sizeOf(f.chunks)
	if f.size = x.eval(&r.size, carried); f.size < carried*(1-1e-9) || f.size > max(carried, float64(x.slices())) {
		x.fail(fmt.Sprintf("use a size from %g to %d", carried, x.slices()), "the size is %g slices", f.size)
	}
	return f
}

func (x *expander) spend() {
	if x.moved++; x.moved > mostMoved {
		x.fail("use fewer ranks, steps or parts", "the steps move more than %d slices, which is too many to prove", mostMoved)
	}
	if len(x.cuts) > mostCuts {
		x.fail("use fewer parts", "the slices are cut in more than %d places", mostCuts)
	}
}

// join makes a step of one turn's flows.
func (x *expander) join(s *step, flows []flow) schedule.Schedule {
	var transfers []schedule.Transfer
	streams := widest(flows, x.ranks)
	for len(flows) > 0 {
		end := slices.IndexFunc(flows, func(f flow) bool { return f.kind != flows[0].kind })
		if end < 0 {
			end = len(flows)
		}
		tasks := usualTasks(flows[:end], x.ranks, streams)
		for i := range tasks {
			least := 0
			if taskKeys[i] == "beside" {
				least = -mostTasks
			}
			if tasks[i] = int(x.eval(&s.tasks[i], float64(tasks[i]))); s.tasks[i].expression != nil && (tasks[i] < least || tasks[i] > mostTasks) {
				x.fail(fmt.Sprintf("use a count from %d to %d", least, mostTasks), "is %d", tasks[i])
			}
		}
		transfer := x.tables.transfer(flows[:end], x.ranks, tasks)
		if transfers != nil { // the first has counted the tasks of the step's one fork
			transfer.Beside = -transfer.Syncs
		}
		transfers, flows = append(transfers, transfer), flows[end:]
	}
	return schedule.Step(transfers...)
}
