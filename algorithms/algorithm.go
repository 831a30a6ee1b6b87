// Package algorithms says how each collective algorithm runs: who sends what to whom, and what every
// step asks of the device. Which algorithm a library picks is the business of the sub-packages.
//
// A schedule is written for members 0..p-1, and is empty for one member; schedule.Across places it on
// real ranks. Slot j is member j's slice, also in the operations that do not share out their buffer.
// In an alltoall the slot is sender*p+receiver.
package algorithms

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Data is what an algorithm works on.
type Data struct {
	Ranks  int
	Bytes  schedule.Volume // the whole vector; in an alltoall, all that one member has to give
	Pieces int             // separate pieces of memory in each slice; 0 means 1
	Root   int
	// RDMA says that the members are joined by RDMA links, over which some steps and their flags differ.
	RDMA bool
	// NoBarrier says that the caller has turned the optional barriers off.
	NoBarrier bool

	empty  int          // how many of the last slices hold nothing; Bytes counts them as if they did
	even   bool         // slices have no smallest size
	larger largerSlices // only a ring heeds them
}

// largerSlices are those from first to before end, each of which is share times the usual slice.
type largerSlices struct {
	first, end int32
	share      float64
}

func (d Data) uneven() bool { return d.empty > 0 || d.larger.first < d.larger.end }

// Algorithm builds a schedule for each operation that it has a form of. The others are nil.
type Algorithm struct {
	Name string // as HCCL spells it

	ReduceScatter, AllGather, AllReduce, Broadcast, Reduce, Scatter, Gather, AllToAll func(Data) schedule.Schedule
}

// For returns the algorithm's form of an operation, or nil. A V operation gets the form with equal counts.
func (a Algorithm) For(op model.Op) func(Data) schedule.Schedule {
	return [model.OpCount]form{
		model.ReduceScatter: a.ReduceScatter, model.AllGather: a.AllGather, model.AllReduce: a.AllReduce,
		model.Broadcast: a.Broadcast, model.Reduce: a.Reduce, model.Scatter: a.Scatter, model.Gather: a.Gather,
		model.AllToAll: a.AllToAll,
	}[op.Plain()]
}

type form = func(Data) schedule.Schedule

// define spares every form the case of a lone member.
func define(a Algorithm) Algorithm {
	for _, f := range []*form{
		&a.ReduceScatter, &a.AllGather, &a.AllReduce, &a.Broadcast, &a.Reduce, &a.Scatter, &a.Gather, &a.AllToAll,
	} {
		if build := *f; build != nil {
			*f = func(d Data) schedule.Schedule {
				if d.Ranks < 2 {
					return schedule.Schedule{}
				}
				return build(d)
			}
		}
	}
	return a
}

func (d Data) slice() schedule.Volume { return d.Bytes / schedule.Volume(d.Ranks) }

func (d Data) slices(count int) schedule.Volume { return d.slice() * schedule.Volume(count) }

func (d Data) pieces() int { return max(1, d.Pieces) }

// filled is the number of slices that hold data.
func (d Data) filled() int { return d.Ranks - d.empty }

// wrap takes a member or slot number modulo the number of members.
func (d Data) wrap(member int) int { return mod(member, d.Ranks) }

// among is the data of one phase: full slices of the given size among other members, rooted at the first.
func (d Data) among(ranks int, slice schedule.Volume) Data {
	d.Ranks, d.Bytes, d.Root, d.empty, d.larger = ranks, slice*schedule.Volume(ranks), 0, 0, largerSlices{}
	return d
}

func (d Data) withoutBarrier() Data {
	d.NoBarrier = true
	return d
}

func mod(a, n int) int { return (a%n + n) % n }
