package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
)

// group is a communicator of the profiled rank, with its calls.
type group struct {
	name   string
	ranks  []int // ascending
	series []*series
}

// groups sorts calls into their communicators. Each has a thread of its own in the trace.
func (b *builder) groups(all []*series) ([]*group, error) {
	type identity struct {
		thread thread
		digits int
	}
	var groups []*group
	known := map[identity]*group{}
	taken := map[string]int{}
	for _, s := range all {
		id := identity{s.thread, s.digits}
		if known[id] == nil {
			g, err := b.identify(s)
			if err != nil {
				return nil, err
			}
			if taken[g.name]++; taken[g.name] > 1 {
				g.name += "-" + strconv.Itoa(taken[g.name])
			}
			known[id] = g
			groups = append(groups, g)
		}
		known[id].series = append(known[id].series, s)
	}
	return groups, nil
}

// identify finds the name and members of a call's communicator.
func (b *builder) identify(s *series) (*group, error) {
	threadGroup := strings.TrimSuffix(strings.TrimPrefix(b.trace.threads[s.thread], "Group "), " Communication")
	found := b.meta.candidates(threadGroup, s.digits)
	if len(found) > 1 && s.rankSize > 0 {
		found = slices.DeleteFunc(found, func(g knownGroup) bool { return len(g.Ranks) != s.rankSize })
	}
	name := fmt.Sprintf("group-%03d", s.digits)
	why := "no " + metadataName + " lists it"
	if len(found) > 0 {
		other := slices.IndexFunc(found, func(g knownGroup) bool { return !slices.Equal(g.Ranks, found[0].Ranks) })
		if other < 0 {
			if len(found) == 1 {
				name = cmp.Or(found[0].Label, found[0].id)
			}
			return &group{name: name, ranks: found[0].Ranks}, b.checkSize(name, s.rankSize, len(found[0].Ranks))
		}
		why = fmt.Sprintf("its three digits fit both %s and %s", found[0].id, found[other].id)
	}
	size, stride := cmp.Or(s.rankSize, b.options.GroupSize), max(b.options.Stride, 1)
	switch {
	case size == 0:
		return nil, &input.Error{File: b.path, Problem: fmt.Sprintf("the size of %s is unknown: %s", name, why), Fix: "give it with " + GroupSizeFlag}
	case size > mostRanks/stride:
		return nil, &input.Error{File: b.path, Field: "rank_size", Problem: fmt.Sprintf("%d ranks, %d apart, are too many", size, stride), Fix: exportAgain}
	}
	b.notef("The members of %s are unknown (%s): it is taken as %d ranks, %d apart.", name, why, size, stride)
	ranks := make([]int, size)
	for i := range ranks {
		ranks[i] = i * stride
	}
	return &group{name: name, ranks: ranks}, nil
}

func (b *builder) checkSize(name string, traced, listed int) error {
	if traced == 0 || traced == listed {
		return nil
	}
	return &input.Error{File: b.path, Field: "rank_size", Problem: fmt.Sprintf("%s has %d ranks here and %d in %s", name, traced, listed, metadataName),
		Fix: "use the two files of one profile"}
}

// siblings lists the groups that run at once with this one. A profile names only its own rank's, so the
// others are its shifted copies, if those fill the job exactly. Otherwise the group stands alone.
func siblings(ranks []int, jobRanks int) [][]int {
	alone := [][]int{ranks}
	var all [][]int
	used := make([]bool, jobRanks)
	for first := range jobRanks {
		if used[first] {
			continue
		}
		shifted := make([]int, len(ranks))
		for i, rank := range ranks {
			shifted[i] = rank - ranks[0] + first
			if shifted[i] >= jobRanks || used[shifted[i]] {
				return alone
			}
			used[shifted[i]] = true
		}
		all = append(all, shifted)
	}
	if !slices.ContainsFunc(all, func(g []int) bool { return g[0] == ranks[0] }) {
		return alone
	}
	return all
}
