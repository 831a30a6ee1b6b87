package schedule

// Piece is part of a slot. A collective's data is a row of slots: one for each rank's share, or in
// an alltoall one for each pair, at sender*ranks+receiver. From and To are fractions of the slot.
//
// Slots are logical. A piece has the same name on every rank, wherever a staging copy has put it.
type Piece struct {
	Slot     int
	From, To float64
}

// Whole is all of a slot.
func Whole(slot int) Piece { return Piece{Slot: slot, To: 1} }

// Slots is all of count slots in a row.
func Slots(first, count int) []Piece {
	pieces := make([]Piece, count)
	for i := range pieces {
		pieces[i] = Whole(first + i)
	}
	return pieces
}

// Part narrows the piece to the fractions from..to of itself.
func (p Piece) Part(from, to float64) Piece {
	width := p.To - p.From
	return Piece{Slot: p.Slot, From: p.From + from*width, To: p.From + to*width}
}

// Parts narrows every piece in place, and returns them.
func Parts(pieces []Piece, from, to float64) []Piece {
	for i, piece := range pieces {
		pieces[i] = piece.Part(from, to)
	}
	return pieces
}

// Hop identifies one transfer of a leg.
type Hop struct {
	From, To int
	Nth      int // its place among the sender's transfers
	Turn     int // the iteration of the innermost Repeat around it
}

// Cargo returns the pieces that a transfer carries, in a slice that the caller may change.
type Cargo func(Hop) []Piece

// translate renames pieces: each slot stands for the pieces that meaning gives.
func translate(pieces []Piece, meaning func(slot int) []Piece) []Piece {
	var out []Piece
	for _, piece := range pieces {
		out = append(out, Parts(meaning(piece.Slot), piece.From, piece.To)...)
	}
	return out
}
