package reports

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"hcclsim/internal/input"
)

// pageWidth is the number of columns that text for a reader fits.
const pageWidth = 100

// gutter parts the columns of a table.
const gutter = "  "

// page collects the text of a report, so that a failed one prints nothing.
type page struct {
	text strings.Builder
	err  error
	// document, if set, gets the paragraphs, tables and lines in place of text.
	document *document
}

func (p *page) writeTo(w io.Writer) error {
	if p.err != nil {
		return p.err
	}
	_, err := io.WriteString(w, p.text.String())
	return err
}

// line writes text as it is, but for control characters. Commands go here, since wrapping would break them.
func (p *page) line(text string) {
	text = input.Printable(text)
	if p.document == nil {
		p.text.WriteString(strings.TrimRight(text, " ") + "\n")
	} else if text != "" {
		p.document.code(text)
	}
}

// blank parts two blocks, with one empty line however often it is called.
func (p *page) blank() {
	if !strings.HasSuffix(p.text.String(), "\n\n") {
		p.line("")
	}
}

// prose writes a paragraph, wrapped to the page.
func (p *page) prose(format string, args ...any) { p.item("", format, args...) }

// item writes a paragraph that hangs from a label.
func (p *page) item(label, format string, args ...any) {
	if p.document != nil {
		p.document.item(label, format, args...)
		return
	}
	line, empty := label, true
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		switch {
		case empty:
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > pageWidth:
			p.line(line)
			line = strings.Repeat(" ", len(label))
		default:
			line += " "
		}
		line, empty = line+word, false
	}
	p.line(line)
}

// field writes an item of a summary, whose labels are all as wide.
func (p *page) field(label, format string, args ...any) {
	p.item(fmt.Sprintf("  %-11s", label), format, args...)
}

// column is a table's heading. Numbers are aligned to the right.
type column struct {
	title   string
	numeric bool
}

func text(title string) column   { return column{title: title} }
func number(title string) column { return column{title: title, numeric: true} }

// table writes rows under their headings, without borders.
func (p *page) table(indent string, columns []column, rows [][]string) {
	rows = mapCells(rows, input.Printable)
	if p.document != nil {
		p.document.table(columns, rows)
		return
	}
	titles, alignment := make([]string, len(columns)), tw.CellAlignment{PerColumn: make([]tw.Align, len(columns))}
	for i, c := range columns {
		titles[i], alignment.PerColumn[i] = input.Printable(c.title), tw.AlignLeft
		if c.numeric {
			alignment.PerColumn[i] = tw.AlignRight
		}
	}
	var out strings.Builder
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithRowAlignmentConfig(alignment),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
	)
	p.err = errors.Join(p.err, table.Bulk(append([][]string{titles}, rows...)), table.Render())
	for line := range strings.Lines(out.String()) {
		p.line(indent + strings.TrimSuffix(line, "\n"))
	}
}
