package schedule

// Chunk is part of a slot. A collective's data is a row of slots: one for each rank's share, or in
// an alltoall one for each pair, at sender*ranks+receiver. From and To are fractions of the slot.
//
// Slots are logical. A chunk has the same name on every rank, wherever a staging copy has put it.
type Chunk struct {
	Slot     int
	From, To float64
}

// Whole is all of a slot.
func Whole(slot int) Chunk { return Chunk{Slot: slot, To: 1} }

// Slots is all of count slots in a row.
func Slots(first, count int) []Chunk {
	chunks := make([]Chunk, count)
	for i := range chunks {
		chunks[i] = Whole(first + i)
	}
	return chunks
}

// Part narrows the chunk to the fractions from..to of itself.
func (p Chunk) Part(from, to float64) Chunk {
	width := p.To - p.From
	return Chunk{Slot: p.Slot, From: p.From + from*width, To: p.From + to*width}
}

// Parts narrows every chunk in place, and returns them.
func Parts(chunks []Chunk, from, to float64) []Chunk {
	for i, chunk := range chunks {
		chunks[i] = chunk.Part(from, to)
	}
	return chunks
}

// Hop identifies one flow of a transfer.
type Hop struct {
	From, To int
	Nth      int // its place among the sender's flows
	Turn     int // the iteration of the innermost Repeat around it
}

// Payload returns the chunks that a flow carries, in a slice that the caller may change.
type Payload func(Hop) []Chunk

// translate renames chunks: each slot stands for the chunks that meaning gives.
func translate(chunks []Chunk, meaning func(slot int) []Chunk) []Chunk {
	var out []Chunk
	for _, chunk := range chunks {
		out = append(out, Parts(meaning(chunk.Slot), chunk.From, chunk.To)...)
	}
	return out
}
