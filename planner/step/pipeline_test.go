package step

import (
	"math"
	"math/rand/v2"
	"testing"

	"hcclsim/model"
)

// task is a micro-batch's pass through the chunk at one position of the model.
type task struct {
	backward        bool
	micro, position int
}

// orderOf writes out a stage's tasks as Megatron's schedule gives them.
func orderOf(stage, stages, chunks, microBatches int) (order []task) {
	var forwards, backwards []task
	for group := 0; group < microBatches; group += stages {
		for chunk := range chunks {
			for micro := group; micro < min(group+stages, microBatches); micro++ {
				forwards = append(forwards, task{false, micro, chunk*stages + stage})
				backwards = append(backwards, task{true, micro, (chunks-1-chunk)*stages + stage})
			}
		}
	}
	warmUp := stages - 1 - stage
	if chunks > 1 {
		warmUp = 2*warmUp + (chunks-1)*stages
	}
	warmUp = min(warmUp, len(forwards))
	order = append(order, forwards[:warmUp]...)
	for i, forward := range forwards[warmUp:] {
		order = append(order, forward, backwards[i])
	}
	return append(order, backwards[len(forwards)-warmUp:]...)
}

// directEnds follows every task back to what it waits for: the one before it on its stage, and its input.
func directEnds(p pipeline, microBatches int) (ends []model.Time) {
	stages, chunks := len(p), len(p[0])
	before, ended := map[task]task{}, map[task]model.Time{}
	passOf := func(t task) pass {
		if chunk := p[t.position%stages][t.position/stages]; !t.backward {
			return chunk.forward
		}
		return p[t.position%stages][t.position/stages].backward
	}
	var end func(task) model.Time
	end = func(t task) model.Time {
		if time, known := ended[t]; known {
			return time
		}
		var start model.Time
		if previous, has := before[t]; has {
			start = end(previous)
		}
		input := task{t.backward, t.micro, t.position - 1}
		if t.backward {
			input.position = t.position + 1
		}
		if input.position >= 0 && input.position < stages*chunks {
			start = max(start, end(input)+passOf(input).travel)
		}
		ended[t] = start + passOf(t).busy
		return ended[t]
	}
	var lasts []task
	for stage := range stages {
		order := orderOf(stage, stages, chunks, microBatches)
		for i, t := range order[1:] {
			before[t] = order[i]
		}
		lasts = append(lasts, order[len(order)-1])
	}
	for _, last := range lasts {
		ends = append(ends, end(last))
	}
	return ends
}

func pipelineOf(stages, chunks int, each func() chunkPasses) pipeline {
	p := make(pipeline, stages)
	for stage := range p {
		for range chunks {
			p[stage] = append(p[stage], each())
		}
	}
	return p
}

func TestPipelineEqualsADirectReplay(t *testing.T) {
	random := rand.New(rand.NewPCG(18, 1))
	draw := func(most float64) pass {
		return pass{model.Time(most * (0.2 + random.Float64())), model.Time(random.Float64() * float64(random.IntN(3)))}
	}
	for range 300 {
		stages, chunks, microBatches := 1+random.IntN(8), 1, 1+random.IntN(40)
		if stages > 1 && random.IntN(2) == 0 {
			chunks, microBatches = 2+random.IntN(3), stages*(1+random.IntN(8))
		}
		p := pipelineOf(stages, chunks, func() chunkPasses { return chunkPasses{draw(5), draw(10)} })
		want, got, sketched := directEnds(p, microBatches), p.ends(microBatches, exactRounds), p.ends(microBatches, sketchRounds)
		for stage := range want {
			if math.Abs(float64(got[stage]/want[stage]-1)) > 1e-12 || math.Abs(float64(sketched[stage]/want[stage]-1)) > 0.03 {
				t.Fatalf("%d stages, %d chunks, %d micro-batches: ends %v, sketched %v, want %v", stages, chunks, microBatches, got, sketched, want)
			}
		}
	}
}

// Equal stages leave a bubble of (p - 1) / v micro-batches (Narayanan et al. 2021, section 2.2).
func TestEqualStagesLeaveTheTextbookBubble(t *testing.T) {
	for _, chunks := range []int{1, 2, 4} {
		each := model.Time(4 / chunks)
		p := pipelineOf(8, chunks, func() chunkPasses { return chunkPasses{pass{busy: each}, pass{busy: 2 * each}} })
		for _, microBatches := range []int{16, 8_000_000} {
			if got, want := p.ends(microBatches, exactRounds)[0], model.Time(12*microBatches+12*7/chunks); got != want {
				t.Errorf("%d chunks, %d micro-batches: %v, want %v", chunks, microBatches, got, want)
			}
		}
	}
}
