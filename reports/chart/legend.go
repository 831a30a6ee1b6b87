package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legendEntry is a name, and the plotters that draw its sample.
type legendEntry struct {
	name    string
	samples []plot.Thumbnailer
}

const (
	sampleWidth vg.Length = 26
	columnGap   vg.Length = 19
	legendGap   vg.Length = 6 // above the legend
)

// legendGrid sets entries in as many columns as fit, since a plot.Legend has only one.
func legendGrid(entries []legendEntry, width vg.Length) (rows int, columnWidth vg.Length) {
	if len(entries) == 0 {
		return 0, 0
	}
	for _, entry := range entries {
		columnWidth = max(columnWidth, sampleWidth+widthOf(lettering(textSize), entry.name)+columnGap)
	}
	columns := max(1, int((width+columnGap/2)/columnWidth))
	return (len(entries) + columns - 1) / columns, columnWidth
}

func legendHeight(entries []legendEntry, width vg.Length) vg.Length {
	rows, _ := legendGrid(entries, width)
	return vg.Length(min(rows, 1))*legendGap + vg.Length(rows)*lineHeight
}

func drawLegend(c draw.Canvas, entries []legendEntry) {
	rows, columnWidth := legendGrid(entries, c.Size().X)
	for column := range slices.Chunk(entries, max(rows, 1)) {
		legend, style := plot.NewLegend(), lettering(textSize)
		legend.TextStyle.Font, legend.TextStyle.Color = style.Font, style.Color
		legend.Left, legend.Top, legend.YOffs = true, true, -legendGap
		legend.ThumbnailWidth, legend.Padding = sampleWidth, lineHeight-style.Height("M")
		for _, entry := range column {
			legend.Add(printable(shorten(style, entry.name, c.Size().X-sampleWidth)), entry.samples...)
		}
		legend.Draw(c)
		c.Min.X += columnWidth
	}
}

// area is a filled polygon with no outline. Without corners it serves as a legend's sample.
func area(colour color.Color, corners ...XY) *plotter.Polygon {
	return &plotter.Polygon{XYs: []plotter.XYs{corners}, Color: colour}
}

// errorBar is one point's range, as gonum's error bars hold it: by its distances from the point.
func errorBar(value, low, high float64) plotter.Errors {
	return plotter.Errors{{Low: max(value-low, 0), High: max(high-value, 0)}}
}
