// Package schemas generates the JSON Schemas with which editors complete and check hcclsim's YAML files.
// They come from the tagged structs that the files decode into; input.Field lists the tags.
package schemas

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"hcclsim/algorithms/custom"
	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios/workload"
	"hcclsim/topology"
)

type schema = jsonschema.Schema

// Kinds lists the kinds of file that have a schema.
func Kinds() []string { return []string{"topology", "workload", "costs", "schedule"} }

// Read returns the schema of a kind of file.
func Read(kind string) ([]byte, error) {
	var s *schema
	switch kind {
	case "topology":
		s = ofStruct(reflect.TypeFor[topology.Spec]())
		s.Description = "A cluster's product, shape and links. What is left out comes from the product's preset."
	case "workload":
		s = ofStruct(reflect.TypeFor[workload.File]())
		s.Description = "One step of a job: a list of calls, or a training or serving job from which they are counted."
		s.OneOf = []*schema{{Required: []string{"calls"}}, {Required: []string{"framework", "training"}}, {Required: []string{"framework", "serving"}}}
	case "costs":
		s = ofStruct(reflect.TypeFor[model.CostsFile]())
		s.Description = "The costs that `hcclsim calibrate fit` writes and --costs reads."
	case "schedule":
		s = ofStruct(reflect.TypeFor[custom.File]())
		s.Description = "An algorithm for `simulate --schedule`. Values are whole-number expressions in n (the ranks), root, k (the turn of a repeat), " +
			"r (the sender), to (the receiver), roce (1 over RoCE) and barriers (0 where HCCL drops its optional ones)."
	default:
		return nil, input.Unknown("kind of file", kind, Kinds())
	}
	s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", "hcclsim "+kind
	text, err := json.MarshalIndent(s, "", "  ")
	return append(text, '\n'), err
}

func closedObject() *schema {
	return &schema{Type: "object", Properties: map[string]*schema{}, AdditionalProperties: &schema{Not: &schema{}}}
}

func addProperty(object *schema, key, description string, value *schema) {
	value.Description = description
	object.Properties[key], object.PropertyOrder = value, append(object.PropertyOrder, key)
}

func ofStruct(t reflect.Type) *schema {
	s := closedObject()
	for _, field := range input.Fields(t) {
		addProperty(s, field.Key(), field.Tag.Get("doc"), of(field.Type, field))
		if field.Tag.Get("required") != "" {
			s.Required = append(s.Required, field.Key())
		}
	}
	return s
}

// of describes a value of the type. The field's tags apply to the items of a list, and to the values of a mapping.
func of(t reflect.Type, field input.Field) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch value := reflect.New(t).Interface().(type) {
	case *model.Product:
		return suggesting(model.Products(), "string", "integer")
	case *model.Op:
		return suggesting(model.Ops(), "string")
	case *model.DType:
		return suggesting(model.DTypes(), "string")
	case *model.Link:
		return suggesting(model.Links(), "string")
	case *model.Timing:
		return &schema{Enum: names([]model.Timing{model.Queued, model.Device, model.Synced})}
	case *model.Rate:
		return &schema{Type: "string", Examples: []any{"200 Gb/s", "25 GB/s"}}
	case *model.Release, *model.Bytes, *model.Time, *workload.Elements:
		return &schema{Types: []string{"string", "number"}, Examples: names(field.List("examples"))}
	case *topology.Links:
		s := closedObject()
		for _, link := range model.Links() {
			addProperty(s, link.String(), "", ofStruct(t.Elem()))
		}
		s.PatternProperties = map[string]*schema{"^nic$": ofStruct(t.Elem())} // valid, but not suggested
		return s
	case *model.ByCost[model.CostEntry]:
		s := closedObject()
		for _, cost := range model.CostTable() {
			addProperty(s, cost.Key, strings.ToUpper(cost.Mechanism[:1])+cost.Mechanism[1:]+".", ofStruct(t.Elem().Elem()))
		}
		return s
	case input.Mapping:
		return &schema{Type: "object", AdditionalProperties: of(reflect.TypeOf(value.Entry("")), field)}
	}
	switch {
	case t.Kind() == reflect.Struct:
		return ofStruct(t)
	case t.Kind() != reflect.Slice:
		return ofScalar(t, field)
	case field.Tag.Get("form") == "one-or-list":
		return &schema{AnyOf: []*schema{of(t.Elem(), field), {Type: "array", MinItems: new(1), Items: of(t.Elem(), field)}}}
	}
	return &schema{Type: "array", Items: of(t.Elem(), field)}
}

func ofScalar(t reflect.Type, field input.Field) *schema {
	if choices := field.Choices(t); len(choices) > 0 {
		return &schema{Enum: names(slices.DeleteFunc(slices.Clone(choices), func(word string) bool { return word == "" }))}
	}
	s := &schema{
		Minimum: field.Bound("min"), Maximum: field.Bound("max"), ExclusiveMinimum: field.Bound("above"), Examples: names(field.List("examples")),
	}
	if types := field.List("type"); len(types) > 0 {
		s.Types = types
	} else {
		s.Type = map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number"}[t.Kind()]
	}
	return s
}

// suggesting offers the usual names for completion, and allows the other spellings that the parser knows.
func suggesting[T any](values []T, types ...string) *schema {
	return &schema{AnyOf: []*schema{{Enum: names(values)}, {Types: types}}}
}

func names[T any](values []T) []any {
	var list []any
	for _, value := range values {
		list = append(list, fmt.Sprint(value))
	}
	return list
}
