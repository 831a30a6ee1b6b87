package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/jsonc"
)

// DecodeJSON is json.Unmarshal for a file that people may have edited. It takes comments, trailing commas,
// and numbers in quotes or written as 8.0. It refuses a repeated key. Faults are *Error, with the given fix.
func DecodeJSON(file string, text []byte, target any, fix string) error {
	if err := CheckJSONSize(file, text); err != nil {
		return err
	}
	if !json.Valid(text) {
		text = strictJSON(text)
	}
	err := json.Unmarshal(text, new(json.RawMessage)) // this also bounds the depth
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return &Error{File: file, Line: lineAt(text, int(syntax.Offset)-1), Problem: "not valid JSON: " + syntax.Error(), Fix: fix}
	}
	w := jsonWalk{tokens: json.NewDecoder(bytes.NewReader(text)), text: text, fix: fix}
	w.tokens.UseNumber()
	if err := w.value(reflect.TypeOf(target), ""); err != nil {
		return At(err, file, lineAt(text, int(w.tokens.InputOffset())), "")
	}
	err = json.Unmarshal(append(w.mended, text[w.copied:]...), target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &Error{File: file, Field: mismatch.Field, Problem: "has an unexpected " + mismatch.Value, Fix: fix}
	}
	return At(err, file, 0, "")
}

// nonFinite matches Python's NaN and Infinity. It also matches strings, so as to pass over them.
var nonFinite = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|-?Infinity|NaN`)

// strictJSON keeps the lines in place. NaN and Infinity become strings, which are faults only where a number is read.
func strictJSON(text []byte) []byte {
	return nonFinite.ReplaceAllFunc(jsonc.ToJSON(text), func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return strconv.AppendQuote(nil, string(match))
	})
}

// jsonWalk finds repeated keys, and rewrites "8" and 8.0 as 8 where the target has a number. encoding/json does neither.
type jsonWalk struct {
	tokens       *json.Decoder
	text, mended []byte
	copied       int // how much of text is in mended
	fix          string
}

// value reads one value. Its type is nil if nothing will hold it.
func (w *jsonWalk) value(t reflect.Type, field string) error {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	before := int(w.tokens.InputOffset())
	token, err := w.tokens.Token()
	switch token := token.(type) {
	case json.Delim:
		return w.members(t, field, token == '{')
	case string, json.Number:
		if err := CheckUTF8(string(w.text[before:w.tokens.InputOffset()])); err != nil {
			return At(err, "", 0, field)
		}
		return w.mendNumber(t, field, fmt.Sprint(token), before)
	}
	return err
}

func (w *jsonWalk) members(t reflect.Type, field string, keyed bool) error {
	seen := map[string]int{}
	for w.tokens.More() {
		if keyed {
			key, _ := w.tokens.Token() // the text is valid
			field = fmt.Sprint(key)
			if err := CheckUTF8(field); err != nil {
				return At(err, "", 0, field)
			}
			if offset, repeated := seen[field]; repeated {
				return Repeated(field, lineAt(w.text, offset))
			}
			seen[field] = int(w.tokens.InputOffset())
		}
		if err := w.value(memberType(t, field), field); err != nil {
			return err
		}
	}
	_, err := w.tokens.Token()
	return err
}

func memberType(t reflect.Type, key string) reflect.Type {
	switch {
	case t == nil || t == reflect.TypeFor[json.RawMessage]():
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		return t.Elem()
	case t.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && (strings.EqualFold(name, key) || name == "" && strings.EqualFold(field.Name, key)) {
				return field.Type
			}
		}
	}
	return nil
}

// mendNumber rewrites the scalar that has just been read, if it is to fill a number.
func (w *jsonWalk) mendNumber(t reflect.Type, field, scalar string, before int) error {
	if t == nil || t.Kind() != reflect.Int && t.Kind() != reflect.Int64 && t.Kind() != reflect.Float64 {
		return nil
	}
	number, ok := Float(scalar)
	if !ok {
		return &Error{Field: field, Problem: fmt.Sprintf("%q is not a finite number", scalar), Fix: w.fix}
	}
	end := int(w.tokens.InputOffset())
	start := end - len(bytes.TrimLeft(w.text[before:end], ":, \t\r\n"))
	w.mended = strconv.AppendFloat(append(w.mended, w.text[w.copied:start]...), number, 'f', -1, 64)
	w.copied = end
	return nil
}

// Repeated reports a key that was first set on the given line.
func Repeated(key string, line int) *Error {
	return &Error{Field: key, Problem: fmt.Sprintf("is already set on line %d", line), Fix: "keep one of the two"}
}
