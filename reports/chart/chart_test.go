package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"hcclsim/model"
)

// wordsOf draws a chart, and returns the text that an XML parser finds in it.
func wordsOf(t *testing.T, c Chart) []string {
	t.Helper()
	svg, err := SVG(c)
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Fatalf("%+v has a coordinate that is no number", c)
	}
	var parsed struct {
		Words   []string `xml:"g>text"`
		Rotated []string `xml:"g>g>text"`
	}
	if err := xml.Unmarshal(svg, &parsed); err != nil {
		t.Fatal(err)
	}
	return append(parsed.Words, parsed.Rotated...)
}

func TestNamesStayText(t *testing.T) {
	const name, want = "<b>集群&\x01\"", "<b>集群& \""
	for _, c := range []Chart{
		Lines{Series: []Series{{Name: name, Points: []XY{{X: 1, Y: 1}}}}},
		Lines{Y: Axis{Label: name}},
		Bars{Rows: []Bar{{Label: name, Value: 1}}},
		Bars{Title: name},
		Timeline{Tracks: []Track{{Spans: []Span{{Name: name, To: 1}}}}},
		Map{Sizes: []model.Bytes{1}, Rows: []MapRow{{Cells: []Cell{{Levels: []string{name}, Outcome: SettingWins}}}}},
		Cluster{Tiers: []Tier{{Part: name, Parts: 2}}},
	} {
		if words := wordsOf(t, c); !slices.Contains(words, want) {
			t.Errorf("%T shows %q", c, words)
		}
		data, err := PNG(c)
		if err == nil {
			_, err = png.Decode(bytes.NewReader(data))
		}
		if err != nil {
			t.Errorf("%T: %v", c, err)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for _, c := range []struct {
		axis      Axis
		low, high float64
		want      []string
	}{
		{Axis{Unit: Bytes, Log: true}, 1 << 10, 1 << 32, []string{"1 KiB", "32 KiB", "1 MiB", "32 MiB", "1 GiB"}},
		{Axis{Unit: Time, Log: true}, 90, 2e4, []string{"100 µs", "1 ms", "10 ms"}},
		{Axis{Unit: Time, Log: true}, 150, 1200, []string{"200 µs", "500 µs", "1 ms"}},
		{Axis{Unit: Count, Log: true}, 2, 16, []string{"2", "4", "8", "16"}},
		{Axis{Unit: Share}, -0.12, 0.32, []string{"-10%", "0", "10%", "20%", "30%"}},
		{Axis{Unit: Rate}, 0, 160e9, []string{"0", "50 GB/s", "100 GB/s", "150 GB/s"}},
	} {
		var got []string
		for _, tick := range c.axis.ticks(c.low, c.high) {
			got = append(got, tick.Label)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v from %g to %g: got %q, want %q", c.axis, c.low, c.high, got, c.want)
		}
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, -3, 1, 1, 1e-4, 1024, 7e12, math.NaN(), math.Inf(1)}
	value := func() float64 { return values[random.IntN(len(values))] }
	axis := func() Axis { return Axis{Unit: Unit(random.IntN(int(Count) + 1)), Log: random.IntN(2) == 0} }
	for range 200 {
		s := Series{Name: "series", Style: Style(random.IntN(int(Limit) + 1))}
		for range random.IntN(4) {
			s.Points, s.Low, s.High = append(s.Points, XY{X: value(), Y: value()}), append(s.Low, value()), append(s.High, value())
		}
		c := Lines{X: axis(), Y: axis(), Series: []Series{s}, Marks: []Mark{{value(), "mark"}}}
		if words := wordsOf(t, c); !slices.Contains(words, "series") {
			t.Fatalf("%+v shows %q", c, words)
		}
	}
}

func TestAnAlgorithmKeepsItsColourInAnyCompany(t *testing.T) {
	first, second, ring, nhr, both := lookKey{"first", ""}, lookKey{"second", ""}, lookKey{"ring", ""}, lookKey{"NHR", ""}, lookKey{"NHR", "ring"}
	chosen := palette([]lookKey{first, both, second, ring, nhr})
	if chosen[both].hue.colour() != colourOf("nhr") || chosen[nhr].hue != chosen[both].hue {
		t.Error("level2 changed the colour")
	}
	if slices.Equal(chosen[nhr].dashes, chosen[both].dashes) {
		t.Error("level2 left the dashes alone")
	}
	if len(map[hue]bool{chosen[first].hue: true, chosen[second].hue: true, chosen[ring].hue: true, chosen[nhr].hue: true}) != 4 {
		t.Errorf("names share colours: %v", chosen)
	}
}
