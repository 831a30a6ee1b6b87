package input

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// decodeScalar reads a single value by its text, whatever type YAML would give it.
func decodeScalar(node *yaml.Node, target reflect.Value, field Field) error {
	switch {
	case isNull(node):
		return &Error{Problem: "has no value", Fix: "give it one, or remove it"}
	case node.Kind != yaml.ScalarNode:
		return &Error{Problem: "is not a single value", Fix: "remove the brackets or the nested lines"}
	}
	text := node.Value
	if err := CheckUTF8(text); err != nil {
		return err
	}
	if custom, ok := reflect.TypeAssert[yaml.Unmarshaler](target.Addr()); ok {
		return custom.UnmarshalYAML(node)
	}
	if choices := field.Choices(target.Type()); len(choices) > 0 {
		return decodeChoice(text, target, field, choices)
	}
	switch target.Kind() {
	case reflect.String:
		target.SetString(text)
	case reflect.Bool:
		word := Match(text, []string{"true", "yes", "on", "false", "no", "off"})
		if word == "" {
			return notAllowed(text, "use true or false")
		}
		target.SetBool(word == "true" || word == "yes" || word == "on")
	case reflect.Int:
		number, err := field.parseInt(text)
		target.SetInt(int64(number))
		return err
	default:
		number, err := field.parseFloat(text)
		target.SetFloat(number)
		return err
	}
	return nil
}

func decodeChoice(text string, target reflect.Value, field Field, choices []string) error {
	switch word := Match(text, choices); {
	case word == "":
		named := slices.DeleteFunc(slices.Clone(choices), func(word string) bool { return word == "" })
		return Unknown(strings.ReplaceAll(field.Key(), "_", " "), text, named)
	case target.Kind() == reflect.String:
		target.SetString(word)
	default:
		target.SetUint(uint64(slices.Index(choices, word)))
	}
	return nil
}

func (f Field) parseInt(text string) (int, error) {
	lowest, highest := 0, f.Bound("max")
	if bound := f.Bound("min"); bound != nil {
		lowest = int(*bound)
	}
	switch number, err := Count(text, lowest); {
	case highest == nil || float64(number) <= *highest:
		return number, err
	case f.Tag.Get("form") == "version":
		return 0, &Error{Problem: "is newer than this hcclsim reads", Fix: fmt.Sprintf("use version %g, or a newer hcclsim", *highest)}
	default:
		return 0, &Error{Problem: text + " is too large", Fix: fmt.Sprintf("use at most %g", *highest)}
	}
}

func (f Field) parseFloat(text string) (float64, error) {
	written, divisor, example := Plain(text), 1.0, ""
	switch f.Tag.Get("form") {
	case "percent":
		if example = ", such as 0.5"; strings.HasSuffix(written, "%") {
			written, divisor = strings.TrimSuffix(written, "%"), 100
		}
	case "ratio":
		example = `, or a ratio such as "2:1"`
		if left, right, paired := strings.Cut(written, ":"); paired {
			written = left
			divisor, _ = Float(right) // 0 if it is no number
		}
	}
	number, ok := Float(written)
	number, ok = number/divisor, ok && divisor > 0
	var bounds []string
	if above := f.Bound("above"); above != nil {
		ok, bounds = ok && number > *above, append(bounds, fmt.Sprintf("above %g", *above))
	}
	if lowest := f.Bound("min"); lowest != nil {
		ok, bounds = ok && number >= *lowest, append(bounds, fmt.Sprintf("of at least %g", *lowest))
	}
	if highest := f.Bound("max"); highest != nil {
		ok, bounds = ok && number <= *highest, append(bounds, fmt.Sprintf("at most %g", *highest))
	}
	if !ok {
		return 0, notAllowed(text, "use a number "+strings.Join(bounds, " and ")+example)
	}
	return number, nil
}

func notAllowed(text, fix string) error {
	return &Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: fix}
}
