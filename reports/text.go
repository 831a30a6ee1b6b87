package reports

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"hcclsim/internal/input"
)

const (
	textWidth = 100  // the columns that a terminal's text fits
	gutter    = "  " // between the columns of a table
)

// writeText writes all of the text or, if a table fails, none of it.
func (d *document) writeText(w io.Writer) error {
	shown := briefText
	if d.explain {
		shown = explainedText
	}
	var out strings.Builder
	afterGap := false
	for _, b := range d.blocksIn(shown) {
		if _, isGap := b.content.(gap); isGap {
			afterGap = out.Len() > 0
			continue
		}
		lines, err := textLines(b)
		if err != nil {
			return err
		}
		if afterGap {
			out.WriteString("\n")
		}
		afterGap = false
		for _, line := range lines {
			out.WriteString(strings.TrimRight(strings.Repeat(" ", b.indent)+input.Printable(line), " ") + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func textLines(b block) ([]string, error) {
	switch c := b.content.(type) {
	case heading:
		return []string{c.text}, nil
	case paragraph:
		return c.wrap(textWidth - b.indent), nil
	case codeLine:
		return []string{string(c)}, nil
	case *table:
		return c.textLines()
	}
	return nil, nil
}

// wrap breaks a paragraph into lines, each of which starts where the label ends.
func (p paragraph) wrap(width int) []string {
	var lines []string
	line, empty := p.label, true
	for word := range strings.FieldsSeq(p.text) {
		switch {
		case empty:
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width:
			lines, line = append(lines, line), strings.Repeat(" ", len(p.label))
		default:
			line += " "
		}
		line, empty = line+word, false
	}
	return append(lines, line)
}

// textLines sets the rows under their titles, without borders.
func (t *table) textLines() ([]string, error) {
	rows, alignment := make([][]string, 1+len(t.rows)), make([]tw.Align, len(t.titles))
	for i, title := range t.titles {
		rows[0], alignment[i] = append(rows[0], input.Printable(title)), tw.AlignLeft
		if t.numeric(i) {
			alignment[i] = tw.AlignRight
		}
	}
	for i, row := range t.rows {
		for _, c := range row {
			rows[i+1] = append(rows[i+1], input.Printable(c.rounded))
		}
	}
	var out strings.Builder
	writer := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithPadding(tw.Padding{Right: gutter, Overwrite: true}),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: alignment}),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
	)
	err := errors.Join(writer.Bulk(rows), writer.Render())
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n"), err
}
