package profile

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// largestCount is more elements than a device holds. The profiler writes such counts where it has none.
const largestCount = 1 << 38

// kind is what the calls of a series have in common.
type kind struct {
	thread    thread
	digits    int    // the last three of the communicator's hash
	word      string // the op, as the trace spells it
	dtype     string
	algorithm string
	rankSize  int
	count     int64 // elements, or the band of counts of an op whose counts vary; 0 if not recorded
}

// series is the calls of one kind.
type series struct {
	kind
	order    int
	elements float64 // summed over the calls
	durations
}

// opOf reads the op in a call's name.
func opOf(word string) (model.Op, bool) {
	if isOneWay(word) {
		return model.SendRecv, true
	}
	op, err := model.ParseOp(word)
	return op, err == nil
}

func isOneWay(word string) bool { return word == "send" || word == "receive" || word == "recv" }

// varies reports whether an op is a V op, whose count changes from call to call with the data.
func varies(word string) bool {
	return slices.Contains([]string{"alltoallv", "alltoallvc", "allgatherv", "reducescatterv"}, word)
}

// band keeps a count's four leading bits, so that counts within an eighth of each other form one series.
func band(count int64) int64 {
	dropped := max(bits.Len64(uint64(count))-4, 0)
	return count >> dropped << dropped
}

// unusable says why the calls cannot be simulated, and is empty if they can.
func (s *series) unusable() string {
	if _, ok := opOf(s.word); !ok {
		return fmt.Sprintf("the op %q is unknown", s.word)
	}
	if s.count == 0 {
		return s.word + " has no count"
	}
	if _, err := model.ParseDType(strings.ToLower(s.dtype)); err != nil {
		return fmt.Sprintf("the data type %q of %s is unknown", s.dtype, s.word)
	}
	return ""
}

// call is the series' call in a group of this size, with bytes as hccl_test counts them. The series must be usable.
func (s *series) call(ranks int) model.Call {
	op, _ := opOf(s.word)
	dtype, _ := model.ParseDType(strings.ToLower(s.dtype))
	bytes := model.Bytes(math.Round(s.elements/float64(s.calls))) * dtype.Size()
	if countIsShare := op.Shared() && op != model.AllToAllV && op != model.AllToAllVC; countIsShare {
		bytes *= model.Bytes(ranks)
	}
	return model.Call{Op: op, Bytes: bytes, DType: dtype}
}

func (b *builder) traffic(g *group, steps int) []workload.Traffic {
	traffic := make([]workload.Traffic, len(g.series))
	for i, s := range g.series {
		call := s.call(len(g.ranks))
		source := "profile"
		if isOneWay(s.word) {
			source += ", " + s.word
		}
		if s.algorithm != "" {
			source += ", " + s.algorithm
		}
		traffic[i] = workload.Traffic{Source: source, Call: call, Count: s.calls / steps, Observed: s.observed(steps)}
		switch call.Op {
		case model.AllToAllV, model.AllToAllVC:
			b.notef("The profile gives only the total that an %s sends: shares are taken as equal, and calls of like size are averaged.", call.Op)
		case model.AllGatherV, model.ReduceScatterV:
			b.notef("The profile gives only the largest share of %s calls: their size is an upper limit, and calls of like size are averaged.", call.Op)
		case model.BatchSendRecv:
			b.notef("The profile gives only the first item of a batchsendrecv: the others are not counted.")
		}
	}
	return traffic
}
