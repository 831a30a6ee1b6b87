package chart

import (
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	textSize   vg.Length = 11
	smallSize  vg.Length = 9.5
	lineHeight vg.Length = 16
)

// lettering is text that starts at its point, and is centred on it vertically.
func lettering(size vg.Length) text.Style {
	return text.Style{
		Color: ink(), Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign: text.YCenter, Handler: plot.DefaultTextHandler,
	}
}

func titleStyle() text.Style {
	style := lettering(13)
	style.Font.Weight = xfont.WeightBold
	return style
}

func aligned(style text.Style, alignment text.XAlignment) text.Style {
	style.XAlign = alignment
	return style
}

func write(c draw.Canvas, style text.Style, x, y vg.Length, words string) {
	c.FillText(style, vg.Point{X: x, Y: y}, printable(words))
}

// printable replaces the characters that XML forbids or that would break a line.
func printable(words string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, words)
}

// widthOf allows a full square for each East Asian character, which a browser takes from another font.
func widthOf(style text.Style, words string) vg.Length {
	const firstEastAsian = 0x2E80
	var squares vg.Length
	rest := strings.Map(func(r rune) rune {
		if r >= firstEastAsian {
			squares += style.Font.Size
			return -1
		}
		return r
	}, printable(words))
	return squares + style.Width(rest)
}

// shorten cuts the end off words that are wider than room.
func shorten(style text.Style, words string, room vg.Length) string {
	for runes := []rune(words); len(runes) > 0 && widthOf(style, words) > room; {
		runes = runes[:len(runes)-1]
		words = string(runes) + "…"
	}
	return words
}

// wrap breaks words into lines no wider than room.
func wrap(style text.Style, words string, room vg.Length) []string {
	var lines []string
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && widthOf(style, lines[last]+" "+word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, shorten(style, word, room))
		}
	}
	return lines
}

// labelColumn writes labels down the left of c, one to each of equal rows, and returns the rest of c.
// The rows end at the height bottom above c's lower edge.
func labelColumn(c draw.Canvas, labels []string, bottom vg.Length) draw.Canvas {
	style := aligned(lettering(textSize), text.XRight)
	var width vg.Length
	for _, label := range labels {
		width = min(max(width, widthOf(style, label)), 0.45*c.Size().X)
	}
	for i, label := range labels {
		y := c.Max.Y - (vg.Length(i)+0.5)*(c.Size().Y-bottom)/vg.Length(len(labels))
		write(c, style, c.Min.X+width, y, shorten(style, label, width))
	}
	return draw.Crop(c, width+6, 0, 0, 0)
}
