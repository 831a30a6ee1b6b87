package verify

import (
	"fmt"
	"slices"

	"hcclsim/internal/schedule"
)

// weightTolerance is the share by which a flow may be lighter than its payload, for rounding.
const weightTolerance = 1e-6

// unrolled is a schedule written out as steps of single chunks, with the atoms that they cut the slots into.
type unrolled struct {
	goal  Goal
	steps []flatStep // from 1; step 0 stands for the start
	moves []move
	atoms atoms
	sends []schedule.Send // scratch
}

type flatStep struct {
	moves  span
	phase  string
	rivals []span // the earlier steps that run beside this one
}

// move is one chunk of one flow.
type move struct {
	schedule.Chunk
	sender, receiver int32
	adds             bool
}

// scope is what the words around a step mean for it.
type scope struct {
	schedule.Pass
	phase  string
	rivals []span
}

func unroll(s schedule.Schedule, g Goal) (*unrolled, error) {
	u := &unrolled{goal: g, steps: make([]flatStep, 1), atoms: newAtoms(len(g.slots))}
	err := u.walk(s, scope{Pass: schedule.FirstPass()})
	u.atoms.number()
	return u, err
}

func (u *unrolled) walk(s schedule.Schedule, in scope) error {
	if in.phase == "" {
		in.phase = s.Phase
	}
	switch s.Kind {
	case schedule.OneStep:
		if s.Pipelined {
			return u.addPipeline(s.Transfers, in)
		}
		return u.addStep(s.Transfers, in)
	case schedule.Repeated:
		for i := range s.Count {
			inner := in
			inner.Pass = in.Within(s, i)
			if err := u.walk(s.Parts[0], inner); err != nil {
				return err
			}
		}
	default:
		fork := len(u.steps)
		for _, part := range s.Parts {
			inner := in
			if s.Kind == schedule.SideBySide {
				inner.rivals = append(slices.Clip(in.rivals), span{fork, len(u.steps)})
			}
			if err := u.walk(part, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPipeline makes a step of each transfer, or of each of its stages.
func (u *unrolled) addPipeline(transfers []schedule.Transfer, in scope) error {
	for _, transfer := range transfers {
		stages, payload := 1, transfer.Payload
		if transfer.Stage != nil {
			stages = u.goal.ranks
		}
		for stage := range stages {
			transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
				if transfer.Stage != nil && transfer.Stage(hop) != stage {
					return nil
				}
				return payload(hop)
			}
			if err := u.addStep([]schedule.Transfer{transfer}, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *unrolled) addStep(transfers []schedule.Transfer, in scope) error {
	step := len(u.steps)
	u.steps = append(u.steps, flatStep{moves: span{first: len(u.moves)}, phase: in.phase, rivals: in.rivals})
	for i := range transfers {
		if rank, found := aperiodicRank(transfers[i].Pattern, int32(u.goal.ranks)); found {
			return u.flaw(Malformed, int(rank), step, -1, "its transfers do not recur with the period that their pattern claims")
		}
		if transfers[i].Payload == nil {
			continue
		}
		for rank := range u.goal.ranks {
			u.sends = transfers[i].Pattern.Sends(int32(rank), u.sends[:0])
			for nth, send := range u.sends {
				hop := schedule.Hop{From: rank, To: int(send.To), Nth: nth, Turn: in.Turn}
				if err := u.addFlow(&transfers[i], hop, send.Share, in.Part); err != nil {
					return err
				}
			}
		}
	}
	u.steps[step].moves.end = len(u.moves)
	return nil
}

func (u *unrolled) addFlow(transfer *schedule.Transfer, hop schedule.Hop, share float64, chunk schedule.Chunk) error {
	step := len(u.steps) - 1
	if hop.To < 0 || hop.To >= u.goal.ranks {
		return u.flaw(Malformed, hop.From, step, -1, "it sends to rank %d of %d", hop.To, u.goal.ranks)
	}
	var carried schedule.Volume
	payload := transfer.Payload(hop)
	for _, named := range payload {
		chunk := chunk.Part(named.From, named.To)
		chunk.Slot = named.Slot
		if !within(chunk, len(u.goal.slots)) {
			return u.flaw(Malformed, hop.From, step, chunk.Slot, "it sends %g..%g of one of %d slots", chunk.From, chunk.To, len(u.goal.slots))
		}
		if slot := u.goal.slots[chunk.Slot]; !slot.void {
			carried += slot.bytes * schedule.Volume(chunk.To-chunk.From)
			u.atoms.cut(chunk)
			u.moves = append(u.moves, move{chunk, int32(hop.From), int32(hop.To), transfer.Adds})
		}
	}
	if moved := schedule.Volume(share) * transfer.Bytes; carried > 0 && !(moved >= carried*(1-weightTolerance)) {
		return u.flaw(Underweight, hop.From, step, payload[0].Slot, "it moves %g bytes to rank %d, but the cargo has %g", moved, hop.To, carried)
	}
	return nil
}

func within(p schedule.Chunk, slots int) bool {
	return p.Slot >= 0 && p.Slot < slots && p.From >= -sameCut && p.From <= p.To && p.To <= 1+sameCut
}

func (u *unrolled) flaw(flaw Flaw, rank, step, slot int, format string, args ...any) *Error {
	return &Error{Flaw: flaw, Rank: rank, Step: step, Phase: u.steps[step].phase, Slot: slot, Detail: fmt.Sprintf(format, args...)}
}

func (u *unrolled) movesOf(step int) []move {
	return u.moves[u.steps[step].moves.first:u.steps[step].moves.end]
}

// aperiodicRank finds a rank whose flows do not recur one period later.
func aperiodicRank(pattern schedule.Pattern, ranks int32) (rank int32, found bool) {
	period := schedule.PeriodOf(pattern, ranks)
	if period == ranks {
		return 0, false
	}
	if period < 1 || ranks%period != 0 {
		return 0, true
	}
	var own, later []schedule.Send
	for rank := range ranks {
		own, later = pattern.Sends(rank, own[:0]), pattern.Sends((rank+period)%ranks, later[:0])
		for _, send := range own {
			i := slices.Index(later, schedule.Send{To: (send.To + period) % ranks, Share: send.Share})
			if i < 0 {
				return rank, true
			}
			later = slices.Delete(later, i, i+1)
		}
	}
	return 0, false
}
