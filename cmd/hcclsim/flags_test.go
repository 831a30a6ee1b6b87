package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestFlagsReadAlikeInEveryCommand(t *testing.T) {
	// Where a flag must say something of its own, such as that it takes one value and no list.
	ownWording := map[string][]string{
		"op": {"overlap", "retry", "schedule"}, "root": {"schedule"}, "size": {"overlap", "retry"}, "out": {"run", "fit", "workload"}, "workload": {"check"},
		"product": {"buffsize", "check", "init", "import"},
		"explain": {"plan"}, "env": {"check", "diagnose"}, "hostfile": {"run"}, "env-file": {"check"}, "model": {"check", "buffsize"}, "moe-rule": {"check"},
	}
	wording := map[string]string{}
	var visit func(command *cobra.Command)
	visit = func(command *cobra.Command) {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if placeholder, _ := pflag.UnquoteUsage(flag); placeholder != strings.ToUpper(placeholder) {
				t.Errorf("%s --%s shows its value as %q; name it in backquotes", command.Name(), flag.Name, placeholder)
			}
			if slices.Contains(ownWording[flag.Name], command.Name()) {
				return
			}
			meaning := flag.Name
			if strings.HasPrefix(flag.Usage, "for a log:") {
				meaning += " of a log"
			}
			if earlier, seen := wording[meaning]; seen && earlier != flag.Usage {
				t.Errorf("%s --%s says %q, and another command %q", command.Name(), flag.Name, flag.Usage, earlier)
			}
			wording[meaning] = flag.Usage
		})
		for _, sub := range command.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand())
}

func TestShareAsPercentage(t *testing.T) {
	overlap := func(share string) []string {
		return strings.Fields("overlap --topo a2.yaml --group 8 --op matmulallreduce --shape 4096x3072x8192 --step-share " + share)
	}
	if plain := succeed(t, overlap("0.25")...); plain != succeed(t, overlap("25%")...) || plain == succeed(t, overlap("50%")...) {
		t.Error("25% does not mean 0.25")
	}
	for _, bad := range []string{"half", "120%", "NaN", "-1%"} {
		if status, _, stderr := execute(overlap(bad)...); status != exitUsage || !strings.Contains(stderr, "--step-share") {
			t.Errorf("a share of %s exits %d: %s", bad, status, stderr)
		}
	}
}

func TestDeadlineIsWrittenLikeOtherTimes(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "10min": 10 * time.Minute, "1.5h": 90 * time.Minute} {
		if got, err := parseDeadline(text); got != want || err != nil {
			t.Errorf("%s is read as %v, %v", text, got, err)
		}
	}
}

func TestASecondValueIsRefused(t *testing.T) {
	const line = "simulate --topo a2.yaml --group 8 --size 1M --dtype fp32 --root 0 "
	for _, second := range []string{"--topo a3.yaml", "--group 4", "--dtype bf16", "--root 1"} {
		flag, _, _ := strings.Cut(second, " ")
		status, stdout, stderr := execute(strings.Fields(line + second)...)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, flag+": is given twice") {
			t.Errorf("a second %s exits %d: %s", flag, status, stderr)
		}
	}
	if succeed(t, strings.Fields(line+"--topo a2.yaml")...) != succeed(t, strings.Fields(line)...) {
		t.Error("the same value twice changes the result")
	}
}

func TestAListFlagGivenAgainLengthensTheList(t *testing.T) {
	const line = "simulate --topo a2.yaml --group 8 --format json "
	apart := succeed(t, strings.Fields(line+"--op allgather --op broadcast --size 1M --size 2M..4M")...)
	if joined := succeed(t, strings.Fields(line+"--op allgather,broadcast --size 1M,2M,4M")...); apart != joined {
		t.Errorf("flags given apart yield %s, and joined %s", apart, joined)
	}
}

func TestErrorsOfLibrariesNameTheFlag(t *testing.T) {
	for line, want := range map[string]string{
		"buffsize --tokens 64 --hidden 7168 --experts 4 --top-k 8 --ep 2":  "--top-k: ",
		"buffsize --product a2 --moe-rule a3-v2 --model deepseek-v3":       "--moe-rule: ",
		"buffsize --topo a2.yaml --size 1G --memory-budget 1MiB":           "--memory-budget: ",
		"overlap --topo h100.yaml":                                         "--topo: ",
		"overlap --topo a2.yaml --group 2 --matmul-time 1ms":               "--matmul-time: ",
		"retry --topo a3.yaml --for 1s --rank 999":                         "--rank: ",
		"simulate --topo a2.yaml --op alltoallv --size 1M --imbalance 999": "--imbalance: ",
		"simulate --topo a2.yaml --size 1M --root first":                   "--root: ",
	} {
		if status, _, stderr := execute(strings.Fields(line)...); status != exitUsage || !strings.Contains(stderr, "hcclsim: "+want) {
			t.Errorf("%s exits %d: %s", line, status, stderr)
		}
	}
}
