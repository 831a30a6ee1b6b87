package reports

import (
	"bytes"
	"cmp"
	_ "embed"
	"html/template"

	"hcclsim/reports/chart"
)

//go:embed page.html
var pageTemplate string

// html writes the document, whose figures have been drawn.
func (d *document) html(origin Origin) ([]byte, error) {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"wide":    func(f *figure) bool { return chart.Wide(f.chart) },
		"caption": func(f *figure) string { return chart.Title(f.chart) },
		"inline":  inlineSVG,
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		Origin
		Title  string
		Blocks []block
	}{origin, cmp.Or(d.name, "hcclsim report"), d.blocks})
	return out.Bytes(), err
}

// inlineSVG is a figure without the XML prologue. Its text was escaped when it was drawn.
func inlineSVG(f *figure) template.HTML {
	_, rest, _ := bytes.Cut(f.svg, []byte("<svg"))
	return template.HTML("<svg" + string(rest))
}
