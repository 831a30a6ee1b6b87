package compose

import "hcclsim/model"

// GatherOutline says how a gather is modelled.
const GatherOutline = "HCCL has no gather: this is every rank sending to the root, which receives one message at a time"

// ToRoot lists the messages that stand for a gather.
func ToRoot(ranks, root int) []model.Pair {
	pairs := make([]model.Pair, ranks)
	for rank := range pairs {
		pairs[rank] = model.Pair{From: rank, To: root}
	}
	return pairs
}
