package diagnose

import (
	"slices"
	"strings"

	"hcclsim/scenarios/profile"
)

// stagesOf gives each rank its place in its pipeline, or 0 if it is in none. Stages differ in their work and their bubbles,
// so only ranks of one stage can be held against each other. A pipeline is the ranks that sends and receives join,
// and goes by the number of one of them.
func stagesOf(run profile.Run) (stages, pipelines []int) {
	leader := make([]int, len(run.Ranks))
	for rank := range leader {
		leader[rank] = rank
	}
	find := func(rank int) int {
		for leader[rank] != rank {
			leader[rank] = leader[leader[rank]]
			rank = leader[rank]
		}
		return rank
	}
	for _, g := range run.Groups {
		for _, ranks := range pipelineParts(g, len(run.Ranks)) {
			for _, rank := range ranks[1:] {
				leader[find(rank)] = find(ranks[0])
			}
		}
	}
	stages, pipelines = make([]int, len(leader)), make([]int, len(leader))
	length := make([]int, len(leader))
	for rank := range stages {
		stages[rank], pipelines[rank] = length[find(rank)], find(rank)
		length[find(rank)]++
	}
	return stages, pipelines
}

// pipelineParts lists the sets of ranks that a group shows to be in one pipeline. None is empty.
func pipelineParts(g profile.Group, ranks int) (parts [][]int) {
	label := strings.ToLower(g.Label)
	switch {
	case len(g.Members) < 2 || label == "cp" || strings.HasPrefix(label, "cp_"): // a ring of equals
		return nil
	case label == "pp" || strings.HasPrefix(label, "pipe") || strings.HasSuffix(label, "embd"):
		return [][]int{g.Members}
	}
	for _, call := range g.Calls {
		if !pointToPoint(call.Op) {
			continue
		}
		if len(g.Members) < ranks {
			return [][]int{g.Members}
		}
		// The world's group may carry the messages of every pipeline.
		if _, recorded := transferOf(call); recorded == 2 {
			first := slices.IndexFunc(call.Spans, isRecorded)
			second := first + 1 + slices.IndexFunc(call.Spans[first+1:], isRecorded)
			parts = append(parts, []int{g.Members[first], g.Members[second]})
		}
	}
	return parts
}

func isRecorded(span profile.Span) bool { return span.Duration > 0 }
