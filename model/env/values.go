package env

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// integer reads 1 to 10 decimal digits, with no sign, space or unit.
func integer(text string) (uint64, bool) {
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil && len(text) <= 10
}

func readBuffSize(r *reading, value string) *input.Error {
	mib, ok := integer(value)
	if !ok || mib < 1 || mib > math.MaxUint32 {
		return refuse(fmt.Sprintf("%q is not a whole number of MiB from 1 to %d", value, uint32(math.MaxUint32)), mendBuffSize(value))
	}
	r.BuffSize = model.Bytes(mib) * model.MiB
	return nil
}

func mendBuffSize(value string) string {
	text := strings.ToLower(withoutSpaces(value))
	number := strings.TrimRight(text, "mgib")
	scale := map[string]float64{"": 1, "m": 1, "mb": 1, "mib": 1, "g": 1024, "gb": 1024, "gib": 1024}[text[len(number):]]
	n, err := strconv.ParseFloat(number, 64)
	if mib := math.Ceil(n * scale); err == nil && mib >= 1 && mib <= math.MaxUint32 {
		return write(strconv.FormatFloat(mib, 'f', 0, 64))
	}
	return "write digits only, or unset it for the default of 200"
}

func printBuffSize(s Settings) string {
	return when(s.BuffSize != 0, strconv.FormatInt(int64(s.BuffSize.CeilDiv(model.MiB)), 10))
}

// modeProducts says where HCCL takes a mode, and where its guide offers it. Elsewhere it warns and keeps the default.
var modeProducts = [...]struct{ taken, documented products }{
	Host:              {everywhere, everywhere &^ a3},
	HostTS:            {a2, a2},
	AICPU:             {everywhere &^ ascend910, everywhere},
	AICPUCacheDisable: {everywhere &^ ascend910, a3},
	AIV:               {everywhere, a2 | a3},
}

func readMode(r *reading, value string) *input.Error {
	mode := slices.Index(modeNames, value)
	if mode <= int(DefaultMode) {
		return notAmong(value, modeNames[Host:])
	}
	switch where := modeProducts[mode]; {
	case !where.taken.has(r.product):
		r.note("HCCL ignores %s on %s, and keeps the default mode", value, r.product)
		return nil
	case !where.documented.has(r.product):
		r.note("%s parses on %s, but HCCL's guide does not offer it there", value, r.product)
	}
	r.Mode = Mode(mode)
	return nil
}

func readDeterminism(r *reading, value string) *input.Error {
	degree := slices.Index(determinismNames, strings.ToLower(value))
	switch {
	case degree < 0:
		return notAmong(value, determinismNames)
	case Determinism(degree) == Strict && (ascend910 | atlas300I).has(r.product):
		return refuse("HCCL refuses strict on "+r.product.String(), write("true"))
	}
	r.Determinism = Determinism(degree)
	return nil
}

func readNoInterHCCS(r *reading, value string) *input.Error {
	words := []string{"true", "false"}
	if !slices.Contains(words, strings.ToLower(value)) {
		return notAmong(value, words)
	}
	r.NoInterHCCS = strings.EqualFold(value, "true")
	return nil
}

// toggle is a variable that is unset, 0 or 1.
type toggle uint8

const (
	unset toggle = iota
	off
	on
)

func (t *toggle) read(value string) *input.Error {
	if n, ok := integer(value); ok && n <= 1 {
		*t = off + toggle(n)
		return nil
	}
	fix := "write 0 or 1"
	if meant := slices.Index([]string{"false", "true"}, respell(value, []string{"false", "true"})); meant >= 0 {
		fix = write(strconv.Itoa(meant))
	}
	return refuse(fmt.Sprintf("%q is neither 0 nor 1", value), fix)
}

func readIntraPCIe(r *reading, value string) *input.Error { return r.pcie.read(value) }

func readIntraRoCE(r *reading, value string) *input.Error {
	err := r.roce.read(value)
	r.IntraRoCE = r.roce == on
	return err
}

func readRetry(r *reading, value string) *input.Error {
	const fix = `write it like "L1:1,L2:0"`
	value = withoutSpaces(value)
	if value == "" {
		return nil
	}
	var levels [3]toggle
	for item := range strings.SplitSeq(value, ",") {
		name, flag, _ := strings.Cut(item, ":")
		level := slices.Index([]string{"L0", "L1", "L2"}, name)
		switch {
		case level < 0 || flag != "0" && flag != "1":
			return refuse(fmt.Sprintf("%q is not L0, L1 or L2, a colon, and 0 or 1", item), fix)
		case levels[level] != unset:
			return refuse(name+" is given twice", "keep one")
		}
		levels[level] = off + toggle(flag[0]-'0')
	}
	if levels[0] == on {
		r.note("L0 does nothing, because HCCL never retries within a server")
	}
	r.Retry = Retry{L1: levels[1] == on, L2: levels[2] == on}
	return nil
}

func printRetry(s Settings) string {
	digit := map[bool]string{false: "0", true: "1"}
	return when(s.Retry != Retry{}, "L1:"+digit[s.Retry.L1]+",L2:"+digit[s.Retry.L2])
}

func readLogicalSuperpod(r *reading, value string) *input.Error {
	const longest = 128
	if len(value) > longest {
		return refuse(fmt.Sprintf("the value has %d bytes", len(value)), fmt.Sprintf("use at most %d", longest))
	}
	r.note("differs from host to host, so it does not change a prediction; set servers_per_logical_superpod in the topology")
	return nil
}

// when is value if set, and otherwise empty.
func when(set bool, value string) string {
	if set {
		return value
	}
	return ""
}
