package chart

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Pairs shows how slow each pair of servers is. A slow server is a cross, and a server alone lies on the diagonal.
type Pairs struct {
	Title   string
	Servers []PairServer
	Cells   []PairCell
}

// PairServer is a row and a column.
type PairServer struct {
	Label, Short string // of its row, and of its column
	Marked       bool
}

// PairCell is two servers, by their index, and the ratio of their time to that of sound ones.
type PairCell struct {
	A, B  int
	Ratio float64
}

// pairShade is a step of the scale, from its ratio upwards.
type pairShade struct {
	from float64
	hue  hue
	name string
}

var pairShades = []pairShade{
	{0, 0xA9CCE3, "under 1.1 times"}, {1.1, orange, "1.1 to 1.3 times"}, {1.3, vermillion, "1.3 to 1.7 times"}, {1.7, wine, "1.7 times or more"},
}

// Thumbnail implements plot.Thumbnailer.
func (s pairShade) Thumbnail(c *draw.Canvas) { fill(*c, s.hue.colour(), c.Rectangle) }

func pairColour(ratio float64) (colour color.NRGBA) {
	for _, shade := range pairShades {
		if ratio >= shade.from {
			colour = shade.hue.colour()
		}
	}
	return colour
}

const pairLabels, pairHeading vg.Length = 150, 18

func (p Pairs) layout() layout {
	width := wide
	if len(p.Servers) <= mostNarrowSizes {
		width = narrow
	}
	step := min(34, (width-2*margin-pairLabels)/vg.Length(max(1, len(p.Servers))))
	var legend []legendEntry
	for _, shade := range pairShades {
		legend = append(legend, legendEntry{shade.name, []plot.Thumbnailer{shade}})
	}
	return layout{p.Title, width, step*vg.Length(len(p.Servers)) + pairHeading + margin, func(c draw.Canvas) { p.draw(c, step) }, legend}
}

func (p Pairs) draw(c draw.Canvas, step vg.Length) {
	left, top, count := c.Min.X+pairLabels, c.Max.Y-pairHeading, vg.Length(len(p.Servers))
	x := func(i int) vg.Length { return left + vg.Length(i)*step }
	y := func(i int) vg.Length { return top - vg.Length(i)*step }
	style := lettering(min(smallSize, vg.Length(math.Floor(float64(step)*0.8))))
	for i, server := range p.Servers {
		if style.Color = ink(); server.Marked {
			style.Color = vermillion.colour()
			fill(c, faded(vermillion.colour(), 0.14), box(left, y(i+1), left+count*step, y(i)))
			fill(c, faded(vermillion.colour(), 0.14), box(x(i), top-count*step, x(i+1), top))
		}
		write(c, aligned(style, text.XRight), left-5, y(i)-step/2, shorten(style, server.Label, pairLabels-8))
		if widthOf(style, server.Short) < step || i%4 == 0 {
			write(c, aligned(style, text.XCenter), x(i)+step/2, top+pairHeading/2, server.Short)
		}
	}
	for i := range len(p.Servers) + 1 {
		c.StrokeLine2(stroke(rule(), 0.6), left, y(i), left+count*step, y(i))
		c.StrokeLine2(stroke(rule(), 0.6), x(i), top, x(i), top-count*step)
	}
	for _, cell := range p.Cells {
		colour, figure := pairColour(cell.Ratio), fmt.Sprintf("%.1f", cell.Ratio)
		style.Color = inkOn(colour)
		for _, at := range [][2]int{{cell.A, cell.B}, {cell.B, cell.A}}[:min(2, 1+max(cell.A-cell.B, cell.B-cell.A))] {
			fill(c, colour, box(x(at[0])+0.5, y(at[1]+1)+0.5, x(at[0]+1)-0.5, y(at[1])-0.5))
			if cell.Ratio >= pairShades[1].from && widthOf(style, figure) < step-2 {
				write(c, aligned(style, text.XCenter), x(at[0])+step/2, y(at[1])-step/2, figure)
			}
		}
	}
}
