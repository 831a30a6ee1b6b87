package schedule

// Periodic is a Pattern that repeats round the circle of ranks, so that one period of it tells the rest.
// Check holds a pattern to its claim.
type Periodic interface {
	// Period divides ranks. Adding it to both ends of every flow, modulo ranks, gives the same flows.
	Period(ranks int32) int32
}

// PeriodOf is a pattern's period, which is all the ranks unless it claims less.
func PeriodOf(pattern Pattern, ranks int32) int32 {
	if periodic, ok := pattern.(Periodic); ok {
		return periodic.Period(ranks)
	}
	return ranks
}

// Period implements Periodic.
func (l Local) Period(ranks int32) int32 {
	if l.First == 0 && l.Last >= ranks-1 {
		return 1
	}
	return ranks
}

func (a across) Period(ranks int32) int32 {
	switch g := a.groups; {
	case g.stride == 0 || len(g.ranks) != int(ranks):
		return ranks
	case g.stride*g.size < ranks:
		return g.stride * g.size
	default:
		return g.stride * PeriodOf(a.inner, g.size)
	}
}
