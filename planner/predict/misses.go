package predict

import (
	"hcclsim/model"
)

// missedCall is a prediction, as the rules of unfittedMisses see it.
type missedCall struct {
	verdict
	launch
	product model.Product
	basis   *model.CostBasis
	bytes   model.Bytes
	timing  model.Timing
	time    model.Time
}

// unfittedMiss is a kind of call whose measurements the costs do not reproduce, and that no fit records as a miss.
type unfittedMiss struct {
	applies func(missedCall) bool
	// ratios are the least and the most that such a call may take, over its prediction.
	ratios func(missedCall) (least, most float64)
	caveat string
}

// unfittedMisses stretch a range to hold the measurements that docs/accuracy.md lists under "Known misses".
var unfittedMisses = [...]unfittedMiss{
	{mayTakeAList, listRatios,
		"Times are those of a call on one tensor. The range also holds PyTorch's list-of-tensors call, which copies each tensor again."},
	{func(c missedCall) bool {
		return c.smallAndAssumed() && c.product == model.A3 && c.op == model.AllReduce && c.driver == model.VectorDriver && c.servers > 1
	}, between(1, 2.2),
		"Small AIV allreduces across servers were measured at about twice the prediction, so their range is wider."},
	{func(c missedCall) bool {
		return c.smallAndAssumed() && (c.product.Family() == model.Family950 || c.product.Family() == model.Family300I)
	}, between(1, 2.1),
		"Some of the few small calls measured on this chip took twice the prediction, so the range is wider."},
	{func(c missedCall) bool {
		return c.smallAndAssumed() && c.product.Family() == model.Family950 && c.driver == model.AICPUDriver
	}, between(0.28, 1),
		"Three small kernels that a profile gives to the AI CPU took 0.3 times the prediction. They may have run on the CCU; the range holds them."},
	{func(c missedCall) bool {
		return c.smallAndAssumed() && c.product.Family() == model.Family300I && (c.timing == model.Device || c.captured)
	}, between(0.14, 1),
		"Small calls replayed from a graph on this chip took as little as a seventh of the prediction, so the range is wider."},
	{func(c missedCall) bool {
		return c.evidence != Calibrated && c.product.RunsNCCL() && c.op == model.SendRecv
	}, between(1, 3.2),
		"NCCL's sendrecv was measured at two to three times the prediction, so its range is wider."},
	{mayMeetInflowLimit, between(1, 1.9),
		"An unaligned reducescatter on a full mesh meets a limit that fewer ranks do not, so its range is wider. Calibrate on a full server."},
	{func(c missedCall) bool {
		return c.evidence != Calibrated && c.product == model.A2Box16
	}, between(0.8, 1.26),
		"The Box16 has the costs that were fitted to 8-rank A2 servers, so its range is wider."},
}

// missSet has a bit for each of unfittedMisses.
type missSet uint16

// stretch widens a range, given as ratios to the prediction, and says which misses did so.
func (c missedCall) stretch(low, high float64) (least, most float64, misses missSet) {
	least, most = low, high
	for i, miss := range unfittedMisses {
		if c.time == 0 || c.driver == model.NoDriver || !miss.applies(c) {
			continue
		}
		if from, to := miss.ratios(c); from < low || to > high {
			least, most, misses = min(least, from), max(most, to), misses|1<<i
		}
	}
	return least, most, misses
}

// MissCaveats name the known misses that widened the range.
func (e Estimate) MissCaveats() (caveats []string) {
	for i, miss := range unfittedMisses {
		if e.misses&(1<<i) != 0 {
			caveats = append(caveats, miss.caveat)
		}
	}
	return caveats
}

func between(least, most float64) func(missedCall) (float64, float64) {
	return func(missedCall) (float64, float64) { return least, most }
}

func (c missedCall) smallAndAssumed() bool { return c.evidence == Assumed && c.bytes < model.LargeCall }

// mayTakeAList holds on the host's clock, unless the call on one tensor was measured that way. A call does not say
// which form it has, and all the published synced calls of these ops took a list. Queued ones were measured
// with a list only within a server.
func mayTakeAList(c missedCall) bool {
	unmeasured := c.timing == model.Synced && c.evidence != Calibrated || c.timing == model.Queued && c.evidence == Assumed && c.servers == 1
	return unmeasured && c.product == model.A3 && !c.captured && (c.op == model.AllGather || c.op == model.ReduceScatter)
}

// listRatios adds a copy of the whole buffer, and the issue of each tensor's copy where no queue hides it.
func listRatios(c missedCall) (least, most float64) {
	const (
		copyRate  = 300 * model.GBps
		perTensor = 45 * model.Microsecond
	)
	extra := copyRate.TimeFor(c.bytes)
	if c.timing == model.Synced {
		extra += model.Time(c.ranks) * perTensor
	}
	return 1, 1 + float64(extra/c.time)
}

// mayMeetInflowLimit holds for a fit that saw no full mesh, and did not start from the preset's fit, which did.
func mayMeetInflowLimit(c missedCall) bool {
	if c.product.Family() != model.FamilyA2 || c.op != model.ReduceScatter || c.basis.Public != nil || c.covered == nil {
		return false
	}
	const fullMesh = 8
	return c.covered.MostRanks < min(c.ranks, fullMesh) && (c.bytes/model.Bytes(c.ranks))%copyAlignment != 0
}
