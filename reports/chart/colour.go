package chart

import (
	"cmp"
	"image/color"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// hue is a colour as 0xRRGGBB.
type hue uint32

// The colours of Okabe and Ito's "Color Universal Design", then four of Paul Tol's muted scheme.
// Both are made for colour-blind readers.
const (
	blue       hue = 0x0072B2
	orange     hue = 0xE69F00
	green      hue = 0x009E73
	vermillion hue = 0xD55E00
	purple     hue = 0xCC79A7
	sky        hue = 0x56B4E9
	indigo     hue = 0x332288
	olive      hue = 0x999933
	wine       hue = 0x882255
	sand       hue = 0xDDCC77
	slate      hue = 0x555B63
)

var hues = [...]hue{blue, orange, green, vermillion, purple, sky, indigo, olive, wine, sand}

// look is how a name is drawn.
type look struct {
	hue    hue
	dashes []vg.Length
	marker draw.GlyphDrawer
}

// looks has the algorithms and the kinds of link, by their names in lower case. No chart has both.
var looks = map[string]look{
	"ring":      {blue, []vg.Length{7, 3}, draw.CircleGlyph{}},
	"nhr":       {orange, []vg.Length{2, 2}, draw.PyramidGlyph{}},
	"nb":        {green, []vg.Length{7, 2, 2, 2}, draw.BoxGlyph{}},
	"h-d_r":     {vermillion, []vg.Length{4, 4}, diamond{}},
	"h-d":       {vermillion, []vg.Length{4, 4}, diamond{}},
	"hd":        {vermillion, []vg.Length{4, 4}, diamond{}},
	"pipeline":  {purple, []vg.Length{12, 3}, draw.PlusGlyph{}},
	"nhr_v1":    {sky, []vg.Length{2, 5}, draw.TriangleGlyph{}},
	"ahc":       {indigo, []vg.Length{10, 2, 2, 2, 2, 2}, draw.SquareGlyph{}},
	"ahc_broke": {olive, []vg.Length{10, 6}, draw.RingGlyph{}},
	"pairwise":  {wine, []vg.Length{4, 2}, draw.PlusGlyph{}},
	"fullmesh":  {hue: sand},
	"tree":      {hue: green},
	"default":   {hue: slate},

	"hccs": {hue: blue}, "sio": {hue: green}, "roce": {hue: vermillion}, "pcie": {hue: purple},
	"ub_mesh": {hue: sky}, "ub_clos": {hue: indigo}, "nvlink": {hue: olive}, "memory": {hue: sand},
}

// diamond is a fourth solid marker; gonum's crosses are too thin to see on a line.
type diamond struct{}

func (diamond) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	r := 1.3 * style.Radius
	c.FillPolygon(style.Color, []vg.Point{{X: at.X - r, Y: at.Y}, {X: at.X, Y: at.Y + r}, {X: at.X + r, Y: at.Y}, {X: at.X, Y: at.Y - r}})
}

func (h hue) colour() color.NRGBA {
	return color.NRGBA{R: uint8(h >> 16 & 0xFF), G: uint8(h >> 8 & 0xFF), B: uint8(h & 0xFF), A: 0xFF}
}

func ink() color.NRGBA   { return hue(0x1F2328).colour() }
func muted() color.NRGBA { return slate.colour() }
func rule() color.NRGBA  { return hue(0xE3E6EA).colour() }

// lookKey says whose look a line takes: the colour of one name, and the dashes and markers of another, if any.
type lookKey struct{ colourAs, dashAs string }

// colourOf is the colour of an algorithm or a kind of link. Any other name gets the first colour.
func colourOf(name string) color.NRGBA {
	return cmp.Or(looks[strings.ToLower(name)].hue, hues[0]).colour()
}

func lookOf(key lookKey) (look, bool) {
	first, known := looks[strings.ToLower(key.colourAs)]
	second := looks[strings.ToLower(key.dashAs)]
	return look{first.hue, second.dashes, second.marker}, known
}

// colours gives each of a chart's names a colour.
func colours(names []string) map[string]hue {
	keys, chosen := make([]lookKey, len(names)), map[string]hue{}
	for i, name := range names {
		keys[i].colourAs = name
	}
	for key, l := range palette(keys) {
		chosen[key.colourAs] = l.hue
	}
	return chosen
}

// palette gives each of a chart's names a look. Names without one of their own take the free
// colours in turn, and dashes once those run out.
func palette(names []lookKey) map[lookKey]look {
	chosen, taken := map[lookKey]look{}, map[hue]int{}
	for _, name := range names {
		if l, known := lookOf(name); known {
			chosen[name], taken[l.hue] = l, 1
		}
	}
	for _, name := range names {
		if _, done := chosen[name]; done {
			continue
		}
		l := look{hue: hues[0]}
		for _, h := range hues {
			if taken[h] < taken[l.hue] {
				l.hue = h
			}
		}
		if round := vg.Length(taken[l.hue]); round > 0 {
			l.dashes = []vg.Length{3 * round, 3}
		}
		chosen[name] = l
		taken[l.hue]++
	}
	return chosen
}

// faded is a colour that lets what is under it show.
func faded(colour color.NRGBA, opacity float64) color.NRGBA {
	colour.A = uint8(opacity * 0xFF)
	return colour
}

// inkOn is the colour of text that can be read on a background.
func inkOn(background color.NRGBA) color.NRGBA {
	if 299*int(background.R)+587*int(background.G)+114*int(background.B) < 135_000 {
		return hue(0xFFFFFF).colour()
	}
	return ink()
}

func (l look) band() color.NRGBA { return faded(l.hue.colour(), 0.17) }
