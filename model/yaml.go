package model

import (
	"fmt"

	"gopkg.in/yaml.v3"

	"hcclsim/internal/input"
)

// UnmarshalYAML reads what ParseProduct does.
func (p *Product) UnmarshalYAML(node *yaml.Node) error { return parseInto(p, node, ParseProduct) }

// UnmarshalYAML reads what ParseRelease does.
func (r *Release) UnmarshalYAML(node *yaml.Node) error { return parseInto(r, node, ParseRelease) }

// UnmarshalYAML reads what ParseOp does.
func (o *Op) UnmarshalYAML(node *yaml.Node) error { return parseInto(o, node, ParseOp) }

// UnmarshalYAML reads what ParseDType does.
func (d *DType) UnmarshalYAML(node *yaml.Node) error { return parseInto(d, node, ParseDType) }

// UnmarshalYAML reads what ParseLink does.
func (l *Link) UnmarshalYAML(node *yaml.Node) error { return parseInto(l, node, ParseLink) }

// UnmarshalYAML reads what ParseTiming does.
func (t *Timing) UnmarshalYAML(node *yaml.Node) error { return parseInto(t, node, ParseTiming) }

// UnmarshalYAML reads what ParseOrigin does.
func (o *Origin) UnmarshalYAML(node *yaml.Node) error { return parseInto(o, node, ParseOrigin) }

// UnmarshalYAML reads what ParseBytes does.
func (b *Bytes) UnmarshalYAML(node *yaml.Node) error { return parseInto(b, node, ParseBytes) }

// UnmarshalYAML reads what ParseTime does.
func (t *Time) UnmarshalYAML(node *yaml.Node) error { return parseInto(t, node, ParseTime) }

// UnmarshalYAML reads a bandwidth: what ParseRate does, but not zero.
func (r *Rate) UnmarshalYAML(node *yaml.Node) error {
	err := parseInto(r, node, ParseRate)
	if err == nil && *r < 1 {
		return &input.Error{Problem: fmt.Sprintf("%q carries nothing", node.Value), Fix: "use a positive rate"}
	}
	return err
}

func parseInto[T any](target *T, node *yaml.Node, parse func(string) (T, error)) (err error) {
	*target, err = parse(node.Value)
	return err
}
