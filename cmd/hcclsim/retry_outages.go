package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/retry"
)

// outageFlags describe one outage, and the risk of many.
type outageFlags struct {
	link, fault, at, length string
	rank                    int

	outages            []string
	restart, jobLength string
	overhead           float64
	risk               retry.Risk // what needs no parsing
}

func (f *outageFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.length, "for", "", "play one outage that lasts this `TIME`, such as 40s, 2min or ever")
	flags.StringVar(&f.at, "at", "0", "the `TIME` into the op at which it starts")
	flags.IntVar(&f.rank, "rank", 0, "the `RANK`, within the group, whose link fails")
	flags.StringVar(&f.link, "link", "", "the `LINK` that fails: roce or hccs (default the one between the group's farthest ranks)")
	flags.StringVar(&f.fault, "fault", "port", "the `FAULT`: port (one is down), npu (both dies' are) or path (ports stay up)")
	flags.StringArrayVar(&f.outages, "outages", nil, "tune for random `OUTAGES`: rate=2/day,mean=40s, and optionally link=, fault=, lengths=fixed; repeatable")
	flags.StringVar(&f.restart, "restart", "30min", "the `TIME` that a failed op costs, lost work included")
	flags.StringVar(&f.jobLength, "job-length", "7day", "the job's useful `TIME`")
	registerStepShare(flags, &f.risk.StepShare, 0.1)
	flags.Var((*shareValue)(&f.overhead), "overhead", "the job's measured slowdown under retry, as a `SHARE` such as 0.01 or 1% (default an estimate)")
	flags.IntVar(&f.risk.Samples, "samples", 20000, "the rough `NUMBER` of outages to draw")
	flags.Uint64Var(&f.risk.Seed, "seed", 1, "the `SEED` of the draws")
}

// parse fills in the request's outage and risk. The link is the one to assume.
func (f *outageFlags) parse(flags *pflag.FlagSet, link model.Link, request *retry.Request) (err error) {
	var outage retry.Outage
	if err := cmp.Or(
		needsFlag(flags, "for", "at", "rank"),
		needsFlag(flags, "outages", "restart", "job-length", "step-share", "overhead", "samples", "seed"),
		parseFlag(&outage.Link, "--link", cmp.Or(f.link, link.String()), retry.ParseLink),
		parseFlag(&outage.Fault, "--fault", f.fault, retry.ParseFault),
		parseFlag(&outage.At, "--at", f.at, parseDuration),
	); err != nil {
		return err
	}
	if flags.Changed("for") {
		outage.Rank, request.Outage = f.rank, &outage
		if err := parseFlag(&outage.For, "--for", f.length, parseLength); err != nil {
			return err
		}
	}
	if len(f.outages) == 0 {
		return needsFlag(flags, "for", "link", "fault")
	}
	request.Risk, err = f.parseRisk(flags, retry.Outages{Link: outage.Link, Fault: outage.Fault})
	return err
}

func (f *outageFlags) parseRisk(flags *pflag.FlagSet, usual retry.Outages) (*retry.Risk, error) {
	risk := f.risk
	for _, text := range f.outages {
		kind, err := parseOutages(text, usual)
		if err != nil {
			return nil, input.InFlag(err, "--outages")
		}
		risk.Outages = append(risk.Outages, kind)
	}
	if flags.Changed("overhead") {
		risk.Overhead = &f.overhead
	}
	within := func(flag string, value, low, high float64) error {
		if value >= low && value <= high {
			return nil
		}
		return &input.Error{Field: flag, Problem: fmt.Sprintf("%v is out of range", value), Fix: fmt.Sprintf("use %.0f to %.0f", low, high)}
	}
	err := cmp.Or(
		parseFlag(&risk.Restart, "--restart", f.restart, parseDuration), parseFlag(&risk.Length, "--job-length", f.jobLength, parseLength),
		within("--step-share", risk.StepShare, 0, 1), within("--overhead", f.overhead, 0, 1), within("--samples", float64(risk.Samples), 100, retry.MostSamples),
	)
	return &risk, err
}

func parseOutages(text string, kind retry.Outages) (retry.Outages, error) {
	for item := range strings.SplitSeq(text, ",") {
		var err error
		switch key, value, _ := strings.Cut(strings.TrimSpace(item), "="); key {
		case "rate":
			kind.PerDay, err = parsePerDay(value)
		case "mean":
			kind.Mean, err = parseLength(value)
		case "link":
			kind.Link, err = retry.ParseLink(value)
		case "fault":
			kind.Fault, err = retry.ParseFault(value)
		case "lengths":
			if kind.Fixed = value == "fixed"; !kind.Fixed && value != "exponential" {
				err = input.Unknown("kind of lengths", value, []string{"exponential", "fixed"})
			}
		default:
			err = input.Unknown("key", key, []string{"rate", "mean", "link", "fault", "lengths"})
		}
		if err != nil {
			return kind, err
		}
	}
	if kind.PerDay == 0 || kind.Mean == 0 {
		return kind, &input.Error{Problem: fmt.Sprintf("%q lacks a rate or a mean", text), Fix: "write rate=2/day,mean=40s"}
	}
	return kind, nil
}

func parsePerDay(text string) (float64, error) {
	count, unit, _ := strings.Cut(text, "/")
	n, countErr := strconv.ParseFloat(count, 64)
	period, unitErr := parseLength("1" + unit)
	if perDay := n * float64(retry.Day/period); countErr == nil && unitErr == nil && perDay >= 1e-6 && perDay <= 1e6 {
		return perDay, nil
	}
	return 0, &input.Error{Problem: fmt.Sprintf("%q is no rate of outages", text), Fix: "write a positive rate such as 2/day, 0.5/h or 1/week"}
}

// parseLength is parseDuration for what must take some time, and may never end.
func parseLength(text string) (model.Time, error) {
	if text == "ever" || text == "forever" {
		return retry.Forever, nil
	}
	length, err := parseDuration(text)
	if err == nil && length < model.Microsecond {
		err = &input.Error{Problem: fmt.Sprintf("%q is too short", text), Fix: "give a time such as 40s"}
	}
	return length, err
}
