package topology

import (
	"cmp"
	"embed"

	"hcclsim/internal/input"
	"hcclsim/model"
)

//go:embed presets
var presetFiles embed.FS

// presetFile is the format of presets/PRODUCT.yaml. See preset and tier for what the keys mean.
type presetFile struct {
	RanksPerServer    int                       `yaml:"ranks_per_server" min:"1" required:"say how many ranks a server has"`
	MaxRanksPerServer int                       `yaml:"max_ranks_per_server" min:"1"`
	RanksPerModule    int                       `yaml:"ranks_per_module" min:"1"`
	LargestSuperpod   int                       `yaml:"largest_superpod" min:"1"`
	Tiers             []tierEntry               `yaml:"tiers"`
	DeviceMemory      model.Bytes               `yaml:"device_memory"`
	Chips             []Chip                    `yaml:"chips"`
	Bandwidth         input.Map[figureEntry]    `yaml:"bandwidth"` // by link
	BorrowCostsFrom   *model.Product            `yaml:"borrow_costs_from"`
	ShareItsFit       bool                      `yaml:"share_its_fit"` // the lender has the same chip and links, so its evidence holds too
	Costs             model.ByCost[figureEntry] `yaml:"costs"`
}

type tierEntry struct {
	Link         model.Link `yaml:"link"`
	Within       scope      `yaml:"within"`
	Span         int        `yaml:"span" min:"1"`
	Per          string     `yaml:"per" enum:"port,pair"`
	SharesInflow bool       `yaml:"shares_inflow"`
	RanksPerPort int        `yaml:"ranks_per_port" min:"1"`
	Ports        int        `yaml:"ports" min:"1"`
}

type figureEntry struct {
	Value  string       `yaml:"value" required:"give the figure, with its unit"`
	Origin model.Origin `yaml:"origin" required:"say whether it is quoted or guessed"`
	Source string       `yaml:"source" required:"say where the figure is from"`
}

func (e figureEntry) figure(unit model.Unit) figure {
	return figure{value: must(unit.Parse(e.Value)), origin: e.Origin, source: e.Source}
}

// loadQuoted is the preset without its own fit to measurements.
func loadQuoted(product model.Product) preset {
	name := "presets/" + product.String() + ".yaml"
	var file presetFile
	must(input.DecodeYAML(name, must(presetFiles.ReadFile(name)), &file))
	p := preset{
		ranksPerServer:    file.RanksPerServer,
		maxRanksPerServer: cmp.Or(file.MaxRanksPerServer, file.RanksPerServer),
		ranksPerModule:    cmp.Or(file.RanksPerModule, file.MaxRanksPerServer, file.RanksPerServer),
		largestSuperpod:   file.LargestSuperpod,
		deviceMemory:      file.DeviceMemory,
		chips:             file.Chips,
		costs:             map[string]figure{},
	}
	for _, t := range file.Tiers {
		p.tiers = append(p.tiers, tier{
			link: t.Link, scope: t.Within, span: t.Span, perPair: t.Per == "pair", ranksPerPort: max(1, t.RanksPerPort), ports: t.Ports,
			sharesInflow: t.SharesInflow,
		})
	}
	for _, entry := range file.Bandwidth {
		p.bandwidth[must(model.ParseLink(entry.Name))] = entry.Value.figure(model.RateUnit)
	}
	if file.BorrowCostsFrom != nil {
		p.borrowCosts(*file.BorrowCostsFrom)
	}
	if file.ShareItsFit {
		p.twin = file.BorrowCostsFrom
	}
	for cost, entry := range file.Costs.All() {
		p.costs[cost.Key] = entry.figure(cost.Unit)
	}
	return p
}

// must panics on a faulty preset: presets are part of the program, and a test reads them all.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
