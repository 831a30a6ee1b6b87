package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hcclsim/planner/predict"
	"hcclsim/reports/chart"
)

// document is a report before it is given a format. Each result builds one, and text.go and html.go render it;
// csv.go renders the table of its data.
// Its strings are plain text, which each renderer escapes in its own way.
type document struct {
	title  string // of the web page
	blocks []block
	// explain says that the user gave --explain.
	explain bool
}

func documentOf(report Report) *document {
	d := &document{}
	report.build(builder{doc: d, shownIn: everywhere})
	return d
}

// view is a set of the places in which a reader sees a document.
type view uint8

const (
	briefText view = 1 << iota
	explainedText
	webPage
	anyText    = briefText | explainedText
	everywhere = anyText | webPage
)

// block is one part of a document.
type block struct {
	content
	shownIn view
	indent  int // in a terminal's columns
}

// content is a gap, heading, paragraph, codeLine, *table or *figure.
type content interface{ isContent() }

type (
	// gap is an empty line in a terminal.
	gap struct{}
	// heading starts a section. The page shows a lead section before all others.
	heading struct {
		text string
		lead bool
	}
	// paragraph is prose, which may hang from a label such as "Warning: ".
	paragraph struct{ label, text string }
	// codeLine is ready to copy, and so is never wrapped.
	codeLine string
	// figure is a chart, and the name of its files without their extension.
	figure struct {
		name  string
		chart chart.Chart
		svg   []byte // once it is drawn
	}
)

func (gap) isContent()       {}
func (heading) isContent()   {}
func (paragraph) isContent() {}
func (codeLine) isContent()  {}
func (*table) isContent()    {}
func (*figure) isContent()   {}

// blocksIn lists the blocks that a view shows.
func (d *document) blocksIn(v view) []block {
	return slices.DeleteFunc(slices.Clone(d.blocks), func(b block) bool { return b.shownIn&v == 0 })
}

func (d *document) figures() []*figure {
	var all []*figure
	for _, b := range d.blocks {
		if f, ok := b.content.(*figure); ok {
			all = append(all, f)
		}
	}
	return all
}

// builder adds blocks to a document.
type builder struct {
	doc     *document
	shownIn view
	indent  int
}

// only gives a builder whose blocks show in no other views.
func (b builder) only(v view) builder {
	b.shownIn &= v
	return b
}

// indented gives a builder whose blocks stand further right in a terminal.
func (b builder) indented(columns int) builder {
	b.indent += columns
	return b
}

func (b builder) add(c content) { b.doc.blocks = append(b.doc.blocks, block{c, b.shownIn, b.indent}) }

func (b builder) title(format string, args ...any) { b.doc.title = fmt.Sprintf(format, args...) }

// gap separates two blocks in a terminal, with one empty line however often it is called.
func (b builder) gap() { b.add(gap{}) }

// section starts a part of the report. The page shows its title, and a terminal only a gap.
func (b builder) section(title string) {
	b.gap()
	b.only(webPage).add(heading{text: title})
}

// leadSection starts the part with the advice. A page is read from the top, so there it comes first.
// In a terminal it stays where it is, since the eye comes to rest on the last lines.
func (b builder) leadSection(title string) {
	b.gap()
	b.only(webPage).add(heading{text: title, lead: true})
}

// titledSection starts a part whose title a terminal shows too.
func (b builder) titledSection(title string) {
	b.gap()
	b.add(heading{text: title})
}

func (b builder) prose(format string, args ...any) { b.item("", format, args...) }

// item adds a paragraph that hangs from a label.
func (b builder) item(label, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		b.add(paragraph{label, text})
	}
}

// field adds an item of a summary, whose labels are all as wide.
func (b builder) field(label, format string, args ...any) {
	b.indented(2).item(fmt.Sprintf("%-11s", label), format, args...)
}

// code adds a line to copy. On the page, lines that follow each other are copied together.
func (b builder) code(line string) { b.add(codeLine(line)) }

func (b builder) table(t *table) { b.add(t) }

// chart adds a plot to the page. The name of its files is made safe and unique.
func (b builder) chart(fileName string, c chart.Chart) {
	b.only(webPage).add(&figure{name: b.doc.freeName(fileName), chart: c})
}

func (b builder) notes(notes []string) {
	for _, note := range notes {
		b.item("Note: ", "%s", note)
	}
}

func (b builder) warnings(warnings []string) {
	for _, warning := range warnings {
		b.item("Warning: ", "%s", warning)
	}
}

func (b builder) exports(variables predict.Variables) {
	for _, v := range variables.Sorted() {
		b.code(v.Export())
	}
}

func (d *document) freeName(wish string) string {
	const longest = 80
	words := strings.FieldsFunc(strings.ToLower(wish), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	stem := cmp.Or(strings.Join(words, "-"), "plot")
	stem = stem[:min(len(stem), longest)]
	name, taken := stem, d.figures()
	for n := 2; slices.ContainsFunc(taken, func(f *figure) bool { return f.name == name }); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}
