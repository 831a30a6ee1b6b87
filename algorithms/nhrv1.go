package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
)

// NHRV1 runs rings along the rows and columns of a nearly square grid. A ring whose slices differ in size
// is timed by its largest.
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

type lineMeaning = func(line, slot int) []schedule.Piece

func (g ringGrid) along(l lines, build form, slice schedule.Volume, meaning lineMeaning) schedule.Schedule {
	return l.run(build(g.data.among(int(l.size), slice)), meaning)
}

// wholeRows runs a ring in each row, extra members included.
func (g ringGrid) wholeRows(build form, slice schedule.Volume, meaning lineMeaning) schedule.Schedule {
	return schedule.Sequence(
		g.along(lines{g.grid, false, 0, g.extras, g.width + 1}, build, slice, meaning),
		g.along(lines{g.grid, false, g.extras, g.rows, g.width}, build, slice, meaning))
}

// extendedColumns runs a ring in each column, in which a member's slice is those of its whole row.
func (g ringGrid) extendedColumns(build form) schedule.Schedule {
	slice := g.data.slices(int(g.rowStart(1)))
	meaning := func(_, row int) []schedule.Piece {
		if row == int(g.rows) {
			return nil
		}
		return g.rowSlots(row)
	}
	return schedule.Sequence(
		g.along(lines{g.grid, true, 0, g.extras, g.rows + 1}, build, slice, meaning),
		g.along(lines{g.grid, true, g.extras, g.width, g.rows}, build, slice, meaning))
}

func (g ringGrid) ownSlice(row, column int) []schedule.Piece {
	return oneSlot(int(g.rowStart(int32(row))) + column)
}

func (g ringGrid) allGather() schedule.Schedule {
	return schedule.Sequence(g.wholeRows(g.ring.AllGather, g.data.slice(), g.ownSlice), g.extendedColumns(g.ring.AllGather))
}

// reduceScatter leaves an extra member out of its row's ring. Its neighbour collects its slice and hands it over.
func (g ringGrid) reduceScatter() schedule.Schedule {
	d, last := g.data, int(g.width)-1
	withExtra := func(row, column int) []schedule.Piece {
		if column == last {
			return g.rowSlots(row)[last:]
		}
		return g.ownSlice(row, column)
	}
	handOver := d.move(window(last+2, last, 1, 1), d.slice(), fenced.Plus(readyAndDone), receiversSlice)
	return schedule.Sequence(
		g.extendedColumns(g.ring.ReduceScatter),
		g.along(lines{g.grid, false, 0, g.extras, g.width}, g.ring.ReduceScatter, d.slices(2), withExtra),
		g.along(lines{g.grid, false, g.extras, g.rows, g.width}, g.ring.ReduceScatter, d.slice(), g.ownSlice),
		lines{g.grid, false, 0, g.extras, g.width + 1}.run(schedule.Step(handOver), g.ownSlice))
}

// columnBytes is the part of the vector that each column has in an allreduce or broadcast.
func (g ringGrid) columnBytes() schedule.Volume { return g.data.Bytes / schedule.Volume(g.width) }

func (g ringGrid) columnSlots(_, column int) []schedule.Piece {
	return stretch(0, g.data.Ranks, ratio(column, int(g.width)), ratio(column+1, int(g.width)))
}

// downColumns runs a ring in each column on that column's part of the vector.
func (g ringGrid) downColumns(build form, root int32) schedule.Schedule {
	rows := int(g.rows)
	d := g.data.among(rows, g.columnBytes()/schedule.Volume(rows))
	d.Root = int(root)
	return lines{g.grid, true, 0, g.width, g.rows}.run(build(d), func(column, row int) []schedule.Piece {
		return schedule.Parts(g.columnSlots(row, column), ratio(row, rows), ratio(row+1, rows))
	})
}

func (g ringGrid) allReduce() schedule.Schedule {
	return schedule.Sequence(
		g.wholeRows(g.ring.ReduceScatter, g.columnBytes(), g.columnSlots),
		g.downColumns(g.ring.AllReduce, 0),
		g.wholeRows(g.ring.AllGather, g.columnBytes(), g.columnSlots))
}

func (g ringGrid) broadcast() schedule.Schedule {
	row, column := g.position(int32(g.data.Root))
	rootRow := lines{g.grid, false, row, row + 1, g.rowStart(row+1) - g.rowStart(row)}
	d := g.data.among(int(rootRow.size), g.columnBytes())
	d.Root = int(column)
	return schedule.Sequence(
		rootRow.run(g.ring.Scatter(d), g.columnSlots),
		g.downColumns(g.ring.Broadcast, row),
		g.wholeRows(g.ring.AllGather, g.columnBytes(), g.columnSlots))
}
