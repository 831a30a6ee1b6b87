package verify

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// shift sends from every rank to the one some places further round a ring.
type shift struct{ ranks, by int32 }

func (s shift) Sends(rank int32, out []schedule.Send) []schedule.Send {
	return append(out, schedule.Send{To: (rank + s.by) % s.ranks, Share: 1})
}

// single is one flow.
type single struct{ from, to int32 }

func (s single) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if rank != s.from {
		return out
	}
	return append(out, schedule.Send{To: s.to, Share: 1})
}

// boastful claims that every rank sends alike.
type boastful struct{ schedule.Pattern }

func (boastful) Period(int32) int32 { return 1 }

const slotSize = 1200

func callOf(op model.Op, ranks int) model.Call {
	return model.Call{Op: op, Bytes: model.Bytes(ranks * slotSize)}
}

// ringPass passes slots round a ring. In the first turn a rank sends the slot that lies lag before its own.
func ringPass(ranks, turns, lag int, bytes schedule.Volume, adds bool) schedule.Schedule {
	return schedule.Repeat(turns, schedule.Step(schedule.Transfer{
		Pattern: shift{int32(ranks), 1}, Bytes: bytes, Adds: adds,
		Payload: func(hop schedule.Hop) []schedule.Chunk {
			return schedule.Slots((hop.From+2*ranks-lag-hop.Turn)%ranks, 1)
		},
	}))
}

func ringScatter(ranks int, bytes schedule.Volume) schedule.Schedule {
	return ringPass(ranks, ranks-1, 1, bytes, true)
}
func ringGather(ranks int, bytes schedule.Volume) schedule.Schedule {
	return ringPass(ranks, ranks-1, 0, bytes, false)
}

func ringAllReduce(ranks int, bytes schedule.Volume) schedule.Schedule {
	return schedule.Sequence(ringScatter(ranks, bytes), ringGather(ranks, bytes))
}

func copyTransfer(from, to int32, chunks ...schedule.Chunk) schedule.Transfer {
	return schedule.Transfer{Pattern: single{from, to}, Bytes: 100 * slotSize, Payload: func(schedule.Hop) []schedule.Chunk { return slices.Clone(chunks) }}
}

func addTransfer(from, to int32, chunks ...schedule.Chunk) schedule.Transfer {
	transfer := copyTransfer(from, to, chunks...)
	transfer.Adds = true
	return transfer
}

func onPart(s schedule.Schedule, from, to float64) schedule.Schedule {
	return s.On(func(slot int) []schedule.Chunk { return []schedule.Chunk{{Slot: slot, From: from, To: to}} })
}

func pairwise(ranks int, bytes schedule.Volume) schedule.Schedule {
	var steps []schedule.Schedule
	for by := 1; by < ranks; by++ {
		steps = append(steps, schedule.Step(schedule.Transfer{
			Pattern: shift{int32(ranks), int32(by)}, Bytes: bytes,
			Payload: func(hop schedule.Hop) []schedule.Chunk { return schedule.Slots(hop.From*ranks+hop.To, 1) },
		}))
	}
	return schedule.Sequence(steps...)
}

func TestCheckProvesRings(t *testing.T) {
	for _, ranks := range []int{1, 2, 3, 7, 64, 65, 130} {
		for op, s := range map[model.Op]schedule.Schedule{
			model.AllReduce: ringAllReduce(ranks, slotSize), model.AllGather: ringGather(ranks, slotSize),
			model.ReduceScatter: ringScatter(ranks, slotSize), model.AllToAll: pairwise(ranks, slotSize),
		} {
			goal := GoalOf(callOf(op, ranks), ranks)
			if err := Check(s, goal); err != nil {
				t.Errorf("%s on %d ranks: %v", op, ranks, err)
			}
			if ranks > 1 && Check(schedule.Schedule{}, goal) == nil {
				t.Errorf("%s on %d ranks: doing nothing passed", op, ranks)
			}
		}
	}
}

