package reports

import (
	"fmt"
	"strconv"
	"strings"

	"hcclsim/planner/overlap"
	"hcclsim/planner/predict"
)

// Overlap is the report of `overlap`.
type Overlap struct {
	Inputs predict.Inputs `json:"inputs"`
	*overlap.Study
}

func (o Overlap) print(p *page) {
	heading(p, o.Inputs)
	p.blank()
	p.prose("%v of %v on %s. %s", o.Operator, o.Shape, counted(o.Inputs.Ranks, "rank"), o.advice())
	o.printSummary(p)
	p.blank()
	if o.Operator.PicksOwnTiles() {
		p.prose("Even splits, for comparison only: the operator cannot be told to use one.")
	}
	o.printSplits(p)
	p.prose("Gains are against serial. Contended is the gain if compute slows the transfers by 15%%, as the vendor's tiling allows for.")
	p.blank()
	printNotes(p, o.Notes)
	caveats(p, o.Caveats)
}

func (o Overlap) advice() string {
	var advice string
	switch {
	case o.Verdict == overlap.Pays:
		advice = fmt.Sprintf("Fusing pays: it saves %s.", percent(o.Chosen.Gain))
	case o.Verdict == overlap.Marginal:
		advice = fmt.Sprintf("Fusing is marginal: it saves %s, or %s if contended.", percent(o.Chosen.Gain), percent(o.Chosen.ContendedGain))
	case o.Chosen.Loses():
		advice = fmt.Sprintf("Fusing loses: it takes %s longer.", percent(-o.Chosen.Gain))
	default:
		advice = "Fusing gains nothing."
	}
	if o.Operator.PicksOwnTiles() {
		return advice + " Leave commTurn at 0: the operator picks its own tiles."
	}
	return fmt.Sprintf("%s The best commTurn is %d.", advice, o.CommTurn)
}

func (o Overlap) printSummary(p *page) {
	c := o.Collective
	p.field("Collective", "%v: %v of %v (%v range %v to %v)", c.Time, c.Op, c.Bytes, c.Evidence, c.Low, c.High)
	p.field("Compute", "%v on chip %s (%d cube and %d vector cores, %d MHz)", o.Compute, o.Chip.Name, o.Chip.CubeCores, o.Chip.VectorCores, o.Chip.ClockMHz)
	p.field("Serial", "%v; hiding the shorter half entirely would save %s", o.Serial.Time, percent(o.MostGain))
	p.field("Fused", "%v in %s (%v range %v to %v)", o.Chosen.Time, counted(o.Chosen.Turns, "turn"), o.Chosen.Evidence, o.Chosen.Low, o.Chosen.High)
	switch {
	case o.Unsplit != "":
		p.field("Tiles", "one, because %s", o.Unsplit)
	case o.Operator.PicksOwnTiles():
		p.field("Tiles", "%s rows", tileRuns(o.Chosen.Tiles))
	}
	if o.LosesFrom > 1 {
		p.field("Splitting", "loses from %s on: each turn's fixed costs outweigh what it hides", counted(o.LosesFrom, "turn"))
	}
	switch {
	case o.StepGain != nil:
		p.field("Step", "a gain of %s of the whole step", percent(*o.StepGain))
	case o.Operator.PicksOwnTiles() && o.Verdict == overlap.Pays:
		p.field("Step", "gains less: MindSpeed reports 3%% to 8%% for like kernels. Give --step-share for yours")
	}
}

func (o Overlap) printSplits(p *page) {
	rows := make([][]string, len(o.Splits))
	for i, split := range o.Splits {
		var remarks []string
		if split.Turns == o.CommTurn {
			remarks = append(remarks, "best")
		}
		if split.Loses() {
			remarks = append(remarks, "loses")
		}
		if split.Padded {
			remarks = append(remarks, "padded")
		}
		rows[i] = []string{
			strconv.Itoa(split.Turns), tileRuns(split.Tiles), o.Serial.Time.String(), split.Time.String(),
			percent(split.Gain), percent(split.ContendedGain), strings.Join(remarks, ", "),
		}
	}
	unit := "elements"
	if o.Operator.PicksOwnTiles() {
		unit = "rows"
	}
	p.table("  ", []column{number("turns"), text(unit), number("serial"), number("fused"), number("gain"), number("contended"), text("")}, rows)
}

// tileRuns writes tiles as in "512 + 4 x 896".
func tileRuns(tiles []int64) string {
	var runs []string
	for start, end := 0, 0; start < len(tiles); start = end {
		for end < len(tiles) && tiles[end] == tiles[start] {
			end++
		}
		run := strconv.FormatInt(tiles[start], 10)
		if end-start > 1 {
			run = fmt.Sprintf("%d x %s", end-start, run)
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, " + ")
}

func (o Overlap) records() [][]string {
	records := [][]string{{"operator", "turns", "tiles", "chosen", "padded", "serial_us", "time_us", "low_us", "high_us", "gain", "contended_gain", "evidence"}}
	add := func(s overlap.Split, chosen bool) {
		records = append(records, []string{
			o.Operator.String(), strconv.Itoa(s.Turns), tileRuns(s.Tiles), strconv.FormatBool(chosen), strconv.FormatBool(s.Padded),
			exact(o.Serial.Time), exact(s.Time), exact(s.Low), exact(s.High), exact(s.Gain), exact(s.ContendedGain), string(s.Evidence),
		})
	}
	for _, split := range o.Splits {
		add(split, split.Turns == o.CommTurn)
	}
	if o.Operator.PicksOwnTiles() {
		add(o.Chosen, true)
	}
	return records
}
