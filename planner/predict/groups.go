package predict

import (
	"cmp"
	"fmt"
	"slices"

	"hcclsim/algorithms"
	"hcclsim/internal/engine"
	"hcclsim/internal/input"
	"hcclsim/internal/schedule"
	"hcclsim/topology"
)

// groupClass is the groups that the library treats alike, so that one schedule serves them all.
type groupClass struct {
	shape  string
	first  *Predictor // of its first group, alone
	lists  [][]int    // in the ranks of the union of all groups
	groups *schedule.Groups
}

// ForGroups makes a Predictor whose replays run each call on all the groups at once, so that they contend
// for links, and whose times are those of the slowest group. The groups are disjoint and equally large, with
// ascending ranks, but may lie differently over servers. It names what runs on the most widely spread one.
func ForGroups(cluster *topology.Cluster, groups [][]int, options Options) (*Predictor, error) {
	ranks, err := unionOf(groups)
	if err != nil {
		return nil, err
	}
	groupClasses, err := groupClassesOf(cluster, groups, ranks, options)
	if err != nil {
		return nil, err
	}
	p := New(groupClasses[0].first.group, options)
	if len(groups) == 1 {
		return p, nil
	}
	if p.network, err = cluster.GroupOf(ranks); err != nil {
		return nil, err
	}
	p.fabric = newFabric(p.network, p.group, options)
	p.groupClasses, p.engine = groupClasses, engine.New(p.network, engine.Options{NoShortcuts: options.NoShortcuts})
	return p, nil
}

// Alone is the Predictor of the most widely spread group, with no other running.
func (p *Predictor) Alone() *Predictor {
	if p.groupClasses == nil {
		return p
	}
	return p.groupClasses[0].first
}

func unionOf(groups [][]int) ([]int, error) {
	if len(groups) == 0 {
		return nil, &input.Error{Problem: "there is no group", Fix: "list at least one"}
	}
	for _, group := range groups {
		if len(group) != len(groups[0]) {
			return nil, &input.Error{
				Problem: fmt.Sprintf("groups of %d and %d ranks cannot make the same call", len(groups[0]), len(group)), Fix: "give them one size",
			}
		}
	}
	ranks := slices.Concat(groups...)
	slices.Sort(ranks)
	for i := 1; i < len(ranks); i++ {
		if ranks[i] == ranks[i-1] {
			return nil, &input.Error{Problem: fmt.Sprintf("rank %d is listed twice", ranks[i]), Fix: "groups that run at once must be disjoint"}
		}
	}
	return ranks, nil
}

// groupClassesOf sorts the groups by shape, the most widely spread first.
func groupClassesOf(cluster *topology.Cluster, groups [][]int, union []int, options Options) ([]groupClass, error) {
	var groupClasses []groupClass
	for _, ranks := range groups {
		group, err := cluster.GroupOf(ranks)
		if err != nil {
			return nil, err
		}
		alone := New(group, options)
		shape := alone.shape()
		i := slices.IndexFunc(groupClasses, func(c groupClass) bool { return c.shape == shape })
		if i < 0 {
			i, groupClasses = len(groupClasses), append(groupClasses, groupClass{shape: shape, first: alone})
		}
		list := make([]int, len(ranks))
		for member, rank := range ranks {
			list[member], _ = slices.BinarySearch(union, rank)
		}
		groupClasses[i].lists = append(groupClasses[i].lists, list)
	}
	for i := range groupClasses {
		groupClasses[i].groups = schedule.NewGroups(len(union), groupClasses[i].lists)
	}
	slices.SortStableFunc(groupClasses, func(a, b groupClass) int {
		wide, narrow := b.first.Spread(), a.first.Spread()
		return cmp.Or(cmp.Compare(wide.Superpods, narrow.Superpods), cmp.Compare(wide.Servers, narrow.Servers))
	})
	return groupClasses, nil
}

// shape is equal for groups on which every call has the same schedule. A library that does not say what
// it reads of a group is taken to read the devices too.
func (p *Predictor) shape() string {
	layout := p.group.Layout()
	shape := fmt.Sprint(layout.RanksPerServer(), layout.RanksPerSuperpod())
	if library, err := p.library(); err == nil {
		if shaped, ok := library.(algorithms.Shaped); ok {
			return shape + shaped.Shape()
		}
	}
	devices := make([]int, p.Ranks())
	for rank := range devices {
		devices[rank] = p.group.Place(rank).Device
	}
	return shape + fmt.Sprint(devices)
}

// Spread is how many servers and superpods a group's ranks lie in.
type Spread struct {
	Servers   int `json:"servers"`   // how many the group spans
	Superpods int `json:"superpods"` // likewise
}

// Spread says how widely the group lies.
func (p *Predictor) Spread() Spread {
	layout := p.group.Layout()
	return Spread{Servers: len(layout.Servers()), Superpods: len(layout)}
}

// onEveryGroupClass asks what each shape of group runs. The first answers, with the others alongside.
func (p *Predictor) onEveryGroupClass(ask func(alone *Predictor) (algorithms.Run, error)) (algorithms.Run, error) {
	runs := make([]algorithms.Run, len(p.groupClasses))
	for i, c := range p.groupClasses {
		var err error
		if runs[i], err = ask(c.first); err != nil {
			return algorithms.Run{}, err
		}
	}
	runs[0].Alongside = runs[1:]
	return runs[0], nil
}

// steps builds the run's schedule on every group, and the launch of a rank of the busiest.
func (p *Predictor) steps(run algorithms.Run) (schedule.Schedule, launch) {
	own := run.Schedule()
	start := launch{driver: run.Driver, tasks: own.Tasks(), streams: own.CopyStreams(), ranks: p.Ranks(), servers: p.servers()}
	if p.groupClasses == nil {
		return own, start
	}
	parts := []schedule.Schedule{schedule.Across(p.groupClasses[0].groups, own, sameSlot)}
	for i, other := range run.Alongside {
		steps := other.Schedule()
		start.tasks, start.streams = max(start.tasks, steps.Tasks()), max(start.streams, steps.CopyStreams())
		parts = append(parts, schedule.Across(p.groupClasses[i+1].groups, steps, sameSlot))
	}
	return schedule.Sequence(parts...), start // on disjoint ranks, so they overlap in time
}

func sameSlot(_, slot int) []schedule.Chunk { return schedule.Slots(slot, 1) }
