package ranktable

import "hcclsim/model"

// productRules are what HCCL's loaders ask of a table on one product.
type productRules struct {
	version       string // the one to write; empty if the product is not known
	largestDevice int
	evenServers   bool
	oldTemplate   bool
	deviceIP      addressNeed
}

// addressNeed says when a table of several servers must give device_ip.
type addressNeed uint8

const (
	perhaps addressNeed = iota // the product is not known
	always
	unlessHostIP
	acrossSuperpods
)

func rulesOf(product model.Product) productRules {
	switch product {
	case model.A3:
		return productRules{version: versionSuperpod, largestDevice: 15, deviceIP: acrossSuperpods}
	case model.A2, model.A2Box16:
		return productRules{version: versionServers, largestDevice: 15, deviceIP: always}
	case model.Ascend910, model.Atlas300TPro:
		return productRules{version: versionServers, largestDevice: 7, evenServers: true, oldTemplate: true, deviceIP: unlessHostIP}
	case model.Atlas300IDuo:
		return productRules{version: versionServers, largestDevice: 31, evenServers: true, deviceIP: unlessHostIP}
	case model.Ascend950PR, model.Ascend950DT:
		return productRules{version: version950, largestDevice: 31}
	default:
		return productRules{largestDevice: 31, oldTemplate: true}
	}
}

func (p productRules) versionFix() string {
	if p.version == "" {
		return `use "1.0" for A2, 910 and 300I, "1.2" for an A3 superpod, or "2.0" for 950`
	}
	return `write the table in version "` + p.version + `"`
}

func (r *reader) checkVersionFits(top entry) {
	switch version, fix := r.table.Version, r.rules.versionFix(); {
	case r.rules.version == "":
		top.report(Note, "", "give --product", "the rules of single products were not checked")
	case version == version950 && r.rules.version != version950:
		top.report(Error, "version", fix, "2.0 is for Ascend 950, and %v refuses it", r.Product)
	case version != version950 && r.rules.version == version950:
		top.report(Error, "version", fix, "%v accepts only version 2.0 (error EI0014)", r.Product)
	case version == unversioned && !r.rules.oldTemplate:
		top.report(Warning, "version", fix, "is missing: the old template is meant for 910")
	case version == versionSuperpod && r.rules.version != versionSuperpod:
		top.report(Warning, "version", fix, "1.2 is for A3 superpods; on %v, super_pod_list is not read", r.Product)
	}
}
