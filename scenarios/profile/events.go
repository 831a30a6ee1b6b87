package profile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"hcclsim/internal/input"
	"hcclsim/model"
)

const exportAgain = "export the profile again"

// largestEvent keeps a file that is no profile, or one with a lost quote, from being read into memory whole.
const largestEvent = 16 * model.MiB

var (
	errShape     = errors.New("not the expected kind of value")
	errHugeEvent = errors.New("event too large")
	errTrailing  = errors.New("text after the end")
)

// eventReader streams a JSON file that is a long run of small events. What it returns is valid until it reads again.
type eventReader struct {
	*jsontext.Decoder
	limit  eventLimit
	events int
}

// eventLimit is a reader that fails rather than run more than largestEvent ahead of the last event.
type eventLimit struct {
	reader      io.Reader
	left        model.Bytes
	interrupted func() error
}

func (l *eventLimit) Read(buffer []byte) (int, error) {
	if l.left <= 0 {
		return 0, errHugeEvent
	}
	if err := l.interrupted(); err != nil {
		return 0, err
	}
	n, err := l.reader.Read(buffer)
	l.left -= model.Bytes(n)
	return n, err
}

// streamJSON has read take a file's one value. Its shape names what the file should be, for the message if it is not.
func streamJSON(ctx context.Context, path, shape string, read func(*eventReader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	r := &eventReader{limit: eventLimit{reader: decoded(file), left: largestEvent, interrupted: ctx.Err}}
	r.Decoder = jsontext.NewDecoder(&r.limit, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err = read(r); err == nil {
		if _, end := r.ReadToken(); errors.Is(end, io.EOF) {
			return nil
		}
		err = errTrailing
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return input.At(r.explain(path, shape, err), path, lineAt(file, r.InputOffset()), "")
}

// decoded gives a file as UTF-8. Only one with a byte-order mark pays for the conversion.
func decoded(file io.Reader) io.Reader {
	text := bufio.NewReaderSize(file, 1<<16)
	if head, err := text.Peek(1); err == nil && head[0] >= 0x80 {
		return transform.NewReader(text, input.Decoder())
	}
	return text
}

// counted marks the end of an event.
func (r *eventReader) counted() { r.events, r.limit.left = r.events+1, largestEvent }

func (r *eventReader) enter(bracket jsontext.Kind) error {
	token, err := r.ReadToken()
	if r.InputOffset() == 0 && err != nil && !isCut(err) || err == nil && token.Kind() != bracket {
		return errShape
	}
	return err
}

// object calls visit with each key of an object. visit must read or skip the value.
func (r *eventReader) object(visit func(key []byte) error) error {
	if err := r.enter('{'); err != nil {
		return err
	}
	for r.PeekKind() != '}' {
		key, err := r.ReadValue()
		if err != nil {
			return err
		}
		if err := visit(bare(key)); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// list calls visit for each value of a list. visit must read or skip it.
func (r *eventReader) list(visit func() error) error {
	if err := r.enter('['); err != nil {
		return err
	}
	for r.PeekKind() != ']' {
		if err := visit(); err != nil {
			return err
		}
	}
	_, err := r.ReadToken()
	return err
}

// skip passes over a small value, which it does faster than SkipValue.
func (r *eventReader) skip() error {
	_, err := r.ReadValue()
	return err
}

// text copies a value without its quotes: the profiler writes some numbers as strings.
func (r *eventReader) text(into *[]byte) error {
	value, err := r.ReadValue()
	*into = append((*into)[:0], bare(value)...)
	return err
}

// number reads a number, and gives NaN for any other value.
func (r *eventReader) number(into *float64) error {
	value, err := r.ReadValue()
	*into = decimal(bare(value))
	return err
}

func decimal(text []byte) float64 {
	// A timestamp has more digits than a float64, which sends ParseFloat on its slow path.
	if point := bytes.IndexByte(text, '.'); point > 12 {
		if whole := natural(text[:point], 1e17); whole != unknown && natural(text[point+1:], 1e17) != unknown {
			return float64(whole) + decimal(text[point:])
		}
	}
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

func bare(value []byte) []byte {
	if len(value) >= 2 && value[0] == '"' {
		return value[1 : len(value)-1]
	}
	return value
}

func isCut(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

// explain names the cause of a failure in the user's terms.
func (r *eventReader) explain(path, shape string, err error) error {
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	_, explained := errors.AsType[*input.Error](err)
	switch {
	case explained:
		return err
	case isCut(err):
		return &input.Error{Problem: fmt.Sprintf("is truncated: it ends after %d whole events, before its closing bracket", r.events),
			Fix: "the export or the copy was cut short, so repeat it"}
	case errors.Is(err, errShape):
		return &input.Error{Problem: "is not " + shape, Fix: "give the file as the profiler wrote it, uncompressed, or the rank's folder"}
	case errors.Is(err, errHugeEvent):
		return &input.Error{Problem: fmt.Sprintf("is damaged: event %d is longer than %s", r.events+1, largestEvent), Fix: exportAgain}
	case malformed:
		err = syntax.Err
		fallthrough
	case errors.Is(err, errTrailing):
		return &input.Error{Problem: fmt.Sprintf("is damaged after event %d: %v", r.events, err), Fix: exportAgain}
	}
	return input.Unreadable(path, err)
}

// lineAt is the line on which an offset into the decoded text lies, or 0 if the file cannot be read again.
func lineAt(file io.ReaderAt, offset int64) int {
	text := io.LimitReader(decoded(io.NewSectionReader(file, 0, math.MaxInt64)), offset)
	buffer := make([]byte, 1<<16)
	for line := 1; ; {
		n, err := text.Read(buffer)
		line += bytes.Count(buffer[:n], []byte("\n"))
		switch {
		case errors.Is(err, io.EOF):
			return line
		case err != nil:
			return 0
		}
	}
}
