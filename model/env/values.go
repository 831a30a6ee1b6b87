package env

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"hcclsim/model"
)

// integer reads 1 to 10 decimal digits, with no sign, space or unit.
func integer(text string) (uint64, bool) {
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil && len(text) <= 10
}

func readBuffSize(r *reading, value string) *refusal {
	mib, ok := integer(value)
	if !ok || mib < 1 || mib > math.MaxUint32 {
		return &refusal{
			problem: fmt.Sprintf("%q is not a whole number of MiB from 1 to %d", value, uint32(math.MaxUint32)),
			advice:  "write digits only, or unset it for the default of 200", value: inMiB(value),
		}
	}
	r.BuffSize = model.Bytes(mib) * model.MiB
	return nil
}

// inMiB reads a size with a unit. It is empty if that gives no valid value.
func inMiB(value string) string {
	text := strings.ToLower(withoutSpaces(value))
	number := strings.TrimRight(text, "mgib")
	scale := map[string]float64{"": 1, "m": 1, "mb": 1, "mib": 1, "g": 1024, "gb": 1024, "gib": 1024}[text[len(number):]]
	n, err := strconv.ParseFloat(number, 64)
	mib := math.Ceil(n * scale)
	return when(err == nil && mib >= 1 && mib <= math.MaxUint32, strconv.FormatFloat(mib, 'f', 0, 64))
}

func printBuffSize(s Settings) string {
	return when(s.BuffSize != 0, strconv.FormatInt(int64(s.BuffSize.CeilDiv(model.MiB)), 10))
}

// modeProducts says where a mode parses, where HCCL then takes it, and where its guide offers it.
// Where it parses and is not taken, HCCL warns and keeps the default.
var modeProducts = [...]struct{ parsed, taken, documented products }{
	Host:              {classic, classic, classic &^ a3},
	HostTS:            {classic, a2, a2},
	AICPU:             {everywhere, everywhere &^ ascend910, everywhere},
	AICPUCacheDisable: {everywhere, everywhere &^ ascend910, a3 | ascend950},
	AIV:               {everywhere, everywhere &^ ascend910, a2 | a3 | ascend950},
	CCUSched:          {ascend950, ascend950, ascend950},
	CCUMS:             {ascend950, ascend950, 1 << model.Ascend950DT},
}

func readMode(r *reading, value string) *refusal {
	var known []string
	for mode, where := range modeProducts {
		if where.parsed.has(r.Product) {
			known = append(known, modeNames[mode])
		}
	}
	if ascend950.has(r.Product) {
		known = append(known, aiCPU950)
	}
	switch {
	case !slices.Contains(known, value):
		return notAmong(value, known)
	case value == aiCPU950:
		r.takeMode(AICPU)
	default:
		r.takeMode(Mode(slices.Index(modeNames, value)))
	}
	return nil
}

func (r *reading) takeMode(mode Mode) {
	switch where := modeProducts[mode]; {
	case !where.taken.has(r.Product):
		r.ignore("HCCL ignores %s on %s, and keeps the default mode", mode, r.Product)
		return
	case !where.documented.has(r.Product):
		r.note("%s parses on %s, but HCCL's guide does not offer it there", mode, r.Product)
	}
	r.Mode = mode
}

func readDeterminism(r *reading, value string) *refusal {
	degree := slices.Index(determinismNames, strings.ToLower(value))
	switch {
	case degree < 0:
		return notAmong(value, determinismNames)
	case Determinism(degree) == Strict && (ascend910 | atlas300I).has(r.Product):
		return correct("HCCL refuses strict on "+r.Product.String(), "true")
	}
	if Determinism(degree) == AnyOrder && ascend950.has(r.Product) {
		r.ignore("the 950's reductions are deterministic whatever is set")
	}
	r.Determinism = Determinism(degree)
	return nil
}

func readNoInterHCCS(r *reading, value string) *refusal {
	r.NoInterHCCS = strings.EqualFold(value, "true")
	return readBoolean(r, value)
}

func readBoolean(_ *reading, value string) *refusal {
	if words := []string{"true", "false"}; !slices.Contains(words, strings.ToLower(value)) {
		return notAmong(value, words)
	}
	return nil
}

// toggle is a variable that is unset, 0 or 1.
type toggle uint8

const (
	unset toggle = iota
	off
	on
)

func (t *toggle) read(value string) *refusal {
	if n, ok := integer(value); ok && n <= 1 {
		*t = off + toggle(n)
		return nil
	}
	err := refuse(fmt.Sprintf("%q is neither 0 nor 1", value), "write 0 or 1")
	if meant := slices.Index([]string{"false", "true"}, respell(value, []string{"false", "true"})); meant >= 0 {
		err.value = strconv.Itoa(meant)
	}
	return err
}

func readToggle(_ *reading, value string) *refusal { return new(toggle).read(value) }

func readIntraPCIe(r *reading, value string) *refusal { return r.pcie.read(value) }

func readIntraRoCE(r *reading, value string) *refusal {
	err := r.roce.read(value)
	r.IntraRoCE = r.roce == on
	return err
}

func readRetry(r *reading, value string) *refusal {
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
			return &refusal{problem: fmt.Sprintf("%q is not L0, L1 or L2, a colon, and 0 or 1",
				item), advice: fix, value: strings.Join(fields(strings.ToUpper(value), ",;"), ",")}
		case levels[level] != unset:
			return refuse(name+" is given twice", "keep one")
		}
		levels[level] = off + toggle(flag[0]-'0')
	}
	r.Retry = Retry{L1: levels[1] == on, L2: levels[2] == on}
	const idle = "L0 does nothing, because HCCL never retries within a server"
	switch {
	case levels[0] == on && r.Retry == Retry{}:
		r.ignore(idle)
	case levels[0] == on:
		r.note(idle)
	}
	return nil
}

func printRetry(s Settings) string {
	return when(s.Retry != Retry{}, "L1:"+either(s.Retry.L1, "1", "0")+",L2:"+either(s.Retry.L2, "1", "0"))
}

func readLogicalSuperpod(r *reading, value string) *refusal {
	const longest = 128
	if len(value) > longest {
		return refuse(fmt.Sprintf("the value has %d bytes", len(value)), fmt.Sprintf("use at most %d", longest))
	}
	r.logicalSuperpod = value
	r.note("differs from host to host, so it does not change a prediction; set servers_per_logical_superpod in the topology")
	return nil
}

// when is value if set, and otherwise empty.
func when(set bool, value string) string { return either(set, value, "") }

func either(set bool, yes, no string) string {
	if set {
		return yes
	}
	return no
}
