package env

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hcclsim/model"
)

// between reads a whole number in a range. Its correction is the nearest valid one.
func between(value string, least, most int64) (int, *refusal) {
	if n, ok := integer(value); ok && int64(n) >= least && int64(n) <= most {
		return int(n), nil
	}
	err := refuse(fmt.Sprintf("%q is not a whole number from %d to %d", value, least, most), "write digits only")
	if n, ok := loosely(value); ok {
		err.value = strconv.FormatFloat(min(max(math.Ceil(n), float64(least)), float64(most)), 'f', 0, 64)
	}
	return 0, err
}

// loosely reads a number as people write it. A duration, such as 10m, comes back in seconds.
func loosely(value string) (float64, bool) {
	text := strings.Replace(strings.ToLower(withoutSpaces(value)), "min", "m", 1)
	if d, err := time.ParseDuration(text); err == nil {
		return d.Seconds(), true
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && !math.IsNaN(n)
}

func ranged(least, most int64) parser {
	return stored(least, most, func(*Effective) *int { return new(int) })
}

func stored(least, most int64, field func(*Effective) *int) parser {
	return func(r *reading, value string) (err *refusal) {
		*field(&r.Effective), err = between(value, least, most)
		return err
	}
}

func readConnectTimeout(r *reading, value string) *refusal {
	seconds, err := between(value, 120, 7200)
	r.Connect = model.Time(seconds) * model.Second
	return err
}

var twoDecimals = regexp.MustCompile(`^[0-9]+(\.[0-9]{1,2})?$`)

func readExecTimeout(r *reading, value string) *refusal {
	least, most := 0.0, float64(math.MaxInt32)
	if (ascend910 | atlas300I).has(r.Product) {
		least, most = 0.01, 17340
	}
	seconds, numeric := loosely(value)
	err := refuse("", "write it like 1836")
	switch {
	case !twoDecimals.MatchString(value):
		err.problem = fmt.Sprintf("%q is not a number of seconds: digits, with at most two decimals", value)
	case seconds < least || seconds > most:
		err.problem = fmt.Sprintf("%s is outside %g to %.0f s, the range on %s", value, least, most, r.Product)
	case len(value) > 10 && classic.has(r.Product):
		err.problem = fmt.Sprintf("%q has more than 10 characters", value)
	default:
		r.askedExec = model.Time(math.Round(seconds*100)) * (model.Second / 100)
		return nil
	}
	if seconds < least || seconds > most { // whoever writes 0 or -1 wants the longest wait
		seconds = most
	}
	err.value = when(numeric, strconv.FormatFloat(math.Ceil(seconds), 'f', 0, 64))
	return err
}

// readEventTimeout refuses nothing, because the variable is torch_npu's.
func readEventTimeout(r *reading, value string) *refusal {
	if seconds, ok := integer(value); ok {
		r.askedEvent = model.Time(seconds) * model.Second
	}
	return nil
}

// readP2PBuffSize refuses only what is known to stop torch_npu.
func readP2PBuffSize(_ *reading, value string) *refusal {
	if mib, err := strconv.Atoi(strings.TrimSpace(value)); err == nil && mib < 0 {
		return refuse(fmt.Sprintf("torch_npu refuses the negative size %d", mib), "write a size in MiB (the default is 20), or 0 for no such buffers")
	}
	return nil
}

// retryParams is HCCL's scanf pattern, which skips white space before a number and after a comma, and stops at the third number.
var retryParams = regexp.MustCompile(`^MaxCnt:\s*([+-]?\d+),\s*HoldTime:\s*([+-]?\d+),\s*IntervalTime:\s*([+-]?\d+)`)

var retryField = regexp.MustCompile(`(?i)(MaxCnt|HoldTime|IntervalTime)\s*[:=]\s*(\d+)`)

func readRetryParams(r *reading, value string) *refusal {
	match := retryParams.FindStringSubmatch(value)
	if match == nil {
		return correct(fmt.Sprintf("%q lacks the form MaxCnt:N,HoldTime:MS,IntervalTime:MS, with all three in that order", value),
			mendRetryParams(value).String())
	}
	var numbers [3]int
	for i, limit := range []struct {
		name        string
		least, most int
	}{{"MaxCnt", 1, 10}, {"HoldTime", 0, 60000}, {"IntervalTime", 0, 60000}} {
		n, err := strconv.Atoi(match[i+1])
		if err != nil || n < limit.least || n > limit.most {
			return correct(fmt.Sprintf("%s is %s, and must be from %d to %d", limit.name, match[i+1], limit.least, limit.most),
				mendRetryParams(value).String())
		}
		numbers[i] = n
	}
	r.RetryParams = RetryParams{numbers[0], model.Time(numbers[1]) * model.Millisecond, model.Time(numbers[2]) * model.Millisecond}
	return nil
}

// mendRetryParams brings the fields that it finds into range, and takes the defaults for the others.
func mendRetryParams(value string) RetryParams {
	params := defaults(model.A3).RetryParams
	for _, match := range retryField.FindAllStringSubmatch(value, -1) {
		n, _ := strconv.Atoi(match[2]) // too many digits give the largest int
		switch pause := model.Time(min(n, 60000)) * model.Millisecond; strings.ToLower(match[1]) {
		case "maxcnt":
			params.MaxCnt = min(max(n, 1), 10)
		case "holdtime":
			params.HoldTime = pause
		default:
			params.IntervalTime = pause
		}
	}
	return params
}

func readRDMATimeout(r *reading, value string) (err *refusal) {
	switch {
	case ascend950.has(r.Product):
		if r.RDMA.timeout, err = between(value, 0, math.MaxUint32); r.RDMA.timeout > 31 {
			r.RDMA.timeout = 0
		}
	case (a2 | a3).has(r.Product):
		r.RDMA.timeout, err = between(value, 5, 20)
	default:
		r.RDMA.timeout, err = between(value, 5, 24)
	}
	return err
}

func readServiceLevel(r *reading, value string) (err *refusal) {
	r.RDMA.serviceLevel, err = between(value, 0, 7)
	return err
}

func readTrafficClass(r *reading, value string) (err *refusal) {
	if r.RDMA.trafficClass, err = between(value, 0, 255); err != nil || r.RDMA.trafficClass%4 == 0 {
		return err
	}
	below := r.RDMA.trafficClass &^ 3
	return correct(fmt.Sprintf("%s is not a multiple of 4; take 4 times the DSCP that the switches expect, such as %d or %d", value, below,
		min(below+4, 252)), strconv.Itoa(below))
}

var decimal = regexp.MustCompile(`^[0-9]+(\.[0-9]*)?$`)

func readSplitRatio(r *reading, value string) *refusal {
	if !decimal.MatchString(value) {
		return refuse(fmt.Sprintf("%q is not a decimal number", value), "write one from 0 to 1")
	}
	if ratio, _ := loosely(value); ratio > 1 {
		r.ignore("is above 1, so HCCL keeps 0.5")
	} else {
		r.Split = Split{set: true, meshFirst: ratio}
	}
	return nil
}
