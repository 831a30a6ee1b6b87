package model

import (
	"fmt"
	"strconv"

	"hcclsim/internal/input"
)

// Unit is the kind of quantity that a cost is.
type Unit uint8

// The units.
const (
	ShareUnit Unit = iota
	TimeUnit
	RateUnit
)

// Parse reads a quantity of this kind as files write it.
func (u Unit) Parse(text string) (float64, error) {
	switch u {
	case TimeUnit:
		time, err := ParseTime(text)
		return float64(time), err
	case RateUnit:
		rate, err := ParseRate(text)
		return float64(rate), err
	default:
		const fix = "write a plain number such as 0.95"
		share, unit, err := splitQuantity(text, fix)
		if unit != "" {
			return 0, &input.Error{Problem: fmt.Sprintf("%q is not a number", text), Fix: fix}
		}
		return share, err
	}
}

// Format writes a quantity of this kind to six digits, in a form that Parse reads.
func (u Unit) Format(value float64) string {
	if u == RateUnit {
		value /= float64(GBps)
	}
	return strconv.FormatFloat(value, 'g', 6, 64) + [...]string{TimeUnit: " us", RateUnit: " GB/s"}[u]
}
