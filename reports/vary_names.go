package reports

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/memory"
	"hcclsim/planner/vary"
	"hcclsim/topology"
)

// caseNames names the cases of a comparison by what differs, in plain words.
type caseNames struct {
	axes     []vary.Axis
	variants []*vary.Variant
	phrases  [][]string // by axis, and by value
	labels   []string   // by case
}

func namesOf(axes []vary.Axis, variants []*vary.Variant) caseNames {
	n := caseNames{axes: axes, variants: variants}
	for i, axis := range axes {
		var phrases []string
		for _, value := range axis.Values {
			_, phrase := axisWords(axis, value)
			phrases = append(phrases, phrase)
		}
		if axis.Key == vary.TopologyKey {
			phrases = n.topologyPhrases(i)
		}
		n.phrases = append(n.phrases, phrases)
	}
	for _, v := range variants {
		var parts []string
		for i, value := range v.Values {
			if len(axes[i].Values) > 1 || len(variants) == 1 {
				parts = append(parts, n.phrase(i, value))
			}
		}
		n.labels = append(n.labels, strings.Join(parts, ", "))
	}
	return n
}

func (n caseNames) phrase(axis int, value string) string {
	return n.phrases[axis][slices.Index(n.axes[axis].Values, value)]
}

// inProse sets a label off from its sentence, as it may hold commas.
func (n caseNames) inProse(i int) string { return `"` + n.labels[i] + `"` }

// axisWords gives what a key is about, and one of its values.
func axisWords(axis vary.Axis, value string) (subject, phrase string) {
	key, count := axis.Key, strings.NewReplacer("[", "", "]", "", " ", "", ",", "+").Replace(value)
	of := func(noun string) string {
		if count == "1" {
			return "1 " + noun
		}
		return count + " " + noun + "s"
	}
	if link, figure, found := strings.Cut(strings.TrimPrefix(key, "links."), "."); found && strings.HasPrefix(key, "links.") {
		return linkWords(link, figure, value)
	}
	switch key {
	case vary.TopologyKey:
		return "cluster", value
	case "servers":
		return "number of servers", of("server")
	case "superpods":
		return "number of superpods", of("superpod")
	case "servers_per_superpod":
		return "superpod size", "superpods of " + of("server")
	case "ranks_per_server":
		return "ranks per server", of("rank") + " a server"
	case "nics_per_server":
		return "NICs per server", of("NIC") + " a server"
	case "product", "chip":
		return key, strings.ToUpper(value)
	case "cann":
		return "CANN release", "CANN " + value
	case "device_memory":
		return "device memory", value + " devices"
	case "fabric.oversubscription":
		if !strings.Contains(value, ":") {
			value += ":1"
		}
		return "oversubscription", value + " fabric"
	case "fabric.servers_per_leaf":
		return "leaf size", of("server") + " a leaf"
	case "fabric.uplinks":
		return "uplinks per leaf", of("uplink") + " a leaf"
	case "fabric.balancing":
		return "balancing", value + " balancing"
	case "fabric.wiring":
		return "wiring", value + " wiring"
	case "HCCL_BUFFSIZE":
		if value == vary.Unset {
			return "buffer size", "default buffer"
		}
		return "buffer size", value + " MiB buffer"
	}
	switch {
	case !axis.IsVariable():
		subject = strings.NewReplacer("degraded[", "slow link ", "].", " ", ".", " ", "_", " ").Replace(key)
		return subject, subject + " " + value
	case value == vary.Unset:
		return key, key + " unset"
	}
	return key, key + "=" + value
}

func linkWords(link, figure, value string) (subject, phrase string) {
	name := strings.ToUpper(link)
	if unit := strings.IndexFunc(value, unicode.IsLetter); unit > 0 {
		value = strings.TrimSpace(value[:unit]) + " " + value[unit:]
	}
	if name == "ROCE" {
		name = "NIC"
	}
	switch {
	case figure != "bandwidth":
		return name + " " + figure, name + " " + figure + " " + value
	case name == "NIC":
		return "NIC speed", value + " NICs"
	}
	return name + " speed", value + " " + name
}

