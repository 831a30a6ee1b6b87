package input

import (
	"fmt"

	"gopkg.in/yaml.v3"
)

// Value reads a single value with parse. It is zero if the node is absent.
func Value[T any](n Node, parse func(text string) (T, error)) T {
	var value T
	if n.Present() && isNull(n.value) {
		n.Fail(&Error{Problem: "has no value", Fix: "give it one, or remove it"})
	}
	if n.is(yaml.ScalarNode, "is not a single value", "remove the brackets or the nested lines") {
		var err error
		value, err = parse(n.value.Value)
		n.Fail(err)
	}
	return value
}

// Text reads a single value as it is written.
func (n Node) Text() string {
	return Value(n, func(text string) (string, error) { return text, nil })
}

// Int reads a whole number of at least lowest. It fits 32 bits, so the product of two cannot overflow.
func (n Node) Int(lowest int) int {
	return Value(n, func(text string) (int, error) { return Count(text, lowest) })
}

// Bool reads true or false, and is fallback if the node is absent.
func (n Node) Bool(fallback bool) bool {
	if !n.Present() {
		return fallback
	}
	return Value(n, func(text string) (bool, error) {
		switch Key(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, &Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: "use true or false"}
	})
}

// Choice reads one of the words and returns its index, which is 0 if the node is absent.
func (n Node) Choice(what string, words ...string) int {
	return Value(n, func(text string) (int, error) {
		if i := indexOf(text, words); i >= 0 {
			return i, nil
		}
		return 0, Unknown(what, text, words)
	})
}
