package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
)

// NHRV1 runs rings along the rows and columns of a nearly square grid.
func NHRV1() Algorithm {
	on := func(build func(ringGrid) schedule.Schedule) form {
		return func(d Data) schedule.Schedule { return build(ringGrid{squareGrid(d.Ranks), d, Ring()}) }
	}
	return define(Algorithm{
		Name:          "NHR_V1",
		ReduceScatter: on(ringGrid.reduceScatter),
		AllGather:     on(ringGrid.allGather),
		AllReduce:     on(ringGrid.allReduce),
		Broadcast:     on(ringGrid.broadcast),
	})
}

// squareGrid prefers a full grid, unless its sides would differ too much.
func squareGrid(ranks int) grid {
	const widestGap = 4
	side := int(math.Sqrt(float64(ranks)))
	rows := side
	for ranks%rows != 0 {
		rows--
	}
	if ranks/rows-rows <= widestGap {
		return grid{rows: int32(rows), width: int32(ranks / rows)}
	}
	return grid{rows: int32(ranks / side), width: int32(side), extras: int32(ranks % side)}
}

type ringGrid struct {
	grid
	data Data
	ring Algorithm
}

type lineMeaning = func(line, slot int) []schedule.Chunk

// along runs a ring on each of the lines, whose slices are as sizes says.
func (g ringGrid) along(l lines, build form, sizes Data, meaning lineMeaning) schedule.Schedule {
	d := g.data.among(int(l.size), sizes.slice())
	d.empty, d.larger = int(l.size)-sizes.Ranks, sizes.larger
	return l.run(build(d), meaning)
}

// wholeRows runs a ring in each row, extra members included. Those have no slice, unless they own one.
func (g ringGrid) wholeRows(build form, slice schedule.Volume, extrasOwn bool, meaning lineMeaning) schedule.Schedule {
	short := g.data.among(int(g.width), slice)
	long := short
	if extrasOwn {
		long = g.data.among(int(g.width)+1, slice)
	}
	return g.together(
		g.along(lines{g.grid, false, 0, g.extras, g.width + 1}, build, long, meaning),
		g.along(lines{g.grid, false, g.extras, g.rows, g.width}, build, short, meaning))
}

// together runs the rings of the longer lines and of the others, which have no member in common.
func (g ringGrid) together(longer, others schedule.Schedule) schedule.Schedule {
	if g.extras > 0 {
		others = others.EachTransfer(func(transfer *schedule.Transfer) { transfer.Elsewhere = true })
	}
	return schedule.Sequence(longer, others)
}

// extendedColumns runs a ring in each column, in which a member's slice is those of its whole row.
func (g ringGrid) extendedColumns(build form) schedule.Schedule {
	sizes := g.data.among(int(g.rows), g.data.slices(int(g.width)))
	sizes.larger = largerSlices{0, g.extras, ratio(int(g.width)+1, int(g.width))}
	meaning := func(_, row int) []schedule.Chunk {
		if row == int(g.rows) {
			return nil
		}
		return g.rowSlots(row)
	}
	return g.together(
		g.along(lines{g.grid, true, 0, g.extras, g.rows + 1}, build, sizes, meaning),
		g.along(lines{g.grid, true, g.extras, g.width, g.rows}, build, sizes, meaning))
}

func (g ringGrid) ownSlice(row, column int) []schedule.Chunk {
	return oneSlot(int(g.rowStart(int32(row))) + column)
}

func (g ringGrid) allGather() schedule.Schedule {
	return schedule.Sequence(g.wholeRows(g.ring.AllGather, g.data.slice(), true, g.ownSlice), g.extendedColumns(g.ring.AllGather))
}

// reduceScatter leaves an extra member out of its row's ring. Its neighbour collects its slice and hands it over.
func (g ringGrid) reduceScatter() schedule.Schedule {
	d, last := g.data, int(g.width)-1
	withExtra := func(row, column int) []schedule.Chunk {
		if column == last {
			return g.rowSlots(row)[last:]
		}
		return g.ownSlice(row, column)
	}
	handOver := d.move(senderRange(last+2, last, 1, 1), d.slice(), fenced.Plus(readyAndDone), receiversSlice)
	row := d.among(int(g.width), d.slice())
	longRow := row
	longRow.larger = largerSlices{g.width - 1, g.width, 2}
	return schedule.Sequence(
		g.extendedColumns(g.ring.ReduceScatter),
		g.together(
			g.along(lines{g.grid, false, 0, g.extras, g.width}, g.ring.ReduceScatter, longRow, withExtra),
			g.along(lines{g.grid, false, g.extras, g.rows, g.width}, g.ring.ReduceScatter, row, g.ownSlice)),
		lines{g.grid, false, 0, g.extras, g.width + 1}.run(schedule.Step(handOver), g.ownSlice))
}

// columnBytes is the part of the vector that each column has in an allreduce or broadcast.
func (g ringGrid) columnBytes() schedule.Volume { return g.data.Bytes / schedule.Volume(g.width) }

func (g ringGrid) columnSlots(_, column int) []schedule.Chunk {
	return stretch(0, g.data.Ranks, ratio(column, int(g.width)), ratio(column+1, int(g.width)))
}

// downColumns runs a ring in each column on that column's part of the vector.
func (g ringGrid) downColumns(build form, root int32) schedule.Schedule {
	rows := int(g.rows)
	d := g.data.among(rows, g.columnBytes()/schedule.Volume(rows))
	d.Root = int(root)
	return lines{g.grid, true, 0, g.width, g.rows}.run(build(d), func(column, row int) []schedule.Chunk {
		return schedule.Parts(g.columnSlots(row, column), ratio(row, rows), ratio(row+1, rows))
	})
}

func (g ringGrid) allReduce() schedule.Schedule {
	columns := g.downColumns(g.ring.AllReduce, 0)
	if g.rows == 1 {
		columns = g.data.copyAll() // which is all that a ring of one member does
	}
	return schedule.Sequence(
		g.wholeRows(g.ring.ReduceScatter, g.columnBytes(), false, g.columnSlots),
		columns,
		g.wholeRows(g.ring.AllGather, g.columnBytes(), false, g.columnSlots))
}

func (g ringGrid) broadcast() schedule.Schedule {
	row, column := g.position(int32(g.data.Root))
	rootRow := lines{g.grid, false, row, row + 1, g.rowStart(row+1) - g.rowStart(row)}
	d := g.data.among(int(rootRow.size), g.columnBytes())
	d.Root, d.empty = int(column), int(rootRow.size-g.width)
	return schedule.Sequence(
		rootRow.run(g.ring.Scatter(d), g.columnSlots),
		g.downColumns(g.ring.Broadcast, row),
		g.wholeRows(g.ring.AllGather, g.columnBytes(), false, g.columnSlots))
}
