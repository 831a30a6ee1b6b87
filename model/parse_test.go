package model

import (
	"reflect"
	"slices"
	"testing"
)

func checkParser[T comparable](t *testing.T, parse func(string) (T, error), good map[string]T, bad ...string) {
	t.Helper()
	for text, want := range good {
		if got, err := parse(text); err != nil || got != want {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range bad {
		if got, err := parse(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}

func TestParseQuantities(t *testing.T) {
	checkParser(t, ParseBytes, map[string]Bytes{"0": 0, "12B": 12, "1K": 1024, "1kb": 1024, "1.5 MiB": 1572864, "2G": 1 << 31, "1e3": 1000},
		"", "-1", "1.5", "1iB", "1 parsec", "1e99", "NaN", "99999T")
	checkParser(t, ParseRate, map[string]Rate{"196 GB/s": 196e9, "200Gb/s": 25e9, "200 Gbps": 25e9, "8 Mbit/s": 1e6, "1 KiB/s": 1024, "25e9 B/s": 25e9},
		"200", "200 G", "25 GB", "-1 GB/s", "inf GB/s")
	checkParser(t, ParseTime, map[string]Time{"0": 0, "500ns": 0.5, "1.3 us": 1.3, "2 µs": 2, "2ms": 2000, "1 s": 1e6},
		"3", "3 weeks", "-1 us")
}

func TestParseSizes(t *testing.T) {
	for text, want := range map[string][]Bytes{"3": {3}, "2K, 1K": {2048, 1024}, "1K..4K": {1024, 2048, 4096}, "3..13,1": {3, 6, 12, 1}} {
		if got, err := ParseSizes(text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "0", "0..4", "4K..1K", "1K..", "1K,", "1K...8M", "1..2..4"} {
		if _, err := ParseSizes(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestCostTableNamesEveryCostOnce(t *testing.T) {
	var costs Costs
	keys, fields := map[string]bool{}, map[*float64]bool{}
	for _, cost := range CostTable() {
		keys[cost.Key], fields[cost.In(&costs)] = true, true
		if got, err := cost.Unit.Parse(cost.Unit.Format(0.25e9)); err != nil || got != 0.25e9 {
			t.Errorf("%s reads back as %v, %v", cost.Key, got, err)
		}
	}
	// Every cost is a float64, and NoLink and NoProtocol have none.
	unused := reflect.TypeFor[LinkCosts]().Size() + reflect.TypeFor[ProtocolCosts]().Size()
	want := int((reflect.TypeFor[Costs]().Size() - unused) / reflect.TypeFor[float64]().Size())
	if len(keys) != want || len(fields) != want {
		t.Errorf("%d keys for %d fields, want %d", len(keys), len(fields), want)
	}
}
