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

// stream decodes a trace one event at a time.
type stream struct {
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

// streamEvents calls visit for each event of a trace. The event is valid only during the call.
func streamEvents(path string, visit func(*event) error) error {
	file, err := os.Open(path)
	if err != nil {
		return input.Unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	text := transform.NewReader(bufio.NewReaderSize(file, 1<<20), input.Decoder())
	s := stream{limit: &eventLimit{reader: text, left: largestEvent}}
	s.decoder = json.NewDecoder(s.limit)
	if err := s.each(visit); err != nil {
		return input.At(s.explain(path, err), path, lineAt(file, s.decoder.InputOffset()), "")
	}
	return nil
}

func (s *stream) each(visit func(*event) error) error {
	wrapped, err := s.enter()
	if err != nil {
		return err
	}
	var e event
	for s.decoder.More() {
		e.reset()
		s.limit.left = largestEvent
		if err := s.decoder.Decode(&e); err != nil {
			return err
		}
		if err := visit(&e); err != nil {
			return err
		}
		s.events++
	}
	if _, err := s.decoder.Token(); err != nil || wrapped {
		return err
	}
	if _, err := s.decoder.Token(); !errors.Is(err, io.EOF) {
		return errTrailing
	}
	return nil
}

// enter reads up to the first event. Trace viewers save the list wrapped in an object, as traceEvents.
func (s *stream) enter() (wrapped bool, err error) {
	token, err := s.decoder.Token()
	if wrapped = token == json.Delim('{'); wrapped {
		for token, err = s.decoder.Token(); err == nil && token != "traceEvents"; token, err = s.decoder.Token() {
			if token == json.Delim('}') || s.decoder.Decode(new(json.RawMessage)) != nil {
				return false, errNotTrace
			}
		}
		if err == nil {
			token, err = s.decoder.Token()
		}
	}
	if errors.Is(err, io.EOF) || token == json.Delim('[') {
		return wrapped, err
	}
	return false, errNotTrace
}

// explain names the cause of a failure in the user's terms.
func (s *stream) explain(path string, err error) error {
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, explained := errors.AsType[*input.Error](err)
	switch {
	case explained:
		return err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &input.Error{Problem: fmt.Sprintf("is truncated: it ends after %d whole events, before its closing bracket", s.events),
			Fix: "the export or the copy was cut short, so repeat it"}
	case errors.Is(err, errNotTrace) || mismatch:
		return &input.Error{Problem: "is not a list of trace events", Fix: "give " + traceName + ", uncompressed, or the rank's folder"}
	case errors.Is(err, errHugeEvent):
		return &input.Error{Problem: fmt.Sprintf("is damaged: event %d is longer than %s", s.events+1, largestEvent), Fix: exportAgain}
	case errors.Is(err, errTrailing) || syntax:
		return &input.Error{Problem: fmt.Sprintf("is damaged after event %d: %v", s.events, err), Fix: exportAgain}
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
