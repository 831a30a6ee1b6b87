package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines plots series against two axes. A point that an axis cannot hold, such as NaN, leaves a gap.
type Lines struct {
	Title  string
	X, Y   Axis
	Series []Series
	Marks  []Mark
}

// XY is a point, in the units of the axes.
type XY struct{ X, Y float64 }

// Series is one curve. One without a name is left out of the legend.
type Series struct {
	Name   string
	Points []XY
	// Low and High, if given, hold a range for each point, which is drawn as a band.
	Low, High []float64
	Style     Style
	// ColourAs is the name whose colour it takes, if not its own. An algorithm or a kind of link has the same in every chart.
	ColourAs string
	// DashAs is the algorithm whose dashes and markers it takes, if any.
	DashAs string
}

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Line       Style = iota
	Dots             // measurements
	Emphasised       // a broad line, which shows from under others
	Limit            // a dotted black line
)

// Mark is a vertical line, labelled above the data.
type Mark struct {
	X     float64
	Label string
}

const linesHeight vg.Length = 250

func (l Lines) layout() layout {
	var names []lookKey
	for _, s := range l.Series {
		if s.Style != Limit {
			names = append(names, s.key())
		}
	}
	looks := palette(names)
	var legend []legendEntry
	for _, s := range l.Series {
		if s.Name != "" {
			legend = append(legend, legendEntry{s.Name, func(c draw.Canvas) { s.sample(c, looks[s.key()]) }})
		}
	}
	return layout{l.Title, narrow, linesHeight + l.marksHeight(), func(c draw.Canvas) { l.draw(c, looks) }, legend}
}

func (l Lines) draw(c draw.Canvas, looks map[lookKey]look) {
	xs, ys := l.shown()
	p := plot.New()
	p.BackgroundColor = nil
	l.X.apply(&p.X, xs)
	l.Y.apply(&p.Y, ys)
	p.Add(painter(grid), painter(l.drawMarks), painter(func(c draw.Canvas, p *plot.Plot) {
		x, y := p.Transforms(&c)
		at := func(point XY) vg.Point { return vg.Point{X: x(point.X), Y: y(point.Y)} }
		for _, s := range l.Series {
			l.drawBand(c, s, looks[s.key()], at)
		}
		for _, style := range []Style{Emphasised, Limit, Line, Dots} {
			for _, s := range l.Series {
				if s.Style == style {
					l.drawSeries(c, s, looks[s.key()], at)
				}
			}
		}
	}))
	p.Draw(nameAxes(draw.Crop(c, 0, -4, 0, -l.marksHeight()), l.X, l.Y))
}

// shown lists the values that the axes must cover. Of a limit, that is only the highest: a bound
// on time falls towards zero with the size, and would squeeze the data into a corner.
func (l Lines) shown() (xs, ys []float64) {
	for _, s := range l.Series {
		var heights []float64
		for _, point := range s.Points {
			if xs = append(xs, point.X); l.Y.holds(point.Y) {
				heights = append(heights, point.Y)
			}
		}
		if s.Style == Limit && len(heights) > 0 {
			heights = []float64{slices.Max(heights)}
		}
		ys = slices.Concat(ys, heights, s.Low, s.High)
	}
	return xs, ys
}

// runs lists the stretches of a series that have no gap, as indices.
func (l Lines) runs(s Series) [][]int {
	var runs [][]int
	open := false
	for i, point := range s.Points {
		held := l.X.holds(point.X) && l.Y.holds(point.Y)
		if held && !open {
			runs = append(runs, nil)
		}
		if open = held; held {
			runs[len(runs)-1] = append(runs[len(runs)-1], i)
		}
	}
	return runs
}

func (l Lines) drawSeries(c draw.Canvas, s Series, look look, at func(XY) vg.Point) {
	for _, run := range l.runs(s) {
		points := make([]vg.Point, len(run))
		for i, index := range run {
			points[i] = at(s.Points[index])
		}
		s.trace(c, look, points, points)
	}
}

func (l Lines) drawBand(c draw.Canvas, s Series, look look, at func(XY) vg.Point) {
	if len(s.Low) != len(s.Points) || len(s.High) != len(s.Points) {
		return
	}
	for _, run := range l.runs(s) {
		var lower, upper []vg.Point
		for _, i := range run {
			if l.Y.holds(s.Low[i]) && l.Y.holds(s.High[i]) {
				lower, upper = append(lower, at(XY{s.Points[i].X, s.Low[i]})), append(upper, at(XY{s.Points[i].X, s.High[i]}))
			}
		}
		if len(lower) == 1 {
			fill(c, look.band(), box(lower[0].X-6, lower[0].Y, upper[0].X+6, upper[0].Y))
			continue
		}
		slices.Reverse(upper)
		c.FillPolygon(look.band(), append(lower, upper...))
	}
}

// trace draws a line through points, in the series' style, with its markers at marked.
func (s Series) trace(c draw.Canvas, look look, points, marked []vg.Point) {
	colour := look.hue.colour()
	line, marker := stroke(colour, 1.3, look.dashes...), draw.GlyphStyle{Color: colour, Radius: 2.5, Shape: look.marker}
	switch s.Style {
	case Dots:
		marker.Shape = draw.CircleGlyph{}
	case Emphasised:
		line, marker.Radius = stroke(colour, 3.2), 4
	case Limit:
		line, marker.Color = stroke(ink(), 1.1, 1.2, 2.4), ink()
	case Line:
	}
	if len(points) == 1 && marker.Shape == nil {
		marker.Shape = draw.RingGlyph{}
	}
	if s.Style != Dots {
		c.StrokeLines(line, c.ClipLinesY(points)...)
	}
	for _, point := range marked {
		c.DrawGlyph(marker, point)
	}
}

func (s Series) sample(c draw.Canvas, look look) {
	if len(s.Low) > 0 {
		fill(c, look.band(), draw.Crop(c, 0, 0, 2, -2).Rectangle)
	}
	middle := c.Center()
	s.trace(c, look, []vg.Point{{X: c.Min.X, Y: middle.Y}, {X: c.Max.X, Y: middle.Y}}, []vg.Point{middle})
}

func (s Series) key() lookKey { return lookKey{cmp.Or(s.ColourAs, s.Name), s.DashAs} }

const markRow vg.Length = 12

const mostMarkRows = 4

// marksHeight gives labels rows in turn, so that neighbours do not collide.
func (l Lines) marksHeight() vg.Length { return vg.Length(min(len(l.Marks), mostMarkRows)) * markRow }

func (l Lines) drawMarks(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	style := lettering(smallSize)
	style.Color = muted()
	for i, mark := range l.Marks {
		if !l.X.holds(mark.X) || mark.X < p.X.Min || mark.X > p.X.Max {
			continue
		}
		// Rows descend to the right, so that a label passes over the lines of later marks.
		at, y := x(mark.X), c.Max.Y+l.marksHeight()-(vg.Length(i%mostMarkRows)+0.5)*markRow
		c.StrokeLine2(stroke(faded(muted(), 0.6), 0.7, 3, 2), at, c.Min.Y, at, y+4)
		if widthOf(style, mark.Label) < c.Max.X-at || c.Max.X-at > at-c.Min.X {
			write(c, style, at+3, y, shorten(style, mark.Label, c.Max.X-at))
		} else {
			write(c, aligned(style, text.XRight), at-3, y, shorten(style, mark.Label, at-c.Min.X))
		}
	}
}
