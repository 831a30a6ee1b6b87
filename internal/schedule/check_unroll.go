package schedule

import (
	"fmt"
	"slices"
)

// weightTolerance is the share by which a flow may be lighter than its payload, for rounding.
const weightTolerance = 1e-6

// unrolled is a schedule written out as steps of single chunks, with the atoms that they cut the slots into.
type unrolled struct {
	goal  Goal
	steps []flatStep // from 1; step 0 stands for the start
	moves []move
	atoms atoms
	sends []Send // scratch
}

type flatStep struct {
	moves  span
	phase  string
	rivals []span // the earlier steps that run beside this one
}

// move is one chunk of one flow.
type move struct {
	Chunk
	sender, receiver int32
	adds             bool
}

// scope is what the words around a step mean for it.
type scope struct {
	turn   int
	chunk  Chunk // the fractions of every slot that the step works on
	phase  string
	rivals []span
}

func unroll(s Schedule, g Goal) (*unrolled, error) {
	u := &unrolled{goal: g, steps: make([]flatStep, 1), atoms: newAtoms(len(g.slots))}
	err := u.walk(s, scope{chunk: Whole(0)})
	u.atoms.number()
	return u, err
}

func (u *unrolled) walk(s Schedule, in scope) error {
	if in.phase == "" {
		in.phase = s.Phase
	}
	switch s.Kind {
	case OneStep:
		if s.streamed {
			return u.addStream(s.Transfers, in)
		}
		return u.addStep(s.Transfers, in)
	case Repeated:
		for i := range s.Count {
			if err := u.walk(s.Parts[0], in.iteration(s, i)); err != nil {
				return err
			}
		}
	default:
		fork := len(u.steps)
		for _, part := range s.Parts {
			inner := in
			if s.Kind == SideBySide {
				inner.rivals = append(slices.Clip(in.rivals), span{fork, len(u.steps)})
			}
			if err := u.walk(part, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// iteration is the scope of a Repeat's or InPasses' body, the ith time round.
func (in scope) iteration(repeat Schedule, i int) scope {
	if repeat.portion == nil {
		in.turn = i
		return in
	}
	count := float64(repeat.Count)
	in.chunk = in.chunk.Part(repeat.portion.from, repeat.portion.to).Part(float64(i)/count, float64(i+1)/count)
	return in
}

// addStream makes a step of each transfer, or of each of its stages.
func (u *unrolled) addStream(transfers []Transfer, in scope) error {
	for _, transfer := range transfers {
		stages, payload := 1, transfer.Payload
		if transfer.Stage != nil {
			stages = u.goal.ranks
		}
		for stage := range stages {
			transfer.Payload = func(hop Hop) []Chunk {
				if transfer.Stage != nil && transfer.Stage(hop) != stage {
					return nil
				}
				return payload(hop)
			}
			if err := u.addStep([]Transfer{transfer}, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *unrolled) addStep(transfers []Transfer, in scope) error {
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
				hop := Hop{From: rank, To: int(send.To), Nth: nth, Turn: in.turn}
				if err := u.addFlow(&transfers[i], hop, send.Share, in.chunk); err != nil {
					return err
				}
			}
		}
	}
	u.steps[step].moves.end = len(u.moves)
	return nil
}

func (u *unrolled) addFlow(transfer *Transfer, hop Hop, share float64, chunk Chunk) error {
	step := len(u.steps) - 1
	if hop.To < 0 || hop.To >= u.goal.ranks {
		return u.flaw(Malformed, hop.From, step, -1, "it sends to rank %d of %d", hop.To, u.goal.ranks)
	}
	var carried Volume
	payload := transfer.Payload(hop)
	for _, named := range payload {
		chunk := chunk.Part(named.From, named.To)
		chunk.Slot = named.Slot
		if !chunk.within(len(u.goal.slots)) {
			return u.flaw(Malformed, hop.From, step, chunk.Slot, "it sends %g..%g of one of %d slots", chunk.From, chunk.To, len(u.goal.slots))
		}
		if slot := u.goal.slots[chunk.Slot]; !slot.void {
			carried += slot.bytes * Volume(chunk.To-chunk.From)
			u.atoms.cut(chunk)
			u.moves = append(u.moves, move{chunk, int32(hop.From), int32(hop.To), transfer.Adds})
		}
	}
	if moved := Volume(share) * transfer.Bytes; carried > 0 && !(moved >= carried*(1-weightTolerance)) {
		return u.flaw(Underweight, hop.From, step, payload[0].Slot, "it moves %g bytes to rank %d, but the cargo has %g", moved, hop.To, carried)
	}
	return nil
}

func (p Chunk) within(slots int) bool {
	return p.Slot >= 0 && p.Slot < slots && p.From >= -sameCut && p.From <= p.To && p.To <= 1+sameCut
}

func (u *unrolled) flaw(flaw Flaw, rank, step, slot int, format string, args ...any) *CheckError {
	return &CheckError{Flaw: flaw, Rank: rank, Step: step, Phase: u.steps[step].phase, Slot: slot, Detail: fmt.Sprintf(format, args...)}
}

func (u *unrolled) movesOf(step int) []move {
	return u.moves[u.steps[step].moves.first:u.steps[step].moves.end]
}
