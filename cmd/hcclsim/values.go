package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/retry"
)

// The types of our flags. Cobra completes a flag a second time only if its type has Slice or Array in it.
const (
	singleType     = "value"
	commaListType  = "valueSlice"
	repeatableType = "valueArray"
)

// parsedValue is a flag whose text is parsed as pflag meets it.
type parsedValue struct {
	typ, text string
	set       func(text string) error
}

func (v *parsedValue) Set(text string) error { v.text = text; return v.set(text) }
func (v *parsedValue) String() string        { return v.text }
func (v *parsedValue) Type() string          { return v.typ }

// valueVar declares a flag that takes one value. The fallback is written as a user would write it, or is empty.
func valueVar[T any](flags *pflag.FlagSet, into *T, parse func(string) (T, error), name, fallback, usage string) {
	value := &parsedValue{typ: singleType, set: func(text string) (err error) {
		*into, err = parse(text)
		return err
	}}
	if fallback != "" {
		if err := value.Set(fallback); err != nil {
			panic(err) // a mistake in the declaration
		}
	}
	flags.Var(value, name, usage)
}

// listVar declares a flag that takes a comma list. Given again, it lengthens the list.
func listVar[T any](flags *pflag.FlagSet, into *[]T, parse func(string) ([]T, error), name, fallback, usage string) {
	valueVar(flags, into, parse, name, fallback, usage)
	value := flags.Lookup(name).Value.(*parsedValue)
	setAll := value.set
	var given []string
	value.typ, value.set = commaListType, func(text string) error {
		given = lists.AppendNew(given, text)
		return setAll(strings.Join(given, ","))
	}
}

// repeatableVar declares a flag that is given once for each item, since an item may hold commas.
func repeatableVar[T any](flags *pflag.FlagSet, into *[]T, parse func(string) (T, error), name, usage string) {
	flags.Var(&parsedValue{typ: repeatableType, set: func(text string) error {
		item, err := parse(text)
		*into = append(*into, item)
		return err
	}}, name, usage)
}

// optional makes the parser for a flag that is nil unless it is given.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

// between makes a parser of whole numbers in a range, which includes its ends.
func between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		number, err := strconv.Atoi(text)
		fix := fmt.Sprintf("give a whole number from %d to %d", least, most)
		switch {
		case err != nil:
			return 0, &input.Error{Problem: fmt.Sprintf("%q is no number that can be used", text), Fix: fix}
		case number < least || number > most:
			return 0, &input.Error{Problem: fmt.Sprintf("%d is out of range", number), Fix: fix}
		}
		return number, nil
	}
}

// parseShare reads "0.2" or "20%".
func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if err == nil && share >= 0 && share <= 1 {
		return share, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no share from 0 to 1", text), Fix: "write one such as 0.2 or 20%"}
}

// parseDuration reads a time, in the longer units too.
func parseDuration(text string) (model.Time, error) {
	number, seconds := text, model.Time(1)
	for unit, factor := range map[string]model.Time{"min": 60, "h": 3600, "d": 86400, "day": 86400, "days": 86400, "week": 7 * 86400} {
		if rest, ok := strings.CutSuffix(text, unit); ok {
			number, seconds = rest+"s", factor
		}
	}
	length, err := model.ParseTime(number)
	if err != nil || length*seconds > retry.Forever {
		return 0, &input.Error{Problem: fmt.Sprintf("%q is no time that can be used", text), Fix: "write one such as 500ms, 40s, 30min, 2h or 7day"}
	}
	return length * seconds, nil
}
