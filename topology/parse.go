package topology

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

const fileVersion = 1

// Parse reads a topology file. Whether its shape is possible is left to Build.
func Parse(file string, data []byte) (Spec, error) {
	root, err := input.ParseYAML(file, data)
	if err != nil {
		return Spec{}, err
	}
	fields := root.Fields("version", "product", "servers", "superpods", "servers_per_superpod",
		"servers_per_logical_superpod", "ranks_per_server", "nics_per_server", "links", "fabric", "degraded",
		"overflow_mode", "rdma_lite", "hccs_ports")
	if version := fields.Get("version"); version.Int(1) > fileVersion {
		version.Fail(&input.Error{Problem: "is newer than this hcclsim reads", Fix: fmt.Sprintf("use version %d", fileVersion)})
	}
	spec := Spec{
		Product:                   input.Value(fields.Get("product").Require("add a line such as `product: a3`"), model.ParseProduct),
		Servers:                   fields.Get("servers").Int(1),
		Superpods:                 fields.Get("superpods").Int(1),
		ServersPerSuperpod:        readCounts(fields.Get("servers_per_superpod")),
		ServersPerLogicalSuperpod: readCounts(fields.Get("servers_per_logical_superpod")),
		RanksPerServer:            readCounts(fields.Get("ranks_per_server")),
		NICsPerServer:             fields.Get("nics_per_server").Int(1),
		Links:                     readLinks(fields.Get("links")),
		Fabric:                    readFabric(fields.Get("fabric")),
		Degraded:                  readDegraded(fields.Get("degraded")),
		Saturation:                fields.Get("overflow_mode").Choice("overflow mode", "inf-nan", "saturation") == 1,
		NoRDMALite:                !fields.Get("rdma_lite").Bool(true),
		HCCSPorts:                 fields.Get("hccs_ports").Int(1),
		Source:                    root.Source(),
	}
	return spec, root.Err()
}

// readCounts reads a number or a list of them.
func readCounts(node input.Node) []int {
	if !node.Present() {
		return nil
	}
	if !node.IsList() {
		return []int{node.Int(1)}
	}
	var counts []int
	for _, item := range node.Items() {
		counts = append(counts, item.Int(1))
	}
	if counts == nil {
		node.Fail(&input.Error{Problem: "is an empty list", Fix: "give a number, or a list such as [4, 6]"})
	}
	return counts
}

func readLinks(node input.Node) (links [model.LinkCount]LinkSpec) {
	var spelt [model.LinkCount]string
	for _, entry := range node.Entries() {
		link, err := model.ParseLink(entry.Key)
		entry.Value.Fail(err)
		if spelt[link] != "" {
			entry.Value.Fail(&input.Error{Problem: "is the same link as " + spelt[link], Fix: "keep one of the two"})
		}
		spelt[link] = entry.Key
		entry.Value.AlsoKnownAs(linkField(link))

		fields := entry.Value.Fields("bandwidth", "efficiency", "latency")
		links[link].Bandwidth = input.Value(fields.Get("bandwidth"), parseBandwidth)
		links[link].Efficiency = input.Value(fields.Get("efficiency"), parseShare)
		if latency := fields.Get("latency"); latency.Present() {
			links[link].Latency = new(input.Value(latency, model.ParseTime))
		}
	}
	return links
}

func linkField(link model.Link) string { return "links." + link.String() }

func readFabric(node input.Node) Fabric {
	fields := node.Fields("servers_per_leaf", "oversubscription", "wiring")
	return Fabric{
		ServersPerLeaf:   fields.Get("servers_per_leaf").Int(1),
		Oversubscription: input.Value(fields.Get("oversubscription"), parseRatio),
		Wiring:           Wiring(fields.Get("wiring").Choice("wiring", wiringNames...)),
	}
}

func readDegraded(node input.Node) []Degradation {
	const fix = "write an item as {rank: 3, link: roce, factor: 0.5}"
	var degraded []Degradation
	for _, item := range node.Items() {
		fields := item.Fields("rank", "link", "factor")
		degraded = append(degraded, Degradation{
			Rank:   fields.Get("rank").Require(fix).Int(0),
			Link:   input.Value(fields.Get("link").Require(fix), model.ParseLink),
			Factor: input.Value(fields.Get("factor").Require(fix), parseShare),
		})
	}
	return degraded
}

func parseBandwidth(text string) (model.Rate, error) {
	rate, err := model.ParseRate(text)
	if err == nil && rate < 1 {
		return 0, &input.Error{Problem: fmt.Sprintf("%q carries nothing", text), Fix: "use a positive rate"}
	}
	return rate, err
}

// smallestShare keeps every rate far enough from zero that times stay finite.
const smallestShare = 1e-9

const shareFix = "use a number above 0 and at most 1, such as 0.5"

func isShare(value float64) bool { return value >= smallestShare && value <= 1 }

func parseShare(text string) (float64, error) {
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || !isShare(share) {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is not a share of the bandwidth", text), Fix: shareFix}
	}
	return share, nil
}

const ratioFix = `use a positive number such as 2, or "2:1"`

func isRatio(value float64) bool { return value >= smallestShare && value <= 1/smallestShare }

func parseRatio(text string) (float64, error) {
	left, right, paired := strings.Cut(text, ":")
	if !paired {
		right = "1"
	}
	down, downErr := strconv.ParseFloat(strings.TrimSpace(left), 64)
	up, upErr := strconv.ParseFloat(strings.TrimSpace(right), 64)
	if downErr != nil || upErr != nil || up <= 0 || !isRatio(down/up) {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is not a ratio", text), Fix: ratioFix}
	}
	return down / up, nil
}

// ParseGroup reads "SIZE" or "SIZE:STRIDE". The stride is 1 if left out.
func ParseGroup(text string) (size, stride int, err error) {
	left, right, strided := strings.Cut(text, ":")
	if !strided {
		right = "1"
	}
	size, sizeErr := strconv.Atoi(strings.TrimSpace(left))
	stride, strideErr := strconv.Atoi(strings.TrimSpace(right))
	if sizeErr != nil || strideErr != nil || size < 1 || stride < 1 {
		return 0, 0, &input.Error{
			Problem: fmt.Sprintf("%q is not a group", text),
			Fix:     "write SIZE or SIZE:STRIDE with positive whole numbers, such as 8 or 4:16",
		}
	}
	return size, stride, nil
}
