package script

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/input"
)

func isHCCL(name string) bool { return strings.HasPrefix(name, "HCCL_") }

func read(t *testing.T, name, text string) File {
	t.Helper()
	file, err := Read(name, []byte(text), Options{Watch: isHCCL})
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return file
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// seenBy writes ? for an unknown value, and a conditional one in brackets with its alternatives.
func seenBy(job Job) string {
	var pairs []string
	for _, v := range job.Vars {
		text := v.Value
		if !v.Known {
			text = "?"
		}
		for _, other := range v.Alternatives {
			text += "|" + other.Value
		}
		if v.Conditional {
			text = "[" + text + "]"
		}
		if isHCCL(v.Name) {
			pairs = append(pairs, v.Name+"="+text)
		}
	}
	return strings.Join(pairs, " ")
}

func verdicts(file File) string {
	var list []string
	for _, f := range file.Findings {
		list = append(list, fmt.Sprintf("%s:%d", f.Severity, f.Line))
	}
	return strings.Join(list, " ")
}

func TestSampleFindings(t *testing.T) {
	for name, want := range map[string]string{
		"01-clean-serving.sh":          "",
		"02-unquoted-semicolon.sh":     "error:4 error:8",
		"03-moe-training-a2.sh":        "",
		"04-defaults-and-overrides.sh": "note:4 warning:6 note:8",
		"05-docker-run.sh":             "warning:4",
		"06-kubernetes.yaml":           "note:14 error:18",
		"07-service.env":               "error:2",
		"08-made-up-names.sh":          "",
		"09-full-width.sh":             "error:3 error:4 error:5 error:6 error:7 error:8",
		"10-moe-serving-a3.sh":         "",
	} {
		if got := verdicts(read(t, name, sample(t, name))); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestDockerEnvFileIsLiteral(t *testing.T) {
	file, err := Read("a.env", []byte(sample(t, "07-service.env")+"export HCCL_A=1\r\n"), Options{Format: DockerEnv})
	if err != nil {
		t.Fatal(err)
	}
	algo, _ := file.Jobs[0].Lookup("HCCL_ALGO")
	if got := verdicts(file); got != "error:3 error:4 error:7" || algo.Value != "level0:NA;level1:NHR" || file.Findings[1].Fix != "HCCL_BUFFSIZE=512" {
		t.Errorf("got %v and %q", file.Findings, algo.Value)
	}
}

const pod = "kind: Pod\nspec:\n  containers:\n"

func TestJobsAndFindings(t *testing.T) {
	for _, c := range []struct{ name, text, jobs, findings, fix string }{
		{"a.sh", "export HCCL_A=1\nif x; then export HCCL_A=2; fi\npython", "HCCL_A=[2|1]", "", ""},
		{"a.sh", "if x; then N=1; else N=2; fi\nexport HCCL_A=$N\npython", "HCCL_A=?", "note:2", ""},
		{"a.sh", "if x; then export HCCL_A=1; exit; fi\nexport HCCL_B=2\npython", "HCCL_B=2", "warning:1", ""},
		{"a.sh", "n=1\nfor i in 1 2; do n=$((n*2)); HCCL_A=$n HCCL_B=$i python; done", "HCCL_A=? HCCL_B=?", "note:2 note:2", ""},
		{"a.sh", "mkdir x && export HCCL_A=1 && python | tee log", "HCCL_A=1", "", ""},
		{"a.sh", "export HCCL_A=$1 HCCL_B=${2:-5}\npython", "HCCL_A=? HCCL_B=5", "note:1", ""},
		{"a.sh", "python\nexport HCCL_A=1", "", "warning:2", ""},
		{"a.sh", "HCCL_A=1 cd x && python", "", "warning:1", "export HCCL_A=1"},
		{"a.sh", "HCCL_A=1", "", "warning:1", "export HCCL_A=1"},
		{"a.sh", "export HCCL_A=1\nsudo python", "", "warning:1", ""},
		{"a.sh", "export HCCL_A=1\nssh -p 22 node 'HCCL_B=2 python'", "HCCL_B=2", "warning:1", ""},
		{"a.sh", "mpirun -n 8 -x HCCL_A=1 \\\n -genv HCCL_B 2 ./all_reduce_test", "HCCL_A=1 HCCL_B=2", "", ""},
		{"a.sh", "export HCCL_A=a:1; b:2;c:3 # x\npython", "HCCL_A=a:1", "error:1", `export HCCL_A="a:1; b:2;c:3" # x`},
		{"a.sh", "HCCL_A=a:1;b:2 python", "", "error:1", `HCCL_A="a:1;b:2" python`},
		{"a.sh", "export HCCL_A=L1:1, L2:1\npython", "HCCL_A=L1:1,", "error:1", `export HCCL_A="L1:1, L2:1"`},
		{"a.sh", "export\u3000HCCL_A=1\npython", "", "error:1", "export HCCL_A=1"},
		{"a.sh", "export $HCCL_A=1\npython", "", "error:1", "export HCCL_A=1"},
		{"a.sh", "python \\ \n --x", "", "error:1", `python \`},
		{"a.sh", "python \\\n # --y \\\n --x", "", "error:1", `python \`},
		{"a.sh", "#!/bin/bash\r\nexport HCCL_A=1\r\npython\r\n", "HCCL_A=1", "error:2", "dos2unix a.sh"},
		{"a.sh", "f() { f; }; f; export HCCL_A=1; python", "HCCL_A=1", "note:1", ""},
		{"a.sh", "HCCL_A=1\ndocker run -it -v a:b -e HCCL_A -e HCCL_B -e HCCL_C=$(x) img", "HCCL_B=? HCCL_C=?", "warning:1 note:2 note:2", "export HCCL_A=1"},
		{"a.sh", "HCCL_A=1\nsudo docker run $MORE -ite HCCL_A=$HCCL_A $IMAGE python -e HCCL_B=2", "HCCL_A=1", "note:2", ""},
		{"a.sh", "docker run -e HCCL_A=1 --env-file f img bash -c '\nHCCL_B=2\npython'", "HCCL_A=1", "note:1 warning:2", ""},
		{"a.sh", "docker run -e HCCL_A=a:1;b:2 img", "HCCL_A=a:1", "error:1", `docker run -e HCCL_A="a:1;b:2" img`},
		{"a.sh", "docker run -d --name c -e HCCL_A=1 img sleep 9\ndocker exec -e HCCL_B=2 c python", "HCCL_A=1 HCCL_B=2", "", ""},
		{"a.sh", "HCCL_A=1\necho $HCCL_A\n: ${HCCL_B:=2}\npython", "", "warning:1 warning:3", ""},
		{"a.sh", "HCCL_A=1 \\ \npython", "", "error:1 note:1", `HCCL_A=1 \`},
		{"a.sh", "export HCCL-A=1\nset HCCL_B=1\nexport HCCL_C＝a=b\npython", "", "error:1 error:2 error:3", "export HCCL_A=1"},
		{"a.sh", "shift; export HCCL_A=\"$@\"\npython", "HCCL_A=?", "note:1", ""},
		{"a.sh", "export HCCL_A=“a:1;b:2”\npython", "HCCL_A=“a:1", "error:1", `export HCCL_A="a:1;b:2"`},
		{"a.sh", "export HCCL_A=1；export HCCL_B=2\npython", "HCCL_A=1；export HCCL_B=2", "error:1", "export HCCL_A=1;export HCCL_B=2"},
		{"env.txt", "PWD=/\nHCCL_A=a:1;b:2\nF=() { x\n}\n", "HCCL_A=a:1;b:2", "", ""},
		{"vars", "HCCL_A=a:1, b:2\n", "HCCL_A=a:1, b:2", "", ""},
		{"a.yaml", pod + "  - env: [{name: HCCL_A, value: on}, {name: HCCL_B, value: 'x$(HCCL_A)'}]\n  - name: sidecar", "HCCL_A=on HCCL_B=xon", "error:4", ""},
		{"a.yaml", pod + "  - env: [{name: HCCL_A, value: L1:1,L2:1}]", "HCCL_A=L1:1", "error:4", `- {name: HCCL_A, value: "L1:1,L2:1"}`},
		{"a.yaml", pod + "  - command: [sh, -c]\n    args:\n    - |\n      export HCCL_A=a:1;b:2\n      python", "HCCL_A=a:1", "error:7", `export HCCL_A="a:1;b:2"`},
		{"a.yaml", pod + "  - &c {envFrom: [{configMapRef: {name: m}}]}\n  - <<: *c\n---\nkind: ConfigMap\nmetadata: {name: m}\ndata: {HCCL_A: '1'}", "HCCL_A=1 / HCCL_A=1", "", ""},
	} {
		file := read(t, c.name, c.text)
		var jobs []string
		for _, job := range file.Jobs {
			jobs = append(jobs, seenBy(job))
		}
		if got := strings.Join(jobs, " / "); got != c.jobs || verdicts(file) != c.findings || c.fix != "" && file.Findings[0].Fix != c.fix {
			t.Errorf("%s\ngot  %q %v\nwant %q %s %s", c.text, got, file.Findings, c.jobs, c.findings, c.fix)
		}
	}
}

func TestBadInputNamesItsLine(t *testing.T) {
	for name, text := range map[string]string{"a.sh": "x=1\necho \"open", "a.yaml": "a: 1\n\tb: 2"} {
		_, err := Read(name, []byte(text), Options{})
		if fault, ok := errors.AsType[*input.Error](err); !ok || fault.Line == 0 || fault.Fix == "" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDamagedFilesAreReadOrRefused(t *testing.T) {
	names, _ := filepath.Glob("testdata/[01]*")
	scraps := []string{";", "\"", "'", "\\\n", "\n", " ", "=", "$", "`", "`x\\``", "${", "(", "-", "#", "：", "<<E\n", "&", "\r", "*a", "export "}
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		name := filepath.Base(names[random.IntN(len(names))])
		text := sample(t, name)
		for range 3 {
			i := random.IntN(len(text) - 4)
			text = text[:i] + scraps[random.IntN(len(scraps))] + text[i+random.IntN(4):]
		}
		file, err := Read(name, []byte(text), Options{})
		if _, refused := errors.AsType[*input.Error](err); !refused && len(file.Jobs) == 0 {
			t.Fatalf("%s\ngave no job and %v", text, err)
		}
	}
}
