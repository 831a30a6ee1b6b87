package topology

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/model"
)

// Template is a commented topology file for the product, with the preset's figures ready to be overridden.
// A release that is named is set in it.
func Template(product model.Product, release model.Release) []byte {
	p := loadPreset(product)
	lines := []string{
		"## A topology for hcclsim. Only `product` is required; remove the `# ` before a key to set it.",
		fmt.Sprintf("version: %d", fileVersion),
		"product: " + product.String(),
	}
	if product.HasReleases() {
		line := "cann: " + release.String()
		if !release.Named() {
			line = "# cann: " + release.Rules().String()
		}
		lines = append(lines, remark(line, "the release whose rules apply; the newest if left out"))
	}
	lines = append(append(lines, ""), p.shapeTemplate()...)
	lines = append(lines, p.linksTemplate()...)
	if p.hasNICs() {
		lines = append(lines,
			"", "## The network behind the NICs. Leaves fill in server order and meet in a non-blocking spine.",
			remark(fmt.Sprintf("# nics_per_server: %d", p.ranksPerServer), "one for each rank if left out"),
			"# fabric:",
			fmt.Sprintf("#   servers_per_leaf: %d", defaultServersPerLeaf),
			remark("#   oversubscription: 1", `2 or "2:1" halves a leaf's uplinks`),
			remark("#   wiring: top-of-rack", "or rail"),
			remark("#   balancing: ideal", "or ecmp: a hash keeps each queue pair on one uplink"),
			remark(fmt.Sprintf("#   uplinks: %d", defaultServersPerLeaf*p.ranksPerServer), "of a leaf; each as fast as a NIC if left out"))
	}
	lines = append(lines,
		"", "## Slow links. The factor is the share of the bandwidth that is left.",
		"# degraded:",
		fmt.Sprintf("#   - {rank: 1, link: %s, factor: 0.5}", p.outermost().link))
	if p.has(model.HCCS) && p.hasNICs() {
		lines = append(lines,
			"", "## Facts about the devices on which HCCL's choices depend.",
			remark("# overflow_mode: inf-nan", "or saturation"),
			"# rdma_lite: true")
	}
	if p.has(model.UBClos) {
		lines = append(lines, "", "## Whether the ports between superpods are UBoE. Their rate is that of the roce link.", "# uboe: false")
	}
	if slices.ContainsFunc(p.tiers, func(t tier) bool { return t.ports != 0 }) {
		lines = append(lines, remark(fmt.Sprintf("# hccs_ports: %d", defaultHCCSPorts), "6 on early boards"))
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

func (p *preset) shapeTemplate() []string {
	ranks := remark(fmt.Sprintf("ranks_per_server: %d", p.ranksPerServer),
		fmt.Sprintf("at most %d; a list gives one for each server", p.maxRanksPerServer))
	switch {
	case p.largestSuperpod > 0:
		return []string{
			"superpods: 2",
			remark("servers_per_superpod: 4", "or a list, such as [4, 6]"),
			remark("# servers_per_logical_superpod: 2", "if HCCL_LOGIC_SUPERPOD_ID splits them"),
			ranks,
		}
	case p.hasNICs():
		return []string{"servers: 8", ranks}
	default:
		return []string{remark("servers: 1", "HCCL runs within one server on this product"), ranks}
	}
}

func (p *preset) linksTemplate() []string {
	lines := []string{"", "## Bandwidth is nominal and in one direction; efficiency is the share of it that is reached.", "# links:"}
	for _, t := range p.tiers {
		lines = append(lines, fmt.Sprintf("#   %s: {bandwidth: %s, efficiency: %s, latency: %s}  # per %s", t.link,
			model.RateUnit.Format(p.bandwidth[t.link].value),
			model.ShareUnit.Format(p.costs[t.link.EfficiencyKey()].value),
			model.TimeUnit.Format(p.costs[t.link.LatencyKey()].value), t.sharing()))
	}
	return lines
}

func remark(line, comment string) string { return fmt.Sprintf("%-34s # %s", line, comment) }
