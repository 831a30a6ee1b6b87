package engine

import (
	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// Network is the links that a schedule runs on. Its methods must be safe for concurrent use.
type Network interface {
	// Ranks is how many ranks there are; they are numbered from 0.
	Ranks() int
	// Resources lists everything that flows share. The engine does not change the slice.
	Resources() []Resource
	// Route writes the way from src to dst into route, over the given kind of link or, for model.NoLink,
	// the best one. A rank's route to itself is its memory. It is called for every flow, so it must be quick.
	Route(src, dst int32, via model.Link, route *Route)
}

// Symmetric is a Network that may look the same when its ranks, taken as a circle, are rotated.
type Symmetric interface {
	// Rotate reports whether adding by to both ends of any route, modulo the ranks, keeps its path and turns
	// each of its resources r into an equal one, next[r]. It fills next, which has a place for every resource.
	Rotate(by int32, next []int32) bool
}

// Resource is one direction of a link, a rank's memory, or a rank's inflow.
type Resource struct {
	Link    model.Link
	Nominal model.Rate // after any degradation
}

// Inflow is the resource that the flows into one rank share, whichever link brings them. It is no link and has
// no rate of its own: the cost model gives that, and its Nominal counts ranks.
func Inflow() Resource { return Resource{Link: inflowLink, Nominal: 1} }

const inflowLink = model.NoLink

// MaxHops is the most resources that a route may hold.
const MaxHops = 4

// Route is the resources that a flow uses, all of its path's kind of link but for the receiver's Inflow.
type Route struct {
	// QueuePair is the flow's. The caller of Network.Route sets it, and the network the rest.
	QueuePair uint8
	Path      Path
	Hops      uint8 // how many entries of Resources are in use
	Resources [MaxHops]int32
}

// Path is all that a price may depend on, of the way that a flow takes.
type Path struct {
	Link           model.Link
	BetweenServers bool
}

// CostModel prices a replay. Capacities never change within one.
type CostModel interface {
	// Efficiency is the share of its nominal rate that a kind of link reaches. It must be positive.
	Efficiency(link model.Link) float64
	// Inflow is the most that passes each Inflow resource; 0 for no limit.
	Inflow() model.Rate
	// Price is what each flow of the transfer pays on the path.
	Price(transfer *schedule.Transfer, path Path) Price
}

// Price is a flow's cost beyond its share of the links.
type Price struct {
	Wait     model.Time // before it flows, using no link
	Cap      model.Rate // its own highest rate; 0 for none
	Least    model.Time // the shortest time that it flows for, however few its bytes
	Slowdown float64    // the share of extra bytes that it is charged for
}
