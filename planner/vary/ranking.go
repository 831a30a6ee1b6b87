package vary

import (
	"cmp"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Ranking orders the cases that have a time, and says which differences the ranges bear out. Cases go by their index.
type Ranking struct {
	Fastest int      `json:"fastest"` // the case with the lowest estimate
	Alike   []Place  `json:"alike"`   // the cases that cannot be told apart from it, the fastest first
	Slower  []Place  `json:"slower"`  // the others, likewise
	Effects []Effect `json:"effects"` // of each value, where several keys are varied
}

// Place is a case behind the fastest.
type Place struct {
	Case  int     `json:"case"`  // its index
	Ratio float64 `json:"ratio"` // its time over the fastest's
}

// Effect is what a value does in place of its key's first, over all the values of the other keys.
type Effect struct {
	Axis  int     `json:"axis"`  // the key's index in `vary`
	Value string  `json:"value"` // as it was given
	Least float64 `json:"least"` // the lowest ratio of the times
	Most  float64 `json:"most"`  // and the highest
	Apart bool    `json:"apart"` // some of these pairs can be told apart
}

// measure is what cases are ranked by.
type measure struct {
	times []model.Time // by case; 0 for one that takes no part
	apart func(faster, slower int) bool
}

// byRanges tells two cases apart if the gap between them exceeds their ranges joined in quadrature. That takes their errors
// as independent, and so is on the safe side where they err alike.
func byRanges(estimates []predict.Estimate) measure {
	distance := func(from, to model.Time) float64 { return math.Log(float64(to / from)) }
	m := measure{apart: func(faster, slower int) bool {
		a, b := estimates[faster], estimates[slower]
		return a.Time > 0 && b.Time > 0 && !sameTime(a.Time, b.Time) &&
			distance(a.Time, b.Time) > math.Hypot(distance(a.Time, a.High), distance(b.Low, b.Time))
	}}
	for _, e := range estimates {
		m.times = append(m.times, e.Time)
	}
	return m
}

// rank is nil if no case has a time.
func (m measure) rank(axes []Axis, variants []*Variant) *Ranking {
	var order []int
	for i, time := range m.times {
		if time > 0 {
			order = append(order, i)
		}
	}
	if order == nil {
		return nil
	}
	slices.SortStableFunc(order, func(a, b int) int {
		if sameTime(m.times[a], m.times[b]) {
			return 0
		}
		return cmp.Compare(m.times[a], m.times[b])
	})
	r := &Ranking{Fastest: order[0], Alike: []Place{}, Slower: []Place{}, Effects: []Effect{}}
	for _, i := range order[1:] {
		if place := (Place{i, float64(m.times[i] / m.times[r.Fastest])}); m.apart(r.Fastest, i) {
			r.Slower = append(r.Slower, place)
		} else {
			r.Alike = append(r.Alike, place)
		}
	}
	for i, axis := range axes {
		for _, value := range axis.Values[1:] {
			if e := m.effect(variants, i, axis.Values[0], value); e.Most > 0 && len(axis.Values) < len(variants) {
				r.Effects = append(r.Effects, e)
			}
		}
	}
	return r
}

func (m measure) effect(variants []*Variant, axis int, first, value string) Effect {
	e := Effect{Axis: axis, Value: value}
	for a, before := range variants {
		for b, after := range variants {
			if before.Values[axis] != first || after.Values[axis] != value || !before.differsOnlyIn(axis, after) || m.times[a]*m.times[b] == 0 {
				continue
			}
			ratio := float64(m.times[b] / m.times[a])
			e.Least, e.Most = min(cmp.Or(e.Least, ratio), ratio), max(e.Most, ratio)
			e.Apart = e.Apart || m.apart(a, b) || m.apart(b, a)
		}
	}
	return e
}

func sameTime(a, b model.Time) bool {
	const rounding = 1e-9
	return max(a-b, b-a) <= rounding*a
}
