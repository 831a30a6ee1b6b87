package nccl

import (
	"hcclsim/algorithms"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Candidates implements algorithms.Library: the default, an algorithm, a protocol, and then both.
func (l *library) Candidates(op model.Op, fixed env.Settings) []env.Settings {
	fixed = l.Deploy(fixed, nil)
	candidates := []env.Settings{fixed}
	if !tuned(op) {
		return candidates
	}
	for _, names := range [...]struct{ algorithm, protocol bool }{{true, false}, {false, true}, {true, true}} {
		for _, m := range methodsFor(op) {
			candidate := fixed
			if names.algorithm {
				candidate.NCCL.Algo = fixed.NCCL.Algo.Only(op, m.algorithm)
			}
			if names.protocol {
				candidate.NCCL.Proto = fixed.NCCL.Proto.Only(op, m.protocol.String())
			}
			candidates = lists.AppendNew(candidates, candidate)
		}
	}
	return candidates
}

// Deploy implements algorithms.Library.
func (l *library) Deploy(fixed env.Settings, winners []algorithms.Winner) env.Settings {
	fixed.NCCL.Algo, fixed.NCCL.Proto = env.Allowed{}, env.Allowed{}
	for _, winner := range winners {
		fixed.NCCL.Algo = fixed.NCCL.Algo.With(winner.Op, winner.Settings.NCCL.Algo)
		fixed.NCCL.Proto = fixed.NCCL.Proto.With(winner.Op, winner.Settings.NCCL.Proto)
	}
	return fixed
}

// Alternatives implements algorithms.Library. NCCL has none.
func (l *library) Alternatives(env.Settings) []algorithms.Alternative { return nil }
