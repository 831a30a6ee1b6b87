package algorithms

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hcclsim/internal/schedule"
	"hcclsim/model"
)

// flowTransfers unrolls a schedule into the transfers that carry data, in order.
func flowTransfers(s schedule.Schedule) []schedule.Transfer {
	var transfers []schedule.Transfer
	for _, transfer := range s.Transfers {
		if transfer.Payload != nil {
			transfers = append(transfers, transfer)
		}
	}
	for _, part := range s.Parts {
		transfers = append(transfers, flowTransfers(part)...)
	}
	return slices.Repeat(transfers, max(1, s.Count))
}

// flowRows lists "step,src,dst,size" in sorted order, with sizes in the given unit.
func flowRows(s schedule.Schedule, ranks int, unit float64) []string {
	var rows []string
	for step, transfer := range flowTransfers(s) {
		for rank := range int32(ranks) {
			for _, send := range transfer.Pattern.Sends(rank, nil) {
				rows = append(rows, fmt.Sprintf("%d,%d,%d,%g", step, rank, send.To, float64(transfer.Bytes)*send.Share/unit))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

// testdata/steps.csv holds the flows that HCCL's own templates logged against a mock transport.
func TestStepsAreThoseOfHCCLsTemplates(t *testing.T) {
	text, err := os.ReadFile("testdata/steps.csv")
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	type table struct{ algorithm, op, ranks string }
	tables := map[table][]string{}
	for _, record := range records[1:] {
		key := table{record[0], record[1], record[2]}
		tables[key] = append(tables[key], strings.Join(record[3:], ","))
	}
	if len(tables) == 0 {
		t.Fatal("no tables")
	}
	for key, want := range tables {
		op, opErr := model.ParseOp(key.op)
		ranks, ranksErr := strconv.Atoi(key.ranks)
		if opErr != nil || ranksErr != nil {
			t.Fatalf("bad table %v", key)
		}
		d := Data{Ranks: ranks, Bytes: schedule.Volume(ranks << 20)}
		unit := float64(d.slice())
		if key.algorithm == "H-D_R" {
			unit = float64(d.Bytes) / float64(int(1)<<newCube(d, 0).levels)
		}
		slices.Sort(want)
		if got := flowRows(flatAlgorithms[key.algorithm].For(op)(d), ranks, unit); !slices.Equal(got, want) {
			t.Errorf("%v:\n got %v\nwant %v", key, got, want)
		}
	}
}

// position is where NHR's allreduce and broadcast keep a slice in memory.
func position(slice, ranks int) int {
	switch {
	case ranks <= 3:
		return slice
	case ranks%2 == 1:
		return slice%2*(ranks+1)/2 + slice/2
	default:
		return slice%2*ranks/2 + position(slice/2, ranks/2)
	}
}

func TestNHRCopiesAreTheRunsInMemory(t *testing.T) {
	for ranks := 2; ranks <= 130; ranks++ {
		for step, transfer := range flowTransfers(NHR().AllReduce(Data{Ranks: ranks, Bytes: 1 << 30})) {
			most := 0
			for rank := range ranks {
				carried := make([]bool, ranks+1)
				for _, piece := range transfer.Payload(schedule.Hop{From: rank}) {
					carried[position(piece.Slot, ranks)] = true
				}
				runs := 0
				for at := range ranks {
					if carried[at] && !carried[at+1] {
						runs++
					}
				}
				most = max(most, runs)
			}
			if transfer.Copies != most {
				t.Errorf("%d ranks, step %d: %d copies, but %d runs", ranks, step, transfer.Copies, most)
			}
		}
	}
}

func TestStandAloneStepsTakeACopyPerPiece(t *testing.T) {
	for name, test := range map[string]struct {
		build form
		want  []int
	}{
		"NHR reducescatter": {NHR().ReduceScatter, []int{12, 6, 4, 2}},
		"NHR allgather":     {NHR().AllGather, []int{2, 4, 6, 12}},
		"NHR scatter":       {NHR().Scatter, []int{12, 6, 4, 2}},
		"NB allgather":      {NB().AllGather, []int{2, 4, 8, 10}},
	} {
		var got []int
		for _, transfer := range flowTransfers(test.build(Data{Ranks: 13, Bytes: 1 << 20, Pieces: 2})) {
			got = append(got, transfer.Copies)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: copies %v, want %v", name, got, test.want)
		}
	}
}

func TestSmallNBAllReduceIsATree(t *testing.T) {
	got := flowRows(NB().AllReduce(Data{Ranks: 4, Bytes: 1024}), 4, 1024)
	want := []string{"0,1,2,1", "0,3,0,1", "1,2,0,1", "2,0,1,1", "3,0,2,1", "3,1,3,1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSquareGrid(t *testing.T) {
	for ranks, want := range map[int]grid{5: {1, 5, 0}, 7: {3, 2, 1}, 12: {3, 4, 0}, 14: {4, 3, 2}, 21: {3, 7, 0}} {
		if got := squareGrid(ranks); got != want {
			t.Errorf("%d ranks: %+v, want %+v", ranks, got, want)
		}
	}
}

func TestAHCCutsLargeGroupsAndMergesTeams(t *testing.T) {
	if got, want := newPods([]int{10, 3, 5}).sizes, []int{3, 3, 4, 3, 5}; !slices.Equal(got, want) {
		t.Errorf("pods %v, want %v", got, want)
	}
	waves, teams := newAHC(newPods([]int{48, 47, 45})).waves, 0
	for _, w := range waves {
		teams += len(w.intervals)
	}
	if len(waves) != 62 || teams != 136 {
		t.Errorf("%d teams in %d waves, want 136 in 62", teams, len(waves))
	}
}
