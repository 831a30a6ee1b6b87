package topology

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

const fileVersion = 1

var fileKeys = []string{
	"version", "product", "cann", "servers", "superpods", "servers_per_superpod", "servers_per_logical_superpod",
	"ranks_per_server", "nics_per_server", "links", "fabric", "degraded", "overflow_mode", "rdma_lite", "hccs_ports", "uboe", "nccl",
}

// Parse reads a topology file. Whether its shape is possible is left to Build.
func Parse(file string, data []byte) (Spec, error) {
	root, err := input.ParseYAML(file, data)
	if err != nil {
		return Spec{}, err
	}
	fields := root.Fields(fileKeys...)
	if version := fields.Get("version"); version.Int(1) > fileVersion {
		version.Fail(&input.Error{Problem: "is newer than this hcclsim reads", Fix: fmt.Sprintf("use version %d", fileVersion)})
	}
	fields.Get("product").Require("add a line such as `product: a3`")
	spec := Spec{Source: root.Source()}
	spec.read(fields)
	return spec, root.Err()
}

// read lays the keys that are present over the spec.
func (s *Spec) read(fields input.Fields) {
	update(&s.Product, fields.Get("product"), parsed(model.ParseProduct))
	update(&s.Release, fields.Get("cann"), parsed(model.ParseRelease))
	update(&s.Servers, fields.Get("servers"), readCount)
	update(&s.Superpods, fields.Get("superpods"), readCount)
	update(&s.ServersPerSuperpod, fields.Get("servers_per_superpod"), readCounts)
	update(&s.serversPerLogicalSuperpod, fields.Get("servers_per_logical_superpod"), readCounts)
	update(&s.RanksPerServer, fields.Get("ranks_per_server"), readCounts)
	update(&s.nicsPerServer, fields.Get("nics_per_server"), readCount)
	s.nccl.read(fields.Get("nccl"))
	s.readLinks(fields.Get("links"))
	s.Fabric.read(fields.Get("fabric"))
	update(&s.Degraded, fields.Get("degraded"), readDegraded)
	update(&s.saturation, fields.Get("overflow_mode"), func(n input.Node) bool {
		return n.Choice("overflow mode", "inf-nan", "saturation") == 1
	})
	update(&s.noRDMALite, fields.Get("rdma_lite"), func(n input.Node) bool { return !n.Bool(true) })
	update(&s.uboe, fields.Get("uboe"), func(n input.Node) bool { return n.Bool(false) })
	update(&s.hccsPorts, fields.Get("hccs_ports"), readCount)
}

// update reads a node into a field, which an absent node leaves as it is.
func update[T any](field *T, node input.Node, read func(input.Node) T) {
	if node.Present() {
		*field = read(node)
	}
}

func parsed[T any](parse func(string) (T, error)) func(input.Node) T {
	return func(node input.Node) T { return input.Value(node, parse) }
}

func readCount(node input.Node) int { return node.Int(1) }

// readCounts reads a number or a list of them.
func readCounts(node input.Node) []int {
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

func (s *Spec) readLinks(node input.Node) {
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
		update(&s.Links[link].Bandwidth, fields.Get("bandwidth"), parsed(parseBandwidth))
		update(&s.Links[link].Efficiency, fields.Get("efficiency"), parsed(parseShare))
		if latency := fields.Get("latency"); latency.Present() {
			s.Links[link].Latency = new(input.Value(latency, model.ParseTime))
		}
	}
}

func linkField(link model.Link) string { return "links." + link.String() }

func (f *Fabric) read(node input.Node) {
	fields := node.Fields("servers_per_leaf", "oversubscription", "wiring")
	update(&f.ServersPerLeaf, fields.Get("servers_per_leaf"), readCount)
	update(&f.Oversubscription, fields.Get("oversubscription"), parsed(parseRatio))
	update(&f.Wiring, fields.Get("wiring"), func(n input.Node) Wiring { return Wiring(n.Choice("wiring", wiringNames...)) })
}

func readDegraded(node input.Node) []Degradation {
	const fix = "write an item as {rank: 3, link: roce, factor: 0.5}"
	var degraded []Degradation
	for _, item := range node.Items() {
		fields := item.Fields(degradationKeys...)
		for _, key := range degradationKeys {
			fields.Get(key).Require(fix)
		}
		var d Degradation
		d.read(fields)
		degraded = append(degraded, d)
	}
	return degraded
}

var degradationKeys = []string{"rank", "link", "factor"}

func (d *Degradation) read(fields input.Fields) {
	update(&d.Rank, fields.Get("rank"), func(n input.Node) int { return n.Int(0) })
	update(&d.Link, fields.Get("link"), parsed(model.ParseLink))
	update(&d.Factor, fields.Get("factor"), parsed(parseShare))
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
	number, percent := strings.CutSuffix(text, "%")
	share, ok := input.Float(number)
	if percent {
		share /= 100
	}
	if !ok || !isShare(share) {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is not a share of the bandwidth", text), Fix: shareFix}
	}
	return share, nil
}

const ratioFix = `use a positive number such as 2, or "2:1"`

func isRatio(value float64) bool { return value >= smallestShare && value <= 1/smallestShare }

func parseRatio(text string) (float64, error) {
	left, right, paired := strings.Cut(input.Plain(text), ":")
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
