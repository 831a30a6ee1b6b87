package chart

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"hcclsim/model"
)

// Map shows which algorithm wins, by row and size.
type Map struct {
	Title string
	Sizes []model.Bytes
	Rows  []MapRow
}

// MapRow has a cell for each size.
type MapRow struct {
	Label string
	Cells []Cell
}

// Cell is the winner at one size. The zero Cell is left blank.
type Cell struct {
	// Levels has the algorithm of each level, which are drawn one over the other.
	Levels  []string
	Outcome Outcome
	// Note stands under the cell, if there is room.
	Note string
}

// Outcome says how a cell's algorithm came to win.
type Outcome uint8

// The outcomes.
const (
	NoChoice Outcome = iota + 1
	DefaultWins
	SettingWins
)

const (
	mapRowHeight  vg.Length = 46
	mapNoteHeight vg.Length = 17
	// mostNarrowSizes is as many columns as a narrow chart has room for.
	mostNarrowSizes = 8
)

func (m Map) layout() layout {
	var names []string
	var outcomes []Outcome
	for _, row := range m.Rows {
		for _, cell := range row.Cells {
			names, outcomes = append(names, cell.Levels...), append(outcomes, cell.Outcome)
		}
	}
	hueOf := colours(names)
	var legend []legendEntry
	for _, key := range []struct {
		outcome Outcome
		name    string
	}{{SettingWins, "strong: a setting wins"}, {DefaultWins, "pale: the default wins"}, {NoChoice, "grey: there is no choice"}} {
		if slices.Contains(outcomes, key.outcome) {
			legend = append(legend, legendEntry{key.name, []plot.Thumbnailer{key.outcome}})
		}
	}
	width := wide
	if len(m.Sizes) <= mostNarrowSizes {
		width = narrow
	}
	return layout{m.Title, width, vg.Length(len(m.Rows))*mapRowHeight + scaleHeight, func(c draw.Canvas) { m.draw(c, hueOf) }, legend}
}

func (o Outcome) shade(h hue) color.NRGBA {
	colour := h.colour()
	switch o {
	case SettingWins:
		return colour
	case DefaultWins:
		pale := func(part uint8) uint8 { return 0xFF - (0xFF-part)/4 }
		return color.NRGBA{R: pale(colour.R), G: pale(colour.G), B: pale(colour.B), A: 0xFF}
	default:
		return rule()
	}
}

// Thumbnail implements plot.Thumbnailer. It shows several colours, since the legend explains their strength and not one of them.
func (o Outcome) Thumbnail(c *draw.Canvas) {
	for i, h := range hues[:3] {
		left := c.Min.X + 2 + 8*vg.Length(i)
		fill(*c, o.shade(h), box(left, c.Min.Y, left+8, c.Max.Y))
	}
}

func (m Map) draw(c draw.Canvas, hueOf map[string]hue) {
	if len(m.Sizes) == 0 {
		return
	}
	labels := make([]string, len(m.Rows))
	for i, row := range m.Rows {
		labels[i] = row.Label
	}
	c.Min.X = labelColumn(draw.Crop(c, 0, 0, mapNoteHeight/2, mapNoteHeight/2), labels, scaleHeight).Min.X
	step := c.Size().X / vg.Length(len(m.Sizes))
	x := func(column int) vg.Length { return c.Min.X + vg.Length(column)*step }
	small := aligned(lettering(smallSize), text.XCenter)
	for r, row := range m.Rows {
		top := c.Max.Y - vg.Length(r)*mapRowHeight
		bottom := top - mapRowHeight + mapNoteHeight
		for i, start := 0, 0; i < len(row.Cells); i++ {
			cell := row.Cells[i]
			if widthOf(small, cell.Note) < step && cell.Note != "" {
				write(c, small, x(i)+step/2, bottom-7, cell.Note)
			}
			if i+1 == len(row.Cells) || !slices.Equal(row.Cells[i+1].Levels, cell.Levels) || row.Cells[i+1].Outcome != cell.Outcome {
				cell.draw(c, box(x(start)+0.75, bottom, x(i+1)-0.75, top), hueOf)
				start = i + 1
			}
		}
	}
	style, free := aligned(lettering(textSize), text.XCenter), vg.Length(0)
	for i, size := range m.Sizes {
		middle, half := x(i)+step/2, widthOf(style, size.String())/2
		c.StrokeLine2(stroke(muted(), 0.6), middle, c.Min.Y+scaleHeight, middle, c.Min.Y+scaleHeight-4)
		if i == 0 || middle-half >= free {
			write(c, style, middle, c.Min.Y+7, size.String())
			free = max(middle+half+4, middle+min(step, 50))
		}
	}
	c.StrokeLine2(stroke(muted(), 0.6), c.Min.X, c.Min.Y+scaleHeight, c.Max.X, c.Min.Y+scaleHeight)
}

func (cell Cell) draw(c draw.Canvas, r vg.Rectangle, hueOf map[string]hue) {
	if cell.Outcome == 0 {
		return
	}
	height := r.Size().Y / vg.Length(len(cell.Levels))
	for i, name := range cell.Levels {
		top, colour := r.Max.Y-vg.Length(i)*height, cell.Outcome.shade(hueOf[name])
		fill(c, colour, box(r.Min.X, top-height, r.Max.X, top))
		style := aligned(lettering(smallSize), text.XCenter)
		if style.Color = inkOn(colour); widthOf(style, name) > r.Size().X {
			style.Font.Size = 8
		}
		write(c, style, (r.Min.X+r.Max.X)/2, top-height/2, shorten(style, name, r.Size().X))
	}
}
