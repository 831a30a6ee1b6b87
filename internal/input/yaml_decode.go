package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// decoder fills tagged structs from YAML nodes, and records the line of each key.
type decoder struct {
	source  Source
	partial bool // the target already has its required keys
}

// decode fills the target from the node. path is where the node stands, such as "degraded[0].rank".
func (d decoder) decode(node *yaml.Node, target reflect.Value, field Field, path string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	var err error
	mapping, isMapping := reflect.TypeAssert[Mapping](target.Addr())
	_, readsItself := reflect.TypeAssert[yaml.Unmarshaler](target.Addr())
	switch {
	case isMapping:
		err = d.decodeMapping(node, mapping, field, path)
	case target.Kind() == reflect.Struct && !readsItself:
		err = d.decodeStruct(node, target, path)
	case target.Kind() == reflect.Slice:
		err = d.decodeList(node, target, field, path)
	default:
		err = decodeScalar(node, target, field)
	}
	return d.source.At(err, path)
}

// decodeStruct goes in the order of the fields and reports unknown keys after them,
// so that a newer file is refused for its version and not for its new keys.
func (d decoder) decodeStruct(node *yaml.Node, target reflect.Value, path string) error {
	fields := Fields(target.Type())
	keys := make([]string, len(fields))
	for i, field := range fields {
		keys[i] = field.Key()
	}
	given, err := d.locate(node, path, func(key string) string { return cmp.Or(Match(key, keys), key) })
	if err != nil {
		return err
	}
	var missing error
	for _, field := range fields {
		at := slices.IndexFunc(given, func(e entry) bool { return e.name == field.Key() })
		if at >= 0 {
			if err := d.decode(given[at].value, target.FieldByIndex(field.Index), field, join(path, field.Key())); err != nil {
				return err
			}
		} else if fix := field.Tag.Get("required"); fix != "" && !d.partial && missing == nil {
			missing = d.source.Errorf(join(path, field.Key()), fix, "is missing")
		}
	}
	for _, e := range given {
		if !slices.Contains(keys, e.name) {
			return d.source.At(Unknown("key", e.name, keys), join(path, e.name))
		}
	}
	return missing
}

func (d decoder) decodeMapping(node *yaml.Node, target Mapping, field Field, path string) error {
	given, err := d.locate(node, path, func(key string) string {
		if name, err := target.Name(key); err == nil {
			return name
		}
		return key
	})
	if err != nil {
		return err
	}
	for _, e := range given {
		if _, err := target.Name(e.name); err != nil {
			return d.source.At(err, join(path, e.name))
		}
		if err := d.decode(e.value, reflect.ValueOf(target.Entry(e.name)).Elem(), field, join(path, e.name)); err != nil {
			return err
		}
	}
	return nil
}

// entry is a value of a mapping, under the usual spelling of its key.
type entry struct {
	name  string
	value *yaml.Node
}

// locate lists a mapping's entries and records their lines. It refuses a key that is given twice.
func (d decoder) locate(node *yaml.Node, path string, spell func(key string) string) ([]entry, error) {
	given, err := pairs(node, spell)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for i, p := range given {
		if i > 0 && isNull(p.value) && leavesBracketOpen(given[i-1].value) { // as in {to: min(r, 3)}
			cut := given[i-1]
			fault := &Error{Problem: fmt.Sprintf("inside { }, the comma after %q ends the value", cut.value.Value), Fix: "put the whole value in quotes"}
			return nil, At(fault, d.source.File, cut.key.Line, join(path, cut.key.Value))
		}
		name := spell(p.key.Value)
		fault := CheckUTF8(name)
		if line, repeated := d.source.lines[join(path, name)]; repeated {
			fault = Repeated("", line)
		}
		if isNull(p.value) && decimalNumber.MatchString(name) { // as in {factor: 0,5}
			return nil, &Error{Problem: fmt.Sprintf("the comma before %s cuts a number in two", name), Fix: "write numbers as 1024 or 1.5"}
		}
		if fault != nil {
			return nil, At(fault, d.source.File, p.key.Line, join(path, p.key.Value))
		}
		d.source.lines[join(path, name)] = p.key.Line
		entries = append(entries, entry{name, p.value})
	}
	return entries, nil
}

func leavesBracketOpen(value *yaml.Node) bool {
	return value.Style == 0 && strings.Count(value.Value, "(") > strings.Count(value.Value, ")")
}

func (d decoder) decodeList(node *yaml.Node, target reflect.Value, field Field, path string) error {
	target.SetZero()
	d.partial = false // a list is replaced whole
	switch oneOrList := field.Tag.Get("form") == "one-or-list"; {
	case oneOrList && node.Kind != yaml.SequenceNode:
		target.Set(reflect.MakeSlice(target.Type(), 1, 1))
		return d.decode(node, target.Index(0), field, path)
	case oneOrList && len(node.Content) == 0:
		return &Error{Problem: "is an empty list", Fix: "give a number, or a list such as [4, 6]"}
	case node.Kind != yaml.SequenceNode && !isNull(node):
		return &Error{Problem: "is not a list", Fix: "start each item with `- `"}
	}
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.source.lines[itemPath] = item.Line
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		if err := d.decode(followAlias(item), target.Index(i), field, itemPath); err != nil {
			return err
		}
	}
	return nil
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }
