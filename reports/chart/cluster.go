package chart

import (
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Cluster draws levels from the outermost in. Each opens one part of the one before.
type Cluster struct {
	Title string
	Tiers []Tier
}

// Tier is a whole, and the parts that one kind of link joins in it.
type Tier struct {
	Label string
	Part  string
	Parts int
	Link  string
	// Rate describes the link.
	Rate string
}

const (
	tierHeight vg.Length = 88
	tierGap    vg.Length = 16
	mostChips            = 5
)

func (cl Cluster) layout() layout {
	return layout{title: cl.Title, width: narrow, height: vg.Length(len(cl.Tiers))*(tierHeight+tierGap) - tierGap, body: cl.draw}
}

func (cl Cluster) draw(c draw.Canvas) {
	var opened vg.Rectangle
	for i, tier := range cl.Tiers {
		top := c.Max.Y - vg.Length(i)*(tierHeight+tierGap)
		frame := box(c.Min.X, top-tierHeight, c.Max.X, top)
		if i > 0 {
			c.FillPolygon(faded(muted(), 0.16), []vg.Point{opened.Min, {X: opened.Max.X, Y: opened.Min.Y}, frame.Max, {X: frame.Min.X, Y: top}})
		}
		opened = tier.draw(draw.Canvas{Canvas: c.Canvas, Rectangle: frame})
	}
}

// draw returns the place of the first part.
func (t Tier) draw(c draw.Canvas) vg.Rectangle {
	const padding, chipHeight, chipGap vg.Length = 8, 22, 8
	fill(c, hue(0xF5F6F7).colour(), c.Rectangle)
	c = draw.Crop(c, padding, -padding, padding/2, -padding)
	bold, plain := titleStyle(), lettering(textSize)
	bold.Font.Size = textSize
	write(c, bold, c.Min.X, c.Max.Y-5, shorten(bold, t.Label, c.Size().X))
	write(c, plain, c.Min.X, c.Max.Y-21, shorten(plain, t.Rate, c.Size().X))

	chips := max(1, min(t.Parts, mostChips))
	step, bus := (c.Size().X+chipGap)/vg.Length(chips), c.Min.Y+chipHeight+14
	link, centred := stroke(colourOf(t.Link), 2.5), aligned(plain, text.XCenter)
	place := func(i int) vg.Rectangle {
		left := c.Min.X + vg.Length(i)*step
		return box(left, c.Min.Y, left+step-chipGap, c.Min.Y+chipHeight)
	}
	middle := func(i int) vg.Length { return (place(i).Min.X + place(i).Max.X) / 2 }
	c.StrokeLine2(link, middle(0)-link.Width/2, bus, middle(chips-1)+link.Width/2, bus)
	for i := range chips {
		if t.Parts > chips && i == chips-2 {
			write(c, centred, middle(i), c.Min.Y+chipHeight/2, "· · ·")
			continue
		}
		c.StrokeLine2(link, middle(i), bus, middle(i), place(i).Max.Y)
		fill(c, hue(0xFFFFFF).colour(), place(i))
		c.SetLineStyle(stroke(muted(), 0.7))
		c.Stroke(place(i).Path())
		write(c, centred, middle(i), c.Min.Y+chipHeight/2, shorten(centred, t.Part, step-chipGap))
	}
	return place(0)
}
