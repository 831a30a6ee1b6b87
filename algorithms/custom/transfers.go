package custom

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/schedule"
)

// kind is what a flow does. The flows of one kind in a step form one schedule.Transfer.
type kind uint8

const (
	overwrite kind = iota
	add
	handshake
	localCopy
)

func kindOf(carries, adds, local bool) kind {
	switch {
	case carries && adds:
		return add
	case carries:
		return overwrite
	case local:
		return localCopy
	default:
		return handshake
	}
}

func (k kind) carries() bool { return k <= add }

// flow is one send, written out. Its size is in slices.
type flow struct {
	from, to int32
	rule     int32 // its transfer's place in the step
	kind     kind
	size     float64
	chunks   []schedule.Chunk
}

func sizeOf(chunks []schedule.Chunk) (size float64) {
	for _, chunk := range chunks {
		size += chunk.To - chunk.From
	}
	return size
}

// taskKeys are the keys of Tasks, in the order of its texts and of taskCounts.
var taskKeys = [...]string{
	"sdma_flags", "rdma_flags", "overlapped_flags", "notifies", "copies", "peers", "syncs", "beside", "one_way", "elsewhere", "pushed",
}

func (t *Tasks) texts() [len(taskKeys)]string {
	return [...]string{t.SDMAFlags, t.RDMAFlags, t.Overlapped, t.Notifies, t.Copies, t.Peers, t.Syncs, t.Beside, t.OneWay, t.Elsewhere, t.Pushed}
}

// taskCounts is the part of a schedule.Overhead that a file can state.
type taskCounts [len(taskKeys)]int

func countsOf(o schedule.Overhead) taskCounts {
	return taskCounts{
		o.Handshakes.SDMA, o.Handshakes.RDMA, o.Overlapped, o.Notifies, o.Copies, max(1, o.Peers), o.Syncs, o.Beside,
		int(truth(o.OneWay)), int(truth(o.Elsewhere)), int(truth(o.Pushed)),
	}
}

func (c taskCounts) overhead() schedule.Overhead {
	return schedule.Overhead{
		Handshakes: schedule.Handshakes{SDMA: c[0], RDMA: c[1]}, Overlapped: c[2], Notifies: c[3], Copies: c[4], Peers: c[5],
		Syncs: c[6], Beside: c[7], OneWay: c[8] != 0, Elsewhere: c[9] != 0, Pushed: c[10] != 0,
	}
}

// usualTasks is what flows of one kind cost, in a step that keeps so many streams busy.
func usualTasks(flows []flow, ranks, streams int) taskCounts {
	k := flows[0].kind
	overhead := algorithms.UsualOverhead(k.carries(), streams)
	overhead.Peers = widest(flows, ranks)
	if k == localCopy {
		overhead.Handshakes, overhead.Copies = schedule.Handshakes{}, 1
	}
	for _, f := range flows {
		overhead.Copies = max(overhead.Copies, stretches(f.chunks))
	}
	return countsOf(overhead)
}

// widest is the most flows that a rank sends, or receives, at once.
func widest(flows []flow, ranks int) int {
	ends := make([]int, 2*ranks)
	for _, f := range flows {
		ends[f.from]++
		ends[ranks+int(f.to)]++
	}
	return slices.Max(ends)
}

// stretches counts the separate stretches of memory that the chunks cover.
func stretches(chunks []schedule.Chunk) (count int) {
	const rounding = 1e-9
	start := func(c schedule.Chunk) float64 { return float64(c.Slot) + c.From }
	end := -1.0
	for _, chunk := range slices.SortedFunc(slices.Values(chunks), func(a, b schedule.Chunk) int { return cmp.Compare(start(a), start(b)) }) {
		if start(chunk) > end+rounding {
			count++
		}
		end = float64(chunk.Slot) + chunk.To
	}
	return count
}

// table is a pattern written out.
type table struct {
	sends []schedule.Send
	first []int32 // by rank, its first send; then the number of sends
}

func (t *table) Sends(rank int32, out []schedule.Send) []schedule.Send {
	if int(rank) >= len(t.first)-1 {
		return out
	}
	return append(out, t.sends[t.first[rank]:t.first[rank+1]]...)
}

// tables holds each distinct pattern once, so that the engine analyses it once.
type tables map[string]*table

// transfer joins flows of one kind, in the order of their senders. Its Bytes are in slices.
func (known tables) transfer(flows []flow, ranks int, tasks taskCounts) schedule.Transfer {
	t, heaviest := &table{first: make([]int32, ranks+1), sends: make([]schedule.Send, len(flows))}, 0.0
	for _, f := range flows {
		t.first[f.from+1]++
		heaviest = max(heaviest, f.size)
	}
	for rank := range ranks {
		t.first[rank+1] += t.first[rank]
	}
	hash := sha256.New()
	for i, f := range flows {
		t.sends[i] = schedule.Send{To: f.to, Share: 1}
		if heaviest > 0 {
			t.sends[i].Share = f.size / heaviest
		}
		hash.Write(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, uint32(f.from)<<16|uint32(f.to)), math.Float64bits(t.sends[i].Share)))
	}
	if key := string(hash.Sum(nil)); known[key] == nil {
		known[key] = t
	} else {
		t = known[key]
	}
	k := flows[0].kind
	transfer := schedule.Transfer{Pattern: t, Bytes: schedule.Volume(heaviest), Adds: k == add, Overhead: tasks.overhead()}
	transfer.Inline = transfer.Adds
	if k.carries() {
		transfer.Payload = func(hop schedule.Hop) []schedule.Chunk {
			return slices.Clone(flows[int(t.first[hop.From])+hop.Nth].chunks)
		}
	}
	return transfer
}
