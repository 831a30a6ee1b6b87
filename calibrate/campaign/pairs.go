package campaign

import (
	"cmp"
	"slices"

	"hcclsim/topology"
)

// floorPlan says where a cluster's servers stand.
type floorPlan struct {
	servers []topology.Server
	perLeaf int
	// room is how many of a leaf's servers can use its uplinks at once, each as if it were alone.
	room int
}

func floorPlanOf(cluster *topology.Cluster) floorPlan {
	f := floorPlan{servers: cluster.All().Layout().Servers(), perLeaf: 1, room: 1}
	if fabric := cluster.Describe().Fabric; fabric != nil {
		f.perLeaf = fabric.ServersPerLeaf
		f.room = max(1, int(float64(f.perLeaf)/max(1, fabric.Oversubscription)))
	}
	return f
}

func (f floorPlan) leaf(server int) int     { return server / f.perLeaf }
func (f floorPlan) superpod(server int) int { return f.servers[server][0].Superpod }

// rings gives each server two partners in its own run of servers with one key, or one where the run has only two.
// Every other pair comes first, so that two rounds hold them, or three if the run is odd.
func (f floorPlan) rings(key func(server int) int) (pairs [][]int) {
	for first, end := 0, 0; first < len(f.servers); first = end {
		for end < len(f.servers) && key(end) == key(first) {
			end++
		}
		for parity := range 2 {
			for a := first + parity; a+1 < end; a += 2 {
				pairs = append(pairs, []int{a, a + 1})
			}
		}
		if end-first > 2 {
			pairs = append(pairs, []int{first, end - 1})
		}
	}
	return pairs
}

// pairing chooses pairs one by one.
type pairing struct {
	floorPlan
	pairs    [][]int
	partners [][]int
	joins    map[[2]int]int // how many pairs join two leaves
}

func (f floorPlan) pairing(pairs [][]int) *pairing {
	p := &pairing{floorPlan: f, partners: make([][]int, len(f.servers)), joins: map[[2]int]int{}}
	for _, pair := range pairs {
		p.add(pair[0], pair[1])
	}
	return p
}

func (p *pairing) leaves(a, b int) [2]int { return [2]int{p.leaf(min(a, b)), p.leaf(max(a, b))} }

func (p *pairing) add(a, b int) {
	p.pairs = append(p.pairs, []int{min(a, b), max(a, b)})
	p.partners[a], p.partners[b] = append(p.partners[a], b), append(p.partners[b], a)
	p.joins[p.leaves(a, b)]++
}

// match gives a server one more partner: one that has few, on a leaf that its own has met least, and far away,
// so that the last servers are not left with their neighbours.
func (p *pairing) match(a int, allowed func(b int) bool) {
	best, count := -1, len(p.servers)
	for step := range count {
		b := (a + count/2 + step) % count
		if b == a || !allowed(b) || slices.Contains(p.partners[a], b) {
			continue
		}
		if best < 0 || cmp.Or(len(p.partners[b])-len(p.partners[best]), p.joins[p.leaves(a, b)]-p.joins[p.leaves(a, best)]) < 0 {
			best = b
		}
	}
	if best >= 0 {
		p.add(a, best)
	}
}

// overNICs pairs each server with two others at least, and each leaf with two others. Where apart is true for two servers,
// they talk through their NICs. Pairs inside a leaf are what tells a slow uplink from slow servers.
func (f floorPlan) overNICs(apart func(a, b int) bool) [][]int {
	p := f.pairing(slices.DeleteFunc(f.rings(f.leaf), func(pair []int) bool { return !apart(pair[0], pair[1]) }))
	loads := func(server int) bool { return server%f.perLeaf < max(2, f.room) } // enough of them to fill the uplinks
	for a := range f.servers {
		if loads(a) && !slices.ContainsFunc(p.partners[a], func(b int) bool { return f.leaf(a) != f.leaf(b) }) {
			p.match(a, func(b int) bool { return loads(b) && apart(a, b) && f.leaf(a) != f.leaf(b) })
		}
	}
	for wanted := 1; wanted <= 2; wanted++ {
		for a := range f.servers {
			if len(p.partners[a]) < wanted {
				p.match(a, func(b int) bool { return apart(a, b) })
			}
		}
	}
	return p.pairs
}

// covering picks few of the pairs, so that every server is in one.
func covering(pairs [][]int) (picked [][]int) {
	covered := map[int]bool{}
	for _, bothNew := range []bool{true, false} {
		for _, pair := range pairs {
			if a, b := !covered[pair[0]], !covered[pair[1]]; a && b || !bothNew && (a || b) {
				picked, covered[pair[0]], covered[pair[1]] = append(picked, pair), true, true
			}
		}
	}
	return picked
}

// rounds puts each run into the first round in which its servers are free, and their uplinks have room.
type rounds struct {
	floorPlan
	busy, load []map[int]int // by server, and by leaf
}

// take returns the round, from 1.
func (r *rounds) take(servers []int, overNICs bool) int {
	crosses := overNICs && r.leaf(servers[0]) != r.leaf(slices.Max(servers))
	for round := 0; ; round++ {
		if round == len(r.busy) {
			r.busy, r.load = append(r.busy, map[int]int{}), append(r.load, map[int]int{})
		}
		if slices.ContainsFunc(servers, func(s int) bool { return r.busy[round][s] > 0 || crosses && r.load[round][r.leaf(s)] >= r.room }) {
			continue
		}
		for _, s := range servers {
			if r.busy[round][s]++; crosses {
				r.load[round][r.leaf(s)]++
			}
		}
		return round + 1
	}
}
