package engine

import "hcclsim/internal/schedule"

// rotation is a turn of the circle of ranks that changes neither the network nor any pattern. What one
// period of ranks sends, all the others send too, so the fold reads only that.
type rotation struct {
	period, turns    int32 // they multiply to the number of ranks
	ranks, resources orbits
}

// orbits says where a rotation takes each member.
type orbits struct {
	next   []int32
	firsts []int32 // one member of each orbit
}

// rotationOf finds the shortest rotation, or returns nil if there is none short of a whole turn.
func rotationOf(network Network, patterns []routed) *rotation {
	symmetric, ok := network.(Symmetric)
	ranks := int32(network.Ranks())
	if !ok || ranks < 2 {
		return nil
	}
	shortest := int32(1)
	for _, key := range patterns {
		period := schedule.PeriodOf(key.pattern, ranks)
		for step := shortest; shortest%period != 0; {
			shortest += step
		}
		if shortest == ranks {
			return nil
		}
	}
	resources := make([]int32, len(network.Resources()))
	for period := shortest; 2*period <= ranks; period += shortest {
		if ranks%period != 0 || !symmetric.Rotate(period, resources) {
			continue
		}
		next := make([]int32, ranks)
		for rank := range ranks {
			next[rank] = (rank + period) % ranks
		}
		return &rotation{period, ranks / period, orbitsOf(next), orbitsOf(resources)}
	}
	return nil
}

func orbitsOf(next []int32) orbits {
	o, visited := orbits{next: next}, make([]bool, len(next))
	for first := range int32(len(next)) {
		if !visited[first] {
			o.firsts = append(o.firsts, first)
		}
		for i := first; !visited[i]; i = next[i] {
			visited[i] = true
		}
	}
	return o
}

// complete turns what the members saw of one period into what they would have seen of all. A short
// orbit is gone round several times, since each of its members serves as many periods.
func (o orbits) complete(members []member, turns int32) {
	for _, i := range o.firsts {
		var seen uint64
		for range turns {
			seen, i = seen+members[i].seen, o.next[i]
		}
		for range turns {
			members[i].seen, i = seen, o.next[i]
		}
	}
}
