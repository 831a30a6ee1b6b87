package errorlog

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/transform"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
	"hcclsim/internal/lists"
)

const (
	// A longer line is read in pieces, which overlap by longestMessage so that no message is cut.
	longestPiece   = 1 << 16
	longestMessage = 1 << 12
	longestPrefix  = 200
	// A message goes on for some lines of its process, between which other processes may write.
	messageLines  = 6
	messageSpread = 256
)

var (
	colour    = lazyregexp.New(`(?:\x1b|\\u001b|\\x1b|#033)\[[0-9;]*[A-Za-z]`)
	errorCode = lazyregexp.New(`(?:\b|\\n)(E[IJ]\d{4})\b(:? Inner Error)?`)
	repeated  = lazyregexp.New(`\[repeated (\d{1,6})x across cluster\]`) // Ray prints one of several like lines
	// The prefixes of torchrun, vLLM, Open MPI and srun.
	rankPrefix = lazyregexp.New(`(?i)\[rank ?:?(\d{1,7})\]|\(\w+ rank=(\d{1,7})\b|^\[\d+,(\d{1,7})\]<std|^ *(\d{1,7}): `)
	// The prefixes of vLLM's workers, SGLang, Ray, torchrun's local ranks, and plog.
	processPrefix = lazyregexp.New(
		`\((Worker_\w+) pid=| ((?:[DTEP]P\d+ ?)+)\]|\b(pid=\d+(?:, ip=[\d.]+)?)\)|\[(default\d+)\]|\] [A-Z]+\((\d+),`)
	ownProcess = lazyregexp.New(`\[PID: ?(\d+)\]`)
)

// reporter is the process that wrote a line.
type reporter struct {
	rank    int
	ranked  bool
	process string
}

func reporterOf(line string) reporter {
	prefix := line[:min(len(line), longestPrefix)]
	if codes := codesIn(prefix); codes != nil { // a message may name other ranks
		prefix = prefix[:codes[0][0]]
	}
	process := strings.Clone(captured(processPrefix, prefix))
	if rank := captured(rankPrefix, prefix); rank != "" && number(process) == 0 {
		return reporter{rank: number(rank), ranked: true}
	}
	if number(process) > 0 {
		process = "pid=" + process
	}
	return reporter{process: process}
}

// mayHaveWritten is a quick test that spares most lines the search for a prefix.
func (r reporter) mayHaveWritten(line string) bool {
	name := strings.TrimPrefix(r.process, "pid=")
	if r.ranked {
		name = strconv.Itoa(r.rank)
	}
	return strings.Contains(line[:min(len(line), longestPrefix)], name)
}

func codesIn(line string) [][]int {
	if !strings.Contains(line, "EI") && !strings.Contains(line, "EJ") {
		return nil
	}
	return errorCode.FindAllStringSubmatchIndex(line, -1)
}

// report is one process's message, with the lines that continue it.
type report struct {
	kind        Kind
	from        reporter
	line, lines int
	repeats     int
	quote, text string
	pid         string // from the message itself, which stands in where there is no prefix
	coded       bool
}

// reader holds the state of one log.
type reader struct {
	errors *Errors
	file   string
	hints  [][]byte
	line   int
	from   reporter  // of the line, which its later pieces do not show
	open   []*report // that may yet go on, oldest first
}

// Read adds a log's errors to those of the logs read before.
func (e *Errors) Read(ctx context.Context, name string, log io.Reader) error {
	e.files++
	r := &reader{errors: e, file: name, line: 1}
	hints := []string{"EI0", "EJ0", "EI9", "EJ9"}
	for _, p := range phrases {
		hints = lists.AppendNew(hints, p.hint)
	}
	for _, hint := range hints {
		r.hints = append(r.hints, []byte(hint))
	}
	var split splitter
	pieces := bufio.NewScanner(transform.NewReader(log, input.Decoder()))
	pieces.Buffer(make([]byte, 2*longestPiece), 2*longestPiece)
	pieces.Split(split.next)
	for continued := false; pieces.Scan(); continued = split.cut {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.take(pieces.Bytes(), continued, split.cut); split.endsLine {
			r.line++
		}
	}
	r.close(func(*report) bool { return true })
	if err := pieces.Err(); err != nil {
		return input.Unreadable(name, err)
	}
	return nil
}

// splitter ends a piece at LF, or at the CR of a progress bar. Only LF counts as a line, as in grep -n.
type splitter struct{ endsLine, cut bool }

