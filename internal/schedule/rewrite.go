package schedule

import "slices"

// EachStep returns a copy of the schedule in which replace has been applied to every step. It is given
// legs that it may change.
func (s Schedule) EachStep(replace func(legs []Leg) Schedule) Schedule {
	if s.Kind == OneStep {
		replaced := replace(slices.Clone(s.Legs))
		if s.Phase != "" {
			replaced.Phase = s.Phase
		}
		return replaced
	}
	var parts []Schedule
	for _, part := range s.Parts {
		if part = part.EachStep(replace); !part.Empty() {
			parts = append(parts, part)
		}
	}
	if parts == nil {
		return Schedule{}
	}
	s.Parts = parts
	return s
}

// Transfers keeps only the legs that carry data, each as edit changes it.
func (s Schedule) Transfers(edit func(*Leg)) Schedule {
	return s.EachStep(func(legs []Leg) Schedule {
		return Step(slices.DeleteFunc(legs, func(leg Leg) bool { return leg.Cargo == nil })...)
	}).EachLeg(edit)
}
