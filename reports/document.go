package reports

import (
	"fmt"
	"strings"

	"hcclsim/reports/chart"
)

// Pageable is a report that also makes a page to share.
type Pageable interface {
	Report
	// compose lays the report out as a web page.
	compose(d *document)
}

// document collects the blocks of a web page. Whatever it is given stays text.
type document struct {
	name    string
	blocks  []block
	figures []*figure
}

// block is one part of a page. Exactly one field is set, but for Label.
type block struct {
	Heading string
	Label   string // leads Prose, as "Warning:" does
	Prose   string
	Code    []string
	Table   *webTable
	Figures []*figure
}

type webTable struct {
	Head []cell
	Rows [][]cell
}

type cell struct {
	Text    string
	Numeric bool
}

// figure is a chart, and the name of its files without their extension.
type figure struct {
	Name  string
	chart chart.Chart
	svg   []byte
}

// page gives a page that writes into the document, so that what a report prints for a terminal
// need not be worded again: its paragraphs and tables stay such, and its lines become code.
func (d *document) page() *page { return &page{document: d} }

// title names the page.
func (d *document) title(format string, args ...any) { d.name = fmt.Sprintf(format, args...) }

// heading starts a section.
func (d *document) heading(words string) { d.blocks = append(d.blocks, block{Heading: words}) }

func (d *document) prose(format string, args ...any) { d.item("", format, args...) }

// item writes a paragraph that starts with a label.
func (d *document) item(label, format string, args ...any) {
	if words := fmt.Sprintf(format, args...); words != "" {
		d.blocks = append(d.blocks, block{Label: strings.TrimSpace(label), Prose: words})
	}
}

// code writes a line that is ready to copy. Lines that follow each other are copied together.
func (d *document) code(line string) {
	if last := d.last(); last != nil && last.Code != nil {
		last.Code = append(last.Code, line)
		return
	}
	d.blocks = append(d.blocks, block{Code: []string{line}})
}

func (d *document) table(columns []column, rows [][]string) {
	g := &webTable{Rows: make([][]cell, len(rows))}
	for _, c := range columns {
		g.Head = append(g.Head, cell{c.title, c.numeric})
	}
	for i, row := range rows {
		for j, words := range row {
			g.Rows[i] = append(g.Rows[i], cell{words, j < len(columns) && columns[j].numeric})
		}
	}
	d.blocks = append(d.blocks, block{Table: g})
}

// chart adds a plot. Plots that follow each other stand side by side where there is room. The
// file's name has no extension, and is made safe and unique.
func (d *document) chart(fileName string, c chart.Chart) {
	f := &figure{Name: d.freeName(fileName), chart: c}
	d.figures = append(d.figures, f)
	if last := d.last(); last != nil && last.Figures != nil {
		last.Figures = append(last.Figures, f)
		return
	}
	d.blocks = append(d.blocks, block{Figures: []*figure{f}})
}

func (d *document) last() *block {
	if len(d.blocks) == 0 {
		return nil
	}
	return &d.blocks[len(d.blocks)-1]
}

func (d *document) freeName(wish string) string {
	const longest = 80
	words := strings.FieldsFunc(strings.ToLower(wish), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	if len(words) == 0 {
		words = []string{"plot"}
	}
	stem := strings.Join(words, "-")
	stem = stem[:min(len(stem), longest)]
	taken := make(map[string]bool, len(d.figures))
	for _, f := range d.figures {
		taken[f.Name] = true
	}
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}
