package main

import (
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

func TestEveryCommandWarnsOfAProfileThatIsMostlyLeftOut(t *testing.T) {
	folder := testenv.Shared(t, "samples/profiles/multi-server-2023")
	for _, command := range []string{"workload", "plan", "buffsize"} {
		warnings := decode[struct{ Warnings []string }](t, command, "--profile", folder, "--topo", "a2.yaml").Warnings
		if !strings.Contains(strings.Join(warnings, "\n"), "94% of rank 0's time") {
			t.Errorf("%s: got %q", command, warnings)
		}
	}
}
