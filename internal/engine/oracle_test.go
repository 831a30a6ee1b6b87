package engine

import (
	"encoding/csv"
	"os"
	"strconv"
	"strings"
	"testing"

	"hcclsim/model"
)

// The times in oracle.csv are SimGrid's, from bench/simgrid/replay.cpp.
func TestMatchesSimGrid(t *testing.T) {
	text, err := os.ReadFile("testdata/oracle.csv")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("%d rows, error %v", len(rows), err)
	}
	for _, row := range rows[1:] {
		number := func(column int) float64 {
			value, err := strconv.ParseFloat(row[column], 64)
			if err != nil {
				t.Fatal(err)
			}
			return value
		}
		network := newLeafSpine(int(number(1)), int(number(2)), number(3), model.Rate(number(4)))
		if rank := int(number(7)); rank >= 0 {
			network.slow(rank, number(8))
		}
		s, prices, want := bare(row[0], network.Ranks(), number(6)), &costModel{latency: model.Time(number(5))}, number(9)
		t.Run(strings.Join(row[:9], ","), func(t *testing.T) {
			bothWays(t, func(t *testing.T, options Options) {
				if got := float64(run(t, New(network, options), s, prices).Time); !near(got, want, 1e-8) {
					t.Errorf("got %.6f us, want %.6f", got, want)
				}
			})
		})
	}
}
