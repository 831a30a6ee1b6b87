package predict

import (
	"fmt"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// maxBytes is far above any device's memory, and keeps products of sizes and ranks within 64 bits.
const maxBytes = 16 * model.TiB

// mostAllToAllRanks is about where the pairs pass the engine's limit, which it finds only once all steps are built.
const mostAllToAllRanks = 1 << 16

// checkReplayable refuses a call that a library may run, but whose steps are too many to build.
func checkReplayable(call model.Call, ranks int) error {
	if call.Op.Plain() == model.AllToAll && ranks > mostAllToAllRanks {
		return &input.Error{
			Problem: fmt.Sprintf("%v on %d ranks is above the limit of %d", call.Op, ranks, mostAllToAllRanks),
			Fix:     "choose a smaller --group, or leave this op out",
		}
	}
	return nil
}

// validate refuses a call that no library could run on so many ranks.
func validate(call model.Call, ranks int) error {
	if call.Bytes <= 0 || call.Bytes > maxBytes {
		return &input.Error{
			Field: "size", Problem: fmt.Sprintf("%v is out of range", call.Bytes),
			Fix: fmt.Sprintf("give one rank's largest buffer, from 1 B to %v", maxBytes),
		}
	}
	if err := validateRank("root", call.Root, ranks); err != nil {
		return err
	}
	if err := validateCounts(call, ranks); err != nil {
		return err
	}
	if call.Pairs != nil && call.Op != model.BatchSendRecv {
		return &input.Error{Field: "pairs", Problem: fmt.Sprintf("%v takes no pairs", call.Op), Fix: "use batchsendrecv"}
	}
	for _, pair := range call.Pairs {
		for _, rank := range [...]int{pair.From, pair.To} {
			if err := validateRank("pairs", rank, ranks); err != nil {
				return err
			}
		}
	}
	return nil
}

func validateRank(field string, rank, ranks int) error {
	if rank >= 0 && rank < ranks {
		return nil
	}
	return &input.Error{
		Field: field, Problem: fmt.Sprintf("the group has no rank %d", rank),
		Fix: fmt.Sprintf("its ranks are 0 to %d", ranks-1),
	}
}

func validateCounts(call model.Call, ranks int) error {
	if call.Counts == nil {
		return nil
	}
	if err := takesCounts(call.Op); err != nil {
		return input.InFlag(err, "counts")
	}
	if want := countRows(call.Op, ranks) * ranks; len(call.Counts) != want {
		return &input.Error{
			Field:   "counts",
			Problem: fmt.Sprintf("%v on %d ranks needs %d counts, not %d", call.Op, ranks, want, len(call.Counts)),
			Fix:     countsShape(call.Op),
		}
	}
	for _, count := range call.Counts {
		if count < 0 || count > maxBytes || count%call.DType.Size() != 0 {
			return &input.Error{
				Field: "counts", Problem: fmt.Sprintf("%d bytes is no count of %v elements", count, call.DType),
				Fix: fmt.Sprintf("use multiples of %v, from 0 to %v", call.DType.Size(), maxBytes),
			}
		}
	}
	return nil
}

// SlowToReplay reports whether one call of the op may take seconds: an alltoall has a flow for each pair of
// ranks, and on a large group with a fault or with unequal parts the engine finds no symmetry to fold them by.
func (p *Predictor) SlowToReplay(op model.Op) bool {
	const manyRanks = 256
	if p.SlowToHash(op) {
		return true
	}
	if op.Plain() != model.AllToAll || p.Ranks() <= manyRanks {
		return false
	}
	layout := p.group.Layout()
	return !layout.EqualServers() || !layout.EqualSuperpodRanks() || p.group.Cluster().Degraded()
}
