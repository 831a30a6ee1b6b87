package reports

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
)

func (t *table) writeCSV(w io.Writer) error {
	records := make([][]string, 1+len(t.rows))
	for _, title := range t.titles {
		records[0] = append(records[0], inert(title))
	}
	for i, row := range t.rows {
		for _, c := range row {
			records[i+1] = append(records[i+1], inert(c.exact))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

// isFormula reports whether a spreadsheet might compute the text.
func isFormula(text string) bool {
	if strings.IndexAny(strings.TrimLeft(text, " \n"), "=+-@\t\r＝＋－＠") != 0 {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	return err != nil
}

// inert keeps a spreadsheet from taking a user's text for a formula.
func inert(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// pathCell is no formula either, and still names the same file.
func pathCell(path string) cell {
	if isFormula(path) {
		return cell{rounded: path, exact: "./" + path}
	}
	return textCell(path)
}
