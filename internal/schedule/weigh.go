package schedule

import (
	"slices"

	"hcclsim/model"
)

// Weigh sizes every transfer by its cargo, for a call whose slots have the uneven sizes slotBytes.
// A Repeat whose sizes change from turn to turn is unrolled; a Chunks keeps the bytes of one chunk.
// A transfer with nothing to carry stays, with a share of 0. Legs without a cargo are left alone.
func Weigh(s Schedule, ranks int, slotBytes []model.Bytes) Schedule {
	return scales{ranks, slotBytes}.weigh(s, scope{chunk: Whole(0)})
}

type scales struct {
	ranks     int
	slotBytes []model.Bytes
}

func (w scales) weigh(s Schedule, in scope) Schedule {
	if s.Kind == Repeated && s.window == nil {
		return w.weighTurns(s, in)
	}
	if s.Kind == Repeated {
		in = in.iteration(s, 0)
	}
	s.Legs, s.Parts = slices.Clone(s.Legs), slices.Clone(s.Parts)
	for i := range s.Legs {
		if s.Legs[i].Cargo != nil {
			w.weighLeg(&s.Legs[i], in)
		}
	}
	for i := range s.Parts {
		s.Parts[i] = w.weigh(s.Parts[i], in)
	}
	return s
}

func (w scales) weighTurns(repeat Schedule, in scope) Schedule {
	turns, alike := make([]Schedule, repeat.Count), true
	for turn := range turns {
		turns[turn] = w.weigh(repeat.Parts[0], in.iteration(repeat, turn))
		alike = alike && sameWeights(turns[0], turns[turn])
	}
	if alike {
		repeat.Parts = []Schedule{turns[0]}
		return repeat
	}
	for turn := range turns {
		pinTurn(turns[turn], turn)
	}
	return Sequence(turns...).Named(repeat.Phase)
}

// weighLeg makes the leg's Bytes those of its heaviest transfer.
func (w scales) weighLeg(leg *Leg, in scope) {
	table := &weighed{first: make([]int, w.ranks+1)}
	heaviest := 0.0
	for rank := range w.ranks {
		table.sends = leg.Pattern.Sends(int32(rank), table.sends)
		table.first[rank+1] = len(table.sends)
		own := table.sends[table.first[rank]:]
		for nth := range own {
			own[nth].Share = w.bytesOf(leg.Cargo(Hop{From: rank, To: int(own[nth].To), Nth: nth, Turn: in.turn}))
			heaviest = max(heaviest, own[nth].Share)
		}
	}
	if heaviest > 0 {
		for i := range table.sends {
			table.sends[i].Share /= heaviest
		}
	}
	leg.Pattern, leg.Bytes = table, Volume(heaviest*(in.chunk.To-in.chunk.From))
}

func (w scales) bytesOf(cargo []Piece) float64 {
	bytes := 0.0
	for _, piece := range cargo {
		bytes += float64(w.slotBytes[piece.Slot]) * (piece.To - piece.From)
	}
	return bytes
}

// weighed is a pattern written out.
type weighed struct {
	sends []Send
	first []int // by rank, its first send; then the number of sends
}

func (p *weighed) Sends(rank int32, out []Send) []Send {
	if int(rank) >= len(p.first)-1 {
		return out
	}
	return append(out, p.sends[p.first[rank]:p.first[rank+1]]...)
}

// sameWeights compares two weighings of one schedule.
func sameWeights(a, b Schedule) bool {
	sameLeg := func(a, b Leg) bool {
		return a.Cargo == nil || a.Bytes == b.Bytes && slices.Equal(a.Pattern.(*weighed).sends, b.Pattern.(*weighed).sends)
	}
	return slices.EqualFunc(a.Legs, b.Legs, sameLeg) && slices.EqualFunc(a.Parts, b.Parts, sameWeights)
}

// pinTurn tells the cargoes of a freshly weighed body, in place, which turn of its Repeat it was.
func pinTurn(s Schedule, turn int) {
	if s.Kind == Repeated && s.window == nil {
		return // its cargoes see its own turns
	}
	for i := range s.Legs {
		if cargo := s.Legs[i].Cargo; cargo != nil {
			s.Legs[i].Cargo = func(hop Hop) []Piece {
				hop.Turn = turn
				return cargo(hop)
			}
		}
	}
	for _, part := range s.Parts {
		pinTurn(part, turn)
	}
}
