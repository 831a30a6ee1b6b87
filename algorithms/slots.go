package algorithms

import (
	"math"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

func oneSlot(slot int) []schedule.Chunk { return []schedule.Chunk{schedule.Whole(slot)} }

func sendersSlice(hop schedule.Hop) []schedule.Chunk { return oneSlot(hop.From) }

func receiversSlice(hop schedule.Hop) []schedule.Chunk { return oneSlot(hop.To) }

// blockForReceiver is the payload of an alltoall in which nothing is relayed.
func (d Data) blockForReceiver(hop schedule.Hop) []schedule.Chunk {
	return oneSlot(hop.From*d.Ranks + hop.To)
}

// stretch is the fractions from..to of count slots in a row. Whatever lies beyond 1 is left out.
func stretch(first, count int, from, to float64) []schedule.Chunk {
	start, end := inSlots(from, count), inSlots(to, count)
	var pieces []schedule.Chunk
	for slot := math.Floor(start); start < end && slot < end; slot++ {
		pieces = append(pieces, schedule.Chunk{Slot: first + int(slot), From: max(start-slot, 0), To: min(end-slot, 1)})
	}
	return pieces
}

// inSlots turns a fraction of count slots into a position, without the slivers that rounding leaves.
func inSlots(fraction float64, count int) float64 {
	const sliver = 1e-10
	position := min(fraction, 1) * float64(count)
	if whole := math.Round(position); math.Abs(position-whole) < sliver {
		return whole
	}
	return position
}

func ratio(a, b int) float64 { return float64(a) / float64(b) }

// coarseSlice is the smallest slice that NB's allreduce and AHC cut.
const coarseSlice = schedule.Volume(128 * model.KiB)

// cut divides a vector into slices of one size. The last that holds data may be short.
type cut struct {
	slice  schedule.Volume
	width  float64 // of a slice, as a fraction of the vector
	filled int
}

// coarse cuts the vector into at most count slices, leaving the last ones empty rather than making all small.
func (d Data) coarse(count int) cut {
	switch {
	case d.even || d.Bytes >= coarseSlice*schedule.Volume(count):
		return cut{d.Bytes / schedule.Volume(count), ratio(1, count), count}
	case d.Bytes <= coarseSlice:
		return cut{d.Bytes, 1, 1}
	default:
		return cut{coarseSlice, float64(coarseSlice / d.Bytes), int(math.Ceil(float64(d.Bytes / coarseSlice)))}
	}
}

// dealt is the data of a phase in which ranks members own the cut's slices.
func (d Data) dealt(c cut, ranks int) Data {
	d = d.among(ranks, c.slice)
	d.empty = ranks - c.filled
	return d
}

// slots says which pieces of a vector of count slots each slice of the cut is.
func (c cut) slots(count int) func(slice int) []schedule.Chunk {
	return func(slice int) []schedule.Chunk {
		return stretch(0, count, float64(slice)*c.width, float64(slice+1)*c.width)
	}
}
