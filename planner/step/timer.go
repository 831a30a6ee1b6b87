package step

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"slices"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/planner/predict"
	"hcclsim/scenarios/workload"
)

// groups times calls on all the groups of a communicator at once, so that they contend for links.
type groups struct {
	cache    *predict.Cache
	rungs    map[rung]model.Time
	captured bool
}

// rung is a call that sketches interpolate from. Their settings differ only in the buffer.
type rung struct {
	op            model.Op
	dtype         model.DType
	bytes, buffer model.Bytes
}

// groupsOf knows a communicator by its first group, of which the others are shifted copies.
func (e *Estimator) groupsOf(ranks [][]int) (*groups, error) {
	key := binary.AppendUvarint(nil, uint64(len(ranks)))
	for _, rank := range ranks[0] {
		key = binary.AppendUvarint(key, uint64(rank))
	}
	if g := e.groups[string(key)]; g != nil {
		return g, nil
	}
	predictor, err := predict.ForGroups(e.cluster, ranks, e.options.Predict)
	if err != nil {
		return nil, err
	}
	e.groups[string(key)] = &groups{predictor.NewCache(e.options.Timing, nil), map[rung]model.Time{}, e.options.Captured}
	return e.groups[string(key)], nil
}

func (g *groups) exact(ctx context.Context, call model.Call, settings env.Settings) (predict.Estimate, error) {
	call.Captured = g.captured
	answer := g.cache.Ask(predict.Query{Call: call, Settings: settings})
	err := g.cache.Time(ctx, answer)
	return answer.Estimate, cmp.Or(err, answer.Refusal)
}

// The ladder of sizes. Below it a call takes the lowest rung's time, and above it time grows with size.
const (
	lowestRung  = 256 * model.KiB
	highestRung = 1 * model.GiB
	rungRatio   = 8
)

func (g *groups) sketched(ctx context.Context, call model.Call, settings env.Settings) (model.Time, error) {
	at := func(size model.Bytes) (time model.Time, err error) {
		key := rung{call.Op, call.DType, size, settings.BuffSize}
		if time = g.rungs[key]; time == 0 {
			whole := size.RoundUp(model.Bytes(g.cache.Ranks()) * 512)
			var timed predict.Estimate
			if timed, err = g.exact(ctx, model.Call{Op: call.Op, Bytes: whole, DType: call.DType}, settings); err == nil {
				time = timed.Time * model.Time(size) / model.Time(whole)
				g.rungs[key] = time
			}
		}
		return time, err
	}
	above := lowestRung
	for above < min(call.Bytes, highestRung) {
		above *= rungRatio
	}
	high, err := at(above)
	if err != nil || above == lowestRung || call.Bytes >= above {
		return high * max(1, model.Time(call.Bytes)/model.Time(above)), err
	}
	below := above / rungRatio
	low, err := at(below)
	return low + (high-low)*model.Time(call.Bytes-below)/model.Time(above-below), err
}

// role is what a job uses a communicator for.
type role uint8

const (
	tensorRole role = iota
	ulyssesRole
	ringRole
	expertRole
	expertTensorRole
	onwardRole
	backRole
	dataRole
	expertDataRole
	embeddingRole
	roleCount
)

// roleNames lists the communicators that can play each role. The first that a job has does.
var roleNames = [roleCount][]string{
	tensorRole: {"tp"}, ulyssesRole: {"cp_ulysses", "cp"}, ringRole: {"cp_ring", "cp"},
	expertRole: {"ep", "tp_ep_mp"}, expertTensorRole: {"ep_tp"},
	onwardRole: {"pp_next", "pp"}, backRole: {"pp_previous", "pp"},
	dataRole: {"dp_cp"}, expertDataRole: {"ep_dp"}, embeddingRole: {"embd"},
}

// channel is a communicator of the job. The zero channel is one of a single rank, whose calls take no time.
type channel struct {
	name     string
	groups   *groups
	settings env.Settings
}

type channels [roleCount]channel

// channelsOf opens the communicators of the last stage, which has the tied embedding's, and of a middle one, which has layers.
func (e *Estimator) channelsOf(j *workload.TrainingJob, settings func(workload.Communicator) env.Settings) (*channels, error) {
	var all []workload.Communicator
	for _, stage := range slices.Compact([]int{j.PP / 2, j.PP - 1}) {
		w, err := j.Workload(stage)
		if err != nil {
			return nil, err
		}
		all = append(all, w.Communicators...)
	}
	var open channels
	for r, names := range roleNames {
		for _, name := range names {
			i := slices.IndexFunc(all, func(c workload.Communicator) bool { return c.Name == name })
			if i < 0 {
				continue
			}
			g, err := e.groupsOf(all[i].Groups)
			if err != nil {
				return nil, workload.InCommunicator(err, name)
			}
			open[r] = channel{name, g, settings(all[i])}
			break
		}
	}
	if j.Dispatcher == "alltoall_seq" && !j.TPExtendEP {
		open[expertTensorRole] = open[tensorRole]
	}
	return &open, nil
}

// degrees is what decides a job's communicators, as far as a sketch cares.
type degrees struct {
	shape                               workload.Shape
	ranks, tp, pp, cp, ep, etp, ulysses int
	pipelineFirst, overlapPipeline      bool
	dispatcher                          string
}

func (e *Estimator) sketchChannels(j *workload.TrainingJob) (open *channels, err error) {
	key := degrees{j.Shape, j.Ranks, j.TP, j.PP, j.CP, j.EP, j.ETP, j.Ulysses, j.PipelineFirst, j.OverlapPipeline, j.Dispatcher}
	if e.sketches[key] == nil {
		e.sketches[key], err = e.channelsOf(j, e.present)
	}
	return e.sketches[key], err
}

// timer times the calls of one job. After its first error, which it keeps, every call takes no time.
type timer struct {
	ctx      context.Context
	channels *channels
	sketch   bool
	err      error
	longest  [roleCount]predict.Estimate // of each role's calls; a sketch keeps none
}

func (t *timer) time(r role, op model.Op, elements float64, dtype model.DType) model.Time {
	c := &t.channels[r]
	if c.groups == nil || t.err != nil || elements == 0 {
		return 0
	}
	call := model.Call{Op: op, Bytes: model.Bytes(math.Ceil(elements)) * dtype.Size(), DType: dtype}
	if t.sketch {
		time, err := c.groups.sketched(t.ctx, call, c.settings)
		t.err = workload.InCommunicator(err, c.name)
		return time
	}
	timed, err := c.groups.exact(t.ctx, call, c.settings)
	if t.err = workload.InCommunicator(err, c.name); timed.Time > t.longest[r].Time {
		t.longest[r] = timed
	}
	return timed.Time
}

// longestOn is the longest call that was timed on a communicator.
func (t *timer) longestOn(name string) (longest predict.Estimate) {
	for r, call := range t.longest {
		if t.channels[r].name == name && call.Time > longest.Time {
			longest = call
		}
	}
	return longest
}
