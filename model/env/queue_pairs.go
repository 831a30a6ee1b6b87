package env

import (
	"cmp"
	"strconv"

	"hcclsim/model"
)

// MostAdvisedQueuePairs is as many as HCCL's guide advises.
const MostAdvisedQueuePairs = 8

const defaultThresholdKiB = 512

// QueuePairs says how HCCL spreads an RDMA write between two ranks. A field is 0 if its variable is unset.
type QueuePairs struct {
	PerConnection int // HCCL_RDMA_QPS_PER_CONNECTION
	ThresholdKiB  int // HCCL_MULTI_QP_THRESHOLD
}

// Most is the number of queue pairs between two ranks.
func (q QueuePairs) Most() int { return max(1, q.PerConnection) }

// Threshold is the least that each queue pair of a split write carries.
func (q QueuePairs) Threshold() model.Bytes {
	return model.Bytes(cmp.Or(q.ThresholdKiB, defaultThresholdKiB)) * model.KiB
}

// For is the number of queue pairs among which a write of so many bytes is evenly split.
func (q QueuePairs) For(bytes float64) int {
	const rounding = 1 + 1e-9
	return int(max(1, min(bytes*rounding/float64(q.Threshold()), float64(q.Most()))))
}

func printQueuePairs(s Settings) string {
	return when(s.QueuePairs.PerConnection != 0, strconv.Itoa(s.QueuePairs.PerConnection))
}

func printThreshold(s Settings) string {
	return when(s.QueuePairs.ThresholdKiB != 0, strconv.Itoa(s.QueuePairs.ThresholdKiB))
}

// HasQueuePairs reports whether the product's library can use several queue pairs between two ranks.
func HasQueuePairs(product model.Product) bool {
	known, _ := lookUp(QueuePairsName)
	return known.effect.has(product)
}
