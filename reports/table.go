package reports

import (
	"fmt"
	"slices"
	"strconv"

	"hcclsim/model"
)

// table is rows of cells under the titles of their columns.
type table struct {
	titles []string
	rows   [][]cell
}

func newTable(titles ...string) *table { return &table{titles: titles} }

func (t *table) add(cells ...cell) { t.rows = append(t.rows, cells) }

func (t *table) empty() bool { return len(t.rows) == 0 }

// numeric reports whether a column holds numbers, and so is aligned to the right.
func (t *table) numeric(column int) bool {
	return slices.ContainsFunc(t.rows, func(row []cell) bool { return row[column].numeric })
}

func (t *table) dropEmptyColumns() {
	for i := len(t.titles) - 1; i >= 0; i-- {
		if slices.ContainsFunc(t.rows, func(row []cell) bool { return row[i].rounded != "" }) {
			continue
		}
		t.titles = slices.Delete(t.titles, i, i+1)
		for j := range t.rows {
			t.rows[j] = slices.Delete(t.rows[j], i, i+1)
		}
	}
}

// cell is a value in a table. The zero cell is empty.
type cell struct {
	rounded string // for a reader, with its unit
	exact   string // for CSV, where the column's title has the unit
	numeric bool
}

func textCell[T ~string](text T) cell { return cell{string(text), string(text), false} }

func nameCell(name fmt.Stringer) cell { return textCell(name.String()) }

// amountCell is a quantity that is worded already, such as a range.
func amountCell(text string) cell { return cell{text, text, true} }

func countCell(count int) cell { return amountCell(strconv.Itoa(count)) }

func bytesCell(size model.Bytes) cell {
	return cell{size.String(), strconv.FormatInt(int64(size), 10), true}
}

func timeCell(t model.Time) cell { return numberCell(t.String(), float64(t)) }

func shareCell(share float64) cell { return numberCell(model.Percent(share), share) }

// rateCell shows GB/s without the unit, which the table must give.
func rateCell(rate model.Rate) cell {
	return numberCell(fmt.Sprintf("%.2f", float64(rate/model.GBps)), float64(rate))
}

func numberCell(rounded string, value float64) cell {
	return cell{rounded, strconv.FormatFloat(value, 'f', -1, 64), true}
}

func rangeCell(low, high model.Time) cell { return amountCell(span(low.String(), high.String())) }

func boolCell(holds bool) cell {
	if holds {
		return cell{rounded: "yes", exact: "true"}
	}
	return cell{rounded: "no", exact: "false"}
}