func (s *splitter) next(data []byte, atEOF bool) (advance int, piece []byte, _ error) {
	*s = splitter{}
	piece = data[:min(len(data), longestPiece)]
	end := bytes.IndexByte(piece, '\n')
	if end >= 0 {
		piece = piece[:end]
	}
	switch cr := bytes.IndexByte(piece, '\r'); {
	case cr >= 0 && cr != end-1:
		return cr + 1, piece[:cr], nil
	case end >= 0:
		s.endsLine = true
		return end + 1, piece, nil
	case len(piece) == longestPiece:
		s.cut = true
		return longestPiece - longestMessage, piece, nil
	case atEOF && len(piece) > 0:
		return len(piece), piece, nil
	}
	return 0, nil, nil
}

func (r *reader) take(piece []byte, continued, cut bool) {
	hinted := slices.ContainsFunc(r.hints, func(hint []byte) bool { return bytes.Contains(piece, hint) })
	if len(piece) == 0 || !hinted && len(r.open) == 0 && !cut {
		return
	}
	r.close(func(old *report) bool { return old.lines >= messageLines || r.line-old.line > messageSpread })
	text, overlap := plain(piece), 0
	if cut {
		overlap = len(plain(piece[len(piece)-longestMessage:]))
	}
	if !continued {
		if !hinted && !cut && !slices.ContainsFunc(r.open, func(old *report) bool { return old.from.mayHaveWritten(text) }) {
			return
		}
		r.from = reporterOf(text)
	}
	var marks []mark
	if hinted {
		marks = marksIn(text)
	}
	own := slices.IndexFunc(r.open, func(old *report) bool { return old.from == r.from })
	if own >= 0 && r.open[own].goesOnWith(marks) {
		r.open[own].lines++
		r.open[own].text += "\n" + text[:min(len(text), longestMessage)]
		return
	}
	for _, m := range marks {
		if m.at < len(text)-overlap { // the next piece has the others whole
			r.start(m, text)
		}
	}
}

func plain(piece []byte) string {
	if bytes.IndexByte(piece, 0x1b) < 0 && bytes.IndexByte(piece, '\\') < 0 && bytes.IndexByte(piece, '#') < 0 {
		return string(piece)
	}
	return string(colour.ReplaceAll(piece, nil))
}

// goesOnWith reports whether a line with these marks belongs to the message: it has none, or is the traceback under a code.
func (m *report) goesOnWith(marks []mark) bool {
	return len(marks) == 0 || len(marks) == 1 && !marks[0].coded && marks[0].kind.Code == m.kind.Code && m.coded
}

func (r *reader) start(m mark, line string) {
	r.close(func(old *report) bool { return old.from == r.from || len(r.open) > messageSpread && old == r.open[0] })
	text := strings.Clone(strings.TrimSpace(line[m.at:min(len(line), m.at+longestMessage)]))
	quote := strings.TrimSpace(repeated.ReplaceAllString(text, ""))
	if len(quote) > longestQuote {
		quote = strings.ToValidUTF8(quote[:longestQuote], "") + " ..."
	}
	r.open = append(r.open, &report{
		kind: m.kind, coded: m.coded, from: r.from, line: r.line, repeats: number(captured(repeated, text)), quote: quote, text: text,
	})
	if pid := captured(ownProcess, line[max(0, m.at-longestPrefix):min(len(line), m.at+longestPrefix)]); pid != "" {
		r.open[len(r.open)-1].pid = "pid=" + pid
	}
}

// close hands over the reports that are complete.
func (r *reader) close(complete func(*report) bool) {
	var open []*report
	for _, old := range r.open {
		if !complete(old) {
			open = append(open, old)
			continue
		}
		if old.from == (reporter{}) {
			old.from.process = old.pid
		}
		r.errors.add(r.file, old)
	}
	r.open = open
}

// mark is where an error's message starts in a line.
type mark struct {
	kind  Kind
	at    int
	coded bool
}

// marksIn finds a line's codes, and its first known phrase. A line may hold several errors, where its writer escaped the line ends.
func marksIn(line string) (marks []mark) {
	for _, at := range codesIn(line) {
		kind := kindOf(line[at[2]:at[3]])
		if at[4] >= 0 { // a heading, under which the reason follows
			kind = failedCall
		}
		marks = append(marks, mark{kind, at[2], true})
	}
	for _, p := range phrases {
		if len(marks) > 0 && p.kind.Topic != ShortBuffer || !strings.Contains(line, p.hint) {
			continue
		}
		if at := p.pattern.FindStringIndex(line); at != nil {
			marks = slices.DeleteFunc(marks, func(m mark) bool { return m.kind.Role == NotUnderstood })
			return append(marks, mark{p.kind, at[0], false})
		}
	}
	return marks
}
