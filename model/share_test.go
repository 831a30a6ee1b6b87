package model

import "testing"

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{0: "0%", -1e-9: "0%", 0.004: "0.4%", 0.031: "3.1%", 0.0999: "10%", -1.5: "-150%"} {
		if got := Percent(share); got != want {
			t.Errorf("%g: got %q, want %q", share, got, want)
		}
	}
	if got := PercentTo(0.12345, 1) + PercentTo(-1e-6, 2); got != "12.3%0.00%" {
		t.Errorf("got %q", got)
	}
}

func TestSaving(t *testing.T) {
	for _, c := range []struct {
		before, after Time
		want          float64
	}{{8, 6, 0.25}, {2, 3, -0.5}, {5, 5, 0}, {0, 1, 0}} {
		if got := Saving(c.before, c.after); got != c.want {
			t.Errorf("from %v to %v: got %g, want %g", c.before, c.after, got, c.want)
		}
	}
}
