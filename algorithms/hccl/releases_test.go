package hccl

import (
	"errors"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/model/env"
)

// runOn asks the library of a topology, which may name a release, for a call.
func runOn(t *testing.T, topology, release string, call model.Call, settings ...string) (algorithms.Run, error) {
	t.Helper()
	if release != "" {
		topology = strings.Replace(topology, "}", `, cann: "`+release+`"}`, 1)
	}
	return open(t, topology).Run(call, testenv.Must(settingsOf(model.A3, settings...)))
}

func TestARefusalNamesItsReleases(t *testing.T) {
	unequalPods := shape("a3", 2, "[4, 3]", 16)
	for _, c := range []struct {
		topology, release string
		call              model.Call
		setting           string
		want              []string
	}{
		{unequalPods, "", model.Call{Op: model.AllGather, Bytes: 16 * mib}, "ALGO=allreduce=level1:AHC",
			[]string{"fails in AllGatherMidCountFor91093Executor", "up to 256 KiB per rank", "in CANN 9.0, 9.1 and 9.2, but not in 8.5"}},
		{unequalPods, "9.0.0", model.Call{Bytes: 128 * kib}, "ALGO=level1:AHC",
			[]string{"at least 64 KiB, up to 256 KiB", "in CANN 9.0 and 9.1, but not in 8.5 or 9.2"}},
		{unequalPods, "9.1", model.Call{Bytes: gib}, "DETERMINISTIC=strict", []string{"strict on A3 refuses unequal superpods"}},
		{shape("a2", 1, 2, 8), "", model.Call{Bytes: gib}, "ALGO=level1:AHC", []string{"level1:AHC", "in CANN 8.5 to 9.2"}},
	} {
		_, err := runOn(t, c.topology, c.release, c.call, c.setting)
		if refusal, ok := errors.AsType[*input.Error](err); !ok || refusal.Fix == "" {
			t.Fatalf("%s: %v is not a refusal with a fix", c.setting, err)
		}
		for _, want := range c.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %q lacks %q", c.setting, err, want)
			}
		}
	}
}

func TestTheReasonFollowsTheRelease(t *testing.T) {
	for release, want := range map[string]string{
		"8.5": "servers joined by RoCE, up to 16 KiB x ranks per server, without retry",
		"9.0": "several superpods, at least 64 KiB, up to 256 KiB, without retry",
		"":    "several superpods, up to 256 KiB, without retry",
	} {
		if run := testenv.Must(runOn(t, shape("a3", 2, 2, 16), release, model.Call{Bytes: 128 * kib})); run.Reason != want {
			t.Errorf("CANN %q: got %q, want %q", release, run.Reason, want)
		}
	}
}

func TestAReleaseWithoutRulesGetsTheNearestAndANote(t *testing.T) {
	for _, c := range []struct{ release, nearest, note string }{
		{"8.1", "8.5", "allreduce runs AHC unasked, and the other ops run flat; an unset level2 is H-D_R"},
		{"8.2.RC1", "8.5", "but in 8.2 unequal superpods are not recut"},
		{"8.3.RC1", "8.5", "follows those of 8.5; what differs here is not known"},
		{"10.0", "9.2", "no rules for CANN 10.0, and follows those of 9.2"},
	} {
		topology, call := shape("a3", 2, "[4, 3]", 16), model.Call{Bytes: 128 * kib}
		run, nearest := testenv.Must(runOn(t, topology, c.release, call)), testenv.Must(runOn(t, topology, c.nearest, call))
		if run.Choice != nearest.Choice || len(run.Notes) != len(nearest.Notes)+1 || !strings.Contains(strings.Join(run.Notes, "\n"), c.note) {
			t.Errorf("CANN %s: got %v and %q, want %v and %q", c.release, run.Choice, run.Notes, nearest.Choice, c.note)
		}
	}
}

func TestAnotherReleaseSharesTheParts(t *testing.T) {
	newest := open(t, shape("a3", 2, 2, 16))
	var versioned algorithms.Versioned = newest
	oldest := versioned.Under(model.CANN85).(*library)
	if oldest.parts != newest.parts || oldest.Release() != model.CANN85 || newest.Release() != model.CANN92 {
		t.Errorf("got releases %s and %s, and parts %p and %p", oldest.Release(), newest.Release(), oldest.parts, newest.parts)
	}
}

func TestARunSaysWhyRetryIsNotActive(t *testing.T) {
	pods, l1, l2 := shape("a3", 2, 2, 16), env.Retry{L1: true}, env.Retry{L2: true}
	for _, c := range []struct {
		topology string
		dtype    model.DType
		settings env.Settings
		want     string
	}{
		{pods, model.FP16, env.Settings{Retry: l2}, ""},
		{pods, model.Int64, env.Settings{Retry: l2}, "int64 on the host"},
		{pods, model.FP16, env.Settings{Retry: l1, Mode: env.AIV}, "is AIV"},
		{pods, model.FP16, env.Settings{Retry: l1, Mode: env.Host}, "is HOST"},
		{shape("a3", 1, 1, 16), model.FP16, env.Settings{Retry: l1}, "one server"},
		{shape("a3", 1, 2, 16), model.FP16, env.Settings{Retry: l2}, "L1 is not enabled"},
		{shape("a2", 1, 2, 8), model.FP16, env.Settings{Retry: l1}, "only A3"},
	} {
		run := testenv.Must(open(t, c.topology).Run(model.Call{Bytes: mib, DType: c.dtype}, c.settings))
		if active := c.want == ""; run.Retries != active || (run.NoRetry == "") != active || !strings.Contains(run.NoRetry, c.want) {
			t.Errorf("%s, %v: got %t and %q, want %q", c.topology, c.settings.Vars(), run.Retries, run.NoRetry, c.want)
		}
	}
}
