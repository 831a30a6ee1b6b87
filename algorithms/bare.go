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
	group := shape{servers: servers, superpods: superpods}
	for _, members := range servers {
		group.ranks += members
	}
	build, err := bareForm(name, call, group)
	if err != nil {
		err.Field = scheduleFlag
		return schedule.Schedule{}, err
	}
	d := Data{Ranks: group.ranks, Bytes: schedule.Volume(call.Buffer(group.ranks)), Root: call.Root, RDMA: true, even: true}
	return flowsOnly(build(d)), nil
}

func bareForm(name string, call model.Call, group shape) (form, *input.Error) {
	index := slices.IndexFunc(bareAlgorithms, func(known bareAlgorithm) bool { return strings.EqualFold(known.name, name) })
	if index < 0 {
		return nil, input.Unknown("schedule", name, BareNames())
	}
	name = bareAlgorithms[index].name
	switch {
	case group.ranks < 1:
		return nil, &input.Error{Problem: "the group has no ranks", Fix: "choose a group of at least one"}
	case call.Root < 0 || call.Root >= group.ranks:
		return nil, &input.Error{
			Problem: fmt.Sprintf("root %d is not among the %d ranks", call.Root, group.ranks),
			Fix:     fmt.Sprintf("use a root from 0 to %d", group.ranks-1),
		}
	case call.Counts != nil:
		return nil, &input.Error{Problem: "a bare schedule moves equal slices", Fix: "leave out the counts, or " + scheduleFlag}
	}
	algorithm, err := bareAlgorithms[index].build(group)
	if err != nil {
		err.Problem = name + " " + err.Problem
		return nil, err
	}
	if build := algorithm.For(call.Op); build != nil {
		return build, nil
	}
	return nil, &input.Error{Problem: fmt.Sprintf("%s has no %s", name, call.Op), Fix: suggestBare(call.Op, group)}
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

// flowsOnly drops local work and bare handshakes, and all overhead from the transfers that are left.
func flowsOnly(s schedule.Schedule) schedule.Schedule {
	return s.Flows(func(transfer *schedule.Transfer) { transfer.Overhead = schedule.Overhead{} })
}
