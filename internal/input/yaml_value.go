package input

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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
	return Value(n, func(text string) (int, error) {
		number, err := strconv.ParseInt(text, 10, 32)
		if number == math.MaxInt32 {
			return 0, &Error{Problem: text + " is too large", Fix: "use a smaller number"}
		}
		if err != nil || int(number) < lowest {
			return 0, &Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: fmt.Sprintf("use a whole number of at least %d", lowest)}
		}
		return int(number), nil
	})
}

// Bool reads true or false, and is fallback if the node is absent.
func (n Node) Bool(fallback bool) bool {
	if !n.Present() {
		return fallback
	}
	return Value(n, func(text string) (bool, error) {
		word := strings.ToLower(text)
		if word != "true" && word != "false" {
			return false, &Error{Problem: fmt.Sprintf("%q is not allowed", text), Fix: "use true or false"}
		}
		return word == "true", nil
	})
}

// Choice reads one of the words and returns its index, which is 0 if the node is absent.
func (n Node) Choice(what string, words ...string) int {
	return Value(n, func(text string) (int, error) {
		for i, word := range words {
			if strings.EqualFold(text, word) {
				return i, nil
			}
		}
		return 0, Unknown(what, text, words)
	})
}
