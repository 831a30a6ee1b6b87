package model

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync"

	"hcclsim/internal/input"
)

// CostsFile is the format of a costs file. ParseCalibration turns it into a Calibration.
type CostsFile struct {
	Version  int               `yaml:"version,omitempty" min:"1" max:"2" form:"version" doc:"The file's format."`
	Product  Product           `yaml:"product" required:"a costs file is written by 'hcclsim calibrate fit'" doc:"The product that was measured."`
	Release  Release           `yaml:"cann,omitempty" doc:"The release of CANN under whose rules the measurements were fitted."`
	Sources  []string          `yaml:"sources,omitempty" doc:"The measurements that were fitted."`
	Prior    string            `yaml:"prior,omitempty" enum:"preset,quoted" doc:"What the fit started from: the preset, or its quoted values from before its fit to public measurements."`
	Costs    ByCost[CostEntry] `yaml:"costs" required:"a costs file is written by 'hcclsim calibrate fit'" doc:"Costs that are not listed keep the prior's value."`
	Spread   Spread            `yaml:"spread,omitempty" doc:"The spread of all measurements."`
	Tested   []string          `yaml:"tested,omitempty" doc:"The costs that set a good part of some measured time, whether or not the fit could tell them apart."`
	Accepted []string          `yaml:"accepted,omitempty" doc:"The doubts about the measurements that --accept overrode."`
	Covered  []Coverage        `yaml:"covered,omitempty" doc:"What was measured of each executor."`
	Kernels  []KernelCoverage  `yaml:"kernels,omitempty" doc:"What was measured of each MoE kernel."`
}

// CostEntry is a FittedCost as the file writes it.
type CostEntry struct {
	Value       string  `yaml:"value" type:"string,number" examples:"1.2 us,46 GB/s,0.74" required:"give the cost a value" doc:"A time or a rate with its unit, or a plain share."`
	Uncertainty float64 `yaml:"uncertainty,omitempty" min:"0" max:"10" doc:"Relative, at one standard deviation."`
}

// Spread is the |log(predicted / measured)| that four in five held-out measurements stayed within.
type Spread struct {
	Small float64 `json:"small" yaml:"small,omitempty" min:"0" max:"10" doc:"Four in five held-out measurements under 16 MiB were within this relative distance."`
	Large float64 `json:"large" yaml:"large,omitempty" min:"0" max:"10" doc:"The same, from 16 MiB."`
}

// ByCost is a mapping in a YAML file whose keys are those of CostTable.
type ByCost[V any] map[string]*V

// Name refuses a key that is no cost.
func (*ByCost[V]) Name(key string) (string, error) {
	if name := input.Match(key, costKeys()); name != "" {
		return name, nil
	}
	return "", input.Unknown("key", key, costKeys())
}

var costKeys = sync.OnceValue(CostKeys)

// Entry adds an entry.
func (m *ByCost[V]) Entry(name string) any {
	if *m == nil {
		*m = ByCost[V]{}
	}
	(*m)[name] = new(V)
	return (*m)[name]
}

// All gives the entries in the order of CostTable.
func (m *ByCost[V]) All() iter.Seq2[Cost, V] {
	return func(yield func(Cost, V) bool) {
		for _, cost := range CostTable() {
			if entry := (*m)[cost.Key]; entry != nil && !yield(cost, *entry) {
				return
			}
		}
	}
}

// calibrationVersion is the format of the costs files that this program writes.
const calibrationVersion = 2

const presetPrior, quotedPrior = "preset", "quoted"

// IsQuotedPrior reads the name of a fit's prior: preset or quoted.
func IsQuotedPrior(name string) (bool, error) {
	quoted := strings.EqualFold(name, quotedPrior)
	if !quoted && !strings.EqualFold(name, presetPrior) {
		return false, input.Unknown("prior", name, []string{presetPrior, quotedPrior})
	}
	return quoted, nil
}

// YAML writes the costs file.
func (c *Calibration) YAML() []byte {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("# Costs fitted by `hcclsim calibrate fit`. Give this file to any command as --costs.")
	line("version: %d\nproduct: %q\nsources: %s", calibrationVersion, c.Product, quotedList(c.Sources))
	if c.Release.Named() {
		line("cann: %q", c.Release)
	}
	prior := presetPrior
	if c.QuotedPrior {
		prior = quotedPrior
	}
	line("prior: %s", prior)
	if len(c.Accepted) > 0 {
		line("# The fit doubted its measurements, and went on because of --accept.\naccepted:")
	}
	for _, doubt := range c.Accepted {
		line("  - %q", doubt)
	}
	line("# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.")
	line("costs:%s", emptyAs(c.Costs, " {}"))
	for _, cost := range CostTable() {
		for _, fitted := range c.Costs {
			if fitted.Key == cost.Key {
				line("  %s: {value: %s, uncertainty: %.3g}", cost.Key, cost.Unit.Format(fitted.Value), fitted.Uncertainty)
			}
		}
	}
	line("# A time that is mostly set by other costs than these counts as assumed.")
	line("tested: %s", flowList(c.Tested, func(key string) string { return key }))
	line("# Four in five held-out measurements were within this relative distance: under %v, and from it.", LargeCall)
	line("spread: %s", c.Spread.yaml())
	line("covered:%s", emptyAs(c.Covered, " []"))
	for _, covered := range c.Covered {
		line("%s", covered.yaml())
	}
	return []byte(text.String() + kernelsYAML(c.Kernels))
}

func (s Spread) yaml() string { return fmt.Sprintf("{small: %.3g, large: %.3g}", s.Small, s.Large) }

func emptyAs[T any](items []T, empty string) string {
	if len(items) == 0 {
		return empty
	}
	return ""
}

func quotedList(items []string) string { return flowList(items, strconv.Quote) }

func flowList[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// ParseCalibration reads a costs file, which must be for the given product.
func ParseCalibration(file string, data []byte, product Product) (*Calibration, error) {
	var f CostsFile
	source, err := input.DecodeYAML(file, data, &f)
	if err != nil {
		return nil, err
	}
	c := &Calibration{
		Product: f.Product, Release: f.Release, Sources: f.Sources, Spread: f.Spread, Covered: f.Covered, Kernels: f.Kernels,
		Tested: f.Tested, Accepted: f.Accepted,
		Version1: f.Version <= 1, QuotedPrior: f.Prior == quotedPrior,
	}
	for cost, entry := range f.Costs.All() {
		value, err := cost.parse(entry.Value)
		if err != nil {
			return nil, source.At(err, "costs."+cost.Key+".value")
		}
		c.Costs = append(c.Costs, FittedCost{Key: cost.Key, Value: value, Uncertainty: entry.Uncertainty})
	}
	if c.Product != product {
		return nil, source.Errorf("product", "fit costs to measurements of that product, or leave --costs out",
			"these costs are for %v, but the topology is %v", c.Product, product)
	}
	return c, nil
}

func (c Cost) parse(text string) (float64, error) {
	value, err := c.Unit.Parse(text)
	if err == nil && c.IsEfficiency() && (value <= 0 || value > 1) {
		return 0, &input.Error{Problem: text + " is not a share of the bandwidth", Fix: "use a number above 0, up to 1"}
	}
	return value, err
}
