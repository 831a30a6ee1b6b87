package algorithms

import "hcclsim/internal/schedule"

// RingCopies says how a double ring gets its data from the user's input, or to the user's output.
type RingCopies uint8

// The ways to stage a double ring's data.
const (
	// CopiesBeside gives each ring a second stream, which copies a piece beside each piece that the ring reads.
	CopiesBeside RingCopies = iota
	// CopiesFirst is CopiesBeside, but a reducescatter copies all of one ring's data before it starts.
	CopiesFirst
	// CopiesSkipped works on registered user memory. The copy streams still meet the others.
	CopiesSkipped
	// NoCopyStreams works on user memory with the rings' two streams alone.
	NoCopyStreams
)

// AlignedDoubleRing is the double ring whose streams all meet before every piece. It includes its copies.
func AlignedDoubleRing(copies RingCopies) Algorithm {
	return define(Algorithm{
		Name: "double-ring", ReduceScatter: copies.reduceScatter, AllGather: copies.allGather, Scatter: copies.scatter,
	})
}

// sideStreams are the second ring's stream and the copy streams.
func (c RingCopies) sideStreams() int {
	if c == NoCopyStreams {
		return 1
	}
	return 3
}

// beside is a step of the rings with a copy of half a slice on each of that many streams.
func (c RingCopies) beside(d Data, rings schedule.Transfer, streams int) schedule.Schedule {
	if c == CopiesSkipped || c == NoCopyStreams {
		rings.Streams = 1 + c.sideStreams()
		return schedule.Step(rings)
	}
	return schedule.Step(rings, d.halfSlices(streams))
}

// halfSlices copies half a slice on each of that many streams.
func (d Data) halfSlices(streams int) schedule.Transfer {
	copies := LocalCopy(d.Ranks, d.slice()/2*schedule.Volume(streams), d.pieces())
	copies.Peers = streams
	return copies
}

func (c RingCopies) reduceScatter(d Data) schedule.Schedule {
	sides, lastStep := c.sideStreams(), d.Ranks-2
	// Each ring stages the slices that it sends in its first two steps.
	opening := schedule.Step(rejoined(d.halfSlices(4), sides, d.pieces()))
	switch c {
	case CopiesFirst:
		sides--
		opening = schedule.Sequence(
			schedule.Step(LocalCopy(d.Ranks, d.Bytes/2, d.Ranks*d.pieces())),
			schedule.Step(rejoined(d.halfSlices(2), sides, 1)))
	case CopiesSkipped, NoCopyStreams:
		opening = schedule.Step(rejoined(LocalCopy(d.Ranks, 0, 0), sides, 1))
	case CopiesBeside:
	}
	read := func(t turn) schedule.Transfer { return adding(rejoined(d.doubleRingTransfer(t), sides, d.pieces())) }
	return schedule.Sequence(opening,
		schedule.Repeat(lastStep, c.beside(d, read(d.reduceTurn(0).repeated()), sides-1)),
		schedule.Step(read(d.reduceTurn(lastStep))),
		schedule.Step(rejoined(barrier(d.Ranks), sides, 1)))
}

func (c RingCopies) allGather(d Data) schedule.Schedule {
	sides := c.sideStreams()
	read := rejoined(d.doubleRingTransfer(d.allGatherTurn(0).repeated()), sides, d.pieces())
	return schedule.Sequence(
		schedule.Repeat(d.Ranks-1, c.beside(d, read, 2)),
		schedule.Step(rejoined(barrier(d.Ranks), sides, 1)))
}

// OpenDoubleRing is the fork and join of the rings' two streams before an aligned allgather. Where the
// staging buffer is still empty, each stream copies its half of the member's bytes there.
func OpenDoubleRing(ranks int, bytes schedule.Volume) schedule.Schedule {
	copies := LocalCopy(ranks, 0, 0)
	if bytes > 0 {
		copies = LocalCopy(ranks, bytes, 1)
		copies.Peers = 2
	}
	return schedule.Step(rejoined(copies, 1, 1))
}

// blindScatterAbove is the size above which a scatter's members read in every step, also before the root's data
// have reached their neighbour. HCCL's recorded tasks put it between 4 and 12 MiB.
const blindScatterAbove = 8 << 20

// scatter is the first half of a broadcast. The root reads its own staged data back, unless it works on user memory.
func (c RingCopies) scatter(d Data) schedule.Schedule {
	staged := c == CopiesBeside || c == CopiesFirst
	read := func(t turn) schedule.Transfer {
		if staged { // the root's neighbour sends too
			t.first, t.count = t.first-1, t.count+1
		}
		transfer := d.doubleRingTransfer(t)
		slice := transfer.Payload
		transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
			fromRoot := d.wrap(d.Root - hop.From)
			if d.forwards(hop) {
				fromRoot = d.wrap(-fromRoot)
			}
			if step := -1 - t.offsetAt(hop); fromRoot > step {
				return nil
			}
			return slice(hop)
		}
		// The rings' streams meet for the first flag, and all the streams for the read.
		return rejoined(rejoined(transfer, 1, 1), c.sideStreams(), d.pieces())
	}
	step := func(t turn) schedule.Schedule {
		if staged {
			return schedule.Step(read(t), d.atRoot(d.halfSlices(2)))
		}
		return c.beside(d, read(t), 2)
	}
	var parts []schedule.Schedule
	if staged {
		parts = append(parts, schedule.Step(d.atRoot(LocalCopy(d.Ranks, d.slice(), 2*d.pieces()))))
	}
	if d.Bytes > blindScatterAbove {
		every := d.scatterTurn(0).repeated()
		every.count = d.Ranks - 1
		return schedule.Sequence(append(parts, schedule.Repeat(d.Ranks-1, step(every)))...)
	}
	for nth := range d.Ranks - 1 {
		parts = append(parts, step(d.scatterTurn(nth)))
	}
	return schedule.Sequence(parts...)
}

// atRoot confines local work to the root.
func (d Data) atRoot(work schedule.Transfer) schedule.Transfer {
	work.Pattern = schedule.Local{First: int32(d.Root), Last: int32(d.Root)}
	return work
}
