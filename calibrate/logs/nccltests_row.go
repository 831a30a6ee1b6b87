package logs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// NCCLRow is one size of a run, with its time out of place.
type NCCLRow struct {
	Row
	DType     model.DType
	Reduction model.Reduction
	Root      int

	// The rest tells the ops apart.
	reduces, emptyRedop, rooted, shared bool
	counted, checked, checkedInPlace    bool
	bandwidth, busFactor                float64
}

// layout is what a table's heading says of its rows: the leading cells, and then two halves alike.
type layout struct {
	redop, root bool
	half        int  // cells
	counted     bool // the check is a count of wrong values, and not the largest error
	cpuTime     bool
}

// A half starts with these cells.
const (
	timeCell = iota
	algbwCell
	busbwCell
	checkCell
)

const notChecked = "N/A"

func parseHeading(words []string) (layout, bool) {
	first := slices.Index(words, "algbw")
	if len(words) < 3 || words[0] != "size" || words[1] != "count" || first < 0 {
		return layout{}, false
	}
	l := layout{
		redop: slices.Contains(words, "redop"), root: slices.Contains(words, "root"), half: slices.Index(words[first+1:], "algbw") + 1,
		counted: slices.Contains(words, "#wrong"), cpuTime: slices.Contains(words, "cputime"),
	}
	return l, l.half > checkCell
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil || cell == notChecked
}

// startsRow reports whether cells begin with a size, a count and a type.
func startsRow(cells []string) bool {
	return len(cells) >= 3 && isNumber(cells[0]) && isNumber(cells[1]) && !isNumber(cells[2])
}

// lead is the number of cells before the first half.
func (l layout) lead(cells []string) int {
	lead := 3
	if l.redop && len(cells) > lead && !isNumber(cells[lead]) {
		lead++
	}
	if l.root {
		lead++
	}
	return lead
}

func (l layout) complete(cells []string) bool { return len(cells) >= l.lead(cells)+2*l.half }

var errWrongValues = errors.New("wrong values")

func (l layout) parseRow(cells []string, ranks int) (NCCLRow, error) {
	if err := input.CheckUTF8(strings.Join(cells, "")); err != nil {
		return NCCLRow{}, fmt.Errorf("the row %w", err)
	}
	lead := l.lead(cells)
	out, in := cells[lead:], cells[lead+l.half:]
	row := NCCLRow{counted: l.counted, checked: out[checkCell] != notChecked, checkedInPlace: in[checkCell] != notChecked}
	size, sizeErr := strconv.ParseUint(cells[0], 10, 62)
	count, countErr := strconv.ParseUint(cells[1], 10, 56)
	time, timeErr := strconv.ParseFloat(out[timeCell], 64)
	algbw, algbwErr := strconv.ParseFloat(out[algbwCell], 64)
	busbw, busbwErr := strconv.ParseFloat(out[busbwCell], 64)
	var rootErr, typeErr error
	if l.root {
		row.Root, rootErr = strconv.Atoi(cells[lead-1])
		row.rooted, row.Root = row.Root >= 0, max(row.Root, 0)
	}
	if cmp.Or(sizeErr, countErr, timeErr, algbwErr, busbwErr, rootErr) != nil {
		return row, errors.New("the row is garbled")
	}
	if row.DType, typeErr = model.ParseDType(cells[2]); typeErr != nil {
		return row, fmt.Errorf("type %q is not modelled", cells[2])
	}
	row.Size, row.Time, row.bandwidth, row.busFactor = model.Bytes(size), model.Time(time), algbw, busbw/algbw
	row.shared = row.Size > model.Bytes(count)*row.DType.Size()
	if row.emptyRedop = l.redop && isNumber(cells[3]); l.redop && !row.emptyRedop {
		row.reduces = cells[3] != "none"
		if reduction, err := model.ParseReduction(cells[3]); err == nil { // an average costs what a sum does
			row.Reduction = reduction
		}
	}
	return row, cmp.Or(l.check(out[checkCell], row, ranks), l.check(in[checkCell], row, ranks))
}

// check judges a count of wrong values, or an old build's largest error, which rounding alone leaves above 0.
func (l layout) check(cell string, row NCCLRow, ranks int) error {
	if cell == notChecked {
		return nil
	}
	allowed, what := 0.0, "a count of"
	if !l.counted {
		what = "an error of"
		if allowed = 1e-5 * float64(max(ranks, 1)); row.DType.Size() == 2 {
			allowed *= 1e3
		}
	}
	if value, err := strconv.ParseFloat(cell, 64); err == nil && value <= allowed {
		return nil
	}
	return fmt.Errorf("%w: the check gave %s %s", errWrongValues, what, cell)
}
