package reports

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/reports/chart"
)

//go:embed page.html
var pageTemplate string

// element is what page.html sees of a block, or of neighbours that it shows together. One field is set, besides Label.
type element struct {
	Heading      string
	Label, Prose string
	Code         []string
	Table        [][]htmlCell // the titles first
	Figures      []htmlFigure // side by side, where there is room
}

type htmlCell struct {
	Text    string
	Numeric bool
}

type htmlFigure struct {
	Name, Caption string
	Wide          bool
	SVG           template.HTML
}

// html renders the document, whose figures have been drawn.
func (d *document) html(origin Origin) ([]byte, error) {
	layout, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		Origin
		Title    string
		Elements []element
	}{origin, cmp.Or(d.title, "hcclsim report"), elements(leadFirst(d.blocksIn(webPage)))})
	return out.Bytes(), err
}

// leadFirst moves the lead section before the other sections, and leaves the introduction before both.
func leadFirst(blocks []block) []block {
	var introduction, lead, others []block
	part := &introduction
	for _, b := range blocks {
		if h, ok := b.content.(heading); ok && h.lead {
			part = &lead
		} else if ok {
			part = &others
		}
		*part = append(*part, b)
	}
	return slices.Concat(introduction, lead, others)
}

func elements(blocks []block) []element {
	all := []element{{}}
	for _, b := range blocks {
		last := &all[len(all)-1]
		switch c := b.content.(type) {
		case heading:
			all = append(all, element{Heading: c.text})
		case paragraph:
			all = append(all, element{Label: strings.TrimSpace(c.label), Prose: c.text})
		case *table:
			all = append(all, element{Table: c.htmlRows()})
		case codeLine:
			if line := input.Printable(string(c)); last.Code != nil {
				last.Code = append(last.Code, line)
			} else {
				all = append(all, element{Code: []string{line}})
			}
		case *figure:
			if last.Figures != nil {
				last.Figures = append(last.Figures, c.html())
			} else {
				all = append(all, element{Figures: []htmlFigure{c.html()}})
			}
		}
	}
	return all[1:]
}

func (t *table) htmlRows() [][]htmlCell {
	rows := make([][]htmlCell, 1+len(t.rows))
	for column, title := range t.titles {
		numeric := t.numeric(column)
		rows[0] = append(rows[0], htmlCell{title, numeric})
		for i, row := range t.rows {
			rows[i+1] = append(rows[i+1], htmlCell{input.Printable(row[column].rounded), numeric})
		}
	}
	return rows
}

// html has the SVG without its XML prologue. The text in it was escaped when it was drawn.
func (f *figure) html() htmlFigure {
	_, rest, _ := bytes.Cut(f.svg, []byte("<svg"))
	return htmlFigure{f.name, chart.Title(f.chart), chart.Wide(f.chart), template.HTML("<svg" + string(rest))}
}
