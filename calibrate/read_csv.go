package calibrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/model/env"
)

const shortestHeader = "op,ranks,bytes,time_us"

// csvColumn reads a cell that is not empty into its row's point.
type csvColumn struct {
	name   string
	traits traits
	read   func(p *Point, cell string) error
}

// traits say how a column's cells are read.
type traits uint8

const (
	optional traits = 0
	required traits = 1 << iota
	numeric         // its cells follow the file's decimal mark
)

func (c csvColumn) is(trait traits) bool { return c.traits&trait != 0 }

var measurementColumns = []csvColumn{
	{"op", required, func(p *Point, cell string) (err error) { p.Op, err = model.ParseOp(cell); return }},
	{"ranks", required | numeric, func(p *Point, cell string) (err error) { p.Ranks, err = parseCount(cell); return }},
	{"servers", optional | numeric, func(p *Point, cell string) (err error) { p.Servers, err = parseCount(cell); return }},
	{"on_servers", optional, func(p *Point, cell string) (err error) { p.OnServers, err = parseServerSet(cell); return }},
	{"stride", optional | numeric, func(p *Point, cell string) (err error) { p.Stride, err = parseCount(cell); return }},
	{"first_device", optional | numeric, func(p *Point, cell string) (err error) { p.FirstDevice, err = input.Count(cell, 0); return }},
	{"bytes", required | numeric, func(p *Point, cell string) (err error) { p.Bytes, err = model.ParseBytes(cell); return }},
	{"dtype", optional, func(p *Point, cell string) (err error) { p.DType, err = model.ParseDType(cell); return }},
	{"algo", optional, (*Point).setAlgo},
	{"buffsize_mb", optional | numeric, func(p *Point, cell string) error { return p.set(env.BuffSizeName, cell) }},
	{"expansion", optional, func(p *Point, cell string) error { return p.set(env.ModeName, cell) }},
	{"timing", optional, func(p *Point, cell string) (err error) { p.Timing, err = model.ParseTiming(cell); return }},
	{"time_us", required | numeric, func(p *Point, cell string) (err error) { p.Time, err = parseMicroseconds(cell); return }},
}

// setAlgo takes NCCL's Ring or Tree, with a protocol after a slash if one was forced, or else a value of HCCL_ALGO.
func (p *Point) setAlgo(cell string) error {
	algorithm, protocol, forced := strings.Cut(cell, "/")
	if !strings.EqualFold(algorithm, "Ring") && !strings.EqualFold(algorithm, "Tree") {
		return p.set(env.AlgoName, cell)
	}
	if p.library = "NCCL"; forced {
		p.Vars = append(p.Vars, env.Var{Name: env.NCCLProtoName, Value: protocol})
	}
	return p.set(env.NCCLAlgoName, algorithm)
}

// set adds a variable. Its value is checked by Place, which knows the product.
func (p *Point) set(name, value string) error {
	p.Vars = append(p.Vars, env.Var{Name: name, Value: value})
	return nil
}

func parseCount(cell string) (int, error) { return input.Count(cell, 1) }

// The range of measured times, wide enough for any real one and narrow enough that ratios stay finite.
const (
	shortestTime = 1e-6 * model.Microsecond
	longestTime  = 1e9 * model.Second
)

func plausible(t model.Time) bool { return t >= shortestTime && t <= longestTime }

func parseMicroseconds(cell string) (model.Time, error) {
	value, isBare := input.Float(cell)
	time := model.Time(value)
	if !isBare {
		time, _ = model.ParseTime(cell) // 0 if it has no unit either
	}
	if !plausible(time) {
		return 0, &input.Error{
			Problem: fmt.Sprintf("%q is no measured time", cell),
			Fix:     "give a positive number of microseconds, or remove the row",
		}
	}
	return time, nil
}

// findTable also says how many of the columns the file has.
func findTable(file string, text []byte, columns []csvColumn) (input.Table, int) {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	return input.HeadedTable(file, text, names)
}

// isMeasurementCSV asks for only two known columns, so that a faulty header gets an error of its own.
func isMeasurementCSV(text []byte) bool {
	_, known := findTable("", text, measurementColumns)
	return known >= 2
}

func readMeasurementCSV(m *Measurements, file string, text []byte, _ Defaults) error {
	return readCSV(m, file, text, measurementColumns)
}

// readCSV reads a point from each row, by the columns of one dialect.
func readCSV(m *Measurements, file string, text []byte, known []csvColumn) error {
	table, _ := findTable(file, text, known)
	columns, err := readHeader(m, file, table.Header.Cells, known)
	if err != nil {
		return input.At(err, file, table.Header.Line, "")
	}
	if table.Titled {
		m.Note(file, "the lines above the header, on line %d, are ignored", table.Header.Line)
	}
	plain := table.Numbers(func(i int) bool { return i < len(columns) && columns[i].is(numeric) })
	before := len(m.Points)
	for row, err := range table.Rows() {
		if err != nil {
			return err
		}
		if slices.Equal(row.Cells, table.Header.Cells) { // files were joined
			continue
		}
		point := Point{File: file, Line: row.Line, Stride: 1, DType: model.FP32}
		if err := point.readRow(row.Cells, columns, plain); err != nil {
			return input.At(err, file, row.Line, "")
		}
		if m.Points = append(m.Points, point); len(m.Points) > mostPoints {
			break // Read refuses them
		}
	}
	if len(m.Points) == before {
		return &input.Error{File: file, Problem: "has a header and no rows", Fix: "add a row for each measurement"}
	}
	return nil
}

// readHeader gives a column for each title. That of an unknown title reads nothing.
func readHeader(m *Measurements, file string, titles []string, known []csvColumn) ([]csvColumn, error) {
	columns := make([]csvColumn, len(titles))
	var absent []string
	for _, column := range known {
		named := func(title string) bool { return input.Key(title) == input.Key(column.name) }
		switch at := slices.IndexFunc(titles, named); {
		case at < 0 && column.is(required):
			if err := input.CheckUTF8(strings.Join(titles, "")); err != nil { // as in "time (µs)"
				return nil, input.At(err, "", 0, column.name)
			}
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
		if columns[i].read != nil || title == "" {
			continue
		}
		if near, ok := input.Closest(title, absent); ok {
			m.Note(file, "column %q is ignored; did you mean %q?", title, near)
		} else {
			m.Note(file, "column %q is ignored", title)
		}
	}
	return columns, nil
}

func (p *Point) readRow(cells []string, columns []csvColumn, plain func(string) (string, error)) error {
	if len(cells) != len(columns) {
		return &input.Error{
			Problem: fmt.Sprintf("the row has %d cells and the header %d", len(cells), len(columns)),
			Fix:     "give every column a cell, and quote a cell that holds a comma",
		}
	}
	for i, column := range columns {
		cell := cells[i]
		var err error
		if column.is(numeric) {
			cell, err = plain(cell)
		}
		switch {
		case err != nil:
		case cell == "" && column.is(required):
			err = &input.Error{Problem: "is empty", Fix: "fill it in, or remove the row"}
		case cell != "" && column.read != nil:
			err = cmp.Or(input.CheckUTF8(cell), column.read(p, cell))
		}
		if err != nil {
			return input.At(err, "", 0, column.name)
		}
	}
	return nil
}
