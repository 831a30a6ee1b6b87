package algorithms

import (
	"cmp"
	"slices"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Delivery is how one message travels.
type Delivery struct {
	Via    model.Link
	Direct bool // the receiver reads straight into user memory, with no copy out
}

// Messages sends size between each pair, through a staging buffer; message i is slot i. A rank sends
// one message and receives one at a time, in the order given. That cuts the list into waves.
func Messages(pairs []model.Pair, size, buffer model.Bytes, deliver func(model.Pair) Delivery) schedule.Schedule {
	chunks := max(1, size.CeilDiv(buffer))
	chunk := schedule.Volume(size) / schedule.Volume(chunks)
	var steps []schedule.Schedule
	for _, wave := range wavesOf(pairs) {
		var copiesIn, copiesOut postbag
		bags := map[model.Link]*postbag{}
		for _, slot := range wave {
			from, to := int32(pairs[slot].From), int32(pairs[slot].To)
			delivery := deliver(pairs[slot])
			if bags[delivery.Via] == nil {
				bags[delivery.Via] = &postbag{}
			}
			bags[delivery.Via].add(from, to, slot)
			copiesIn.add(from, from, slot)
			if !delivery.Direct {
				copiesOut.add(to, to, slot)
			}
		}
		var flows []schedule.Transfer
		for via := range model.LinkCount {
			if bag := bags[via]; bag != nil {
				flows = append(flows, schedule.Transfer{
					Pattern: bag, Bytes: chunk, Payload: bag.payload, Via: via,
					Overhead: schedule.Overhead{Handshakes: confirmed, Copies: 1},
				})
			}
		}
		steps = append(steps, schedule.InPasses(int(chunks), 0, 1,
			schedule.Sequence(copiesIn.localCopy(chunk), schedule.Step(flows...), copiesOut.localCopy(chunk))))
	}
	return schedule.Sequence(steps...)
}

// wavesOf puts each message into the first wave after those of its sender's and its receiver's earlier ones.
func wavesOf(pairs []model.Pair) [][]int {
	var waves [][]int
	sent, received := map[int]int{}, map[int]int{}
	for slot, pair := range pairs {
		wave := max(sent[pair.From], received[pair.To])
		sent[pair.From], received[pair.To] = wave+1, wave+1
		if wave == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave] = append(waves[wave], slot)
	}
	return waves
}

// postbag is a pattern with at most one letter from each rank, sorted by sender.
type postbag struct{ letters []letter }

type letter struct {
	from, to int32
	slot     int
}

func (b *postbag) find(from int32) (int, bool) {
	return slices.BinarySearchFunc(b.letters, from, func(l letter, from int32) int { return cmp.Compare(l.from, from) })
}

func (b *postbag) add(from, to int32, slot int) {
	at, _ := b.find(from)
	b.letters = slices.Insert(b.letters, at, letter{from, to, slot})
}

func (b *postbag) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if at, ok := b.find(rank); ok {
		return append(out, schedule.Send{To: b.letters[at].to, Share: 1})
	}
	return out
}

func (b *postbag) Senders() (first, end int32) {
	return b.letters[0].from, b.letters[len(b.letters)-1].from + 1
}

func (b *postbag) payload(hop schedule.Hop) []schedule.Chunk {
	at, _ := b.find(int32(hop.From))
	return schedule.Slots(b.letters[at].slot, 1)
}

func (b *postbag) localCopy(bytes schedule.Volume) schedule.Schedule {
	if len(b.letters) == 0 {
		return schedule.Schedule{}
	}
	work := everyRankWorks(bytes, 1)
	work.Pattern = b
	return schedule.Step(work)
}
