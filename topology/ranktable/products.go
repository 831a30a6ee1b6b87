package ranktable

import "hcclsim/model"

// productRules are what HCCL's loaders ask of a table on one product.
type productRules struct {
	version       string // the one to write; empty if the product is not known
	largestDevice int
	evenServers   bool
	oldTemplate   bool
	deviceIP      addressNeed
	// linkedAs, if set, is the product whose server has all the devices that a table may name.
	linkedAs model.Product
}

// addressNeed says when a table of several servers must give device_ip.
type addressNeed uint8

const (
	perhaps addressNeed = iota // the product is not known
	always
	unlessHostIP
	acrossSuperpods
)

var families = map[model.Family]productRules{
	model.FamilyA3:   {version: versionSuperpod, largestDevice: 15, deviceIP: acrossSuperpods},
	model.FamilyA2:   {version: versionServers, largestDevice: 15, deviceIP: always, linkedAs: model.A2Box16},
	model.Family910:  {version: versionServers, largestDevice: 7, evenServers: true, oldTemplate: true, deviceIP: unlessHostIP},
	model.Family300I: {version: versionServers, largestDevice: 31, evenServers: true, deviceIP: unlessHostIP},
	model.Family950:  {version: version950, largestDevice: 31},
}

func rulesOf(product model.Product) productRules {
	if rules, known := families[product.Family()]; known {
		return rules
	}
	return productRules{largestDevice: 31, oldTemplate: true}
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
		top.report(model.Note, "", "give --product", "the rules of single products were not checked")
	case version == version950 && r.rules.version != version950:
		top.report(model.Error, "version", fix, "2.0 is for Ascend 950, and %v refuses it", r.Product)
	case version != version950 && r.rules.version == version950:
		top.report(model.Error, "version", fix, "%v accepts only version 2.0 (error EI0014)", r.Product)
	case version == unversioned && !r.rules.oldTemplate:
		top.report(model.Warning, "version", fix, "is missing: the old template is meant for 910")
	case version == versionSuperpod && r.rules.version != versionSuperpod:
		top.report(model.Warning, "version", fix, "1.2 is for A3 superpods; on %v, super_pod_list is not read", r.Product)
	}
}
