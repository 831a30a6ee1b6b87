package chart

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"hcclsim/internal/lists"
	"hcclsim/model"
)

// Bars compares values that are not negative, one to a row.
type Bars struct {
	Title string
	Unit  Unit
	Rows  []Bar
}

// Bar is a value, with its range if High is above Low.
type Bar struct {
	Label            string
	Value, Low, High float64
	// ColourAs is the name whose colour it takes. Without one, an algorithm or a kind of link has
	// its own colour, and other bars share one.
	ColourAs string
}

// Timeline shows what each track does when.
type Timeline struct {
	Title  string
	Tracks []Track
}

// Track is a row of a timeline.
type Track struct {
	Label string
	Spans []Span
}

// Span is a stretch of time. Spans of one name share a colour and an entry in the legend.
type Span struct {
	Name     string
	From, To model.Time
}

const (
	rowHeight   vg.Length = 24
	barHeight   vg.Length = 16
	scaleHeight vg.Length = 20
)

func rowsHeight(rows int) vg.Length { return vg.Length(rows)*rowHeight + scaleHeight }

// drawRows draws a plot whose first row is at y = 0, the next at -1, and so on, over a linear scale that covers the values.
func drawRows(c draw.Canvas, p *plot.Plot, labels []string, unit Unit, values []float64) {
	Axis{Unit: unit}.apply(&p.X, values)
	Axis{}.apply(&p.Y, nil)
	ticks := make(plot.ConstantTicks, len(labels))
	for i, label := range labels {
		ticks[i] = plot.Tick{Value: -float64(i), Label: printable(shorten(lettering(textSize), label, 0.5*c.Size().X))}
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.5-float64(max(len(labels), 1)), 0.5, ticks
	p.Y.Width, p.Y.Tick.Width, p.Y.Padding = 0, 0, 2
	p.Draw(c)
}

func (b Bar) colourName() string {
	if _, known := lookOf(lookKey{colourAs: b.Label}); known {
		return cmp.Or(b.ColourAs, b.Label)
	}
	return b.ColourAs
}

func (b Bars) layout() layout {
	return layout{title: b.Title, width: narrow, height: rowsHeight(len(b.Rows)), body: b.draw}
}

func (b Bars) draw(c draw.Canvas) {
	var labels, names []string
	var values []float64
	for _, bar := range b.Rows {
		labels, names, values = append(labels, bar.Label), append(names, bar.colourName()), append(values, bar.Value, bar.High)
	}
	p, hueOf, written := newPlot(false), colours(names), &plotter.Labels{Offset: vg.Point{X: 4}}
	for i, bar := range b.Rows {
		if !(Axis{}).holds(bar.Value) {
			continue
		}
		end := XY{X: bar.Value, Y: -float64(i)}
		p.Add(&plotter.BarChart{Values: plotter.Values{bar.Value}, Width: barHeight, Color: hueOf[names[i]].colour(), XMin: end.Y, Horizontal: true})
		if bar.High > bar.Low {
			p.Add(&plotter.XErrorBars{
				XYs: plotter.XYs{end}, XErrors: plotter.XErrors(errorBar(bar.Value, bar.Low, bar.High)), LineStyle: stroke(ink(), 1), CapWidth: 6,
			})
			end.X = max(end.X, bar.High)
		}
		written.XYs, written.Labels = append(written.XYs, end), append(written.Labels, b.Unit.format(bar.Value))
		written.TextStyle = append(written.TextStyle, lettering(textSize))
	}
	p.Add(written)
	drawRows(draw.Crop(c, 0, -4, 0, 0), p, labels, b.Unit, values)
}

func (t Timeline) layout() layout {
	var names []string
	for _, track := range t.Tracks {
		for _, span := range track.Spans {
			names = lists.AppendNew(names, span.Name)
		}
	}
	hueOf := colours(names)
	legend := make([]legendEntry, len(names))
	for i, name := range names {
		legend[i] = legendEntry{name, []plot.Thumbnailer{area(hueOf[name].colour())}}
	}
	return layout{t.Title, wide, rowsHeight(len(t.Tracks)), func(c draw.Canvas) { t.draw(c, hueOf) }, legend}
}

func (t Timeline) draw(c draw.Canvas, hueOf map[string]hue) {
	var labels []string
	var ends []float64
	p := newPlot(false)
	for i, track := range t.Tracks {
		labels = append(labels, track.Label)
		for _, span := range track.Spans {
			from, to, y := float64(span.From), float64(span.To), -float64(i)
			colour := hueOf[span.Name].colour()
			p.Add(stretch(colour, i, from, to))
			p.Add(span.name(y, inkOn(colour)))
			ends = append(ends, to)
		}
	}
	drawRows(draw.Crop(c, 0, -margin, 0, 0), p, labels, Time, ends)
}

// stretch fills a part of a row.
func stretch(colour color.NRGBA, row int, from, to float64) plot.Plotter {
	const half = float64(barHeight / rowHeight / 2)
	y := -float64(row)
	return area(colour, XY{X: from, Y: y - half}, XY{X: to, Y: y - half}, XY{X: to, Y: y + half}, XY{X: from, Y: y + half})
}

// name writes a span's name inside it, if it fits.
func (s Span) name(row float64, colour color.Color) painter {
	return func(c draw.Canvas, p *plot.Plot) {
		x, y := p.Transforms(&c)
		left, right, style := x(float64(s.From)), x(float64(s.To)), aligned(lettering(smallSize), text.XCenter)
		if style.Color = colour; widthOf(style, s.Name)+6 < right-left {
			write(c, style, (left+right)/2, y(row), s.Name)
		}
	}
}
