package script

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
)

// underBash runs one of this package's own scripts with only stubs on the path, and lists what each job got.
func underBash(t *testing.T, text string) []string {
	t.Helper()
	bash := testenv.Program(t, "bash")
	dir := t.TempDir()
	stub := "#!" + bash + "\nline=JOB\nfor n in ${!HCCL_@}; do line+=\" $n=${!n}\"; done\necho \"$line\" >>jobs\n"
	for _, name := range []string{"python", "python3", "torchrun", "vllm"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(stub), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"bash", "env", "nohup"} {
		if err := os.Symlink(testenv.Program(t, name), filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(bash, "--norc", "-c", text)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir}
	output, _ := cmd.CombinedOutput() // many of the scripts are meant to fail
	jobs, err := os.ReadFile(filepath.Join(dir, "jobs"))
	if err != nil {
		t.Fatalf("bash launched nothing: %s", output)
	}
	return strings.Split(strings.TrimSuffix(string(jobs), "\n"), "\n")
}

func agreesWithBash(t *testing.T, text string) {
	t.Helper()
	var got []string
	for _, job := range read(t, "job.sh", text).Jobs {
		slices.SortFunc(job.Vars, func(a, b Var) int { return strings.Compare(a.Name, b.Name) })
		got = append(got, strings.TrimSpace("JOB "+seenBy(job)))
	}
	if want := underBash(t, text); !slices.Equal(got, want) {
		t.Errorf("%s\nread: %q\nbash: %q", text, got, want)
	}
}

func TestSamplesAgreeWithBash(t *testing.T) {
	for _, name := range []string{
		"01-clean-serving.sh", "02-unquoted-semicolon.sh", "03-moe-training-a2.sh", "08-made-up-names.sh", "09-full-width.sh", "10-moe-serving-a3.sh",
	} {
		agreesWithBash(t, sample(t, name))
	}
}

func TestShellRulesAgreeWithBash(t *testing.T) {
	for _, text := range []string{
		"HCCL_A=1; export HCCL_A; HCCL_B=2; python",
		"export HCCL_A; HCCL_A=1; python; export -n HCCL_A; python",
		"export HCCL_A=1; unset HCCL_A; HCCL_A=2; python",
		"export HCCL_A=1; export HCCL_A=2 HCCL_B=$HCCL_A; python",
		"HCCL_A=1 HCCL_B=$HCCL_A python; python",
		"set -ea; HCCL_A=1; set +o allexport; HCCL_B=2; python",
		"declare -x HCCL_A=1; declare HCCL_B=2; readonly HCCL_C=3; python",
		`: ${HCCL_A:=5}; export HCCL_A HCCL_B=${X-${Y:-7}}; python`,
		`export HCCL_A; export HCCL_A=${HCCL_A:-3}; python`,
		`X=; export HCCL_A=${X-1} HCCL_B=${X:-2}; python`,
		`N=4; export HCCL_A=$((N*128+1)) HCCL_B=${#N}; python`,
		`V=level1:ring; export HCCL_A="${V/ring/NHR}" HCCL_B=${V#*:} HCCL_C=${V^^}; python`,
		`export HCCL_A=a; HCCL_A+=";b"; export HCCL_B=a\;b "HCCL_C=x y" HCCL_D='$X'; python`,
		`N=HCCL_A; export $N=1; python`,
		"export HCCL_A=1 \\\n  HCCL_B=2\nHCCL_C=3 \\\n python",
		"(export HCCL_A=1; python); export HCCL_B=1 | :; python",
		"f() { local HCCL_A=$1; export HCCL_B=$2; python; }; export HCCL_A=0; f 1 2; python",
		"f() { python; }; HCCL_A=1 f; f",
		"f() { export HCCL_A=1; return; export HCCL_A=2; }; unused() { export HCCL_B=1; }; f; python",
		`run() { "$@"; }; export HCCL_A=1; run env HCCL_B=2 python`,
		`M=b; if [ $M = a ]; then export HCCL_A=1; elif [[ $M == b && -n $M ]]; then export HCCL_A=2; else export HCCL_A=3; fi; python`,
		`M=b; case $M in a) export HCCL_A=1;; b|c) export HCCL_A=2;; *) export HCCL_A=3;; esac; python`,
		`N=2; [ $N -gt 1 ] && export HCCL_A=1 || export HCCL_B=1; python`,
		"export HCCL_A=1 HCCL_B=2; env -u HCCL_A HCCL_C=3 nohup python",
		`HCCL_A=1; export HCCL_B=2; bash -c "export HCCL_C=$HCCL_A"'$HCCL_B; python'`,
		"X=1; bash <<EOF\nexport HCCL_A=$X\npython\nEOF",
		"X=1; bash <<'EOF'\nX=2\nexport HCCL_A=$X\npython\nEOF",
		": <<EOF\nexport HCCL_A=1\nEOF\npython",
		`E=(HCCL_A=1 "HCCL_B=a b"); E+=(HCCL_C=3); env "${E[@]}" python`,
		`C="env HCCL_A=1 python"; $C; eval "HCCL_B=2 $C"`,
		"export HCCL_A=L1:1, L2:1\nexport HCCL_B= 5\nexport HCCL_C=1#x\nHCCL_D = 1\npython",
		"HCCL_A=1 \\\n# HCCL_B=2 \\\npython",
		"export HCCL_A=1 # why \\\npython",
		"python; exit; export HCCL_A=1; python",
	} {
		agreesWithBash(t, text)
	}
}

func TestRandomScriptsAgreeWithBash(t *testing.T) {
	forms := []string{
		"A=N", "export A=N", "export A", "unset A", "export -n A", "A=N python", "export A=${B:-N}", "A=${B-N}x", "set -a", "set +a",
		"(A=N; python)", "{ A=N; }", "f() { export A=N; }; f", "true && A=N", "false && A=N", ": ${A:=N}", "python", "env -u A python",
	}
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string { return "HCCL_" + string(rune('A'+random.IntN(3))) }
	for range 40 {
		var text strings.Builder
		for range 12 {
			fill := strings.NewReplacer("A", name(), "B", name(), "N", fmt.Sprint(random.IntN(100)))
			text.WriteString(fill.Replace(forms[random.IntN(len(forms))]) + "\n")
		}
		agreesWithBash(t, text.String()+"python")
	}
}

func TestRewrittenLinesGiveTheValueUnderBash(t *testing.T) {
	v, _ := read(t, "job.sh", "export HCCL_A=1 HCCL_B=2 # kept").Jobs[0].Lookup("HCCL_A")
	for _, content := range []string{"level0:NA;level1:NHR", "a b", `it's "$X"`, "`x`", "~", "*"} {
		want := "JOB HCCL_A=" + content + " HCCL_B=2"
		if got := underBash(t, v.Rewrite("HCCL_A", content)+"\npython"); got[0] != want {
			t.Errorf("got %q, want %q", got[0], want)
		}
	}
}

func TestCommandsNeverRun(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HCCL_OWN", "own")
	if err := os.WriteFile("other.sh", []byte("export HCCL_SOURCED=1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := "touch plain\n: >redirected\nexport HCCL_A=$(touch substituted) HCCL_B=`touch quoted`\ncat <(touch process)\n" +
		"export HCCL_C=${X:-$(touch default)} HCCL_D=$(($(touch sum)+1)) HCCL_E=$HCCL_OWN\neval 'touch evaluated'\n" +
		"bash -c 'touch nested'\nf() { touch called; }; f\ncat <<EOF\n$(touch document)\nEOF\nsource ./other.sh\npython *.sh\n"
	job := read(t, "job.sh", text).Jobs[0]
	read(t, "job.env", text)
	read(t, "job.yaml", "containers:\n- command: [bash, -c, touch pod]")
	if got, want := seenBy(job), "HCCL_A=? HCCL_B=? HCCL_C=? HCCL_D=? HCCL_E=?"; got != want || job.Command[1].Text != "*.sh" {
		t.Errorf("got %s and %v, want %s and an unexpanded glob", got, job.Command, want)
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the folder now holds %v (%v)", files, err)
	}
}
