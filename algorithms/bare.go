package algorithms

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

const scheduleFlag = "--schedule"

// shape is how a group's members, in order, fill servers and superpods.
type shape struct {
	ranks              int
	servers, superpods []int
}

// bareAlgorithm is an algorithm that can be asked for by name. On a shape that it cannot run on, build says why.
type bareAlgorithm struct {
	name  string
	build func(shape) (Algorithm, *input.Error)
}

var bareAlgorithms = []bareAlgorithm{
	{"ring", onAnyShape(Ring)},
	{"double-ring", onAnyShape(DoubleRing)},
	{"mesh", onAnyShape(Mesh)},
	{"fullmesh", onAnyShape(Mesh)},
	{"H-D_R", onAnyShape(HalvingDoubling)},
	{"NHR", onAnyShape(NHR)},
	{"NHR_V1", onAnyShape(NHRV1)},
	{"NB", onAnyShape(NB)},
	{"AHC", onGroups(AHC)},
	{"AHC_BROKE", onGroups(AHCBroke)},
	{"pipeline", onEqualServers},
	{"pairwise", onAnyShape(Pairwise)},
	{"star", onAnyShape(star)},
	{"rhd", onPowerOfTwo(nearestFirst)},
	{"rhd-far", onPowerOfTwo(HalvingDoubling)},
	{"direct", onAnyShape(func() Algorithm { return Algorithm{AllToAll: Mesh().AllToAll} })},
}

// BareNames lists the names that Bare knows.
func BareNames() []string {
	names := make([]string, len(bareAlgorithms))
	for i, known := range bareAlgorithms {
		names[i] = known.name
	}
	return names
}

// Bare is one named algorithm over a group, as flows of equal slices and nothing else: no handshakes,
// local work or alignment. The name may be in any case. Errors are of type *input.Error.
// The group has so many members in each server and in each superpod, which the pipeline and AHC need to know.
// AHC's groups are the superpods, or the servers if there are not several superpods.
func Bare(name string, call model.Call, servers, superpods []int) (schedule.Schedule, error) {
	algorithm, err := Named(name, servers, superpods)
	if err != nil {
		return schedule.Schedule{}, input.InFlag(err, scheduleFlag)
	}
	group := shapeOf(servers, superpods)
	d, err := BareData(call, group.ranks)
	if err != nil {
		return schedule.Schedule{}, err
	}
	build := algorithm.For(call.Op)
	if build == nil {
		return schedule.Schedule{}, &input.Error{
			Field: scheduleFlag, Problem: fmt.Sprintf("%s has no %s", algorithm.Name, call.Op), Fix: suggestBare(call.Op, group),
		}
	}
	return FlowsOnly(build(d)), nil
}

// Named is the algorithm of one of BareNames, on a group as for Bare.
func Named(name string, servers, superpods []int) (Algorithm, error) {
	index := slices.IndexFunc(bareAlgorithms, func(known bareAlgorithm) bool { return strings.EqualFold(known.name, name) })
	if index < 0 {
		return Algorithm{}, input.Unknown("schedule", name, BareNames())
	}
	known := bareAlgorithms[index]
	algorithm, err := known.build(shapeOf(servers, superpods))
	if err != nil {
		err.Problem = known.name + " " + err.Problem
		return Algorithm{}, err
	}
	algorithm.Name = known.name
	return algorithm, nil
}

// BareData is what an algorithm works on when it runs a call over all the ranks, in equal slices.
func BareData(call model.Call, ranks int) (Data, error) {
	fault := &input.Error{Field: scheduleFlag}
	switch {
	case ranks < 1:
		fault.Problem, fault.Fix = "the group has no ranks", "choose a group of at least one"
	case call.Root < 0 || call.Root >= ranks:
		fault.Problem, fault.Fix = fmt.Sprintf("root %d is not among the %d ranks", call.Root, ranks), fmt.Sprintf("use a root from 0 to %d", ranks-1)
	case call.Counts != nil:
		fault.Problem, fault.Fix = "a bare schedule moves equal slices", "leave out the counts, or "+scheduleFlag
	default:
		return Data{Ranks: ranks, Bytes: schedule.Volume(call.Buffer(ranks)), Root: call.Root, RDMA: true, even: true}, nil
	}
	return Data{}, fault
}

func shapeOf(servers, superpods []int) shape {
	group := shape{servers: servers, superpods: superpods}
	for _, members := range servers {
		group.ranks += members
	}
	return group
}

// suggestBare names the algorithms that can run the op on the group.
func suggestBare(op model.Op, group shape) string {
	var names []string
	for _, known := range bareAlgorithms {
		if algorithm, err := known.build(group); err == nil && algorithm.For(op) != nil {
			names = append(names, known.name)
		}
	}
	if names == nil {
		return "leave out " + scheduleFlag
	}
	return "use one of " + strings.Join(names, ", ")
}

func onAnyShape(algorithm func() Algorithm) func(shape) (Algorithm, *input.Error) {
	return func(shape) (Algorithm, *input.Error) { return algorithm(), nil }
}

func onPowerOfTwo(algorithm func() Algorithm) func(shape) (Algorithm, *input.Error) {
	return func(s shape) (Algorithm, *input.Error) {
		if s.ranks&(s.ranks-1) != 0 {
			return Algorithm{}, &input.Error{
				Problem: fmt.Sprintf("needs a power of two of ranks, not %d", s.ranks),
				Fix:     "use H-D_R or NHR, which take any number",
			}
		}
		return algorithm(), nil
	}
}

func onGroups(algorithm func(sizes []int) Algorithm) func(shape) (Algorithm, *input.Error) {
	return func(s shape) (Algorithm, *input.Error) {
		switch {
		case len(s.superpods) > 1:
			return algorithm(s.superpods), nil
		case len(s.servers) > 1:
			return algorithm(s.servers), nil
		default:
			return Algorithm{}, &input.Error{Problem: "needs ranks in several servers or superpods", Fix: "use NHR, which it runs inside each"}
		}
	}
}

func onEqualServers(s shape) (Algorithm, *input.Error) {
	if len(s.servers) < 2 || slices.Min(s.servers) != slices.Max(s.servers) {
		return Algorithm{}, &input.Error{
			Problem: "needs several servers with equally many ranks", Fix: "choose such a group, or use ring or mesh",
		}
	}
	return Pipeline(len(s.servers), s.servers[0]), nil
}

// FlowsOnly drops local work and bare handshakes, and all overhead from the transfers that are left.
func FlowsOnly(s schedule.Schedule) schedule.Schedule {
	return s.Flows(func(transfer *schedule.Transfer) { transfer.Overhead = schedule.Overhead{} })
}
