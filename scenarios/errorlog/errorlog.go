// Package errorlog finds the errors of HCCL and of the MoE operators in a job's logs.
// It streams them, and its memory does not grow with their size.
package errorlog

import (
	"cmp"
	"slices"
)

// These bound what is kept of a log, whatever it holds.
const (
	mostVariants  = 5       // groups of one code, such as one for each port
	mostCodes     = 100     // codes that the catalogue lacks
	mostReporters = 1 << 14 // ranks, and processes, of one group
	longestQuote  = 400
)

// Group is one error, with all its repeats.
type Group struct {
	Kind
	// File, Line and Quote are those of the first report or, for a short buffer, of the one that asks for most.
	File  string
	Line  int
	Quote string
	Facts Facts

	Count     int
	Files     int      // the logs that have it
	Ranks     []int    // ascending; those that a launcher's prefix names
	Processes []string // ascending; the reporters whose rank is not given
	Awaited   []int    // ascending; the ranks that the reports waited for

	variant        string
	file, lastFile int // positions among the logs: of File, and of the latest report
}

// Errors collects the errors of one job's logs. The zero value is ready for Read.
type Errors struct {
	groups []*Group
	files  int
}

// Groups lists the errors, causes first. A line that only says that a call failed is left out once another gives a reason.
func (e *Errors) Groups() []Group {
	explained := slices.ContainsFunc(e.groups, func(g *Group) bool { return g.Role != Wrapper && g.Role != Foreign })
	var groups []Group
	for _, g := range e.groups {
		if g.Role != Wrapper || !explained {
			groups = append(groups, *g)
		}
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.file, b.file), cmp.Compare(a.Line, b.Line))
	})
	return groups
}

func (e *Errors) add(file string, r *report) {
	facts := factsOf(r.kind.Topic, r.text)
	if facts.Port == npuPort { // older releases have one code for both ports
		code := r.kind.Code
		r.kind = kindOf(npuPortCode)
		r.kind.Code = code
	}
	g := e.groupOf(r.kind, variantOf(r, facts))
	if g == nil {
		return
	}
	first := g.Count == 0 || g.file == e.files && r.line < g.Line // a later report may be complete sooner
	if g.Role == Foreign && g.Quote != r.quote {                  // of these, only the first is kept
		if !first {
			return
		}
		*g = Group{Kind: g.Kind}
	}
	if more := facts.Window.NeededMB - g.Facts.Window.NeededMB; more > 0 || more == 0 && first {
		g.File, g.file, g.Line, g.Quote, g.Facts = file, e.files, r.line, r.quote, facts
	}
	g.Facts.Port = cmp.Or(g.Facts.Port, facts.Port)
	g.Count += 1 + r.repeats
	if g.lastFile != e.files {
		g.Files, g.lastFile = g.Files+1, e.files
	}
	switch {
	case r.from.ranked:
		g.Ranks = insert(g.Ranks, r.from.rank)
	case r.from.process != "":
		g.Processes = insert(g.Processes, r.from.process)
	}
	for _, rank := range facts.awaited {
		g.Awaited = insert(g.Awaited, rank)
	}
}

// groupOf finds or makes a report's group. Variants beyond the limit are counted with the last one, and a code beyond it gets nil.
func (e *Errors) groupOf(kind Kind, variant string) *Group {
	var last *Group
	variants, unknown := 0, 0
	for _, g := range e.groups {
		if g.Role == NotUnderstood {
			unknown++
		}
		if g.Code == kind.Code {
			if g.variant == variant {
				return g
			}
			last, variants = g, variants+1
		}
	}
	if variants >= mostVariants || kind.Role == NotUnderstood && unknown >= mostCodes {
		return last
	}
	e.groups = append(e.groups, &Group{Kind: kind, variant: variant})
	return e.groups[len(e.groups)-1]
}

func insert[T cmp.Ordered](sorted []T, item T) []T {
	if at, found := slices.BinarySearch(sorted, item); !found && len(sorted) < mostReporters {
		return slices.Insert(sorted, at, item)
	}
	return sorted
}
