package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

func TestAgreesWithSimGridOnASmallCluster(t *testing.T) {
	probe := exec.CommandContext(t.Context(), "g++", "-E", "-x", "c++", "-")
	probe.Stdin = strings.NewReader("#include <simgrid/version.h>\n")
	if err := probe.Run(); err != nil {
		testenv.Missing(t, "needs g++ and libsimgrid-dev: "+err.Error())
	}
	var out strings.Builder
	if err := run(t.Context(), settings{ranks: 64, runs: 1, only: regexp.MustCompile("simgrid|128 ranks")}, &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| ring, healthy | 22399.292 us |", "| direct, one slow NIC | 32222.255 us |", "| plan, A3, 128 ranks |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestDisagreementIsAnError(t *testing.T) {
	ours := []byte(`{"results": [{"time_us": 1000}]}`)
	for theirs, agrees := range map[string]bool{"1000.000001\n": true, "1000.001\n": false, "": false} {
		if _, err := agreedTime(ours, []byte(theirs)); (err == nil) != agrees {
			t.Errorf("against %q: error %v", theirs, err)
		}
	}
}
