package input

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var decimalNumber = regexp.MustCompile(`^[+-]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$`)

// Float reads a finite decimal number.
func Float(text string) (float64, bool) {
	if text = Plain(text); !decimalNumber.MatchString(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	return number, err == nil
}

// Count reads a whole number of at least lowest, which may be written as 8.0 or 1e3.
// It fits 32 bits, so the product of two cannot overflow.
func Count(text string, lowest int) (int, error) {
	if err := CheckMarks(text); err != nil {
		return 0, err
	}
	switch number, ok := Float(text); {
	case ok && number >= math.MaxInt32:
		return 0, &Error{Problem: text + " is too large", Fix: "use a smaller number"}
	case ok && number >= float64(lowest) && number == math.Trunc(number):
		return int(number), nil
	}
	return 0, notAllowed(text, fmt.Sprintf("use a whole number of at least %d", lowest))
}

var (
	commaInNumber = regexp.MustCompile(`^\d[\d.]*,\d`)
	oneOrThousand = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)
)

// CheckMarks refuses a number whose marks mean one thing in English and another elsewhere, such as 1,024 and 1.000.
func CheckMarks(text string) error {
	if text = Plain(text); strings.ContainsAny(text, ".,") && (commaInNumber.MatchString(text) || oneOrThousand.MatchString(text)) {
		return unclearMark(text)
	}
	return nil
}

func unclearMark(text string) error {
	return &Error{
		Problem: fmt.Sprintf("%q may have a decimal mark or a thousands separator", text),
		Fix:     "write numbers as 1024 or 1.5, with no separator and no zeros that end a fraction",
	}
}

// localNumber is the start of a cell: digits, with the marks of any language between them.
var localNumber = regexp.MustCompile(`^\d+(?:[., ']\d+)+`)

// notations lists how a number may look where the decimal mark is a point, and where it is a comma.
var notations = [...]struct {
	pattern *regexp.Regexp
	plain   *strings.Replacer
}{
	decimalPoint: {regexp.MustCompile(`^(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d+)?$`), strings.NewReplacer(",", "", " ", "", "'", "")},
	decimalComma: {regexp.MustCompile(`^(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d+)?$`), strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")},
}

const (
	decimalPoint = iota
	decimalComma
)

// readings gives a cell in plain form under each notation, or "" where it does not fit that one.
func readings(cell string) (forms [len(notations)]string) {
	number := localNumber.FindString(cell)
	for i, notation := range notations {
		if number != "" && notation.pattern.MatchString(number) {
			plain := notation.plain.Replace(number)
			if strings.Contains(plain, ".") {
				plain = strings.TrimSuffix(strings.TrimRight(plain, "0"), ".")
			}
			forms[i] = plain + cell[len(number):]
		}
	}
	return forms
}
