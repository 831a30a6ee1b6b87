package topology

// otherDie is the device that shares a package with this one.
func (p Place) otherDie() int { return p.Device ^ 1 }

// AfterFailover is the same ranks on a derived cluster, in which the group's rank uses the NIC of its package's
// other die. It is false if the two share a NIC already, which leaves none to move to.
func (g *Group) AfterFailover(rank int) (*Group, bool) {
	at, link := g.places[rank], g.cluster.preset.outermost().link
	derived := *g.cluster
	derived.failedOver = &at
	derived.wireAllOnDemand()
	if derived.portOf(at, link) == g.cluster.portOf(at, link) {
		return nil, false
	}
	ranks := make([]int, len(g.places))
	for i, place := range g.places {
		ranks[i] = place.Rank
	}
	return newGroup(&derived, ranks), true
}
