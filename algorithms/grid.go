package algorithms

import "hcclsim/internal/schedule"

// grid places members row by row. Each of the first extras rows has one more member at its end.
type grid struct{ rows, width, extras int32 }

func (g grid) rowStart(row int32) int32 { return row*g.width + min(row, g.extras) }

func (g grid) rowSlots(row int) []schedule.Chunk {
	first := g.rowStart(int32(row))
	return schedule.Slots(int(first), int(g.rowStart(int32(row)+1)-first))
}

func (g grid) position(rank int32) (row, column int32) {
	if rank < g.extras*(g.width+1) {
		return rank / (g.width + 1), rank % (g.width + 1)
	}
	return (rank - g.extras) / g.width, (rank - g.extras) % g.width
}

// lines are the first size members of the rows, or of the columns, first..end-1. Column c goes on
// with the extra member of row c. Unlike schedule.Groups they are a value, so the patterns of any two calls are equal.
type lines struct {
	grid
	columns          bool
	first, end, size int32
}

func (l lines) locate(rank int32) (line, member int32) {
	row, column := l.position(rank)
	switch {
	case !l.columns:
		return row, column
	case row >= l.rows:
		return l.end, 0
	case column == l.width:
		return row, l.rows
	default:
		return column, row
	}
}

func (l lines) rank(line, member int32) int32 {
	switch {
	case !l.columns:
		return l.rowStart(line) + member
	case member == l.rows:
		return l.rowStart(line) + l.width
	default:
		return l.rowStart(member) + line
	}
}

// run is schedule.Across for lines.
func (l lines) run(body schedule.Schedule, meaning func(line, slot int) []schedule.Chunk) schedule.Schedule {
	if l.first >= l.end {
		return schedule.Schedule{}
	}
	return body.EachTransfer(func(transfer *schedule.Transfer) {
		transfer.Pattern = alongLines{l, transfer.Pattern}
		payload := transfer.Payload
		if payload == nil {
			return
		}
		transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
			line, from := l.locate(int32(hop.From))
			_, to := l.locate(int32(hop.To))
			hop.From, hop.To = int(from), int(to)
			var pieces []schedule.Chunk
			for _, piece := range payload(hop) {
				pieces = append(pieces, schedule.Parts(meaning(int(line), piece.Slot), piece.From, piece.To)...)
			}
			return pieces
		}
	})
}

// alongLines is the same step of all the lines, as one pattern.
type alongLines struct {
	lines lines
	inner schedule.Pattern
}

func (a alongLines) Sends(rank int32, out []schedule.Send) []schedule.Send {
	line, member := a.lines.locate(rank)
	if line < a.lines.first || line >= a.lines.end || member >= a.lines.size {
		return out
	}
	known := len(out)
	out = a.inner.Sends(member, out)
	for i := known; i < len(out); i++ {
		out[i].To = a.lines.rank(line, out[i].To)
	}
	return out
}
