// Package reports writes results as tables, JSON, CSV, web pages and traces. It computes nothing: result
// types live where they are computed.
package reports

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// Format is a way of writing a report.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// ParseFormat reads a format's name.
func ParseFormat(text string) (Format, error) {
	known := []string{string(Table), string(JSON), string(CSV)}
	if name := strings.ToLower(text); slices.Contains(known, name) {
		return Format(name), nil
	}
	return "", input.Unknown("format", text, known)
}

// Report is a result that can be written in every format. Its exported fields are its JSON.
type Report interface {
	// print lays the report out for a reader.
	print(p *page)
	// records are the rows of its CSV, the header first.
	records() [][]string
}

// Write writes a report.
func Write(w io.Writer, format Format, report Report) error {
	switch format {
	case JSON:
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(report)
	case CSV:
		return csv.NewWriter(w).WriteAll(mapCells(report.records(), inertCell))
	default:
		var p page
		report.print(&p)
		return p.writeTo(w)
	}
}

// exact writes a number for a program to read, without rounding.
func exact[T ~float64](value T) string { return strconv.FormatFloat(float64(value), 'f', -1, 64) }

func exactBytes(size model.Bytes) string { return strconv.FormatInt(int64(size), 10) }
