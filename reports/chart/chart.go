// Package chart draws the plots of reports with gonum/plot, as SVG and PNG. The same chart always
// gives the same bytes.
package chart

import (
	"bytes"
	"image/color"
	"image/png"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart is a picture: Lines, Bars, Stacks, Timeline, Map, Pairs, Ranks or Cluster.
type Chart interface {
	layout() layout
}

// layout is what every chart has: a title, a body under it, and a legend under that.
type layout struct {
	title         string
	width, height vg.Length // of the body
	body          func(draw.Canvas)
	legend        []legendEntry
}

const (
	narrow vg.Length = 440 // two fit side by side on a desktop, and one can be read on a phone
	wide   vg.Length = 880
	margin vg.Length = 10
	pngDPI           = 120
)

// Title is a chart's title.
func Title(c Chart) string { return c.layout().title }

// Wide reports whether a chart needs the whole width of a page.
func Wide(c Chart) bool { return c.layout().width > narrow }

// SVG draws a chart as an SVG file, in which text stays text.
func SVG(c Chart) ([]byte, error) {
	l := c.layout()
	canvas := vgsvg.New(l.size())
	l.draw(draw.New(canvas))
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	// Few readers have the font, so name others with the same metrics.
	return bytes.ReplaceAll(out.Bytes(), []byte(`style="font-family:Liberation Sans;`),
		[]byte(`style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)), err
}

// PNG draws a chart as a PNG file. Its font has Latin, Greek and Cyrillic letters only.
func PNG(c Chart) ([]byte, error) {
	l := c.layout()
	canvas := vgimg.NewWith(vgimg.UseWH(l.size()), vgimg.UseDPI(pngDPI))
	l.draw(draw.New(canvas))
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas.Image())
	return out.Bytes(), err
}

func (l layout) titleLines() []string { return wrap(titleStyle(), l.title, l.width-2*margin) }

func (l layout) titleHeight() vg.Length { return vg.Length(len(l.titleLines()))*lineHeight + 8 }

func (l layout) size() (width, height vg.Length) {
	return l.width, l.titleHeight() + l.height + legendHeight(l.legend, l.width-2*margin) + 2*margin
}

func (l layout) draw(c draw.Canvas) {
	fill(c, color.White, c.Rectangle)
	c = draw.Crop(c, margin, -margin, margin, -margin)
	for i, line := range l.titleLines() {
		write(c, titleStyle(), c.Min.X, c.Max.Y-(vg.Length(i)+0.5)*lineHeight, line)
	}
	below := legendHeight(l.legend, c.Size().X)
	l.body(draw.Crop(c, 0, 0, below, -l.titleHeight()))
	c.Max.Y = c.Min.Y + below
	drawLegend(c, l.legend)
}

func box(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}

func fill(c draw.Canvas, colour color.Color, r vg.Rectangle) {
	c.SetColor(colour)
	c.Fill(r.Path())
}

func stroke(colour color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width, Dashes: dashes}
}
