package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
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
type XY = plotter.XY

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
			legend = append(legend, legendEntry{s.Name, s.samples(looks[s.key()])})
		}
	}
	return layout{l.Title, narrow, linesHeight + l.marksHeight(), func(c draw.Canvas) { l.draw(c, looks) }, legend}
}

func (l Lines) draw(c draw.Canvas, looks map[lookKey]look) {
	p := newPlot(true)
	p.Add(painter(l.drawZero), painter(l.drawMarks))
	for _, s := range l.Series {
		for _, run := range l.runs(s) {
			p.Add(l.ranges(s, run, looks[s.key()])...)
		}
	}
	for _, style := range []Style{Emphasised, Limit, Line, Dots} { // from the back to the front
		for _, s := range l.Series {
			if s.Style == style {
				p.Add(l.curves(s, looks[s.key()])...)
			}
		}
	}
	xs, ys := l.shown()
	l.X.apply(&p.X, xs)
	l.Y.apply(&p.Y, ys)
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

// curves has a line and its markers for each stretch of a series.
func (l Lines) curves(s Series, look look) []plot.Plotter {
	var plotters []plot.Plotter
	for _, run := range l.runs(s) {
		line, markers := s.plotters(look)
		for _, i := range run {
			line.XYs = append(line.XYs, s.Points[i])
		}
		if markers.XYs = line.XYs; len(run) == 1 && markers.Shape == nil {
			markers.Shape = draw.RingGlyph{} // a lone point makes no line
		}
		plotters = append(plotters, line, markers)
	}
	return plotters
}

// ranges is the band of a stretch of a series, or the error bar of a lone point.
func (l Lines) ranges(s Series, run []int, look look) []plot.Plotter {
	if len(s.Low) != len(s.Points) || len(s.High) != len(s.Points) {
		return nil
	}
	run = slices.DeleteFunc(slices.Clone(run), func(i int) bool { return !l.Y.holds(s.Low[i]) || !l.Y.holds(s.High[i]) })
	if len(run) == 1 {
		i := run[0]
		bar := errorBar(s.Points[i].Y, s.Low[i], s.High[i])
		if !l.Y.holds(s.Points[i].Y - bar[0].Low) { // rounded to zero, on which a logarithmic axis panics
			return nil
		}
		return []plot.Plotter{&plotter.YErrorBars{
			XYs: s.Points[i : i+1], YErrors: plotter.YErrors(bar), LineStyle: stroke(look.hue.colour(), 1), CapWidth: 8,
		}}
	}
	var lower, upper []XY
	for _, i := range run {
		lower, upper = append(lower, XY{X: s.Points[i].X, Y: s.Low[i]}), append(upper, XY{X: s.Points[i].X, Y: s.High[i]})
	}
	slices.Reverse(upper)
	return []plot.Plotter{area(look.band(), append(lower, upper...)...)}
}

// plotters are a line and markers in the series' style, with no points yet.
func (s Series) plotters(look look) (*plotter.Line, *plotter.Scatter) {
	colour := look.hue.colour()
	line, marker := stroke(colour, 1.3, look.dashes...), draw.GlyphStyle{Color: colour, Radius: 2.5, Shape: look.marker}
	switch s.Style {
	case Dots:
		line.Width, marker.Shape = 0, draw.CircleGlyph{}
	case Emphasised:
		line, marker.Radius = stroke(colour, 3.2), 4
	case Limit:
		line, marker.Color = stroke(ink(), 1.1, 1.2, 2.4), ink()
	case Line:
	}
	return &plotter.Line{LineStyle: line}, &plotter.Scatter{GlyphStyle: marker}
}

func (s Series) samples(look look) []plot.Thumbnailer {
	line, markers := s.plotters(look)
	if len(s.Low) > 0 {
		return []plot.Thumbnailer{area(look.band()), line, markers}
	}
	return []plot.Thumbnailer{line, markers}
}

// drawZero makes the grid's line at zero darker, to separate gains from losses.
func (l Lines) drawZero(c draw.Canvas, p *plot.Plot) {
	if _, y := p.Transforms(&c); !l.Y.Log {
		c.StrokeLine2(stroke(muted(), 0.6), c.Min.X, y(0), c.Max.X, y(0))
	}
}
