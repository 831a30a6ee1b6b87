package topology

import "hcclsim/model"

// ServerShape is what a product's preset says about the inside of a server.
type ServerShape struct {
	MaxRanks int
	// Span is how many neighbouring devices form a package, a card or a mesh. It is 1 where all are alike.
	Span int
}

// ServerShapeOf gives the product's ServerShape.
func ServerShapeOf(product model.Product) ServerShape {
	p := loadQuoted(product)
	shape := ServerShape{MaxRanks: p.maxRanksPerServer, Span: 1}
	for _, t := range p.tiers {
		if t.scope < inServer && t.span < p.maxRanksPerServer {
			shape.Span = max(shape.Span, t.span)
		}
	}
	return shape
}
