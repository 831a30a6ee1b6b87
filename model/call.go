package model

// Call is one collective call, as every rank of a group makes it. Ranks are numbered within the group.
type Call struct {
	Op        Op
	Bytes     Bytes // one rank's largest buffer, as in hccl_test
	DType     DType
	Reduction Reduction
	Root      int
	// Counts are the uneven shares of a V operation, and nil for equal ones: one for each rank, or for
	// the alltoall family one for each pair, at sender*ranks+receiver.
	Counts []Bytes
	// Pairs are the messages of a batchsendrecv, each of Bytes.
	Pairs []Pair
	// ZeroCopy says that the buffers are registered with the library, which may then work on them directly.
	ZeroCopy bool
	// Captured says that the call is replayed from a captured graph (aclgraph), and not issued by the host.
	Captured bool
	// MoE is set where the call stands for a dispatch or combine kernel.
	MoE MoEKernel
}

// Pair is one message of a batchsendrecv.
type Pair struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Share is one rank's part of the buffer, rounded up to whole elements. With uneven counts it is the largest.
func (c Call) Share(ranks int) Bytes {
	if c.Counts == nil {
		return c.Bytes.CeilDiv(Bytes(ranks)).RoundUp(c.DType.Size())
	}
	var largest Bytes
	for _, count := range c.Counts {
		largest = max(largest, count)
	}
	return largest
}

// Buffer is the size of the largest buffer once it is rounded up to whole elements and shares.
func (c Call) Buffer(ranks int) Bytes {
	if c.Op.Shared() && c.Counts == nil {
		return c.Share(ranks) * Bytes(ranks)
	}
	return c.Bytes.RoundUp(c.DType.Size())
}

// Messages lists who sends to whom in a sendrecv or batchsendrecv. Unless pairs are given, that is one
// way on two ranks, and every rank to the next on more.
func (c Call) Messages(ranks int) []Pair {
	switch {
	case c.Pairs != nil:
		return c.Pairs
	case ranks == 1:
		return nil
	case ranks == 2:
		return []Pair{{From: 0, To: 1}}
	}
	pairs := make([]Pair, ranks)
	for rank := range pairs {
		pairs[rank] = Pair{From: rank, To: (rank + 1) % ranks}
	}
	return pairs
}
