package hccl

import (
	"cmp"
	"errors"
	"fmt"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/model/env"
)

// standIn is an algorithm that runs in place of level1's, with what the executor has asked of it.
type standIn struct {
	algorithms.StandIn
	ops      []model.Op
	ranks    int
	replaced string
	err      error
}

// RunWith implements algorithms.Open. Unlike Run it builds the steps at once, since only they show what level1 does.
func (l *library) RunWith(call model.Call, settings env.Settings, algorithm algorithms.StandIn) (algorithms.Run, error) {
	settings.Algo = algorithms.NamingLevel1(settings.Algo, call.Op, algorithm.Replaces)
	q, err := l.ask(call, settings)
	if err != nil {
		return algorithms.Run{}, err
	}
	q.standIn = &standIn{StandIn: algorithm}
	run, err := q.run()
	if err != nil {
		return run, err
	}
	if !q.isCollective() {
		return run, &algorithms.NoLevel1{Reason: fmt.Sprintf("HCCL's %v is not built of levels", call.Op)}
	}
	steps := run.Schedule()
	switch {
	case q.standIn.err != nil:
		return run, q.standIn.err
	case q.standIn.ops != nil:
	case q.servers == 1:
		return run, &algorithms.NoLevel1{Reason: "the group lies in one server"}
	case q.serversPerPod == 1:
		return run, &algorithms.NoLevel1{Reason: "HCCL takes each server as a superpod of its own"}
	default:
		return run, &algorithms.NoLevel1{Reason: fmt.Sprintf("HCCL picks %s (%s), whose steps are its own", run.Executor, run.Reason)}
	}
	run.Level1, run.StandIn, run.Schedule = algorithm.Name, true, func() schedule.Schedule { return steps }
	run.Notes = append(run.Notes, fmt.Sprintf("level1 runs its %s on %d ranks, in place of %s",
		lists.And(q.standIn.ops), q.standIn.ranks, q.standIn.replaced))
	return run, nil
}

// level1Phase is phase for the algorithm that HCCL_ALGO's level1 chooses, or for its stand-in.
func (q *query) level1Phase(op model.Op, algorithm algorithms.Algorithm, on axis, n schedule.Volume) schedule.Schedule {
	s := q.standIn
	if s == nil || on.Size == 1 {
		return q.phase(op, algorithm, on, n)
	}
	steps, err := s.Steps(op.Plain(), q.data(algorithm.Name, on, n))
	if fault, ok := errors.AsType[*input.Error](err); ok {
		explained := *fault
		explained.Problem += fmt.Sprintf(" (in HCCL's %v, level1 runs %v on %d ranks)", q.op, op.Plain(), on.Size)
		err = &explained
	}
	s.err = cmp.Or(s.err, err)
	s.ops, s.ranks, s.replaced = lists.AppendNew(s.ops, op.Plain()), on.Size, algorithm.Name
	return q.placed(steps, s.Name, op, on)
}
