package engine

import "math"

// queue orders events by time. Symmetric flows end at the very same time, so the heap holds buckets of
// equal time, and most pushes only append to a recent one. Nothing is ever deleted: the caller
// ignores an event that is out of date. container/heap would box every entry.
type queue struct {
	heap   []bucket                // node is the first of the bucket
	recent [1 << recentBits]bucket // by a hash of the time; node is the last of the bucket
	nodes  []node                  // 0 stands for none
	spare  int32                   // a list of unused nodes
	size   int
	popped []int32
}

const recentBits = 8

type bucket struct {
	time float64
	node int32
}

type node struct{ event, next int32 }

func (q *queue) reset() {
	for _, b := range q.heap {
		*q.recentAt(b.time) = bucket{}
	}
	q.heap, q.nodes, q.spare, q.size = q.heap[:0], append(q.nodes[:0], node{}), 0, 0
}

func (q *queue) empty() bool { return len(q.heap) == 0 }

func (q *queue) earliest() float64 { return q.heap[0].time }

func (q *queue) recentAt(time float64) *bucket {
	return &q.recent[math.Float64bits(time)*golden>>(64-recentBits)]
}

func (q *queue) push(time float64, event int32) {
	n := q.spare
	if n != 0 {
		q.spare = q.nodes[n].next
		q.nodes[n] = node{event: event}
	} else {
		n, q.nodes = int32(len(q.nodes)), append(q.nodes, node{event: event})
	}
	q.size++
	recent := q.recentAt(time)
	if recent.time == time && recent.node != 0 {
		q.nodes[recent.node].next, recent.node = n, n
		return
	}
	*recent = bucket{time, n}
	i := len(q.heap)
	q.heap = append(q.heap, bucket{})
	for ; i > 0 && q.heap[(i-1)/2].time > time; i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = bucket{time, n}
}

// pop removes the earliest bucket. Its events are valid until the next pop.
func (q *queue) pop() (time float64, events []int32) {
	top, last := q.heap[0], q.heap[len(q.heap)-1]
	if recent := q.recentAt(top.time); recent.time == top.time {
		*recent = bucket{}
	}
	heap := q.heap[:len(q.heap)-1]
	i := 0
	for child := 1; child < len(heap); child = 2*i + 1 {
		if child+1 < len(heap) && heap[child+1].time < heap[child].time {
			child++
		}
		if last.time <= heap[child].time {
			break
		}
		heap[i], i = heap[child], child
	}
	q.heap[i] = last
	q.heap = heap
	return top.time, q.drain(top.node)
}

// drain frees the nodes of a bucket, and returns their events.
func (q *queue) drain(first int32) []int32 {
	events, last := q.popped[:0], first
	for n := first; n != 0; n = q.nodes[n].next {
		events, last = append(events, q.nodes[n].event), n
	}
	q.nodes[last].next, q.spare = q.spare, first
	q.popped, q.size = events, q.size-len(events)
	return events
}
