package profile

import (
	"math"

	"hcclsim/model"
)

// Below these sizes HCCL may send whole buffers to every rank, so link bytes do not give the size.
const (
	smallestInferredAllReduce     = 8 * model.MiB
	smallestInferredReduceScatter = model.MiB
)

// linkBytesSlack is how far the members' link bytes may differ: slices are not quite equal.
const linkBytesSlack = 0.02

const inferredNote = communicationName + " records no sizes or data types. Sizes are inferred from the bytes on the links " +
	"where the op allows it, and the data type is taken as fp16."

// countedBytes turns a call's count into bytes as hccl_test counts them.
func countedBytes(k *kind, count int64, ranks int) model.Bytes {
	bytes := model.Bytes(count) * k.dtype.Size()
	if countIsShare := k.op.Shared() && k.op != model.AllToAllV && k.op != model.AllToAllVC; countIsShare {
		return bytes * model.Bytes(ranks)
	}
	return bytes
}

// size gives a call's size and data type from its members' records. The size is 0 if they do not give it.
func (c *communicator) size(row []*record, lead int) (size model.Bytes, dtype model.DType, inferred bool) {
	var most, least, sum, measured int64
	for i, call := range row {
		if call == nil {
			continue
		}
		if k := c.streams[i].kindOf(call); !c.streams[i].counted {
			if measured == 0 || call.amount < least {
				least = call.amount
			}
			most, sum, measured = max(most, call.amount), sum+call.amount, measured+1
		} else if k.dtypeKnown {
			size, dtype = max(size, countedBytes(k, call.amount, len(c.members))), k.dtype
		}
	}
	k := c.streams[lead].kindOf(row[lead])
	switch {
	case c.certainty == partial && !k.pointToPoint() && (len(c.members) > 1 || k.op.Shared() || size == 0):
		return 0, dtype, false // a size on too few ranks would mislead
	case size > 0 || most == 0:
		return size, dtype, false
	case k.oneWay() || k.pointToPoint() && (len(c.members) == 2 && c.certainty != partial || row[lead].peer != unknown):
		return model.Bytes(most), dtype, true // only the side that moves the data counts it
	case float64(most-least) > linkBytesSlack*float64(most):
		return 0, dtype, false
	}
	size = fromLinkBytes(k.op, float64(sum)/float64(measured), len(c.members))
	return size, dtype, size > 0
}

// fromLinkBytes is the size of a collective that put so many bytes on one rank's links, or 0 if that does not follow.
// It follows where every algorithm moves the least that it can.
func fromLinkBytes(op model.Op, bytes float64, ranks int) model.Bytes {
	if ranks < 2 {
		return 0
	}
	size := model.Bytes(math.Round(bytes / op.BusFactor(ranks)))
	if op == model.AllGather || op == model.AllReduce && size >= smallestInferredAllReduce || op == model.ReduceScatter && size >= smallestInferredReduceScatter {
		return size
	}
	return 0
}
