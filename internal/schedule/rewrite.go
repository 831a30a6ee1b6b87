package schedule

import "slices"

// EachStep returns a copy of the schedule in which replace has been applied to every step. It is given
// transfers that it may change.
func (s Schedule) EachStep(replace func(transfers []Transfer) Schedule) Schedule {
	if s.Kind == OneStep {
		replaced := replace(slices.Clone(s.Transfers))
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

// Flows keeps only the transfers that carry data, each as edit changes it.
func (s Schedule) Flows(edit func(*Transfer)) Schedule {
	return s.EachStep(func(transfers []Transfer) Schedule {
		return Step(slices.DeleteFunc(transfers, func(transfer Transfer) bool { return transfer.Payload == nil })...)
	}).EachTransfer(edit)
}
