package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// legendEntry is a name, and how to draw its sample in a small canvas.
type legendEntry struct {
	name   string
	sample func(draw.Canvas)
}

const (
	sampleWidth vg.Length = 26
	sampleGap   vg.Length = 5
	entryGap    vg.Length = 14
	legendGap   vg.Length = 6 // above the legend
)

func swatch(name string, colour color.Color) legendEntry {
	return legendEntry{name, func(c draw.Canvas) { fill(c, colour, draw.Crop(c, 8, 0, 3, -3).Rectangle) }}
}

// legendPlaces sets entries in aligned columns. It gives each one's offset right and down.
func legendPlaces(entries []legendEntry, width vg.Length) []vg.Point {
	var widest vg.Length
	for _, entry := range entries {
		widest = max(widest, sampleWidth+sampleGap+widthOf(lettering(textSize), entry.name)+entryGap)
	}
	places := make([]vg.Point, len(entries))
	for i := range places {
		columns := max(1, int((width+entryGap)/widest))
		places[i] = vg.Point{X: vg.Length(i%columns) * widest, Y: legendGap + vg.Length(i/columns)*lineHeight}
	}
	return places
}

func legendHeight(entries []legendEntry, width vg.Length) vg.Length {
	if len(entries) == 0 {
		return 0
	}
	return legendPlaces(entries, width)[len(entries)-1].Y + lineHeight
}

func drawLegend(c draw.Canvas, entries []legendEntry) {
	style := lettering(textSize)
	for i, place := range legendPlaces(entries, c.Size().X) {
		left, top := c.Min.X+place.X, c.Max.Y-place.Y
		entries[i].sample(draw.Canvas{Canvas: c.Canvas, Rectangle: box(left, top-lineHeight, left+sampleWidth, top)})
		left += sampleWidth + sampleGap
		write(c, style, left, top-lineHeight/2, shorten(style, entries[i].name, c.Max.X-left))
	}
}
