package model

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"hcclsim/internal/input"
)

// largestSize is far above any device's memory, and keeps a size times a rank count within an int64.
const largestSize = 16 * TiB

// mostSizes is twenty times the doublings from a byte to the largest size.
const mostSizes = 1000

var (
	quantityPattern = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(.*)$`)
	sizeUnitPattern = regexp.MustCompile(`(?i)^(?:([kmgt])i?)?(?:b|bytes?)?$`)
	rateUnitPattern = regexp.MustCompile(`^(?:([kKmMgGtT])(i?))?(B|b|bits?|[Bb]ytes?)(?:/s|ps)$`)

	vagueRateUnitPattern = regexp.MustCompile(`^[KMGT](?:BPS|B/S)?$`)
)

// ParseBytes reads a size such as "4096", "64K" or "1.5 GiB". K, KB and KiB all mean 1024, and so on up.
func ParseBytes(text string) (Bytes, error) {
	const fix = "write a size such as 4096, 64KiB or 1.5GiB"
	value, unit, err := splitQuantity(text, fix)
	if err != nil {
		return 0, err
	}
	match := sizeUnitPattern.FindStringSubmatch(unit)
	if match == nil {
		return 0, badQuantity(text, "has an unknown unit", fix)
	}
	if err := input.CheckMarks(text); err != nil {
		return 0, err
	}
	if match[1] == "" && value != math.Trunc(value) {
		return 0, badQuantity(text, "is not a whole number of bytes", fix)
	}
	value = math.Ceil(value * multiple(match[1], 1024))
	if value > float64(largestSize) {
		return 0, badQuantity(text, "is too large", "use at most "+largestSize.String())
	}
	return Bytes(value), nil
}

// ParseSizes reads a comma list of positive sizes and doubling ranges, such as "1KiB..1GiB", in the order given.
// A range ends at the last doubling that does not pass its upper end.
func ParseSizes(text string) ([]Bytes, error) {
	var sizes []Bytes
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "..")
		if !isRange {
			to = from
		}
		low, err := ParseBytes(from)
		if err != nil {
			return nil, err
		}
		high, err := ParseBytes(to)
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(to, ".") && isRange:
			return nil, badQuantity(item, "has too many dots", "write a range as 1KiB..1GiB")
		case low == 0:
			return nil, badQuantity(from, "is an empty size", "use at least 1 byte")
		case high < low:
			return nil, badQuantity(item, "ends below its start", "put the smaller size first")
		}
		for size := low; size <= high; size *= 2 {
			sizes = append(sizes, size)
		}
		if len(sizes) > mostSizes {
			return nil, &input.Error{Problem: fmt.Sprintf("lists more than %d sizes", mostSizes), Fix: "give fewer, or a range such as 1KiB..1GiB"}
		}
	}
	return sizes, nil
}

// ParseRate reads a rate such as "196 GB/s" or "200 Gbps". G means 10^9, B bytes and b bits.
func ParseRate(text string) (Rate, error) {
	const fix = "write a rate such as 25 GB/s (bytes) or 200 Gb/s (bits)"
	value, unit, err := splitQuantity(text, fix)
	if err != nil {
		return 0, err
	}
	if unit == "" {
		return 0, badQuantity(text, "has no unit", fix)
	}
	match := rateUnitPattern.FindStringSubmatch(unit)
	if match == nil && vagueRateUnitPattern.MatchString(unit) {
		return 0, badQuantity(text, "does not tell bits from bytes", fix)
	}
	if match == nil {
		return 0, badQuantity(text, "has an unknown unit", fix)
	}
	base := 1000.0
	if match[2] != "" {
		base = 1024
	}
	value *= multiple(match[1], base)
	if match[3] == "b" || strings.HasPrefix(match[3], "bit") {
		value /= 8
	}
	return Rate(value), nil
}

// ParseTime reads a duration such as "1.3 us", in ns, us, ms or s. Only zero needs no unit.
func ParseTime(text string) (Time, error) {
	const fix = "write a time such as 500 ns, 1.3 us, 2 ms or 1 s"
	value, unit, err := splitQuantity(text, fix)
	if err != nil {
		return 0, err
	}
	switch strings.ToLower(unit) {
	case "ns":
		return Time(value / 1000), nil
	case "us", "usec":
		return Time(value), nil
	case "ms":
		return Time(value) * Millisecond, nil
	case "s":
		return Time(value) * Second, nil
	case "":
		if value == 0 {
			return 0, nil
		}
		return 0, badQuantity(text, "has no unit", fix)
	default:
		return 0, badQuantity(text, "has an unknown unit", fix)
	}
}

// splitQuantity parts a number from its unit. The number is not negative, and stays finite under any prefix.
func splitQuantity(text, fix string) (value float64, unit string, err error) {
	match := quantityPattern.FindStringSubmatch(input.Plain(text))
	if match == nil {
		return 0, "", badQuantity(text, "does not start with a number", fix)
	}
	if strings.HasPrefix(match[2], ",") {
		if err := input.CheckMarks(text); err != nil {
			return 0, "", err
		}
	}
	value, err = strconv.ParseFloat(match[1], 64)
	switch {
	case math.Signbit(value):
		return 0, "", badQuantity(text, "is negative", fix)
	case err != nil || value > 1e30:
		return 0, "", badQuantity(text, "is too large", fix)
	}
	return value, match[2], nil
}

// multiple is the value of a prefix from K to T, or 1 for none.
func multiple(prefix string, base float64) float64 {
	if prefix == "" {
		return 1
	}
	return math.Pow(base, float64(strings.Index("kmgt", strings.ToLower(prefix))+1))
}

func badQuantity(text, problem, fix string) error {
	return &input.Error{Problem: fmt.Sprintf("%q %s", strings.TrimSpace(text), problem), Fix: fix}
}
