package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// withoutRelease holds a campaign, three runs in, and its costs, as written before files recorded a release.
const withoutRelease = "testdata/without-release/"

// wantSaid runs a command, and looks for the text in all that it prints.
func wantSaid(t *testing.T, status int, text string, args ...string) {
	t.Helper()
	got, stdout, stderr := execute(args...)
	if said := strings.Join(strings.Fields(stdout+stderr), " "); got != status || !strings.Contains(said, text) {
		t.Errorf("%q: want exit %d and %q, got exit %d:\n%s%s", args, status, text, got, stdout, stderr)
	}
}

func TestEveryCommandNamesTheRelease(t *testing.T) {
	topo := writeFile(t, "t.yaml", "product: a3\ncann: 9.0\nservers: 2\n")
	job := writeFile(t, "job.yaml", "ranks: 32\ncalls: [{op: allreduce, size: 1MiB}]\n")
	points := writeFile(t, "points.csv", "op,ranks,bytes,time_us\nallreduce,8,1024,90\n")
	for _, line := range [][]string{
		{"simulate", "--size", "1M"}, {"plan", "--op", "reduce", "--size", "1M"}, {"buffsize", "--size", "1M"},
		{"workload", job}, {"plan", "--workload", job}, {"buffsize", "--workload", job}, {"retry"}, {"overlap", "--group", "2"},
		{"check"}, {"topo", "show"}, {"validate", points}, {"calibrate", "fit", points},
		{"simulate", "--size", "1M", "--vary", "servers=1,2"},
	} {
		args := slices.Concat(line, []string{"--topo", topo})
		wantSaid(t, 0, "CANN 9.0", args...)
		wantSaid(t, 0, `"cann": "9.1"`, append(args, "--cann", "9.1.0-beta.1", "--format", "json")...)
	}
}

func TestReleaseOfEachKind(t *testing.T) {
	simulate := func(topo string, more ...string) []string {
		return append([]string{"simulate", "--topo", writeFile(t, "t.yaml", topo), "--size", "1M"}, more...)
	}
	wantSaid(t, 0, "CANN 9.2;", simulate("product: a2")...)
	wantSaid(t, 0, "CANN 8.3 by the rules of 8.5", simulate("product: a2\ncann: 8.3.RC1")...)
	wantSaid(t, 0, "is ignored, as h100 does not run HCCL", simulate("product: h100", "--cann", "9.0")...)
	wantSaid(t, 0, "one set of rules for 950dt", simulate("product: 950dt\ncann: 9.0")...)
	wantSaid(t, exitUsage, "--cann", simulate("product: a2", "--cann", "latest")...)
	wantSaid(t, exitUsage, "t.yaml:2: cann", simulate("product: a2\ncann: 9")...)
	wantSaid(t, exitUsage, "--cann", simulate("product: a2", "--cann", "9.0", "--vary", "cann=8.5,9.2")...)
	wantSaid(t, 0, "cann: 9.0", "topo", "init", "--cann", "9.0.0")
	wantSaid(t, 0, "9.0 9.1 9.2", "__complete", "plan", "--cann", "9")

	study := decode[struct{ Cases []struct{ CANN string } }](t, simulate("product: a2", "--vary", "cann=8.3.RC1,9.0")...)
	if len(study.Cases) != 2 || study.Cases[0].CANN != "8.5" || study.Cases[1].CANN != "9.0" {
		t.Errorf("the cases have the rules of %+v", study.Cases)
	}
}

func TestCampaignAndCostsKeepTheirRelease(t *testing.T) {
	// The stand-in moves 100 GB/s whatever the op, which needs a faster link than the preset's, and --accept.
	run, topo := standInFlags(t), writeFile(t, "pair.yaml", "product: a2\nranks_per_server: 2\nlinks: {hccs: {bandwidth: 150 GB/s}}\n")
	folder, costs := run[len(run)-1], filepath.Join(t.TempDir(), "costs.yaml")
	run = append(run, "--topo", topo, "--repeats", "1", "--max-size", "16MiB")
	succeed(t, append(run, "--cann", "9.0")...)
	wantSaid(t, exitUsage, "resume it with --cann 9.0", run...)

	wantSaid(t, 0, "records CANN 9.0, so its rules apply", "calibrate", "fit", "--topo", topo, folder, "--out", costs, "--accept")
	wantSaid(t, 0, "is read under the rules of 8.5", "validate", "--topo", topo, folder, "--cann", "8.5")
	simulate := []string{"simulate", "--topo", topo, "--costs", costs, "--size", "1M"}
	wantSaid(t, 0, "fitted under CANN 9.0, and the rules of 9.2 apply", simulate...)
	if _, _, stderr := execute(append(simulate, "--cann", "9.0")...); strings.Contains(stderr, "CANN") {
		t.Errorf("under their own release, the costs get %q", stderr)
	}
}

func TestFilesWithoutAReleaseOpen(t *testing.T) {
	topo := withoutRelease + "pair.yaml"
	simulate := []string{"simulate", "--topo", topo, "--costs", withoutRelease + "costs.yaml", "--size", "1M"}
	wantSaid(t, 0, "calibrated range", simulate...)
	wantSaid(t, 0, "records no release", append(simulate, "--cann", "8.5")...)
	if got := decode[struct{ Count int }](t, "validate", "--topo", topo, withoutRelease+"campaign"); got.Count != 21 {
		t.Errorf("three runs of seven sizes gave %d points", got.Count)
	}

	run := standInFlags(t)
	folder := run[len(run)-1]
	if err := os.CopyFS(folder, os.DirFS(withoutRelease+"campaign")); err != nil {
		t.Fatal(err)
	}
	wantSaid(t, 0, "16 of 16 runs are finished", append(run, "--topo", topo, "--repeats", "1", "--max-size", "16MiB")...)
	if manifest := string(testenv.Must(os.ReadFile(filepath.Join(folder, "campaign.json")))); strings.Count(manifest, `"began"`) != 13 {
		t.Errorf("the finished runs were not kept:\n%s", manifest)
	}
}
