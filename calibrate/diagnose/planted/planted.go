// Package planted makes the profiles of simulated jobs with known faults, for tests. They test the method of
// diagnosis, and say nothing of how real faults look.
package planted

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/topology"
)

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	LateRank   Kind = "late rank"   // computes 20% longer
	SlowNIC    Kind = "slow NIC"    // runs at half its rate
	SlowServer Kind = "slow server" // has all its links, or all its NICs, at 40% to 70% of their rate
)

// Fault is one planted fault.
type Fault struct {
	Kind         Kind
	Rank, Server int     // a slow server's Rank is its first
	Factor       float64 // of a late rank's compute time, or of a link's rate
	Degraded     []topology.Degradation
}

// Job is a training job on a cluster. Ranks count through TP, then DP, then PP.
type Job struct {
	Spec   topology.Spec
	TP, PP int
	EP     int // 1 without experts; else so many neighbouring ranks exchange tokens
	Steps  int
	// Activation and Gradient are the sizes of the calls.
	Activation, Gradient model.Bytes
	Sharded              bool    // gradients go by reducescatter and allgather
	Matrix               bool    // the profile has the links' bandwidths
	Unsized              bool    // it lacks the calls' sizes
	Noise                float64 // the standard deviation of every compute time, transfer and link rate, as a share
	Bias                 float64 // likewise, of a lasting difference between groups
	Ragged               bool    // a call's members finish at different times
	// Slowdown multiplies every transfer, and LinkShare every link's bandwidth: the cluster is evenly off its preset.
	Slowdown, LinkShare float64
	Faults              []Fault
	Seed                uint64
}

// Random draws a job of 16 to 128 ranks on A2 or A3, with a fault of each of the kinds, on different servers where there are enough.
func Random(seed uint64, kinds ...Kind) Job {
	random := rand.New(rand.NewPCG(seed, 1))
	among := func(values ...int) int { return values[random.IntN(len(values))] }
	ranks, perServer := among(16, 32, 64, 128), 8
	j := Job{
		Spec: topology.Spec{Product: model.A2, Servers: ranks / 8}, TP: 1, PP: 1, EP: 1, Steps: among(2, 3, 4), Seed: seed,
		Activation: model.FromMiBs(among(16, 32, 64)), Gradient: model.FromMiBs(among(64, 128, 256)), Sharded: among(0, 1) == 1,
		Matrix: among(0, 1) == 1, Noise: 0.03, Ragged: among(0, 1) == 1, Slowdown: 1, LinkShare: 1,
	}
	j.Unsized = j.Matrix && among(0, 0, 1) == 1 // as from communication.json
	if among(0, 1) == 1 {
		perServer = 16
		superpods := min(ranks/16, among(1, 2, 2, 4))
		j.Spec = topology.Spec{Product: model.A3, Superpods: superpods, ServersPerSuperpod: []int{ranks / 16 / superpods}}
	}
	switch random.IntN(4) {
	case 1:
		j.TP = among(2, 4, 8)
	case 2:
		j.PP = among(2, 4)
		j.TP = min(among(2, 4, 8), ranks/j.PP/2)
	case 3:
		j.EP = min(among(8, 16, 32), ranks/2)
	}
	switch random.IntN(3) {
	case 1:
		j.Slowdown = 0.85 + 0.65*random.Float64()
	case 2:
		j.LinkShare = 0.6 + 0.5*random.Float64()
	}
	servers, devices := random.Perm(ranks/perServer), random.Perm(perServer)
	for i, kind := range kinds {
		server := servers[i%len(servers)]
		j.Faults = append(j.Faults, j.draw(random, kind, server, perServer, devices[i]))
	}
	return j
}

func (j Job) draw(random *rand.Rand, kind Kind, server, perServer, device int) Fault {
	f := Fault{Kind: kind, Server: server, Rank: server*perServer + device, Factor: 1.2}
	switch kind {
	case SlowNIC:
		f.Factor, f.Degraded = 0.5, []topology.Degradation{{Rank: f.Rank, Link: model.RoCE, Factor: 0.5}}
	case SlowServer:
		f.Rank, f.Factor = server*perServer, 0.4+0.3*random.Float64()
		links := []model.Link{model.RoCE}
		if random.IntN(3) > 0 {
			links = append(links, model.HCCS)
			if j.Spec.Product == model.A3 {
				links = append(links, model.SIO)
			}
		}
		for _, link := range links {
			for device := range perServer {
				f.Degraded = append(f.Degraded, topology.Degradation{Rank: f.Rank + device, Link: link, Factor: f.Factor})
			}
		}
	case LateRank:
	}
	return f
}

func (j Job) String() string {
	text := fmt.Sprintf("seed %d: %v, %d servers, superpods %v x %d, TP %d, PP %d, EP %d, matrix %t, unsized %t, ragged %t, slowdown %.2f, links %.2f",
		j.Seed, j.Spec.Product, j.Spec.Servers, j.Spec.ServersPerSuperpod, j.Spec.Superpods, j.TP, j.PP, j.EP, j.Matrix, j.Unsized, j.Ragged, j.Slowdown, j.LinkShare)
	for _, f := range j.Faults {
		text += fmt.Sprintf("; %s (rank %d, server %d, %.2f, %d lines)", f.Kind, f.Rank, f.Server, f.Factor, len(f.Degraded))
	}
	return text
}

// Profile is a job's profile, with the truth about it.
type Profile struct {
	Cluster *topology.Cluster // as the user would describe it, without the faults
	Run     *profile.Run
	// Traces has one item for each of the job's faults.
	Traces []Trace
}

// Trace is what a fault leaves in a profile.
type Trace uint8

// The traces.
const (
	// Uncrossed is a fault that slows no call by 10%, and no link of the matrix.
	Uncrossed Trace = iota
	// Even is a fault that slows all groups of a kind alike, with no matrix to show it: just as a cluster that is off its preset.
	Even
	// Uneven is any other fault.
	Uneven
)

// Profile runs the job.
func (j Job) Profile(ctx context.Context) (*Profile, error) {
	cluster, err := topology.Build(j.Spec)
	if err != nil {
		return nil, err
	}
	s, err := newSimulation(j, cluster)
	if err != nil {
		return nil, err
	}
	if err := s.price(ctx); err != nil {
		return nil, err
	}
	for range j.Steps {
		s.step()
	}
	p := &Profile{Cluster: cluster, Run: s.finish()}
	for _, f := range j.Faults {
		trace, err := s.trace(ctx, f)
		if err != nil {
			return nil, err
		}
		p.Traces = append(p.Traces, trace)
	}
	return p, nil
}

// truth is the cluster as it really is, with the given faults.
func (j Job) truth(described *topology.Cluster, faults ...Fault) (*topology.Cluster, error) {
	spec := j.Spec
	for _, link := range described.Describe().Links {
		if link.Link != model.Memory && j.LinkShare != 1 {
			spec.Links[link.Link].Bandwidth = link.Nominal * model.Rate(j.LinkShare)
		}
	}
	for _, f := range faults {
		for _, d := range f.Degraded {
			if !slices.ContainsFunc(spec.Degraded, func(e topology.Degradation) bool { return e.Rank == d.Rank && e.Link == d.Link }) {
				spec.Degraded = append(slices.Clip(spec.Degraded), d)
			}
		}
	}
	return topology.Build(spec)
}
