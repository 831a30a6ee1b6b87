package input

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Field is a key of a YAML file, as the tags of a struct's field describe it. DecodeYAML and the JSON Schemas both read it.
//
//	yaml      the key, as for yaml.Marshal
//	required  the key must be there, and this is the fix if it is not
//	min, max  the bounds of a number, or of each number in a list
//	above     a lower bound that is itself excluded
//	enum      the words allowed, with commas between them
//	form      a further notation: "percent" (50%), "ratio" (2:1), "one-or-list" (4 for [4]), or "version" (newer above max)
//	doc       the schema's description
//	type      the schema's types, where they do not follow from Go's
//	examples  the schema's examples
//
// A type with an UnmarshalYAML method reads its own single value. See also Mapping and Enum.
// A null value is refused for a single value, and is empty for a list or a set of keys.
type Field struct{ reflect.StructField }

// Fields lists the keys of a struct.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for field := range t.Fields() {
		if key := (Field{field}).Key(); key != "" && key != "-" {
			fields = append(fields, Field{field})
		}
	}
	return fields
}

// Key is the field's name in the file.
func (f Field) Key() string {
	key, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
	return key
}

// List splits a tag at its commas.
func (f Field) List(tag string) []string {
	return strings.FieldsFunc(f.Tag.Get(tag), func(r rune) bool { return r == ',' })
}

// Bound is the number in a tag, or nil if there is none.
func (f Field) Bound(tag string) *float64 {
	if text, ok := f.Tag.Lookup(tag); ok {
		bound, _ := strconv.ParseFloat(text, 64) // tags are part of the program
		return &bound
	}
	return nil
}

// Choices lists the words that a value of the type may be, if the field or the type limits them.
func (f Field) Choices(t reflect.Type) []string {
	if enum, ok := reflect.TypeAssert[Enum](reflect.Zero(t)); ok {
		return enum.Choices()
	}
	return f.List("enum")
}

// Enum is a type whose values are words. An integer type holds the word's index; an empty word cannot be chosen.
type Enum interface{ Choices() []string }

// Mapping is a type whose keys are not the fields of a struct.
type Mapping interface {
	// Name gives the usual spelling of a key, or refuses the key.
	Name(key string) (string, error)
	// Entry returns a pointer to where the value of that name belongs.
	Entry(name string) any
}

// Map is a Mapping with keys of the user's choice, in the file's order.
type Map[V any] []Named[V]

// Named is an entry of a Map.
type Named[V any] struct {
	Name  string
	Value V
}

// Name takes any key.
func (*Map[V]) Name(key string) (string, error) { return key, nil }

// Entry adds an entry.
func (m *Map[V]) Entry(name string) any {
	*m = append(*m, Named[V]{Name: name})
	return &(*m)[len(*m)-1].Value
}

// MarshalYAML writes the entries in order.
func (m Map[V]) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range m {
		var key, value yaml.Node
		key.SetString(entry.Name)
		if err := value.Encode(entry.Value); err != nil {
			return nil, err
		}
		mapping.Content = append(mapping.Content, &key, &value)
	}
	return mapping, nil
}

// IsSet reports whether a tagged struct has other than the zero value at a dotted path. It panics on an unknown key.
func IsSet(tagged any, path string) bool {
	value := reflect.ValueOf(tagged)
	for key := range strings.SplitSeq(path, ".") {
		value = reflect.Indirect(value)
		fields := Fields(value.Type())
		value = value.FieldByIndex(fields[slices.IndexFunc(fields, func(f Field) bool { return f.Key() == key })].Index)
		if value.IsZero() {
			return false
		}
	}
	return true
}
