package planted

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

const (
	layers       = 2
	microbatches = 4
	layerTime    = 8 * model.Millisecond // of one forward pass
)

// group is a communicator, with the calls that the job makes on it.
type group struct {
	profile.Group
	calls []model.Call
	times []model.Time // of each of the calls, without noise
	bias  model.Time
}

// simulation runs a job's calls in an order that every rank agrees with, so that a wait passes from group to group.
type simulation struct {
	Job
	described, real *topology.Cluster
	random          *rand.Rand
	now, speed      []model.Time // for each rank
	groups          []*group
}

func newSimulation(j Job, described *topology.Cluster) (*simulation, error) {
	truth, err := j.truth(described, j.Faults...)
	if err != nil {
		return nil, err
	}
	ranks := described.Ranks()
	s := &simulation{Job: j, described: described, real: truth, random: rand.New(rand.NewPCG(j.Seed, 2))}
	s.now, s.speed = make([]model.Time, ranks), slices.Repeat([]model.Time{1}, ranks)
	for _, f := range j.Faults {
		if f.Kind == LateRank {
			s.speed[f.Rank] = model.Time(f.Factor)
		}
	}
	stage, gradients := ranks/j.PP, []model.Op{model.AllReduce}
	if j.Sharded {
		gradients = []model.Op{model.ReduceScatter, model.AllGather}
	}
	for rank := range ranks {
		s.now[rank] = model.Time(s.random.Float64()) * model.Millisecond
		if rank%j.TP == 0 {
			s.add("tp", rank, j.TP, 1, j.Activation, model.AllReduce)
		}
		if rank%j.EP == 0 {
			s.add("ep", rank, j.EP, 1, j.Activation, model.AllToAll)
		}
		if rank%stage < j.EP && j.EP > 1 {
			s.add("edp", rank, stage/j.EP, j.EP, j.Gradient, gradients...)
		}
		if rank%stage < j.TP {
			s.add("dp", rank, stage/j.TP, j.TP, j.Gradient, gradients...)
		}
		if rank+stage < ranks {
			s.add("pp", rank, 2, stage, j.Activation, model.SendRecv)
		}
	}
	s.add("default_group", 0, ranks, 1, 4, model.AllReduce)
	return s, nil
}

func (s *simulation) add(label string, first, size, stride int, bytes model.Bytes, ops ...model.Op) {
	if size < 2 {
		return
	}
	g := &group{Group: profile.Group{Name: fmt.Sprint("group_name_", len(s.groups)), Label: label}}
	for i := range size {
		g.Members = append(g.Members, first+i*stride)
	}
	for _, op := range ops {
		g.calls = append(g.calls, model.Call{Op: op, Bytes: bytes, DType: model.BF16})
	}
	s.groups = append(s.groups, g)
}

func (s *simulation) noisy() model.Time { return model.Time(1 + s.Noise*s.random.NormFloat64()) }

// step runs all forward passes, then all backward passes, and then the gradients in buckets.
func (s *simulation) step() {
	for range microbatches {
		for stage := range s.PP {
			s.pass(stage, layerTime)
			s.call("pp", stage)
		}
	}
	for range microbatches {
		for stage := s.PP - 1; stage >= 0; stage-- {
			s.pass(stage, 2*layerTime)
			s.call("pp", stage-1)
		}
	}
	for stage := range s.PP {
		for range 3 {
			s.compute(stage, layerTime)
			s.call("edp", stage)
			s.call("dp", stage)
		}
		s.compute(stage, layerTime/2)
	}
	s.call("default_group", 0)
}

func (s *simulation) pass(stage int, length model.Time) {
	for range layers {
		s.compute(stage, length)
		s.call("tp", stage)
		s.call("ep", stage)
	}
}

func (s *simulation) compute(stage int, length model.Time) {
	size := len(s.now) / s.PP
	for rank := stage * size; rank < (stage+1)*size; rank++ {
		s.now[rank] += length * s.speed[rank] * s.noisy()
	}
}

// call makes the calls of the label's groups that start in the stage.
func (s *simulation) call(label string, stage int) {
	for _, g := range s.groups {
		if g.Label == label && g.Members[0]/(len(s.now)/s.PP) == stage {
			for i, call := range g.calls {
				s.meet(g, call, g.times[i]*g.bias*model.Time(s.Slowdown)*s.noisy())
			}
		}
	}
}

// meet starts the transfer when the last member has come.
func (s *simulation) meet(g *group, call model.Call, transfer model.Time) {
	var last model.Time
	for _, rank := range g.Members {
		last = max(last, s.now[rank])
	}
	made := profile.Call{Op: call.Op, DType: call.DType, Sequence: len(g.Calls), Spans: make([]profile.Span, len(g.Members))}
	if !s.Unsized {
		made.Size = call.Bytes
	}
	for i, rank := range g.Members {
		end := last + transfer
		if s.Ragged {
			end -= transfer * model.Time(0.1*s.random.Float64())
		}
		made.Spans[i] = profile.Span{Start: s.now[rank], Duration: end - s.now[rank]}
		s.now[rank] = end
	}
	g.Calls = append(g.Calls, made)
}

// finish gives each rank a clock of its own, which starts at its first call.
func (s *simulation) finish() *profile.Run {
	run, origin := &profile.Run{Steps: s.Steps}, slices.Clone(s.now)
	for _, g := range s.groups {
		for i, rank := range g.Members {
			origin[rank] = min(origin[rank], g.Calls[0].Spans[i].Start)
		}
	}
	for _, g := range s.groups {
		for _, call := range g.Calls {
			for i, rank := range g.Members {
				call.Spans[i].Start -= origin[rank]
			}
		}
		if s.Matrix {
			g.Links = s.matrix(g)
		}
		run.Groups = append(run.Groups, g.Group)
	}
	for rank, end := range s.now {
		host := fmt.Sprintf("node%02d", s.described.All().Place(rank).Server)
		run.Ranks = append(run.Ranks, profile.Rank{Profiled: true, Host: host, Step: end / model.Time(s.Steps)})
	}
	return run
}
