package reports

import (
	"strconv"
	"strings"
)

// mapCells returns the rows with every cell rewritten.
func mapCells(rows [][]string, rewrite func(string) string) [][]string {
	rewritten := make([][]string, len(rows))
	for i, row := range rows {
		rewritten[i] = make([]string, len(row))
		for j, cell := range row {
			rewritten[i][j] = rewrite(cell)
		}
	}
	return rewritten
}

// isFormula reports whether a spreadsheet might compute the cell.
func isFormula(cell string) bool {
	if strings.IndexAny(strings.TrimLeft(cell, " \n"), "=+-@\t\r＝＋－＠") != 0 {
		return false
	}
	_, err := strconv.ParseFloat(cell, 64)
	return err != nil
}

// inertCell keeps a spreadsheet from taking a user's text for a formula.
func inertCell(cell string) string {
	if isFormula(cell) {
		return "'" + cell
	}
	return cell
}
