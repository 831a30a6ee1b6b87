package engine

import "hcclsim/model"

// partition groups ranks, and resources, into classes whose members all behave alike. The engine
// replays one member of each. The plain engine's partition is the identity.
type partition struct {
	ranks, resources classes
	pooled           []Resource // by resource class: its members' nominal rates added up
	folded           bool
}

// classes is a partition of the numbers from 0.
type classes struct {
	of    []int32 // by member
	first []int32 // by class: its lowest member
	size  []int32 // by class
}

func (c *classes) count() int { return len(c.first) }

func singletons(n int) classes {
	self, size := make([]int32, n), make([]int32, n)
	for i := range self {
		self[i], size[i] = int32(i), 1
	}
	return classes{of: self, first: self, size: size}
}

func identityOf(network Network) *partition {
	resources := network.Resources()
	return &partition{ranks: singletons(network.Ranks()), resources: singletons(len(resources)), pooled: resources}
}

func foldedBy(ranks, resources classes, all []Resource) *partition {
	pooled := make([]Resource, resources.count())
	for class, first := range resources.first {
		pooled[class] = all[first]
		pooled[class].Nominal *= model.Rate(resources.size[class])
	}
	return &partition{ranks: ranks, resources: resources, pooled: pooled, folded: true}
}
