// Package profile turns one rank's Ascend profile into a workload, with the times that were observed.
package profile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/scenarios/workload"
)

// GroupSizeFlag is the flag by which a command fills Options.GroupSize. Errors name it.
const GroupSizeFlag = "--profile-group"

// Options supply what a profile may lack. What the profile records outranks them.
type Options struct {
	// GroupSize is the number of ranks in each communicator whose size the profile does not give.
	GroupSize int
	// Stride is the distance between the ranks of each communicator whose members it does not give. 0 means 1.
	Stride int
}

// Read reads a trace_view.json, given the file or the rank's folder, and the profiler_metadata.json that
// belongs to it. The trace is streamed. Every Traffic of the result has its Observed times.
func Read(path string, options Options) (workload.Workload, error) {
	if err := options.check(); err != nil {
		return workload.Workload{}, err
	}
	tracePath, err := findTrace(path)
	if err != nil {
		return workload.Workload{}, err
	}
	meta, err := readMetadata(findMetadata(tracePath))
	if err != nil {
		return workload.Workload{}, err
	}
	trace, err := readTrace(tracePath)
	if err != nil {
		return workload.Workload{}, err
	}
	b := builder{path: tracePath, options: options, meta: meta, trace: trace}
	return b.workload(path)
}

func (o Options) check() error {
	if o.GroupSize < 0 || o.Stride < 0 || o.GroupSize > mostRanks/max(o.Stride, 1) {
		return &input.Error{Field: GroupSizeFlag, Problem: "is out of range", Fix: fmt.Sprintf("give a group within %d ranks", mostRanks)}
	}
	return nil
}

// builder joins a trace with its metadata.
type builder struct {
	path    string
	options Options
	meta    metadata
	trace   *trace
	notes   []string
}

func (b *builder) notef(format string, args ...any) {
	b.notes = lists.AppendNew(b.notes, fmt.Sprintf(format, args...))
}

func (b *builder) workload(name string) (workload.Workload, error) {
	series, err := b.deviceSeries()
	if err != nil {
		return workload.Workload{}, err
	}
	groups, err := b.groups(series)
	if err != nil {
		return workload.Workload{}, err
	}
	w := workload.Workload{Name: name, Ranks: b.meta.ranks}
	for _, g := range groups {
		w.Ranks = max(w.Ranks, slices.Max(g.ranks)+1)
	}
	steps := b.steps(groups)
	for _, g := range groups {
		w.Communicators = append(w.Communicators, workload.Communicator{
			Name: g.name, Size: len(g.ranks), Stride: lists.Stride(g.ranks), Groups: siblings(g.ranks, w.Ranks),
			Buffer:  workload.Buffer{Source: "HCCL_BUFFSIZE (the profile does not record it)", Settable: true},
			Traffic: b.traffic(g, steps),
		})
	}
	b.notef("Observed times are one rank's, and include its wait for late ranks.")
	b.notef("Which calls ran behind compute is not read from the profile, so none counts as hidden.")
	w.Notes = b.notes
	return w, nil
}

// deviceSeries lists the usable calls of one device, in the order of their first appearance. Only the
// communication process counts: the same calls also appear among the device's kernels.
func (b *builder) deviceSeries() ([]*series, error) {
	all := slices.SortedFunc(maps.Values(b.trace.series), func(x, y *series) int { return cmp.Compare(x.order, y.order) })
	all = slices.DeleteFunc(all, func(s *series) bool { return !b.trace.communication[s.thread.process] })
	if len(all) == 0 {
		return nil, &input.Error{File: b.path, Problem: "holds no hcom_ call in a process named HCCL or Communication",
			Fix: "profile a step that communicates, with the NPU activity on"}
	}
	var usable []*series
	leftOut := map[string]int{}
	for _, s := range all {
		switch reason := s.unusable(); {
		case s.thread.process != all[0].thread.process:
			b.notef("The trace holds several devices; only the first is read.")
		case reason != "":
			leftOut[reason] += s.calls
		default:
			usable = append(usable, s)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(leftOut)) {
		b.notef("Calls left out because %s: %d.", reason, leftOut[reason])
	}
	if len(usable) == 0 {
		return nil, &input.Error{File: b.path, Problem: "no call can be used: " + all[0].unusable(),
			Fix: "export the profile with a newer CANN, or list the calls in a workload file"}
	}
	return usable, nil
}

// steps is what counts are divided by: the number of ProfilerStep marks, if every call can recur in each of those steps.
func (b *builder) steps(groups []*group) int {
	steps := len(b.trace.steps)
	if steps < 2 {
		if steps == 0 {
			b.notef("The trace marks no steps, so all of it counts as one.")
		}
		return 1
	}
	for _, g := range groups {
		if slices.ContainsFunc(g.series, func(s *series) bool { return s.calls%steps != 0 }) {
			b.notef("The trace's %d steps differ in their calls, so counts and totals are for all of them together.", steps)
			return 1
		}
	}
	b.notef("Counts and totals are for one step: the mean of the trace's %d.", steps)
	return steps
}
