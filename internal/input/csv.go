package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Table is a CSV file as people and spreadsheets save it, with any of the usual separators.
// Empty rows, and lines that start with #, are no rows.
type Table struct {
	file      string
	text      []byte
	separator rune
	// Header is the row that names the columns, if there is one. Rows start below it.
	Header Row
	// Titled tells that rows stand above the header.
	Titled bool
}

// Row is the trimmed cells of a line.
type Row struct {
	Line  int
	Cells []string
}

// separators are tried in this order, since a cell is likelier to contain a comma than a tab.
const separators = "\t;,，"

// deepestHeader is how many rows are searched for a header.
const deepestHeader = 50

var (
	separatorLine = regexp.MustCompile(`^"?sep=."?\n`)
	// errorCell is what a spreadsheet writes for a failed formula. It must not pass for a comment.
	errorCell = regexp.MustCompile(`(?m)^#(?:N/A|DIV/0!|REF!|VALUE!|NUM!|NULL!|NAME\?)`)
)

func newTable(file string, text []byte) Table {
	text = separatorLine.ReplaceAll(text, []byte("\n"))
	if bytes.IndexByte(text, '#') >= 0 {
		text = errorCell.ReplaceAll(text, []byte(`"$0"`))
	}
	return Table{file: file, text: text, separator: ','}
}

// HeadedTable finds the separator and the row that give the most of the column names, as Key spells them,
// and says how many that is.
func HeadedTable(file string, text []byte, names []string) (best Table, found int) {
	t := newTable(file, text)
	best = t
	for _, t.separator = range separators {
		above := 0
		for row, err := range t.Rows() {
			if named := row.named(names); err == nil && named > found {
				best, found = t, named
				best.Header, best.Titled = row, above > 0
			}
			if above++; above == deepestHeader {
				break
			}
		}
	}
	return best, found
}

func (r Row) named(names []string) int {
	absent := make([]string, len(names))
	for i, name := range names {
		absent[i] = Key(name)
	}
	for _, cell := range r.Cells {
		key := Key(cell)
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == key })
	}
	return len(names) - len(absent)
}

// BareTable reads a file with no header. Its last row tells the separator, as the first may be a title.
func BareTable(file string, text []byte) Table {
	t := newTable(file, text)
	var last []byte
	for line := range bytes.Lines(t.text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			last = line
		}
	}
	for _, separator := range separators {
		if bytes.ContainsRune(last, separator) {
			t.separator = separator
			break
		}
	}
	return t
}

// Rows gives each row below the header. A row whose quotes do not pair is an error.
func (t Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		reader := csv.NewReader(bytes.NewReader(t.text))
		reader.Comma, reader.Comment, reader.FieldsPerRecord = t.separator, '#', -1
		reader.TrimLeadingSpace = t.separator != '\t' // it would swallow empty cells
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				fault := &Error{File: t.file, Line: syntax.StartLine, Problem: "not valid CSV: " + syntax.Err.Error(), Fix: "check the quotes from this line on"}
				if fault.Line > t.Header.Line && !yield(Row{}, fault) {
					return
				}
				continue
			}
			empty := true
			for i, cell := range cells {
				cells[i] = strings.TrimSpace(cell)
				empty = empty && cells[i] == ""
			}
			line, _ := reader.FieldPos(0)
			if strings.HasPrefix(cells[0], "```") {
				err = &Error{File: t.file, Line: line, Problem: "the line is a Markdown code fence", Fix: "remove it"}
			}
			if !empty && line > t.Header.Line && !yield(Row{line, cells}, err) {
				return
			}
		}
	}
}

// Numbers gives a function that rewrites a cell's number with a decimal point and no thousands separators,
// and leaves any unit or other text alone. The numeric columns' other cells settle what 1,024 and 1.024 mean.
// Where they do not, only a point in a file without semicolons is trusted.
func (t Table) Numbers(numeric func(column int) bool) func(cell string) (string, error) {
	seen := sync.OnceValue(func() [len(notations)]bool { return t.notationsSeen(numeric) })
	return func(cell string) (string, error) {
		if err := CheckUTF8(cell); err != nil {
			return "", err
		}
		if cell = Plain(cell); !strings.ContainsAny(cell, ".,' ") {
			return cell, nil
		}
		forms := readings(cell)
		point, comma := forms[decimalPoint], forms[decimalComma]
		switch {
		case point == "" && comma == "":
			return cell, nil
		case comma == "" || comma == point:
			return point, nil
		case point == "":
			return comma, nil
		}
		switch seen := seen(); {
		case seen[decimalComma] && !seen[decimalPoint]:
			return comma, nil
		case seen[decimalPoint] && !seen[decimalComma]:
			return point, nil
		case !seen[decimalComma] && t.separator != ';' && CheckMarks(cell) == nil:
			return point, nil
		}
		return "", unclearMark(cell)
	}
}

// notationsSeen tells, for each notation, whether some cell fits it alone.
func (t Table) notationsSeen(numeric func(column int) bool) (seen [len(notations)]bool) {
	for row, err := range t.Rows() {
		if err != nil { // whoever reads the rows reports it
			break
		}
		for i, cell := range row.Cells {
			if numeric(i) {
				forms := readings(Plain(cell))
				point, comma := forms[decimalPoint] != "", forms[decimalComma] != ""
				seen[decimalPoint] = seen[decimalPoint] || point && !comma
				seen[decimalComma] = seen[decimalComma] || comma && !point
			}
		}
	}
	return seen
}
