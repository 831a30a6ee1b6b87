package model

import (
	"strconv"
	"strings"
)

// Saving is the share of before that after saves. It is negative for a loss, and 0 if before is.
func Saving(before, after Time) float64 {
	if before == after || before == 0 {
		return 0
	}
	return 1 - float64(after/before)
}

// Percent writes a share as a percentage, with a decimal where a whole number would hide most of it.
func Percent(share float64) string {
	if size := max(share, -share); size >= 0.0005 && size < 0.0995 {
		return PercentTo(share, 1)
	}
	return PercentTo(share, 0)
}

// PercentTo writes a share as a percentage with so many decimals. What rounds to zero has no sign.
func PercentTo(share float64, decimals int) string {
	digits := strconv.FormatFloat(100*share, 'f', decimals, 64)
	if strings.Trim(digits, "-0.") == "" {
		digits = strings.TrimPrefix(digits, "-")
	}
	return digits + "%"
}
