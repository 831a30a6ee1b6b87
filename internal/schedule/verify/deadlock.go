package verify

import "slices"

// lacking returns the end of a move that needs the atom and does not hold it, if there is one.
func (c *checker) lacking(m *move, atom int) (int32, bool) {
	if c.cell(m.sender, atom).holds == 0 {
		return m.sender, true
	}
	return m.receiver, m.adds && c.cell(m.receiver, atom).holds == 0
}

// deadlock explains a move that cannot start.
func (c *checker) deadlock(step int, m *move, atom int) error {
	rank, _ := c.lacking(m, atom)
	verb := "add to"
	if rank == m.sender {
		verb = "send"
	}
	err := c.flaw(Deadlock, int(rank), step, m.Slot, "it must %s %s, which it does not hold when the step begins", verb, c.atoms.describe(m.Slot, atom))
	waitsFor := c.waits(step)
	var path []int
	for waiting := true; waiting; rank, waiting = waitsFor[rank] {
		if i := slices.Index(path, int(rank)); i >= 0 {
			err.Cycle = path[i:]
			break
		}
		path = append(path, int(rank))
	}
	return err
}

// blockage is a move that cannot start, for want of an atom on a rank.
type blockage struct {
	rank, peer int32
	atom       int
}

// waits says whom each stuck rank waits for: one that lacks data, for the rank that would send it
// next; and one that does not, for the stuck end of its flow.
func (c *checker) waits(step int) map[int32]int32 {
	var stuck []blockage
	blocked := map[[2]int32]bool{} // by sender and receiver
	for _, m := range c.movesOf(step) {
		atoms := c.atoms.of(m.Chunk)
		for atom := atoms.first; atom < atoms.end; atom++ {
			if rank, lacks := c.lacking(&m, atom); lacks {
				stuck = append(stuck, blockage{rank, m.sender + m.receiver - rank, atom})
				blocked[[2]int32{m.sender, m.receiver}] = true
				break
			}
		}
	}
	waitsFor, needy, wanted := map[int32]int32{}, map[int32]bool{}, map[int32]int{}
	for _, b := range stuck {
		if !needy[b.rank] {
			needy[b.rank], wanted[b.rank] = true, b.atom
		}
	}
	// A rank's supplier is the sender of the first flow, from this step on, that brings what it wants.
	for when := step; when < len(c.steps); when++ {
		for _, m := range c.movesOf(when) {
			if atom, wants := wanted[m.receiver]; wants && m.sender != m.receiver && !m.adds && c.atoms.of(m.Chunk).holds(atom) {
				delete(wanted, m.receiver)
				if when > step || blocked[[2]int32{m.sender, m.receiver}] {
					waitsFor[m.receiver] = m.sender
				}
			}
		}
	}
	for _, b := range stuck {
		if !needy[b.peer] {
			waitsFor[b.peer] = b.rank
		}
	}
	return waitsFor
}
