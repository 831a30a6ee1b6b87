// Package reports writes results as tables, JSON, CSV, web pages and traces. It decides nothing: verdicts,
// thresholds and warnings belong to the results, which live where they are computed.
package reports

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"hcclsim/internal/input"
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
	// build lays the result out, once for the terminal and the page.
	build(b builder)
	// data is the table that CSV holds.
	data() *table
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
		return report.data().writeCSV(w)
	default:
		return documentOf(report).writeText(w)
	}
}
