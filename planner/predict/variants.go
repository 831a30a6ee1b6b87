package predict

import (
	"math"
	"math/bits"

	"hcclsim/model"
)

// Variants are other costs that the cluster might well have. Every cost is high in half of them and
// low in the rest, by its uncertainty, in patterns that set neighbours in the table against each other.
func (p *Predictor) Variants() []model.Costs {
	const count = 8 // the rows of a Hadamard matrix, whose first column is constant and so unused
	variants := make([]model.Costs, count)
	for row := range variants {
		variants[row] = p.basis.Costs
		column := 0
		for i, cost := range model.CostTable() {
			value := cost.In(&variants[row])
			if *value == 0 {
				continue // another product's cost must not shift this one's pattern
			}
			column = column%(count-1) + 1
			sign := 1 - 2*float64(bits.OnesCount(uint(row&column))%2)
			if *value *= math.Exp(sign * p.basis.Uncertainty[i]); cost.IsEfficiency() {
				*value = min(*value, 1)
			}
		}
	}
	return variants
}
