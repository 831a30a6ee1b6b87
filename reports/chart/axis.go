package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"

	"hcclsim/model"
)

// Unit says what a number is, and so how it is written.
type Unit uint8

// The units.
const (
	Plain Unit = iota
	Bytes      // a model.Bytes
	Time       // a model.Time
	Rate       // a model.Rate
	Share      // 1 is 100%
	Count      // whole numbers; a logarithmic axis has its ticks at powers of two
)

// Axis is one direction of a plot. A linear one includes zero.
type Axis struct {
	Label string
	Unit  Unit
	Log   bool
	// Floor, if negative, is as far down as a linear Y axis goes. Lines under it leave the plot.
	Floor float64
}

func (u Unit) format(value float64) string {
	switch {
	case value == 0:
		return "0"
	case u == Bytes:
		return model.Bytes(value).String()
	case u == Time:
		return strings.Replace(model.Time(value).String(), "us", "µs", 1)
	case u == Rate:
		return model.Rate(value).String()
	case u == Share:
		return significant(100*value, 3) + "%"
	default:
		return significant(value, 6)
	}
}

func significant(value float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// holds reports whether a value has a place on the axis.
func (a Axis) holds(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0) && (value > 0 || !a.Log)
}

// extent is a range with a little room around the values.
func (a Axis) extent(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, value := range values {
		if a.holds(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	if low > high {
		low, high = 1, 1
	}
	if a.Log {
		room := max(math.Pow(high/low, 0.025), math.Sqrt(2.5*low/high))
		return low / room, high * room
	}
	low, high = min(low, 0), max(high, 0)
	if a.Floor < 0 {
		low = max(low, a.Floor)
	}
	if low == high && a.Unit == Rate {
		return 0, float64(model.GBps)
	}
	if low == high {
		return 0, 1
	}
	room := 0.04 * (high - low)
	if low < 0 {
		low -= room
	}
	return low, high + room
}

// mostTicks is as many labels as fit along a narrow chart.
const mostTicks = 7

func (a Axis) ticks(low, high float64) []plot.Tick {
	var values []float64
	switch {
	case !a.Log:
		values = a.evenTicks(low, high)
	case a.Unit == Bytes || a.Unit == Count:
		values = sparse(low, high, 2, []float64{1}, 1, 2, 5, 10, 20)
	default:
		if values = sparse(low, high, 10, []float64{1, 2, 5}, 1); len(values) > mostTicks {
			values = sparse(low, high, 10, []float64{1}, 1, 2, 3, 6)
		}
	}
	ticks := make([]plot.Tick, len(values))
	for i, value := range values {
		ticks[i] = plot.Tick{Value: value, Label: a.Unit.format(value)}
	}
	return ticks
}

// sparse lists the multiples of powers of base within a range, at the first stride of exponents
// that gives few enough.
func sparse(low, high, base float64, multiples []float64, strides ...float64) []float64 {
	var values []float64
	for _, stride := range strides {
		values = nil
		for exponent := stride * math.Floor(math.Log(low)/math.Log(base)/stride); math.Pow(base, exponent) <= high; exponent += stride {
			for _, multiple := range multiples {
				if value := multiple * math.Pow(base, exponent); value >= low && value <= high && (base != 2 || value >= 1) {
					values = append(values, value)
				}
			}
		}
		if len(values) <= mostTicks {
			break
		}
	}
	return values
}

// evenTicks lists the multiples of a round step.
func (a Axis) evenTicks(low, high float64) []float64 {
	least := (high - low) / (mostTicks - 1)
	step := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5, 10} {
		if step*multiple >= least {
			step *= multiple
			break
		}
	}
	if a.Unit == Bytes {
		step = math.Exp2(math.Ceil(math.Log2(least)))
	}
	if a.Unit == Bytes || a.Unit == Count {
		step = max(step, 1)
	}
	var values []float64
	for i := math.Ceil(low / step); i*step <= high; i++ {
		values = append(values, i*step)
	}
	return values
}

// apply sets up an axis of gonum's to show the values.
func (a Axis) apply(axis *plot.Axis, values []float64) {
	axis.Min, axis.Max = a.extent(values)
	if a.Log {
		axis.Scale = plot.LogScale{}
	}
	axis.Tick.Marker = plot.ConstantTicks(a.ticks(axis.Min, axis.Max))
	axis.Padding = 0
	axis.Tick.Label.Font, axis.Tick.Label.Color = lettering(textSize).Font, ink()
	axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = stroke(muted(), 0.6), stroke(muted(), 0.6), 4
}

// nameAxes writes the axes' labels along two edges of c, and returns the rest of it. Left to gonum,
// the label of a logarithmic axis takes room from the data.
func nameAxes(c draw.Canvas, x, y Axis) draw.Canvas {
	style := aligned(lettering(textSize), text.XCenter)
	style.Color = muted()
	write(c, style, c.Center().X+2*lineHeight, c.Min.Y+lineHeight/2-2, shorten(style, x.Label, c.Size().X-4*lineHeight))
	label := shorten(style, y.Label, c.Size().Y-2*lineHeight)
	style.Rotation = math.Pi / 2
	write(c, style, c.Min.X+lineHeight/2-2, c.Center().Y+lineHeight, label)
	return draw.Crop(c, lineHeight, 0, lineHeight, 0)
}

// painter makes a plot.Plotter of a function.
type painter func(draw.Canvas, *plot.Plot)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) { paint(c, p) }

// newPlot is a plot with a faint line at each tick. Its axes are set last, since adding a plotter widens them.
func newPlot(horizontalGrid bool) *plot.Plot {
	p, grid := plot.New(), &plotter.Grid{Vertical: stroke(rule(), 0.6)}
	if horizontalGrid {
		grid.Horizontal = grid.Vertical
	}
	p.BackgroundColor = nil
	p.Add(grid)
	return p
}
