package taskreplay

import (
	"math"
	"slices"

	"hcclsim/model"
)

// flows are the transfers under way, which share their resources max-min fairly.
type flows struct {
	machine    *Machine
	numbers    map[resource]int
	capacities []float64
	active     []*flow
	stale      bool // the rates must be solved again
}

type flow struct {
	route      []int
	left, rate float64
	ended      func()
}

func (f *flows) start(link model.Link, from, to int, bytes model.Bytes, ended func()) {
	started := &flow{left: float64(bytes), ended: ended}
	for _, r := range f.machine.route(link, from, to) {
		if _, known := f.numbers[r]; !known {
			f.numbers[r], f.capacities = len(f.capacities), append(f.capacities, f.machine.capacity(r))
		}
		started.route = append(started.route, f.numbers[r])
	}
	f.active, f.stale = append(f.active, started), true
}

// solve is progressive filling: the flows of the tightest resources get their share, and the rest is shared again.
func (f *flows) solve() {
	room, users := slices.Clone(f.capacities), make([]float64, len(f.capacities))
	for open := slices.Clone(f.active); len(open) > 0; {
		clear(users)
		for _, one := range open {
			for _, r := range one.route {
				users[r]++
			}
		}
		least := math.Inf(1)
		for _, one := range open {
			one.rate = math.Inf(1)
			for _, r := range one.route {
				one.rate = min(one.rate, room[r]/users[r])
			}
			least = min(least, one.rate)
		}
		open = slices.DeleteFunc(open, func(one *flow) bool {
			if one.rate > least*(1+1e-9) {
				return false
			}
			for _, r := range one.route {
				room[r] -= one.rate
			}
			return true
		})
	}
	f.stale = false
}

// untilNextEnd is infinite when nothing flows.
func (f *flows) untilNextEnd() model.Time {
	if f.stale {
		f.solve()
	}
	soonest := math.Inf(1)
	for _, one := range f.active {
		soonest = min(soonest, one.left/one.rate)
	}
	return model.Time(soonest)
}

// advance moves the flows on, and returns those that have ended.
func (f *flows) advance(by model.Time) (ended []*flow) {
	const instant = 1e-7
	f.active = slices.DeleteFunc(f.active, func(one *flow) bool {
		if one.left -= one.rate * float64(by); one.left > one.rate*instant {
			return false
		}
		ended, f.stale = append(ended, one), true
		return true
	})
	return ended
}
