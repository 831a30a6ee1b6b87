package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
)

// Stacks divides a total into its parts, one total to a row, and sets them against a limit.
type Stacks struct {
	Title     string
	Unit      Unit
	Parts     []string
	Rows      []Stack
	Limit     float64 // 0 for none
	LimitName string
}

// Stack has a value for each part. None is negative.
type Stack struct {
	Label  string
	Values []float64
}

func (s Stacks) layout() layout {
	hueOf := colours(s.Parts)
	var legend []legendEntry
	for _, name := range s.Parts {
		legend = append(legend, legendEntry{name, []plot.Thumbnailer{area(hueOf[name].colour())}})
	}
	if s.Limit > 0 {
		legend = append(legend, legendEntry{s.LimitName, []plot.Thumbnailer{s.limitLine()}})
	}
	return layout{s.Title, narrow, rowsHeight(len(s.Rows)), func(c draw.Canvas) { s.draw(c, hueOf) }, legend}
}

func (s Stacks) limitLine() *plotter.Line {
	return &plotter.Line{XYs: plotter.XYs{{X: s.Limit, Y: 0.5}, {X: s.Limit, Y: 0.5 - float64(len(s.Rows))}}, LineStyle: stroke(ink(), 1.5, 4, 3)}
}

func (s Stacks) draw(c draw.Canvas, hueOf map[string]hue) {
	var labels []string
	p, ends := newPlot(false), []float64{s.Limit}
	for i, row := range s.Rows {
		var end float64
		for part, value := range row.Values {
			p.Add(stretch(hueOf[s.Parts[part]].colour(), i, end, end+value))
			end += value
		}
		labels, ends = append(labels, row.Label), append(ends, end)
	}
	if s.Limit > 0 {
		p.Add(s.limitLine())
	}
	drawRows(draw.Crop(c, 0, -margin, 0, 0), p, labels, s.Unit, ends)
}
