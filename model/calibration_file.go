package model

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/internal/input"
)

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
	line("version: %d\nproduct: %q\nsources: %s", calibrationVersion, c.Product, flowList(c.Sources, strconv.Quote))
	if c.Release.Named() {
		line("cann: %q", c.Release)
	}
	prior := presetPrior
	if c.QuotedPrior {
		prior = quotedPrior
	}
	line("prior: %s", prior)
	line("# An uncertainty is relative, at one standard deviation. Costs that are not listed keep the prior's value.")
	line("costs:%s", emptyAs(c.Costs, " {}"))
	for _, cost := range CostTable() {
		for _, fitted := range c.Costs {
			if fitted.Key == cost.Key {
				line("  %s: {value: %s, uncertainty: %.3g}", cost.Key, cost.Unit.Format(fitted.Value), fitted.Uncertainty)
			}
		}
	}
	line("# Four in five held-out measurements were within this relative distance: under %v, and from it.", LargeCall)
	line("spread: %s", c.Spread.yaml())
	line("covered:%s", emptyAs(c.Covered, " []"))
	for _, covered := range c.Covered {
		line("  - op: %v\n    executor: %q", covered.Op, covered.Executor)
		line("    levels: %s", flowList(covered.Levels, strconv.Quote))
		line("    links: %s\n    timings: %s", flowList(covered.Links, Link.String), flowList(covered.Timings, Timing.String))
		line("    most_ranks: %d\n    largest_bytes: %d\n    points: %d", covered.MostRanks, covered.Largest, covered.Points)
		line("    spread: %s", covered.Spread.yaml())
	}
	return []byte(text.String())
}

func (s Spread) yaml() string { return fmt.Sprintf("{small: %.3g, large: %.3g}", s.Small, s.Large) }

func emptyAs[T any](items []T, empty string) string {
	if len(items) == 0 {
		return empty
	}
	return ""
}

func flowList[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// ParseCalibration reads a costs file, which must be for the given product.
func ParseCalibration(file string, data []byte, product Product) (*Calibration, error) {
	root, err := input.ParseYAML(file, data)
	if err != nil {
		return nil, err
	}
	const fix = "a costs file is written by `hcclsim calibrate fit`"
	for _, entry := range root.Entries() { // a later version's new keys must not hide the real cause
		if entry.Key == "version" && entry.Value.Int(1) > calibrationVersion {
			entry.Value.Fail(&input.Error{Problem: "this file is from a newer hcclsim", Fix: "upgrade, or fit again"})
		}
	}
	fields := root.Fields("version", "product", "cann", "sources", "prior", "costs", "spread", "covered")
	c := &Calibration{
		Product: input.Value(fields.Get("product").Require(fix), ParseProduct),
		Release: input.Value(fields.Get("cann"), ParseRelease),
		Sources: readList(fields.Get("sources"), asText),
		Costs:   readFittedCosts(fields.Get("costs").Require(fix)),
		Spread:  readSpread(fields.Get("spread")),

		Version1:    fields.Get("version").Int(1) <= 1,
		QuotedPrior: input.Value(fields.Get("prior"), IsQuotedPrior),
	}
	if c.Product != product {
		fields.Get("product").Fail(&input.Error{
			Problem: fmt.Sprintf("these costs are for %v, but the topology is %v", c.Product, product),
			Fix:     "fit costs to measurements of that product, or leave --costs out",
		})
	}
	for _, item := range fields.Get("covered").Items() {
		c.Covered = append(c.Covered, readCoverage(item))
	}
	return c, root.Err()
}

func readFittedCosts(node input.Node) []FittedCost {
	var costs []FittedCost
	fields := node.Fields(CostKeys()...)
	for _, cost := range CostTable() {
		if entry := fields.Get(cost.Key); entry.Present() {
			parts := entry.Fields("value", "uncertainty")
			costs = append(costs, FittedCost{
				Key:         cost.Key,
				Value:       input.Value(parts.Get("value").Require("give the cost a value"), cost.parse),
				Uncertainty: input.Value(parts.Get("uncertainty"), parseDistance),
			})
		}
	}
	return costs
}

func (c Cost) parse(text string) (float64, error) {
	value, err := c.Unit.Parse(text)
	if err == nil && c.IsEfficiency() && (value <= 0 || value > 1) {
		return 0, &input.Error{Problem: text + " is not a share of the bandwidth", Fix: "use a number above 0, up to 1"}
	}
	return value, err
}

// parseDistance reads a distance between logarithms.
func parseDistance(text string) (float64, error) {
	const farthest = 10
	distance, err := ShareUnit.Parse(text)
	if err == nil && (distance < 0 || distance > farthest) {
		return 0, &input.Error{Problem: text + " is out of range", Fix: "use a relative distance, such as 0.05 for 5%"}
	}
	return distance, err
}

func readSpread(node input.Node) Spread {
	fields := node.Fields("small", "large")
	return Spread{Small: input.Value(fields.Get("small"), parseDistance), Large: input.Value(fields.Get("large"), parseDistance)}
}

func readCoverage(node input.Node) Coverage {
	const fix = "each entry says what was measured of one executor"
	fields := node.Fields("op", "executor", "levels", "links", "timings", "most_ranks", "largest_bytes", "points", "spread")
	return Coverage{
		Op:        input.Value(fields.Get("op").Require(fix), ParseOp),
		Executor:  fields.Get("executor").Text(),
		Levels:    readList(fields.Get("levels"), asText),
		Links:     readList(fields.Get("links"), ParseLink),
		Timings:   readList(fields.Get("timings"), ParseTiming),
		MostRanks: fields.Get("most_ranks").Require(fix).Int(1),
		Largest:   input.Value(fields.Get("largest_bytes").Require(fix), ParseBytes),
		Points:    fields.Get("points").Int(1),
		Spread:    readSpread(fields.Get("spread").Require(fix)),
	}
}

func asText(text string) (string, error) { return text, nil }

func readList[T any](node input.Node, parse func(string) (T, error)) []T {
	var values []T
	for _, item := range node.Items() {
		values = append(values, input.Value(item, parse))
	}
	return values
}
