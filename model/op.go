package model

// Op is a collective operation.
type Op uint8

// The operations.
const (
	AllReduce Op = iota
	AllGather
	ReduceScatter
	Broadcast
	Reduce
	Scatter
	Gather
	AllToAll
	AllToAllV
	AllToAllVC
	AllGatherV
	ReduceScatterV
	SendRecv
	BatchSendRecv
	OpCount // the length of an array indexed by Op
)

var opNames = []spelling{
	AllReduce: {"allreduce"}, AllGather: {"allgather"}, ReduceScatter: {"reducescatter"},
	Broadcast: {"broadcast"}, Reduce: {"reduce"}, Scatter: {"scatter"}, Gather: {"gather"},
	AllToAll: {"alltoall"}, AllToAllV: {"alltoallv"}, AllToAllVC: {"alltoallvc"},
	AllGatherV: {"allgatherv"}, ReduceScatterV: {"reducescatterv"},
	SendRecv: {"sendrecv"}, BatchSendRecv: {"batchsendrecv"},
}

// Ops lists every operation.
func Ops() []Op { return every[Op](opNames) }

// ParseOp reads an operation's name.
func ParseOp(text string) (Op, error) { return parseName[Op]("op", text, opNames) }

func (o Op) String() string { return opNames[o][0] }

// MarshalText writes the operation's name.
func (o Op) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// Plain is the operation with equal counts that o generalises, or o itself.
func (o Op) Plain() Op {
	switch o {
	case AllToAllV, AllToAllVC:
		return AllToAll
	case AllGatherV:
		return AllGather
	case ReduceScatterV:
		return ReduceScatter
	case BatchSendRecv:
		return SendRecv
	default:
		return o
	}
}

// Common reports whether training and serving jobs spend their time on the operation.
func (o Op) Common() bool {
	return o == AllReduce || o == AllGather || o == ReduceScatter || o == AllToAll || o == AllToAllV
}

// TakesCounts reports whether ranks may have shares of different sizes.
func (o Op) TakesCounts() bool { return o.Plain() != o && o != BatchSendRecv }

// Rooted reports whether one rank is the source or the destination of all the data.
func (o Op) Rooted() bool { return o == Broadcast || o == Reduce || o == Scatter || o == Gather }

// Reduces reports whether the operation combines the ranks' values.
func (o Op) Reduces() bool { return o == AllReduce || o == Reduce || o.Plain() == ReduceScatter }

// Shared reports whether the largest buffer consists of one share for each rank.
func (o Op) Shared() bool {
	plain := o.Plain()
	return plain == AllGather || plain == ReduceScatter || plain == AllToAll || o == Scatter || o == Gather
}

// BusFactor turns algorithm bandwidth into bus bandwidth, by the convention of nccl-tests.
func (o Op) BusFactor(ranks int) float64 {
	others := float64(ranks-1) / float64(ranks)
	switch {
	case o == AllReduce:
		return 2 * others
	case o.Shared():
		return others
	default:
		return 1
	}
}
