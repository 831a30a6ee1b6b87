package predict

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// MaxCounts bounds the tables of an uneven alltoall: 4,096 ranks squared, or 128 MiB.
const MaxCounts = 1 << 24

// spareLines is how many lines a file of counts may have beyond one for each rank.
const spareLines = 1000

// WithCounts gives a V operation the counts of a CSV file, and the size that follows from them.
// Cells are sizes in bytes, with or without a unit. Name is the file's, for errors.
func WithCounts(call model.Call, ranks int, name string, data []byte) (model.Call, error) {
	if err := takesCounts(call.Op); err != nil {
		return call, err
	}
	if err := input.CheckLines(name, data, ranks+spareLines); err != nil {
		return call, err
	}
	table := input.BareTable(name, data)
	plain := table.Numbers(func(int) bool { return true })
	call.Counts = []model.Bytes{}
	for row, err := range table.Rows() {
		if err != nil {
			return call, err
		}
		if len(call.Counts) == 0 && !slices.ContainsFunc(row.Cells, looksLikeCount) { // a title or a header
			continue
		}
		counts, err := parseCounts(row.Cells, plain, call, ranks)
		if err != nil {
			return call, input.At(err, name, row.Line, "")
		}
		call.Counts = append(call.Counts, counts...)
	}
	if err := validateCounts(call, ranks); err != nil {
		return call, input.At(err, name, 0, "")
	}
	if call.Bytes = largestBuffer(call.Counts, ranks); call.Bytes == 0 {
		return call, &input.Error{File: name, Problem: "every count is 0", Fix: "give some rank something to send"}
	}
	return call, nil
}

func looksLikeCount(cell string) bool {
	return strings.IndexAny(input.Plain(cell), "0123456789+-.#") == 0
}

func parseCounts(cells []string, plain func(string) (string, error), call model.Call, ranks int) ([]model.Bytes, error) {
	for cells[len(cells)-1] == "" { // a row is never all empty
		cells = cells[:len(cells)-1]
	}
	if countRows(call.Op, ranks) > 1 && len(cells) != ranks {
		return nil, &input.Error{Problem: fmt.Sprintf("%d counts for %d ranks", len(cells), ranks), Fix: countsShape(call.Op)}
	}
	counts := make([]model.Bytes, len(cells))
	for i, cell := range cells {
		number, err := plain(cell)
		if err == nil {
			counts[i], err = model.ParseBytes(number)
		}
		if err != nil {
			return nil, input.At(err, "", 0, fmt.Sprintf("column %d", i+1))
		}
	}
	return counts, nil
}

// WithImbalance gives a V operation counts in which rank 0's share, or what rank 0 receives from each
// sender, is factor times the mean. The other ranks split the rest of the call's size evenly.
func WithImbalance(call model.Call, ranks int, factor float64) (model.Call, error) {
	if err := takesCounts(call.Op); err != nil {
		return call, err
	}
	if !(factor >= 1 && factor <= float64(ranks)) {
		return call, &input.Error{
			Problem: fmt.Sprintf("%g is out of range", factor),
			Fix:     fmt.Sprintf("give the largest share over the mean, from 1 (even) to %d (all on one rank)", ranks),
		}
	}
	if factor == 1 {
		return call, nil
	}
	rows := countRows(call.Op, ranks)
	if rows*ranks > MaxCounts {
		return call, &input.Error{
			Problem: fmt.Sprintf("an uneven %v on %d ranks is above the limit of %d counts", call.Op, ranks, MaxCounts),
			Fix:     "choose a smaller --group",
		}
	}
	elements := func(size float64) model.Bytes { return model.Bytes(math.Ceil(size)).RoundUp(call.DType.Size()) }
	hot := float64(call.Bytes) * factor / float64(ranks)
	row := slices.Repeat([]model.Bytes{elements(max(0, float64(call.Bytes)-hot) / float64(ranks-1))}, ranks)
	row[0] = elements(hot)
	call.Counts = slices.Repeat(row, rows)
	return call, nil
}

// largestBuffer is the most that a rank sends or receives, given counts in rows of one sender each.
func largestBuffer(counts []model.Bytes, ranks int) model.Bytes {
	sent, received := make([]model.Bytes, ranks), make([]model.Bytes, ranks)
	for i, count := range counts {
		sent[i/ranks] += count
		received[i%ranks] += count
	}
	return max(slices.Max(sent), slices.Max(received))
}

func takesCounts(op model.Op) error {
	if op.TakesCounts() {
		return nil
	}
	return &input.Error{
		Problem: fmt.Sprintf("%v takes no uneven counts", op),
		Fix:     "use alltoallv, alltoallvc, allgatherv or reducescatterv",
	}
}

// countRows is how many rows of one count for each rank an op takes.
func countRows(op model.Op, ranks int) int {
	if op.Plain() == model.AllToAll {
		return ranks
	}
	return 1
}

func countsShape(op model.Op) string {
	if op.Plain() == model.AllToAll {
		return "give a row for each sender, with a column for each receiver"
	}
	return "give one count for each rank"
}
