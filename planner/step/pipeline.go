package step

import (
	"slices"

	"hcclsim/model"
)

// pass is one micro-batch going one way through one chunk of layers.
type pass struct {
	busy   model.Time // how long it holds its stage
	travel model.Time // how much later its result reaches the next stage
}

type chunkPasses struct{ forward, backward pass }

// pipeline is Megatron's 1F1B schedule, by stage and then by virtual stage. With several virtual stages it is
// interleaved, and the micro-batches must be a multiple of the stages.
type pipeline [][]chunkPasses

// ends says when each stage finishes its last backward pass. It replays at most so many rounds, each of one
// micro-batch for each stage, and takes every further round to last as long as the last one replayed.
func (p pipeline) ends(microBatches, mostRounds int) []model.Time {
	if len(p) == 1 {
		return []model.Time{model.Time(microBatches) * p.busy(0)}
	}
	skipped := microBatches/len(p) - mostRounds
	if skipped <= 0 {
		return p.replay(microBatches)
	}
	replayed := microBatches - skipped*len(p)
	ends := p.replay(replayed)
	round := ends[0] - p.replay(replayed - len(p))[0]
	for stage := range ends {
		ends[stage] += model.Time(skipped) * round
	}
	return ends
}

// busy is how long one micro-batch holds a stage.
func (p pipeline) busy(stage int) (sum model.Time) {
	for _, chunk := range p[stage] {
		sum += chunk.forward.busy + chunk.backward.busy
	}
	return sum
}

// warmUp counts the forward passes that a stage makes before it starts to alternate.
func (p pipeline) warmUp(stage int) int {
	later, chunks := len(p)-1-stage, len(p[0])
	if chunks == 1 {
		return later
	}
	return 2*later + (chunks-1)*len(p)
}

// progress is how far a stage has come: when it is free, and when the result of each pass so far arrives.
type progress struct {
	free                model.Time
	forwards, backwards []model.Time
}

func (p pipeline) replay(microBatches int) []model.Time {
	passes := microBatches * len(p[0])
	stages, arrivals := make([]progress, len(p)), make([]model.Time, 2*passes*len(p))
	for i := range stages {
		own := arrivals[2*passes*i:]
		stages[i].forwards, stages[i].backwards = own[:0:passes], own[passes:passes:2*passes]
	}
	for moved := true; moved; {
		moved = false
		for i := range stages {
			moved = p.advance(stages, i, passes) || moved
		}
		for i := range slices.Backward(stages) {
			moved = p.advance(stages, i, passes) || moved
		}
	}
	ends := make([]model.Time, len(p))
	for i := range stages {
		ends[i] = stages[i].free
	}
	return ends
}

// advance runs a stage until it needs a result that is not there yet.
func (p pipeline) advance(stages []progress, stage, passes int) (moved bool) {
	s, count, chunks, warmUp := &stages[stage], len(p), len(p[0]), p.warmUp(stage)
	for ; len(s.backwards) < passes; moved = true {
		forward := len(s.forwards) < min(passes, warmUp+len(s.backwards)+1)
		done, from, wraps := &s.backwards, stages[(stage+1)%count].backwards, stage == count-1
		if forward {
			done, from, wraps = &s.forwards, stages[(stage+count-1)%count].forwards, stage == 0
		}
		needed := len(*done)
		turn := needed / count % chunks
		if wraps { // it takes up what the other end made of the chunk before
			needed -= count
		}
		if !wraps || turn > 0 {
			if needed >= len(from) {
				break
			}
			s.free = max(s.free, from[needed])
		}
		next := p[stage][chunks-1-turn].backward
		if forward {
			next = p[stage][turn].forward
		}
		s.free += next.busy
		*done = append(*done, s.free+next.travel)
	}
	return moved
}
