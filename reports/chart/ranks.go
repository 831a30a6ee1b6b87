package chart

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"hcclsim/model"
)

// Ranks is a map of a job's ranks, in blocks such as servers. A tile's shade is a share, and a marked tile stands out.
type Ranks struct {
	Title  string
	Blocks []RankBlock
	Full   float64 // the share that has the darkest shade
}

// RankBlock is a labelled run of tiles.
type RankBlock struct {
	Label string
	Tiles []RankTile
}

// RankTile is one rank.
type RankTile struct {
	Rank  int
	Share float64 // NaN if it is unknown
	Mark  string  // what is wrong with it, if anything
}

const (
	blockLabelWidth vg.Length = 62
	mostBlockRows   int       = 16 // before blocks are set side by side
)

// swatch is a legend's sample of a tile.
type swatch struct {
	colour  color.NRGBA
	unknown bool
}

// Thumbnail implements plot.Thumbnailer.
func (s swatch) Thumbnail(c *draw.Canvas) { s.draw(*c, c.Rectangle) }

func (s swatch) draw(c draw.Canvas, r vg.Rectangle) {
	fill(c, s.colour, r)
	if s.unknown {
		c.StrokeLine2(stroke(hue(0xA0A6AD).colour(), 0.6), r.Min.X, r.Min.Y, r.Max.X, r.Max.Y)
	}
}

func (m Ranks) shade(share float64) swatch {
	if math.IsNaN(share) {
		return swatch{hue(0xF6F7F8).colour(), true}
	}
	strength, full := 0.12+0.88*min(max(share/m.Full, 0), 1), blue.colour()
	mix := func(part uint8) uint8 { return 0xFF - uint8(strength*float64(0xFF-part)) }
	return swatch{colour: color.NRGBA{R: mix(full.R), G: mix(full.G), B: mix(full.B), A: 0xFF}}
}

func (m Ranks) layout() layout {
	legend := []legendEntry{{"on time", []plot.Thumbnailer{m.shade(0)}}, {model.Percent(m.Full) + " late or more", []plot.Thumbnailer{m.shade(m.Full)}}}
	marks, markHues := map[string]swatch{}, []hue{vermillion, wine, orange}
	longest, unknown := 1, false
	for _, block := range m.Blocks {
		longest = max(longest, len(block.Tiles))
		for _, tile := range block.Tiles {
			if _, has := marks[tile.Mark]; !has && tile.Mark != "" {
				marks[tile.Mark] = swatch{colour: markHues[len(marks)%len(markHues)].colour()}
				legend = append(legend, legendEntry{tile.Mark, []plot.Thumbnailer{marks[tile.Mark]}})
			}
			unknown = unknown || math.IsNaN(tile.Share) && tile.Mark == ""
		}
	}
	if unknown {
		legend = append(legend, legendEntry{"not checked", []plot.Thumbnailer{m.shade(math.NaN())}})
	}
	columns := max(1, min((len(m.Blocks)+mostBlockRows-1)/mostBlockRows, 32/longest))
	rows, width := (len(m.Blocks)+columns-1)/columns, wide
	if columns*longest <= 8 {
		width = narrow
	}
	rowHeight := max(min(26, 560/vg.Length(max(1, rows))), 13)
	return layout{m.Title, width, vg.Length(rows) * rowHeight, func(c draw.Canvas) {
		blockWidth := c.Size().X / vg.Length(columns)
		for i, block := range m.Blocks {
			left, top := c.Min.X+vg.Length(i/rows)*blockWidth, c.Max.Y-vg.Length(i%rows)*rowHeight
			m.drawBlock(c, block, box(left, top-rowHeight, left+blockWidth, top), longest, marks)
		}
	}, legend}
}

func (m Ranks) drawBlock(c draw.Canvas, block RankBlock, r vg.Rectangle, longest int, marks map[string]swatch) {
	label, middle := aligned(lettering(smallSize), text.XRight), (r.Min.Y+r.Max.Y)/2
	write(c, label, r.Min.X+blockLabelWidth-4, middle, shorten(label, block.Label, blockLabelWidth-6))
	step := (r.Size().X - blockLabelWidth) / vg.Length(longest)
	for i, tile := range block.Tiles {
		look, marked := marks[tile.Mark]
		if !marked {
			look = m.shade(tile.Share)
		}
		left := r.Min.X + blockLabelWidth + vg.Length(i)*step
		look.draw(c, box(left, r.Min.Y+0.75, left+step-1.5, r.Max.Y-0.75))
		style, number := aligned(lettering(min(smallSize, step/2.4)), text.XCenter), fmt.Sprint(tile.Rank)
		if style.Color = inkOn(look.colour); marked || step > 30 {
			write(c, style, left+step/2-0.75, middle, number)
		}
	}
}
