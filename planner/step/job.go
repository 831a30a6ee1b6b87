package step

import (
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/workload"
)

// job is one estimate in the making.
type job struct {
	*workload.TrainingJob
	timer
	costs  *costs
	tensor struct{ gather, scatter, reduce model.Time } // TP's collectives on one micro-batch's activations
	layers map[workload.Layer]passes
}

// parts divides the step as its busiest stage sees it, and leaves the hosts' part to the caller.
func (j *job) parts(mostRounds int) (parts Parts, busiest int) {
	states := j.tokens() * float64(j.Shape.Hidden)
	if j.SP {
		j.tensor.gather, j.tensor.scatter = j.time(tensorRole, model.AllGather, states, j.DType), j.time(tensorRole, model.ReduceScatter, states, j.DType)
	} else {
		j.tensor.reduce = j.time(tensorRole, model.AllReduce, states, j.DType)
	}
	schedule, stages := j.schedule()
	for stage := range stages {
		if stages[stage].total() > stages[busiest].total() {
			busiest = stage
		}
	}
	ends, count := schedule.ends(j.MicroBatches, mostRounds), model.Time(j.MicroBatches)
	exposed, optimizer := j.afterBackward(schedule, ends)
	parts = Parts{
		Compute: count * stages[busiest].compute, Optimizer: optimizer, Communicators: []Exposed{},
		Bubble: max(0, slices.Max(ends)-count*schedule.busy(busiest)),
	}
	for r := range roleCount {
		parts.addExposed(j.channels[r].name, count*stages[busiest].exposed[r]+exposed[r])
	}
	return parts, busiest
}

func (p *Parts) addExposed(name string, time model.Time) {
	if time <= 0 {
		return
	}
	p.Communication += time
	if i := slices.IndexFunc(p.Communicators, func(e Exposed) bool { return e.Name == name }); i >= 0 {
		p.Communicators[i].Time += time
	} else {
		p.Communicators = append(p.Communicators, Exposed{name, time})
	}
}

// schedule gives the pipeline's passes, and each stage's work on one micro-batch.
func (j *job) schedule() (pipeline, []work) {
	schedule, stages := make(pipeline, j.PP), make([]work, j.PP)
	message := j.ownTokens() * float64(j.Shape.Hidden)
	onward, back := j.time(onwardRole, model.SendRecv, message, j.DType), j.time(backRole, model.SendRecv, message, j.DType)
	for i, stage := range j.Stages {
		schedule[i] = make([]chunkPasses, len(stage.Chunks))
		for c, chunk := range stage.Chunks {
			p := j.chunk(chunk)
			schedule[i][c] = chunkPasses{j.send(&p.forward, onwardRole, either(chunk.Output, 0, onward)), j.send(&p.backward, backRole, either(chunk.Embedding, 0, back))}
			stages[i].add(p.forward)
			stages[i].add(p.backward)
		}
	}
	return schedule, stages
}

// send ends a pass with its message, for which the stage waits unless the pipeline overlaps them.
func (j *job) send(w *work, r role, message model.Time) pass {
	held := either(j.OverlapPipeline, exposed(message, w.compute), message)
	w.exposed[r] += held
	return pass{busy: w.total(), travel: message - held}
}

func (j *job) chunk(chunk workload.Chunk) (p passes) {
	var each passes
	for i, l := range chunk.Layers {
		if i == 0 || l != chunk.Layers[i-1] {
			var known bool
			if each, known = j.layers[l]; !known {
				each = j.layer(l)
				j.layers[l] = each
			}
		}
		p.add(each)
	}
	if chunk.Embedding {
		p.add(j.embedding())
	}
	if chunk.Output {
		p.add(j.output())
	}
	return p
}

// afterBackward is what follows the pipeline. Each stage reduces its gradients once it is done, so those that finish
// early hide theirs. All then wait for the gradient's norm, update their weights, and gather them.
func (j *job) afterBackward(schedule pipeline, ends []model.Time) (waits [roleCount]model.Time, optimizer model.Time) {
	var late, gathers work
	last := slices.Max(ends)
	for i, stage := range j.Stages {
		reduce, gather, update := j.replicate(stage.Weights())
		forward, backward := j.cover(schedule[i])
		if j.OverlapGradients {
			// Only the model's first chunk is cut into buckets. Any other is reduced when it is complete.
			reduce.hideBehind(backward - either(i == 0, 0, schedule[i][0].backward.busy))
		}
		if j.OverlapParameters {
			gather.hideBehind(forward)
		}
		reduce.shorten(last - ends[i])
		late = either(reduce.total() > late.total(), reduce, late)
		if update+gather.total() > optimizer+gathers.total() {
			optimizer, gathers = update, gather
		}
	}
	late.add(gathers)
	if j.Shape.Tied {
		late.exposed[embeddingRole] = j.time(embeddingRole, model.AllReduce, j.split(j.Shape.Vocabulary)*float64(j.Shape.Hidden), j.Gradients)
	}
	return late.exposed, optimizer
}

// cover is a stage's work from the step's start until its last chunk has first run, and likewise at the step's end.
func (j *job) cover(chunks []chunkPasses) (forward, backward model.Time) {
	for c, chunk := range chunks {
		forward += chunk.forward.busy * model.Time(either(c == len(chunks)-1, 1, j.PP))
		backward += chunk.backward.busy * model.Time(either(c == len(chunks)-1, 1, j.PP))
	}
	return forward, backward
}

func (w *work) hideBehind(cover model.Time) { w.shorten(w.total() - exposed(w.total(), cover)) }

// shorten takes some time off the communicators, in proportion.
func (w *work) shorten(by model.Time) {
	if total := w.total(); total > 0 {
		for r := range w.exposed {
			w.exposed[r] *= max(0, 1-by/total)
		}
	}
}

// adamBytes is the memory traffic of an update for each parameter: copies, the norm, clipping and Adam's three states.
const adamBytes = 50

// replicate is what keeps a stage's replicas in step, and the optimizer's time.
func (j *job) replicate(weights workload.Weights) (reduce, gather work, update model.Time) {
	if j.channels[expertDataRole].groups == nil && j.ExpertDP() > 1 { // the experts share the others' buffer
		weights = workload.Weights{Dense: weights.Dense + weights.Routed}
	}
	for _, set := range [...]struct {
		role
		parameters int64
		replicas   int
	}{{dataRole, weights.Dense, j.DP * j.CP}, {expertDataRole, weights.Routed, j.ExpertDP()}} {
		trained := float64(set.parameters) * j.TrainableShare
		own := trained
		if j.DistributedOptimizer {
			own = math.Ceil(trained/float64(set.replicas*shardAlignment)) * shardAlignment
			padded := own * float64(set.replicas)
			reduce.exposed[set.role] = j.time(set.role, model.ReduceScatter, padded, j.Gradients)
			gather.exposed[set.role] = j.time(set.role, model.AllGather, padded, j.DType)
		} else {
			reduce.exposed[set.role] = j.time(set.role, model.AllReduce, trained, j.Gradients)
		}
		update += j.costs.vector(adamBytes*own + float64(j.Gradients.Size())*trained)
	}
	return reduce, gather, update
}

const shardAlignment = 128 // elements
