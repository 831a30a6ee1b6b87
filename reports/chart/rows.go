package chart

import (
	"cmp"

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
	scaleHeight vg.Length = 20
)

func rowsHeight(rows int) vg.Length { return vg.Length(rows)*rowHeight + scaleHeight }

// rowOf is the part of c that a row's bar may fill.
func rowOf(c draw.Canvas, row int) (bottom, top vg.Length) {
	top = c.Max.Y - vg.Length(row)*rowHeight
	return top - rowHeight + 4, top - 4
}

// drawScale draws a linear scale under rows, and returns the place of a value on it.
func drawScale(c draw.Canvas, unit Unit, values []float64) func(float64) vg.Length {
	axis := Axis{Unit: unit}
	low, high := axis.extent(values)
	x := func(value float64) vg.Length { return c.X((value - low) / (high - low)) }
	for _, tick := range axis.ticks(low, high) {
		c.StrokeLine2(stroke(rule(), 0.6), x(tick.Value), c.Min.Y+scaleHeight-3, x(tick.Value), c.Max.Y)
		write(c, aligned(lettering(textSize), text.XCenter), x(tick.Value), c.Min.Y+scaleHeight/2-2, tick.Label)
	}
	return x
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
	var room vg.Length
	style := lettering(textSize)
	for _, bar := range b.Rows {
		labels, names, values = append(labels, bar.Label), append(names, bar.colourName()), append(values, bar.Value, bar.High)
		room = max(room, widthOf(style, b.Unit.format(bar.Value)))
	}
	c = draw.Crop(labelColumn(c, labels, scaleHeight), 0, -room, 0, 0)
	x, hueOf := drawScale(c, b.Unit, values), colours(names)
	for i, bar := range b.Rows {
		if !(Axis{}).holds(bar.Value) {
			continue
		}
		bottom, top := rowOf(c, i)
		middle, end := (bottom+top)/2, x(bar.Value)
		fill(c, hueOf[names[i]].colour(), box(x(0), bottom, end, top))
		if bar.High > bar.Low {
			end = max(end, x(bar.High))
			c.StrokeLine2(stroke(ink(), 1), x(bar.Low), middle, x(bar.High), middle)
			c.StrokeLine2(stroke(ink(), 1), x(bar.Low), middle-3, x(bar.Low), middle+3)
			c.StrokeLine2(stroke(ink(), 1), x(bar.High), middle-3, x(bar.High), middle+3)
		}
		write(c, style, end+4, middle, b.Unit.format(bar.Value))
	}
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
		legend[i] = swatch(name, hueOf[name].colour())
	}
	return layout{t.Title, wide, rowsHeight(len(t.Tracks)), func(c draw.Canvas) { t.draw(c, hueOf) }, legend}
}

func (t Timeline) draw(c draw.Canvas, hueOf map[string]hue) {
	var labels []string
	var ends []float64
	for _, track := range t.Tracks {
		labels = append(labels, track.Label)
		for _, span := range track.Spans {
			ends = append(ends, float64(span.To))
		}
	}
	c = draw.Crop(labelColumn(c, labels, scaleHeight), 0, -margin, 0, 0)
	x := drawScale(c, Time, ends)
	for i, track := range t.Tracks {
		bottom, top := rowOf(c, i)
		for _, span := range track.Spans {
			colour, left, right := hueOf[span.Name].colour(), x(float64(span.From)), x(float64(span.To))
			fill(c, colour, box(left, bottom, right, top))
			style := aligned(lettering(smallSize), text.XCenter)
			style.Color = inkOn(colour)
			if widthOf(style, span.Name)+6 < right-left {
				write(c, style, (left+right)/2, (bottom+top)/2, span.Name)
			}
		}
	}
}
