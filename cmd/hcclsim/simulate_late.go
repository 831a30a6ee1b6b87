package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/reports"
)

// parseLate reads a list such as "3:2ms,17:500us".
func parseLate(text string) (late []predict.Late, _ error) {
	const longest = 3600 * model.Second
	for item := range strings.SplitSeq(text, ",") {
		number, time, _ := strings.Cut(item, ":")
		rank, rankErr := strconv.Atoi(strings.TrimSpace(number))
		by, timeErr := parseDuration(strings.TrimSpace(time))
		if cmp.Or(rankErr, timeErr) != nil || by > longest {
			return nil, &input.Error{Problem: fmt.Sprintf("%q is no RANK:TIME", item), Fix: "write one such as 3:2ms, with a time of up to 1h"}
		}
		late = append(late, predict.Late{Rank: rank, By: by})
	}
	return late, nil
}

// lateCalls compares the algorithms on the largest call of each op.
func lateCalls(ctx context.Context, predictor *predict.Predictor, request predict.Request) (compared []reports.LateCall, _ error) {
	if predict.Longest(request.Late) == 0 {
		return nil, nil
	}
	calls := request.LibraryCalls()
	for _, call := range calls {
		if slices.ContainsFunc(calls, func(other model.Call) bool { return other.Op == call.Op && other.Bytes > call.Bytes }) {
			continue
		}
		delays, err := predictor.Delays(ctx, call, request)
		if err != nil {
			return nil, err
		}
		compared = append(compared, reports.LateCall{Op: call.Op, Bytes: call.Bytes, Algorithms: delays})
	}
	return compared, nil
}
