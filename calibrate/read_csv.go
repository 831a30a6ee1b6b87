package calibrate

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

const shortestHeader = "op,ranks,bytes,time_us"

// csvColumn reads a cell that is not empty into its row's point.
type csvColumn struct {
	name     string
	required bool
	read     func(p *Point, cell string) error
}

var measurementColumns = []csvColumn{
	{"op", true, func(p *Point, cell string) (err error) { p.Op, err = model.ParseOp(cell); return }},
	{"ranks", true, func(p *Point, cell string) (err error) { p.Ranks, err = parseCount(cell); return }},
	{"servers", false, func(p *Point, cell string) (err error) { p.Servers, err = parseCount(cell); return }},
	{"stride", false, func(p *Point, cell string) (err error) { p.Stride, err = parseCount(cell); return }},
	{"bytes", true, func(p *Point, cell string) (err error) { p.Bytes, err = model.ParseBytes(cell); return }},
	{"dtype", false, func(p *Point, cell string) (err error) { p.DType, err = model.ParseDType(cell); return }},
	{"algo", false, (*Point).setAlgo},
	{"buffsize_mb", false, func(p *Point, cell string) error { return p.set(bufferVariable, withoutZeroFraction(cell)) }},
	{"expansion", false, func(p *Point, cell string) error { return p.set("HCCL_OP_EXPANSION_MODE", cell) }},
	{"timing", false, func(p *Point, cell string) (err error) { p.Timing, err = model.ParseTiming(cell); return }},
	{"time_us", true, func(p *Point, cell string) (err error) { p.Time, err = parseMicroseconds(cell); return }},
}

const bufferVariable = "HCCL_BUFFSIZE"

// setAlgo takes NCCL's Ring or Tree, with a protocol after a slash if one was forced, or else a value of HCCL_ALGO.
func (p *Point) setAlgo(cell string) error {
	algorithm, protocol, forced := strings.Cut(cell, "/")
	if !strings.EqualFold(algorithm, "Ring") && !strings.EqualFold(algorithm, "Tree") {
		return p.set("HCCL_ALGO", cell)
	}
	if p.Library = "NCCL"; forced {
		p.Vars = append(p.Vars, env.Var{Name: env.NCCLProtoName, Value: protocol})
	}
	return p.set(env.NCCLAlgoName, algorithm)
}

// set adds a variable. Its value is checked by Place, which knows the product.
func (p *Point) set(name, value string) error {
	p.Vars = append(p.Vars, env.Var{Name: name, Value: value})
	return nil
}

// withoutZeroFraction undoes what pandas does to whole numbers in a column that has empty cells.
func withoutZeroFraction(cell string) string { return strings.TrimSuffix(cell, ".0") }

func parseCount(cell string) (int, error) {
	count, err := strconv.ParseInt(withoutZeroFraction(cell), 10, 32)
	if err != nil || count < 1 {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is not allowed", cell), Fix: "use a whole number of at least 1"}
	}
	return int(count), nil
}

// The range of measured times, wide enough for any real one and narrow enough that ratios stay finite.
const (
	shortestTime = 1e-6 * model.Microsecond
	longestTime  = 1e9 * model.Second
)

func plausible(t model.Time) bool { return t >= shortestTime && t <= longestTime }

func parseMicroseconds(cell string) (model.Time, error) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil || !plausible(model.Time(value)) {
		return 0, &input.Error{
			Problem: fmt.Sprintf("%q is no measured time", cell),
			Fix:     "give a positive number of microseconds, or remove the row",
		}
	}
	return model.Time(value), nil
}

func newCSVReader(text []byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comment, reader.FieldsPerRecord, reader.TrimLeadingSpace = '#', -1, true
	return reader
}

func columnName(title string) string { return strings.ToLower(strings.TrimSpace(title)) }

// isMeasurementCSV asks for only two known columns, so that a faulty header gets an error of its own.
func isMeasurementCSV(text []byte) bool {
	header, _ := newCSVReader(text).Read()
	known := 0
	for _, column := range measurementColumns {
		if slices.ContainsFunc(header, func(title string) bool { return columnName(title) == column.name }) {
			known++
		}
	}
	return known >= 2
}

func readMeasurementCSV(m *Measurements, file string, text []byte, _ Defaults) error {
	return readCSV(m, file, text, measurementColumns)
}

// readCSV reads a point from each row, by the columns of one dialect.
func readCSV(m *Measurements, file string, text []byte, known []csvColumn) error {
	reader, before := newCSVReader(text), len(m.Points)
	var columns []csvColumn
	for {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return csvSyntaxError(file, err)
		}
		line, _ := reader.FieldPos(0)
		switch {
		case strings.TrimSpace(strings.Join(record, "")) == "": // as a spreadsheet writes an empty row
		case columns == nil:
			columns, err = readHeader(m, file, record, known)
		default:
			point := Point{File: file, Line: line, Stride: 1, DType: model.FP32}
			err = point.readRow(record, columns)
			m.Points = append(m.Points, point)
		}
		if err != nil {
			return input.At(err, file, line, "")
		}
	}
	if len(m.Points) == before {
		return &input.Error{File: file, Problem: "has a header and no rows", Fix: "add a row for each measurement"}
	}
	return nil
}

func csvSyntaxError(file string, err error) error {
	fault := &input.Error{File: file, Problem: "not valid CSV: " + err.Error(), Fix: "check the quotes from this line on"}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		fault.Line, fault.Problem = syntax.StartLine, "not valid CSV: "+syntax.Err.Error()
	}
	return fault
}

// readHeader gives a column for each title. That of an unknown title reads nothing.
func readHeader(m *Measurements, file string, titles []string, known []csvColumn) ([]csvColumn, error) {
	columns := make([]csvColumn, len(titles))
	var absent []string
	for _, column := range known {
		named := func(title string) bool { return columnName(title) == column.name }
		switch at := slices.IndexFunc(titles, named); {
		case at < 0 && column.required:
			return nil, &input.Error{Field: column.name, Problem: "the header lacks this column", Fix: "add it, or correct its spelling"}
		case at < 0:
			absent = append(absent, column.name)
		case slices.ContainsFunc(titles[at+1:], named):
			return nil, &input.Error{Field: column.name, Problem: "the header has this column twice", Fix: "keep one of the two"}
		default:
			columns[at] = column
		}
	}
	for i, title := range titles {
		if columns[i].read != nil || columnName(title) == "" {
			continue
		}
		if near, ok := input.Closest(columnName(title), absent); ok {
			m.note(file, "column %q is ignored; did you mean %q?", title, near)
		} else {
			m.note(file, "column %q is ignored", title)
		}
	}
	return columns, nil
}

func (p *Point) readRow(cells []string, columns []csvColumn) error {
	if len(cells) != len(columns) {
		return &input.Error{
			Problem: fmt.Sprintf("the row has %d cells and the header %d", len(cells), len(columns)),
			Fix:     "give every column a cell, and quote a cell that holds a comma",
		}
	}
	for i, column := range columns {
		switch cell := strings.TrimSpace(cells[i]); {
		case cell == "" && column.required:
			return &input.Error{Field: column.name, Problem: "is empty", Fix: "fill it in, or remove the row"}
		case cell != "" && column.read != nil:
			if err := column.read(p, cell); err != nil {
				return input.At(err, "", 0, column.name)
			}
		}
	}
	return nil
}
