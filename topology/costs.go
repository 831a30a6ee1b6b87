package topology

import (
	"math"
	"slices"
	"strings"

	"hcclsim/model"
)

// CostBasis is the cluster's costs, with what stands behind them. The spec outranks the preset, and the
// spec's calibration outranks both for what it fitted.
func (c *Cluster) CostBasis() model.CostBasis { return c.basis }

// Costs are those of the CostBasis.
func (c *Cluster) Costs() model.Costs { return c.basis.Costs }

func (c *Cluster) applyCosts(spec *Spec) error {
	c.basis = model.CostBasis{Public: c.preset.public, Own: spec.Calibration}
	if own := spec.Calibration; own != nil {
		if own.Product != c.product {
			return spec.Source.Errorf("product", "fit costs for this product", "the costs are for %v, not %v", own.Product, c.product)
		}
		c.preset.layOver(own, "your measurements", false)
	}
	for _, cost := range model.CostTable() {
		figure := c.preset.costs[cost.Key]
		*cost.In(&c.basis.Costs) = figure.value
		c.basis.Uncertainty = append(c.basis.Uncertainty, figure.uncertainty(cost))
	}
	return nil
}

// loadFit lays the product's fit to public measurements over the quoted costs, if there is one.
func (p *preset) loadFit(product model.Product) {
	if p.twin != nil {
		product = *p.twin
	}
	name := "presets/fitted/" + product.String() + ".yaml"
	data, err := presetFiles.ReadFile(name)
	if err != nil {
		return
	}
	if p.public, err = model.ParseCalibration(name, data, product); err != nil {
		panic(err)
	}
	p.layOver(p.public, "public measurements", true)
	points := 0
	for _, covered := range p.public.Covered {
		points += covered.Points
	}
	if points < fewestPublicPoints {
		p.public.Covered = nil
	}
}

// fewestPublicPoints is what a preset's fit needs to count as evidence. Fewer move the costs that they determine,
// but say too little of the error to narrow a range.
const fewestPublicPoints = 50

func (p *preset) layOver(fit *model.Calibration, source string, elsewhere bool) {
	for _, cost := range fit.Costs {
		p.costs[cost.Key] = figure{
			value: cost.Value, origin: model.Fitted, source: source + ": " + strings.Join(fit.Sources, ", "),
			fitError: cost.Uncertainty, elsewhere: elsewhere,
		}
	}
	if fit.Version1 {
		p.migrate(fit)
	}
}

// migrate keeps what the costs of a file of version 1 meant.
func (p *preset) migrate(fit *model.Calibration) {
	fitted := func(key string) bool {
		return slices.ContainsFunc(fit.Costs, func(c model.FittedCost) bool { return c.Key == key })
	}
	for _, link := range model.Links() {
		if fitted(link.HandshakeKey()) {
			p.migrateHandshake(link)
		}
	}
	// Skew had no costs of its own, so these took it in. The preset's would count it twice.
	if fitted("host_sync") {
		delete(p.costs, "rank_jitter")
		delete(p.costs, "server_jitter")
	}
	if fitted("server_hop") {
		delete(p.costs, "server_drift")
	}
}

// migrateHandshake converts the handshake of a costs file of version 1, so that a step of a ring waits as long as it
// did. That step then paid one latency and two handshakes. Now each flag pays a latency, and so does a copy over SDMA.
func (p *preset) migrateHandshake(link model.Link) {
	latency, handshake := p.costs[link.LatencyKey()], p.costs[link.HandshakeKey()]
	step, latencies := latency.value+2*handshake.value, 3.0
	if link == model.RoCE {
		latencies = 2
	}
	latency.value = min(latency.value, step/(latencies+1)) // which leaves the handshake positive
	handshake.value = (step - latencies*latency.value) / 2
	p.costs[link.LatencyKey()], p.costs[link.HandshakeKey()] = latency, handshake
}

// uncertainty is how far the figure may be from the truth on the user's cluster. Apart from a fit's own
// error these are judgements: hardware fixes a link's efficiency far more than software fixes a latency.
func (f figure) uncertainty(cost model.Cost) float64 {
	type spread struct{ efficiency, other float64 }
	d := [...]spread{model.Guessed: {0.2, 0.7}, model.Quoted: {0.15, 0.5}, model.Given: {0.02, 0.1}, model.Fitted: {}}[f.origin]
	if f.elsewhere {
		d = spread{0.05, 0.25}
	}
	if cost.IsEfficiency() {
		return math.Hypot(f.fitError, d.efficiency)
	}
	return math.Hypot(f.fitError, d.other)
}
