package profile

import (
	"cmp"
	"iter"
	"slices"
)

// bySequence yields the records that have the same sequence, one from each list and nil where a list has none. The row is reused.
func bySequence(lists [][]record) iter.Seq[[]*record] {
	return func(yield func([]*record) bool) {
		rest, row := slices.Clone(lists), make([]*record, len(lists))
		for {
			var next *record
			for _, list := range rest {
				if len(list) > 0 && (next == nil || list[0].sequence < next.sequence) {
					next = &list[0]
				}
			}
			if next == nil {
				return
			}
			for i, list := range rest {
				if row[i] = nil; len(list) > 0 && list[0].sequence == next.sequence {
					row[i], rest[i] = &list[0], list[1:]
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// calls yields each call of the group as its members' records, with nil for a member that has none. The row is reused.
func (c *communicator) calls() iter.Seq[[]*record] {
	lists := make([][]record, len(c.streams))
	for i, s := range c.streams {
		if s != nil {
			lists[i] = s.calls
		}
	}
	if c.inStep() {
		return bySequence(lists)
	}
	return c.byOrder
}

// inStep reports whether the members' sequences agree. A rank counts its sends and receives along with its
// collectives, so they drift apart where only some ranks take part, as in a pipeline of more than two stages.
func (c *communicator) inStep() bool {
	batches := unknown
	for _, s := range c.streams {
		if s == nil || len(c.members) <= 2 {
			continue
		}
		count := 0
		for i := range s.calls {
			if k := s.kindOf(&s.calls[i]); k.oneWay() || k.pointToPoint() && s.calls[i].peer != unknown {
				return false
			} else if k.pointToPoint() {
				count++
			}
		}
		if !s.owner.cut {
			if batches != unknown && count != batches {
				return false
			}
			batches = count
		}
	}
	return true
}

// lane is the calls that must pair off in order: those between two places, or with both unknown, the collectives.
type lane struct{ low, high int }

// byOrder matches the nth collective of every member, and the nth message between two members on both. Records that
// cannot be matched in this way stand alone.
func (c *communicator) byOrder(yield func([]*record) bool) {
	type entry struct {
		place int
		call  *record
	}
	var matches [][]entry
	lanes := map[lane]map[int][]*record{}
	for place, s := range c.streams {
		for i := 0; s != nil && i < len(s.calls); i++ {
			call, at := &s.calls[i], lane{unknown, unknown}
			if s.kindOf(call).pointToPoint() {
				at = lane{min(place, int(call.peer)), max(place, int(call.peer))}
			}
			if lanes[at] == nil {
				lanes[at] = map[int][]*record{}
			}
			lanes[at][place] = append(lanes[at][place], call)
		}
	}
	for _, sides := range lanes {
		first, even := len(matches), c.even(sides)
		for place, calls := range sides {
			if !even {
				first = len(matches)
			}
			for i, call := range calls {
				if first+i == len(matches) {
					matches = append(matches, nil)
				}
				matches[first+i] = append(matches[first+i], entry{place, call})
			}
		}
	}
	for _, match := range matches {
		slices.SortFunc(match, func(a, b entry) int { return cmp.Compare(a.place, b.place) })
	}
	slices.SortStableFunc(matches, func(a, b []entry) int {
		return cmp.Or(cmp.Compare(a[0].call.sequence, b[0].call.sequence), cmp.Compare(a[0].place, b[0].place), cmp.Compare(a[0].call.start, b[0].call.start))
	})
	row := make([]*record, len(c.streams))
	for _, match := range matches {
		clear(row)
		for _, e := range match {
			row[e.place] = e.call
		}
		if !yield(row) {
			return
		}
	}
}

// even reports whether the members of a lane made equally many calls, allowing for those whose profiles are cut short.
func (c *communicator) even(sides map[int][]*record) bool {
	most := 0
	for _, calls := range sides {
		most = max(most, len(calls))
	}
	for place, calls := range sides {
		if len(calls) < most && !c.streams[place].owner.cut {
			return false
		}
	}
	return true
}

// agree reports whether two members' records can be of the same call.
func (c *communicator) agree(row []*record, i, j int) bool {
	a, b := c.streams[i], c.streams[j]
	x, y := a.kindOf(row[i]), b.kindOf(row[j])
	switch {
	case x.pointToPoint() && y.pointToPoint():
		return true
	case x.word != y.word:
		return false
	}
	counted := a.counted && b.counted && row[i].amount > 0 && row[j].amount > 0 && !x.op.TakesCounts()
	return !counted || row[i].amount == row[j].amount
}

// settle takes the records that disagree with the majority out of a row, and calls dissent with their places. It returns
// the place of one that stays.
func (c *communicator) settle(row []*record, dissent func(place int)) (lead int) {
	votes := 0
	for i, call := range row {
		switch {
		case call == nil:
		case votes == 0:
			lead, votes = i, 1
		case c.agree(row, lead, i):
			votes++
		default:
			votes--
		}
	}
	for i, call := range row {
		if call != nil && !c.agree(row, lead, i) {
			row[i] = nil
			dissent(i)
		}
	}
	return lead
}