// topologyPhrases names whole topologies by the facts in which they differ, or by their files where those are too many or too few.
func (n caseNames) topologyPhrases(axis int) []string {
	const longest = 44
	files := n.axes[axis].Values
	// Another axis may change a topology, so the facts must hold for all its cases.
	facts := make([][]string, len(files))
	for _, v := range n.variants {
		if i := slices.Index(files, v.Values[axis]); v.Cluster != nil {
			facts[i] = agreed(facts[i], factsOf(v.Cluster))
		}
	}
	var phrases, stems []string
	for i, file := range files {
		var own []string
		for k, fact := range facts[i] {
			if fact != "" && slices.ContainsFunc(facts, func(other []string) bool { return other[k] != fact }) {
				own = append(own, fact)
			}
		}
		for len(own) > 1 && len(strings.Join(own, ", ")) > longest {
			own = own[:len(own)-1]
		}
		phrases, stems = append(phrases, strings.Join(own, ", ")), append(stems, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	}
	for _, names := range [][]string{phrases, stems} {
		if !slices.Contains(names, "") && len(lists.AppendNew(nil, names...)) == len(names) {
			return names
		}
	}
	return files
}

// agreed blanks the facts in which two clusters differ. The first may be nil.
func agreed(before, facts []string) []string {
	for k := range before {
		if before[k] != facts[k] {
			facts[k] = ""
		}
	}
	return facts
}

// factsOf describes a cluster, the weightiest fact first. Each fact has its own place, which is empty where it does not apply.
func factsOf(cluster *topology.Cluster) []string {
	d := cluster.Describe()
	servers := counted(d.Servers, "server")
	if sizes := d.ServersPerSuperpod; d.Superpods > 1 && len(sizes) > 1 && len(sizes) <= 4 {
		servers = strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", "+") + " servers in " + counted(d.Superpods, "superpod")
	} else if d.Superpods > 1 || slices.ContainsFunc(d.Levels, func(l topology.Level) bool { return l.Name == "superpod" }) {
		servers += " in " + counted(d.Superpods, "superpod")
	}
	var nics, nicCount, fabric, leaves, chip, size, slow string
	if f := d.Fabric; f != nil {
		count, rate := cluster.NICs()
		nics, nicCount = fmt.Sprintf("%.4g Gb/s NICs", 8*float64(rate/model.GBps)), counted(count, "NIC")+" a server"
		if fabric = "1:1 fabric"; f.Leaves > 1 {
			fabric = fmt.Sprintf("%g:1 fabric", f.Oversubscription)
		}
		if f.Leaves > 1 && f.Balancing == topology.ECMP {
			fabric += " with ecmp over " + counted(f.Uplinks, "uplink")
		}
		if f.ServersPerLeaf > 0 {
			leaves = fmt.Sprintf("%v leaves of %s", f.Wiring, counted(f.ServersPerLeaf, "server"))
		}
	}
	if grade, _ := cluster.Chip(); grade.Name != "" {
		chip = grade.Name + " chips"
	}
	if device := memory.DeviceOf(cluster); device.Memory > 0 {
		size = device.Memory.String() + " a rank"
	}
	if len(d.Degraded) > 0 {
		slow = counted(len(d.Degraded), "slow link")
	}
	return []string{
		strings.ToUpper(d.Product.String()), servers, countedRange(d.RanksPerServer, "rank") + " a server",
		nics, fabric, slow, chip, size, nicCount, leaves, d.Label(),
	}
}

func (n caseNames) title(subject string) string {
	var subjects []string
	for _, axis := range n.axes {
		if words, _ := axisWords(axis, axis.Values[0]); len(axis.Values) > 1 || len(n.variants) == 1 {
			subjects = append(subjects, words)
		}
	}
	return fmt.Sprintf("Choosing the %s for %s", lists.And(subjects), subject)
}

// addClusters states what all the clusters share, and then what else each has.
func (n caseNames) addClusters(b builder) {
	var shared []string
	for _, v := range n.variants {
		if v.Cluster != nil {
			shared = agreed(shared, factsOf(v.Cluster))
		}
	}
	join := func(facts []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return fact == "" }), ", ")
	}
	if join(shared) != "" {
		b.item("In every case: ", "%s.", join(shared))
	}
	for i, axis := range n.axes {
		if len(axis.Values) == 1 {
			b.item("With ", "%s.", n.phrases[i][0])
		}
	}
	for i, v := range n.variants {
		if v.Cluster == nil {
			continue
		}
		own := slices.DeleteFunc(factsOf(v.Cluster), func(fact string) bool {
			return slices.Contains(shared, fact) || strings.Contains(strings.ReplaceAll(n.labels[i], " ", ""), strings.ReplaceAll(fact, " ", ""))
		})
		if v.Topology != n.variants[0].Topology || v.Topology != n.variants[len(n.variants)-1].Topology {
			own = append(own, "from "+v.Topology)
		}
		if len(own) > 0 {
			b.prose("%s: %s.", n.inProse(i), join(own))
		}
	}
}

// forTerminal gives the labels, or else numbers with their key, where the labels would make a table too wide.
func (n caseNames) forTerminal(b builder) []string {
	const longest = 32
	if !slices.ContainsFunc(n.labels, func(label string) bool { return len(label) > longest }) {
		return n.labels
	}
	b.gap()
	numbers := make([]string, len(n.labels))
	for i, label := range n.labels {
		numbers[i] = "case " + strconv.Itoa(i+1)
		b.item(fmt.Sprintf("Case %d: ", i+1), "%s", label)
	}
	return numbers
}

// remarks gives each sentence once, with the cases that it is about.
func (n caseNames) remarks(of func(i int) []string) (sentences []string) {
	cases := map[string][]string{}
	for i := range n.variants {
		for _, sentence := range of(i) {
			sentences, cases[sentence] = lists.AppendNew(sentences, sentence), lists.AppendNew(cases[sentence], n.labels[i])
		}
	}
	var answered []string
	for i, v := range n.variants {
		if v.Refusal == "" {
			answered = append(answered, n.labels[i])
		}
	}
	for i, sentence := range sentences {
		if len(cases[sentence]) < len(n.variants) && !slices.Equal(cases[sentence], answered) {
			sentences[i] = strings.Join(cases[sentence], "; ") + ": " + sentence
		}
	}
	return sentences
}
