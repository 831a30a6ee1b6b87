package topology

import "slices"

// Layout is how a group's ranks fall into superpods and servers, in rank order. It lists only those that hold
// a rank of the group, so it is never empty. The places are the group's own, and must not be changed.
type Layout []Superpod

// Superpod is the servers of one superpod that hold ranks of a group.
type Superpod []Server

// Server is a group's ranks in one server.
type Server []Place

// Layout sorts the group's ranks into superpods and servers.
func (g *Group) Layout() Layout {
	var layout Layout
	for _, pod := range splitBy(g.places, func(at Place) int { return at.Superpod }) {
		layout = append(layout, splitBy(pod, func(at Place) int { return at.Server }))
	}
	return layout
}

// Split takes every span neighbouring devices for a server of their own, as a library does with each mesh of a server.
func (l Layout) Split(span int) Layout {
	split := make(Layout, len(l))
	for i, pod := range l {
		for _, server := range pod {
			split[i] = append(split[i], splitBy(server, func(at Place) int { return at.Device / span })...)
		}
	}
	return split
}

// splitBy cuts places wherever their key changes.
func splitBy(places []Place, key func(Place) int) (parts []Server) {
	for first, end := range runs(places, key) {
		parts = append(parts, places[first:end:end])
	}
	return parts
}

// Servers lists the servers of all the superpods.
func (l Layout) Servers() []Server { return slices.Concat(l...) }

// Ranks lists the ranks, by their numbers in the cluster.
func (l Layout) Ranks() (ranks []int) {
	for _, at := range slices.Concat(l.Servers()...) {
		ranks = append(ranks, at.Rank)
	}
	return ranks
}

// RanksPerServer counts the ranks in each server.
func (l Layout) RanksPerServer() []int { return lengths(l.Servers()) }

// ServersPerSuperpod counts the servers in each superpod.
func (l Layout) ServersPerSuperpod() []int { return lengths(l) }

// RanksPerSuperpod counts the ranks in each superpod.
func (l Layout) RanksPerSuperpod() []int {
	counts := make([]int, len(l))
	for i, pod := range l {
		for _, server := range pod {
			counts[i] += len(server)
		}
	}
	return counts
}

// SpansSuperpods reports whether there are several superpods.
func (l Layout) SpansSuperpods() bool { return len(l) > 1 }

// EqualServers reports whether all servers hold equally many ranks.
func (l Layout) EqualServers() bool { return allEqual(l.RanksPerServer()) }

// EqualSuperpods reports whether all superpods hold equally many servers.
func (l Layout) EqualSuperpods() bool { return allEqual(l.ServersPerSuperpod()) }

// EqualSuperpodRanks reports whether all superpods hold equally many ranks.
func (l Layout) EqualSuperpodRanks() bool { return allEqual(l.RanksPerSuperpod()) }

func lengths[List ~[]E, E any](lists []List) []int {
	counts := make([]int, len(lists))
	for i, list := range lists {
		counts[i] = len(list)
	}
	return counts
}

func allEqual(counts []int) bool { return slices.Min(counts) == slices.Max(counts) }
