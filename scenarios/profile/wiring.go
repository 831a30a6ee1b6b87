package profile

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/model"
)

// wiring is whom a rank's tasks or its matrix show it to deal with in a group.
type wiring struct {
	links map[route]load
}

// route is a link between two places in a group. The first is that of the rank which recorded it.
type route struct {
	from, to int
	kind     model.Link
}

type load struct {
	bytes model.Bytes
	time  model.Time
}

// linkKind reads a matrix's transport type, or a task's link type.
func linkKind(name []byte) model.Link {
	switch string(name) {
	case "HCCS", "HCCS_SW":
		return model.HCCS
	case "RDMA", "ROCE", "STANDARD_ROCE":
		return model.RoCE
	case "PCIE":
		return model.PCIe
	case "SIO":
		return model.SIO
	}
	return model.NoLink
}

func (w *wiring) addLink(l Link) {
	if w.links == nil {
		w.links = map[route]load{}
	}
	at := route{l.From, l.To, l.Kind}
	sum := w.links[at]
	if l.Bytes > 0 && l.Bytes < 1<<60-sum.bytes && l.Time > 0 && l.Time < 1e15 {
		sum = load{sum.bytes + l.Bytes, sum.time + l.Time}
	}
	w.links[at] = sum
}

// addTasks is addLink for tasks. One on RoCE lasts only as long as posting it, so it shows the peer and no more.
func (w *wiring) addTasks(l Link) {
	if l.Kind == model.RoCE {
		l.Bytes = 0
	}
	w.addLink(l)
}

func (w *wiring) merge(other wiring) {
	for at, sum := range other.links {
		w.addLink(Link{From: at.from, To: at.to, Kind: at.kind, Bytes: sum.bytes, Time: sum.time})
	}
}

// place is the rank's number within the group, or unknown.
func (w *wiring) place() int {
	place := unknown
	for at := range w.links {
		if place != unknown && at.from != place {
			return unknown
		}
		place = at.from
	}
	return place
}

// reach is the least size that the group can have. It is whole if the rank dealt with every place below it and with none
// over RoCE, which is a mesh inside one server. Fewer than four places may be neighbours in a larger group.
func (w *wiring) reach() (size int, whole bool) {
	places, remote := map[int]bool{}, false
	for at := range w.links {
		places[at.from], places[at.to] = true, true
		size, remote = max(size, at.from+1, at.to+1), remote || at.kind == model.RoCE
	}
	return size, size >= 4 && len(places) == size && !remote
}

// contact is a task that dealt with another rank.
type contact struct {
	start model.Time
	peer  int
}

// findPeers gives each send and receive the rank that its tasks dealt with, if that is one rank.
func (s *stream) findPeers(contacts []contact) {
	byStart := func(c contact, start model.Time) int { return cmp.Compare(c.start, start) }
	slices.SortFunc(contacts, func(a, b contact) int { return byStart(a, b.start) })
	for i := range s.calls {
		call := &s.calls[i]
		if !s.kindOf(call).pointToPoint() {
			continue
		}
		first, _ := slices.BinarySearchFunc(contacts, call.start, byStart)
		end, _ := slices.BinarySearchFunc(contacts, call.start+call.duration, byStart)
		if first < end && !slices.ContainsFunc(contacts[first:end], func(c contact) bool { return c.peer != contacts[first].peer }) {
			call.setPeer(contacts[first].peer)
		}
	}
}

func (r *record) setPeer(place int) {
	if place >= 0 && place <= math.MaxInt16 {
		r.peer = int16(place)
	}
}
