package profile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/transform"

	"hcclsim/internal/input"
	"hcclsim/model"
)

const exportAgain = "export the profile again"

// largestEvent keeps a file that is no trace, or one with a lost quote, from being read into memory whole.
const largestEvent = 16 * model.MiB

var (
	errNotTrace  = errors.New("not a list of events")
	errHugeEvent = errors.New("event too large")
	errTrailing  = errors.New("text after the events")
)

// eventReader decodes a trace one event at a time.
type eventReader struct {
	decoder *json.Decoder
	limit   *eventLimit
	events  int
}

// eventLimit is a reader that fails rather than run more than largestEvent ahead of the last event.
type eventLimit struct {
	reader io.Reader
	left   model.Bytes
}

func (l *eventLimit) Read(buffer []byte) (int, error) {
	if l.left <= 0 {
		return 0, errHugeEvent
	}
	n, err := l.reader.Read(buffer)
	l.left -= model.Bytes(n)
	return n, err
}

// readEvents calls visit for each event of a trace. The event is valid only during the call.
func readEvents(path string, visit func(*event) error) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	text := transform.NewReader(bufio.NewReaderSize(file, 1<<20), input.Decoder())
	r := eventReader{limit: &eventLimit{reader: text, left: largestEvent}}
	r.decoder = json.NewDecoder(r.limit)
	if err := r.each(visit); err != nil {
		return input.At(r.explain(path, err), path, lineAt(file, r.decoder.InputOffset()), "")
	}
	return nil
}

func (r *eventReader) each(visit func(*event) error) error {
	wrapped, err := r.enter()
	if err != nil {
		return err
	}
	var e event
	for r.decoder.More() {
		e.reset()
		r.limit.left = largestEvent
		if err := r.decoder.Decode(&e); err != nil {
			return err
		}
		if err := visit(&e); err != nil {
			return err
		}
		r.events++
	}
	if _, err := r.decoder.Token(); err != nil || wrapped {
		return err
	}
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return errTrailing
	}
	return nil
}

// enter reads up to the first event. Trace viewers save the list wrapped in an object, as traceEvents.
func (r *eventReader) enter() (wrapped bool, err error) {
	token, err := r.decoder.Token()
	if wrapped = token == json.Delim('{'); wrapped {
		for token, err = r.decoder.Token(); err == nil && token != "traceEvents"; token, err = r.decoder.Token() {
			if token == json.Delim('}') || r.decoder.Decode(new(json.RawMessage)) != nil {
				return false, errNotTrace
			}
		}
		if err == nil {
			token, err = r.decoder.Token()
		}
	}
	if errors.Is(err, io.EOF) || token == json.Delim('[') {
		return wrapped, err
	}
	return false, errNotTrace
}

// explain names the cause of a failure in the user's terms.
func (r *eventReader) explain(path string, err error) error {
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, explained := errors.AsType[*input.Error](err)
	switch {
	case explained:
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &input.Error{Problem: fmt.Sprintf("is truncated: it ends after %d whole events, before its closing bracket", r.events),
			Fix: "the export or the copy was cut short, so repeat it"}
	case errors.Is(err, errNotTrace) || mismatch:
		return &input.Error{Problem: "is not a list of trace events", Fix: "give " + traceName + ", uncompressed, or the rank's folder"}
	case errors.Is(err, errHugeEvent):
		return &input.Error{Problem: fmt.Sprintf("is damaged: event %d is longer than %s", r.events+1, largestEvent), Fix: exportAgain}
	case errors.Is(err, errTrailing) || syntax:
		return &input.Error{Problem: fmt.Sprintf("is damaged after event %d: %v", r.events, err), Fix: exportAgain}
	}
	return input.Unreadable(path, err)
}

// lineAt is the line on which an offset into the decoded text lies, or 0 if the file cannot be read again.
func lineAt(file io.ReaderAt, offset int64) int {
	text := io.LimitReader(transform.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), input.Decoder()), offset)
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