func TestCheckProvesCompositions(t *testing.T) {
	const ranks = 5
	halves := func(bytes schedule.Volume) schedule.Schedule {
		half := ringAllReduce(ranks, bytes/2)
		return schedule.Beside(onPart(half, 0, 0.5), onPart(half, 0.5, 1))
	}
	for name, s := range map[string]schedule.Schedule{
		"halves side by side": halves(slotSize),
		"chunks and a tail":   schedule.Sequence(schedule.InPasses(3, 0, 0.9, halves(0.3*slotSize)), schedule.InPasses(1, 0.9, 1, halves(0.1*slotSize))),
		"nested chunks":       schedule.InPasses(3, 0, 1, schedule.InPasses(7, 0, 1, halves(slotSize/21.0))),
		"chunks in a turn":    schedule.Sequence(ringScatter(ranks, slotSize), schedule.Repeat(ranks-1, schedule.InPasses(3, 0, 1, ringGather(ranks, slotSize/3).Parts[0]))),
		"whole, then in parts": schedule.InPasses(3, 0, 1, schedule.Sequence(ringScatter(ranks, slotSize/3),
			onPart(ringGather(ranks, slotSize/9.0), 0, 1.0/3), onPart(ringGather(ranks, slotSize/4.5), 1-2.0/3, 1))),
	} {
		if err := Check(s, GoalOf(callOf(model.AllReduce, ranks), ranks)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// Each schedule here is minimal, so the goal must also miss any one of its flows.
func TestGoals(t *testing.T) {
	all := schedule.Slots(0, 3)
	for _, c := range []struct {
		call      model.Call
		transfers []schedule.Transfer
	}{
		{model.Call{Op: model.Broadcast, Root: 1}, []schedule.Transfer{copyTransfer(1, 0, all...), copyTransfer(1, 2, all...)}},
		{model.Call{Op: model.Reduce, Root: 2}, []schedule.Transfer{addTransfer(0, 2, all...), addTransfer(1, 2, all...)}},
		{model.Call{Op: model.Scatter, Root: 1}, []schedule.Transfer{copyTransfer(1, 0, schedule.Whole(0)), copyTransfer(1, 2, schedule.Whole(2))}},
		{model.Call{Op: model.Gather, Root: 1}, []schedule.Transfer{copyTransfer(0, 1, schedule.Whole(0)), copyTransfer(2, 1, schedule.Whole(2))}},
		{model.Call{Op: model.SendRecv}, []schedule.Transfer{copyTransfer(0, 1, schedule.Whole(0)), copyTransfer(1, 2, schedule.Whole(1)), copyTransfer(2, 0, schedule.Whole(2))}},
		{model.Call{Op: model.BatchSendRecv, Pairs: []model.Pair{{From: 2, To: 1}}}, []schedule.Transfer{copyTransfer(2, 1, schedule.Whole(0))}},
		{model.Call{Op: model.AllGatherV, Counts: []model.Bytes{0, 8, 0}}, []schedule.Transfer{copyTransfer(1, 0, schedule.Whole(1)), copyTransfer(1, 2, schedule.Whole(1))}},
		{model.Call{Op: model.AllToAllV, Counts: []model.Bytes{4, 0, 8, 0, 0, 0, 0, 2, 0}}, []schedule.Transfer{copyTransfer(0, 2, schedule.Whole(2)), copyTransfer(2, 1, schedule.Whole(7))}},
	} {
		goal := GoalOf(c.call, 3)
		if err := Check(schedule.Step(c.transfers...), goal); err != nil {
			t.Errorf("%s: %v", c.call.Op, err)
		}
		for i := range c.transfers {
			if Check(schedule.Step(slices.Delete(slices.Clone(c.transfers), i, i+1)...), goal) == nil {
				t.Errorf("%s passed without transfer %d", c.call.Op, i)
			}
		}
	}
}

// dropping empties one flow of every transfer.
func dropping(s schedule.Schedule, from, turn int) schedule.Schedule {
	return s.EachTransfer(func(transfer *schedule.Transfer) {
		payload := transfer.Payload
		transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
			if hop.From == from && hop.Turn == turn {
				return nil
			}
			return payload(hop)
		}
	})
}

func TestCheckRejects(t *testing.T) {
	const ranks = 4
	scatter, gather, zero := ringScatter(ranks, slotSize), ringGather(ranks, slotSize), schedule.Whole(0)
	type where struct{ rank, step, slot int }
	for _, c := range []struct {
		name  string
		op    model.Op
		s     schedule.Schedule
		flaw  Flaw
		where where
		cycle []int
	}{
		{"dropped addition", model.ReduceScatter, dropping(scatter, 1, 0), Missing, where{0, 3, 0}, nil},
		{"dropped last copy", model.AllGather, dropping(gather, 2, 2), Missing, where{3, 0, 0}, nil},
		{"dropped first copy", model.AllGather, dropping(gather, 0, 0), Deadlock, where{1, 2, 0}, nil},
		{"copy in place of addition", model.ReduceScatter, ringPass(ranks, 3, 1, slotSize, false), Missing, where{0, 3, 0}, nil},
		{"gap between chunks", model.AllGather, schedule.Sequence(schedule.InPasses(2, 0, 0.5, gather), schedule.InPasses(1, 0.501, 1, gather)), Missing, where{1, 0, 0}, nil},
		{"overlap of chunks", model.ReduceScatter, schedule.Sequence(schedule.InPasses(1, 0, 0.6, scatter), schedule.InPasses(1, 0.5, 1, scatter)), Doubled, where{2, 4, 0}, nil},
		{"addition in place of copy", model.AllReduce, schedule.Sequence(scatter, ringPass(ranks, 3, 0, slotSize, true)), Doubled, where{1, 4, 0}, nil},
		{"doubled addition", model.ReduceScatter, schedule.Sequence(scatter, schedule.Step(addTransfer(2, 0, zero))), Doubled, where{0, 4, 0}, nil},
		{"all send before they receive", model.AllGather, ringPass(ranks, 3, 1, slotSize, false), Deadlock, where{0, 1, 3}, nil},
		{"each waits for the one before", model.AllGather, schedule.Step(copyTransfer(1, 2, zero), copyTransfer(2, 3, zero), copyTransfer(3, 1, zero)), Deadlock, where{1, 1, 0}, []int{1, 3, 2}},
		{"steps in the wrong order", model.AllGather, schedule.Sequence(schedule.Step(copyTransfer(1, 0, zero)), schedule.Step(copyTransfer(0, 1, zero))), Deadlock, where{1, 1, 0}, []int{1, 0}},
		{"forwarding within a step", model.AllGather, schedule.Step(copyTransfer(0, 1, zero), copyTransfer(1, 2, zero)), Deadlock, where{1, 1, 0}, nil},
		{"addition to nothing", model.AllGather, schedule.Step(addTransfer(0, 1, zero)), Deadlock, where{1, 1, 0}, nil},
		{"two overwrites", model.AllReduce, schedule.Step(copyTransfer(1, 0, zero), copyTransfer(2, 0, zero)), Race, where{0, 1, 0}, nil},
		{"overwrite and addition", model.AllReduce, schedule.Step(copyTransfer(1, 0, zero), addTransfer(2, 0, zero)), Race, where{0, 1, 0}, nil},
		{"addition and overwrite", model.AllReduce, schedule.Step(addTransfer(1, 0, zero), copyTransfer(2, 0, zero)), Race, where{0, 1, 0}, nil},
		{"gather beside scatter", model.AllReduce, schedule.Beside(scatter, gather), Race, where{0, 4, 0}, nil},
		{"writes on two streams", model.AllReduce, schedule.Beside(schedule.Step(addTransfer(1, 0, zero)), schedule.Step(copyTransfer(2, 0, zero))), Race, where{0, 2, 0}, nil},
		{"read after adds on two streams", model.AllReduce, schedule.Beside(schedule.Step(addTransfer(1, 0, zero)),
			schedule.Sequence(schedule.Step(addTransfer(2, 0, zero)), schedule.Step(addTransfer(0, 3, zero)))), Race, where{0, 3, 0}, nil},
		{"write beside a read, after its own read", model.AllReduce, schedule.Beside(schedule.Step(addTransfer(0, 1, zero)),
			schedule.Sequence(schedule.Step(addTransfer(0, 2, zero)), schedule.Step(copyTransfer(3, 0, zero)))), Race, where{0, 3, 0}, nil},
		{"underweight", model.AllGather, ringGather(ranks, slotSize-1), Underweight, where{0, 1, 0}, nil},
		{"no such slot", model.AllGather, schedule.Step(copyTransfer(0, 1, schedule.Whole(4))), Malformed, where{0, 1, 4}, nil},
		{"false period", model.AllGather, schedule.Step(schedule.Transfer{Pattern: boastful{single{2, 3}}}), Malformed, where{2, 1, -1}, nil},
		{"no such rank", model.AllGather, schedule.Step(copyTransfer(0, 4, zero)), Malformed, where{0, 1, -1}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			err, ok := errors.AsType[*Error](Check(c.s, GoalOf(callOf(c.op, ranks), ranks)))
			if !ok {
				t.Fatal("the schedule passed")
			}
			if err.Flaw != c.flaw || (where{err.Rank, err.Step, err.Slot}) != c.where || !slices.Equal(err.Cycle, c.cycle) {
				t.Errorf("got %v\nwant %s at %+v with cycle %v", err, c.flaw, c.where, c.cycle)
			}
		})
	}
}

func TestCheckSeesContributionsPastOneWord(t *testing.T) {
	const ranks = 70
	goal, scatter := GoalOf(callOf(model.ReduceScatter, ranks), ranks), ringScatter(ranks, slotSize)
	for want, s := range map[string]schedule.Schedule{
		"schedule: missing contribution at rank 67, step 69, slot 67: the slot ends without the data of rank 68": dropping(scatter, 68, 0),
		"schedule: doubled contribution at rank 67, step 70 (extra), slot 67: it adds rank 68 to the slot again, which spoils the result of rank 67": schedule.Sequence(
			scatter, schedule.Step(addTransfer(68, 67, schedule.Whole(67))).Named("extra")),
	} {
		if got := fmt.Sprint(Check(s, goal)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCheckAllowsEqualOverwrites(t *testing.T) {
	again := schedule.Step(copyTransfer(1, 0, schedule.Whole(0)), copyTransfer(2, 0, schedule.Whole(0)))
	if err := Check(schedule.Sequence(ringAllReduce(3, slotSize), again), GoalOf(callOf(model.AllReduce, 3), 3)); err != nil {
		t.Error(err)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, ranks := range []int{33, 128} {
		for op, s := range map[model.Op]schedule.Schedule{model.AllReduce: ringAllReduce(ranks, slotSize), model.AllToAll: pairwise(ranks, slotSize)} {
			b.Run(fmt.Sprintf("%s/%d", op, ranks), func(b *testing.B) {
				for b.Loop() {
					if err := Check(s, GoalOf(callOf(op, ranks), ranks)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
