// Package vary answers "what if": it asks one question of several clusters or settings, and holds the
// answers against each other.
package vary

import (
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
)

const (
	flag = "--vary"
	// maxCases is about as many as a reader can compare.
	maxCases = 16
	// Unset is the value that leaves a variable out.
	Unset = "unset"
	// TopologyKey is the key whose values are whole topologies.
	TopologyKey = "topo"
)

// Axis is a key of the topology or a variable, with the values to try.
type Axis struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
}

// IsVariable tells a variable from a topology key, which is never in capitals.
func (a Axis) IsVariable() bool {
	upper := strings.ToUpper(a.Key)
	return a.Key == upper || strings.HasPrefix(upper, "HCCL_") || strings.HasPrefix(upper, "NCCL_")
}

// Parse reads texts of the form KEY=A,B,C. A comma within brackets belongs to its value, as in [4,4],[2,6].
// A variable that is named in several texts has one whole value in each, so its values may hold commas too.
func Parse(texts []string) ([]Axis, error) {
	var axes []Axis
	for _, text := range texts {
		key, value, found := strings.Cut(text, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			return nil, &input.Error{
				Field: flag, Problem: fmt.Sprintf("%q is not KEY=A,B,C", text),
				Fix: "name a topology key, a variable or whole topologies, as in servers=2,4,8, HCCL_BUFFSIZE=200,400 or topo=a.yaml,b.yaml",
			}
		}
		i := slices.IndexFunc(axes, func(a Axis) bool { return a.Key == key })
		if i < 0 {
			i, axes = len(axes), append(axes, Axis{Key: key})
		}
		axes[i].Values = append(axes[i].Values, value)
	}
	for i := range axes {
		if err := axes[i].split(); err != nil {
			return nil, err
		}
	}
	return axes, checkTogether(axes)
}

func (a *Axis) split() error {
	if !a.IsVariable() || len(a.Values) == 1 {
		a.Values = splitOutsideBrackets(strings.Join(a.Values, ","))
	}
	for i, value := range a.Values[:min(len(a.Values), maxCases)] { // any more are refused later
		switch {
		case value == "" && a.IsVariable():
			return &input.Error{Field: flag + " " + a.Key, Problem: "a value is empty", Fix: "write " + Unset + " to leave the variable out"}
		case value == "":
			return &input.Error{Field: flag + " " + a.Key, Problem: "a value is empty", Fix: "write " + a.Key + "=A,B,C"}
		case slices.Contains(a.Values[:i], value):
			return &input.Error{Field: flag + " " + a.Key, Problem: fmt.Sprintf("%q is given twice", value), Fix: "keep one of the two"}
		}
	}
	return nil
}

func splitOutsideBrackets(text string) []string {
	var parts []string
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth <= 0:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

func checkTogether(axes []Axis) error {
	if varies(axes, "servers") && varies(axes, "superpods") {
		return &input.Error{
			Field: flag, Problem: "servers is the total, which decides the number of superpods",
			Fix: "vary servers_per_superpod with superpods",
		}
	}
	cases := 1
	for _, axis := range axes {
		if cases *= len(axis.Values); cases > maxCases {
			return &input.Error{
				Field: flag, Problem: fmt.Sprintf("the values combine into more than %d cases", maxCases),
				Fix: "give fewer, or vary one key at a time",
			}
		}
	}
	return nil
}

func varies(axes []Axis, key string) bool {
	return slices.ContainsFunc(axes, func(a Axis) bool { return a.Key == key })
}

// combinations lists every choice of one value for each axis. The last axis changes fastest.
func combinations(axes []Axis) [][]string {
	all := [][]string{nil}
	for _, axis := range axes {
		var longer [][]string
		for _, values := range all {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clone(values), value))
			}
		}
		all = longer
	}
	return all
}
