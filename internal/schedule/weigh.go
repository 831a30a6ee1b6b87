package schedule

import (
	"slices"

	"hcclsim/model"
)

// Weigh sizes every flow by its payload, for a call whose slots have the uneven sizes slotBytes.
// A Repeat whose sizes change from turn to turn is unrolled; an InPasses keeps the bytes of one pass.
// A flow with nothing to carry stays, with a share of 0. Transfers without a payload are left alone.
func Weigh(s Schedule, ranks int, slotBytes []model.Bytes) Schedule {
	return scales{ranks, slotBytes}.weigh(s, FirstPass())
}

type scales struct {
	ranks     int
	slotBytes []model.Bytes
}

func (w scales) weigh(s Schedule, in Pass) Schedule {
	if s.Kind == Repeated && s.Portion == nil {
		return w.weighTurns(s, in)
	}
	if s.Kind == Repeated {
		in = in.Within(s, 0)
	}
	s.Transfers, s.Parts = slices.Clone(s.Transfers), slices.Clone(s.Parts)
	for i := range s.Transfers {
		if s.Transfers[i].Payload != nil {
			w.weighTransfer(&s.Transfers[i], in)
		}
	}
	for i := range s.Parts {
		s.Parts[i] = w.weigh(s.Parts[i], in)
	}
	return s
}

func (w scales) weighTurns(repeat Schedule, in Pass) Schedule {
	turns, alike := make([]Schedule, repeat.Count), true
	for turn := range turns {
		turns[turn] = w.weigh(repeat.Parts[0], in.Within(repeat, turn))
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

// weighTransfer makes the transfer's Bytes those of its heaviest flow.
func (w scales) weighTransfer(transfer *Transfer, in Pass) {
	table := &weighed{first: make([]int, w.ranks+1)}
	heaviest := 0.0
	for rank := range w.ranks {
		table.sends = transfer.Pattern.Sends(int32(rank), table.sends)
		table.first[rank+1] = len(table.sends)
		own := table.sends[table.first[rank]:]
		for nth := range own {
			own[nth].Share = w.bytesOf(transfer.Payload(Hop{From: rank, To: int(own[nth].To), Nth: nth, Turn: in.Turn}))
			heaviest = max(heaviest, own[nth].Share)
		}
	}
	if heaviest > 0 {
		for i := range table.sends {
			table.sends[i].Share /= heaviest
		}
	}
	transfer.Pattern, transfer.Bytes = table, Volume(heaviest*(in.Part.To-in.Part.From))
}

func (w scales) bytesOf(payload []Chunk) float64 {
	bytes := 0.0
	for _, chunk := range payload {
		bytes += float64(w.slotBytes[chunk.Slot]) * (chunk.To - chunk.From)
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
	sameTransfer := func(a, b Transfer) bool {
		return a.Payload == nil || a.Bytes == b.Bytes && slices.Equal(a.Pattern.(*weighed).sends, b.Pattern.(*weighed).sends)
	}
	return slices.EqualFunc(a.Transfers, b.Transfers, sameTransfer) && slices.EqualFunc(a.Parts, b.Parts, sameWeights)
}

// pinTurn tells the cargoes of a freshly weighed body, in place, which turn of its Repeat it was.
func pinTurn(s Schedule, turn int) {
	if s.Kind == Repeated && s.Portion == nil {
		return // its cargoes see its own turns
	}
	for i := range s.Transfers {
		if payload := s.Transfers[i].Payload; payload != nil {
			s.Transfers[i].Payload = func(hop Hop) []Chunk {
				hop.Turn = turn
				return payload(hop)
			}
		}
	}
	for _, part := range s.Parts {
		pinTurn(part, turn)
	}
}
