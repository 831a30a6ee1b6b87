package env

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

func oneOf(words ...string) parser {
	return func(_ *reading, value string) *refusal {
		if !slices.Contains(words, value) {
			return notAmong(value, words)
		}
		return nil
	}
}

// path does not check that the file exists, because it is on the job's hosts.
func path(what string) parser {
	return func(r *reading, _ string) *refusal {
		r.note("must name %s on every host, which is not checked", what)
		return nil
	}
}

// modules reads a comma list in any case, which a leading ^ inverts.
func modules(known ...string) parser {
	return func(_ *reading, value string) *refusal {
		for _, word := range fields(strings.TrimPrefix(value, "^"), ",") {
			if !slices.Contains(known, strings.ToLower(word)) {
				err := unknown("module", word, known)
				err.value = withoutSpaces(value)
				return err
			}
		}
		return nil
	}
}

func readAddress(_ *reading, value string) *refusal {
	if _, err := netip.ParseAddr(value); err != nil {
		return refuse(fmt.Sprintf("%q is not one IPv4 or IPv6 address", value), "give this host's address, with no port or mask")
	}
	return nil
}

func readInterfaces(_ *reading, value string) *refusal {
	names := strings.TrimPrefix(strings.TrimPrefix(value, "^"), "=")
	if input.Lookalikes(value) != "" || len(fields(names, ",")) == 0 || strings.ContainsAny(names, `"'`) {
		return refuse(fmt.Sprintf("%q names no network interface", value), "write it like eth, =eth0 or ^docker,lo")
	}
	return nil
}

func readPortRanges(_ *reading, value string) *refusal {
	const advice = "write auto, or ranges like 60000-60050,61000"
	if value == "auto" {
		return nil
	}
	var ranges [][2]uint64
	for item := range strings.SplitSeq(withoutSpaces(value), ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, ok1 := integer(from)
		last, ok2 := integer(to)
		if !ok1 || !ok2 || first < 1 || first > last || last > 65535 {
			return &refusal{problem: fmt.Sprintf("%q is neither a port from 1 to 65535 nor a rising range of them",
				item), advice: advice, value: strings.ToLower(value)}
		}
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return first <= r[1] && r[0] <= last }) {
			return refuse(item+" overlaps another range", advice)
		}
		ranges = append(ranges, [2]uint64{first, last})
	}
	return nil
}

// dfsKeys are the keys of HCCL_DFS_CONFIG. The 950 refuses those that have no effect on it.
var dfsKeys = []variable{
	{"cluster_heartbeat", oneOf("on", "off"), recent, nil},
	{"stuck_detection", oneOf("on", "off"), classic, nil},
	{"inconsistent_check", oneOf("first", "on", "off"), recent, nil},
	{"task_exception", oneOf("on", "off"), ascend950, nil},
	{"connection_fault_detection_time", readDetectionTime, classic, nil},
	{"task_monitor_interval", ranged(0, 7200000), a3, nil},
}

func readDetectionTime(r *reading, value string) *refusal {
	if n, ok := integer(value); ok && n == 0 {
		return nil
	}
	return ranged(20, 7200)(r, value)
}

func readDFSConfig(r *reading, value string) *refusal {
	for _, item := range fields(strings.ToLower(withoutSpaces(value)), ",") {
		key, setting, _ := strings.Cut(item, ":")
		i := slices.IndexFunc(dfsKeys, func(k variable) bool { return k.name == key })
		switch {
		case i >= 0 && dfsKeys[i].effect.has(r.Product):
			if err := dfsKeys[i].parse(r, setting); err != nil {
				return refuse(key+": "+err.problem, err.advice)
			}
		case ascend950.has(r.Product):
			return refuse(fmt.Sprintf("the 950 refuses the key %q", key), "keep to task_exception, cluster_heartbeat and inconsistent_check")
		default:
			r.add(model.Finding{Severity: model.Warning, Message: fmt.Sprintf("the key %q has no effect on %s", key,
				r.Product), Fix: "remove it, or check its spelling"})
		}
	}
	return nil
}
