package topology

import (
	"fmt"
	"testing"
)

func TestLayoutCountsOnlyWhatTheGroupHolds(t *testing.T) {
	group := &Group{places: []Place{
		{Rank: 6, Device: 6}, {Rank: 7, Device: 7}, {Rank: 8, Device: 8},
		{Rank: 32, Server: 2},
		{Rank: 80, Server: 5, Superpod: 1}, {Rank: 95, Server: 5, Superpod: 1, Device: 15},
	}}
	describe := func(l Layout) string {
		return fmt.Sprint(l.Ranks(), l.RanksPerServer(), l.ServersPerSuperpod(), l.RanksPerSuperpod(), l.EqualServers())
	}
	if got, want := describe(group.Layout()), "[6 7 8 32 80 95] [3 1 2] [2 1] [4 2] false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := describe(group.Layout().Split(8)), "[6 7 8 32 80 95] [2 1 1 1 1] [3 2] [4 2] false"; got != want {
		t.Errorf("in halves: got %s, want %s", got, want)
	}
}
