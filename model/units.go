package model

import (
	"math"
	"strconv"
)

// Bytes is a size.
type Bytes int64

// Binary multiples of a byte.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// CeilDiv is b / divisor, rounded up.
func (b Bytes) CeilDiv(divisor Bytes) Bytes { return (b + divisor - 1) / divisor }

// RoundUp rounds b up to a multiple of unit.
func (b Bytes) RoundUp(unit Bytes) Bytes { return b.CeilDiv(unit) * unit }

// RoundDown rounds b down to a multiple of unit.
func (b Bytes) RoundDown(unit Bytes) Bytes { return b / unit * unit }

// MiBs is the size in whole MiB, rounded up.
func (b Bytes) MiBs() int { return int(b.CeilDiv(MiB)) }

// FromMiBs is so many MiB.
func FromMiBs(count int) Bytes { return Bytes(count) * MiB }

// String gives the size in the largest binary unit that it fills, such as "1.5 MiB".
func (b Bytes) String() string {
	value, units := float64(b), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for math.Abs(value) >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return strconv.FormatFloat(value, 'g', 4, 64) + " " + units[0]
}

// Time is a duration in microseconds.
type Time float64

// Units of time.
const (
	Microsecond Time = 1
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
)

// String gives the time to three digits, such as "12.3 ms".
func (t Time) String() string {
	switch size := Time(math.Abs(float64(t))); {
	case size >= 999.5*Millisecond:
		return threeDigits(float64(t/Second)) + " s"
	case size >= 999.5*Microsecond:
		return threeDigits(float64(t/Millisecond)) + " ms"
	default:
		return threeDigits(float64(t)) + " us"
	}
}

// Rate is a speed in bytes per second.
type Rate float64

// GBps is 10^9 bytes per second.
const GBps Rate = 1e9

// RateOf is the rate at which size moves in t, or 0 if t is not positive.
func RateOf(size Bytes, t Time) Rate {
	if t <= 0 {
		return 0
	}
	return Rate(float64(size) / float64(t/Second))
}

// TimeFor is how long size takes at the rate.
func (r Rate) TimeFor(size Bytes) Time { return Time(float64(size)/float64(r)) * Second }

// String gives the rate to three digits, in GB/s.
func (r Rate) String() string { return threeDigits(float64(r/GBps)) + " GB/s" }

func threeDigits(value float64) string {
	if math.Abs(value) >= 999.5 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
