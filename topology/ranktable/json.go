package ranktable

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"hcclsim/internal/input"
)

// kind is a JSON type, in the words of a message.
type kind string

const (
	object  kind = "an object"
	list    kind = "a list"
	text    kind = "a string"
	number  kind = "a number"
	keyword kind = "true, false or null"
)

// value is a JSON value that knows its line, which encoding/json's own types do not.
type value struct {
	kind   kind
	line   int
	text   string
	items  []*value
	fields map[string]*value
}

// decode reads a whole document. On failure it gives the line at fault.
func decode(data []byte) (root *value, line int, err error) {
	if err := input.CheckJSONSize("", data); err != nil {
		return nil, 1, err
	}
	// Unmarshal bounds the depth, and finds what follows the document.
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		line = 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:min(max(0, int(syntax.Offset)-1), len(data))], []byte("\n"))
		}
		return nil, line, err
	}
	d := decoder{tokens: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	d.tokens.UseNumber()
	root = d.value()
	return root, d.line, d.err
}

type decoder struct {
	tokens       *json.Decoder
	data         []byte
	offset, line int
	err          error
}

func (d *decoder) next() json.Token {
	token, err := d.tokens.Token()
	if err != nil {
		d.err = err
	}
	end := int(d.tokens.InputOffset())
	d.line += bytes.Count(d.data[d.offset:end], []byte("\n"))
	d.offset = end
	return token
}

func (d *decoder) value() *value {
	token := d.next()
	v := &value{kind: keyword, line: d.line}
	switch token := token.(type) {
	case string:
		v.kind, v.text = text, token
		d.err = input.CheckUTF8(token)
	case json.Number:
		v.kind, v.text = number, token.String()
	case json.Delim:
		if v.kind = list; token == '{' {
			v.kind, v.fields = object, map[string]*value{}
		}
		for d.err == nil && d.tokens.More() {
			if v.kind == list {
				v.items = append(v.items, d.value())
			} else {
				key := fmt.Sprint(d.next())
				if first := v.fields[key]; first != nil {
					d.err = input.Repeated(input.Printable(key), first.line)
					return v
				}
				v.fields[key] = d.value()
				d.err = input.At(cmp.Or(d.err, input.CheckUTF8(key)), "", 0, input.Printable(key))
			}
		}
		if d.err == nil {
			d.next()
		}
	}
	return v
}

// label is the text of a field that names its object, fit to print, or else the object's position.
func (v *value) label(key string, index int) string {
	if id := v.fields[key]; id != nil && id.text != "" {
		return input.Printable(id.text)
	}
	return fmt.Sprintf("#%d", index+1)
}
