package script

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// reading is a file, what its jobs see, and its findings. A finding that is NotChecked is written "unchecked".
type reading struct{ name, text, jobs, findings string }

func checkReadings(t *testing.T, readings []reading) {
	t.Helper()
	for _, c := range readings {
		file, err := Read(c.name, []byte(c.text), Options{Watch: isHCCL})
		var jobs, findings []string
		for _, job := range file.Jobs {
			jobs = append(jobs, seenBy(job))
		}
		for _, f := range file.Findings {
			if f.NotChecked && f.Severity == model.Note {
				f.Severity = "unchecked"
			}
			findings = append(findings, fmt.Sprintf("%s:%d", f.Severity, f.Line))
		}
		if got := strings.Join(jobs, " / "); err != nil || got != c.jobs || strings.Join(findings, " ") != c.findings {
			t.Errorf("%s\ngot  %q %s %v %v\nwant %q %s", c.text, got, findings, file.Findings, err, c.jobs, c.findings)
		}
	}
}

func TestCompose(t *testing.T) {
	const service = "services:\n  llm:\n    image: x\n"
	checkReadings(t, []reading{
		{"compose.yaml", service + "    environment:\n    - HCCL_A=a:1;b:2\n    - HCCL_B\n    command: vllm serve m", "HCCL_A=a:1;b:2 HCCL_B=?", "unchecked:6"},
		{"compose.yaml", service + "    environment:\n      HCCL_A: 1\n      HCCL_B: ${B:-2}\n      HCCL_C: $C\n  db: {image: y}", "HCCL_A=1 HCCL_B=2 HCCL_C=?", "unchecked:7"},
		{"compose.yaml", service + "    environment: ['HCCL_A=\"1\"']", `HCCL_A="1"`, ""},
		{"compose.yaml", service + "    env_file: job.env\n    command: [vllm, serve, m]", "", "unchecked:4"},
		{"compose.yaml", service + "    entrypoint: [bash, -c]\n    command:\n    - |\n      N=3\n      export HCCL_A=$$N\n      python", "HCCL_A=3", ""},
		{"compose.yaml", service + "    command: bash -c \"export HCCL_A=1 && python t.py\"", "HCCL_A=1", ""},
		{"compose.yaml", service + "    environment: {HCCL_A: 1}\n    command: --model m -tp 2", "HCCL_A=1", "unchecked:5"},
		{"-", "x-env: &e\n  HCCL_A: 1\nservices:\n  a:\n    environment: *e\n  b:\n    environment:\n      <<: *e\n      HCCL_B: 2", "HCCL_A=1 / HCCL_A=1 HCCL_B=2", ""},
	})
}

func TestRay(t *testing.T) {
	checkReadings(t, []reading{
		{"env.yaml", "working_dir: ./\nenv_vars:\n  HCCL_A: \"1\"\n  HCCL_B: 2", "HCCL_A=1 HCCL_B=2", "warning:4"},
		{"env.json", `{"env_vars": {"HCCL_A": "1"}}`, "HCCL_A=1", ""},
		{"ppo.yaml", "ray_kwargs:\n  ray_init:\n    runtime_env:\n      env_vars: {HCCL_A: '1'}", "HCCL_A=1", ""},
		{"a.sh", "E='{\"env_vars\": {\n\"HCCL_A\": \"1\"}}'\nray job submit --runtime-env-json=\"$E\" -- python t.py", "HCCL_A=1", ""},
		{"a.sh", "ray job submit --no-wait --runtime-env env.yaml -- python t.py", "", "unchecked:1"},
		{"a.sh", "ray job submit --runtime-env-json \"$E\" -- python t.py", "", "unchecked:1"},
		{"a.sh", "python -m t +ray_init.runtime_env.env_vars.HCCL_A='\"1\"'", "HCCL_A=1", ""},
		{"a.sh", "ARGS=(\n+runtime_env.env_vars.HCCL_A=1\n)\npython -m t \"${ARGS[@]}\"", "HCCL_A=1", ""},
		{"a.sh", "export HCCL_A=1\nray start --head\nexport HCCL_A=1\npython t.py", "HCCL_A=1 / HCCL_A=1", ""},
		{"a.sh", "export HCCL_A=1\nray start --head\nexport HCCL_A=2\npython t.py", "HCCL_A=1 / HCCL_A=2", "warning:3"},
		{"a.sh", "ray start --head\nray stop\nexport HCCL_A=2\npython t.py", " / HCCL_A=2", ""},
		{"a.sh", "export HCCL_A=1\nray job submit -- python t.py", "HCCL_A=1", "warning:1"},
		{"job.yaml", "kind: RayJob\nspec:\n  entrypoint: python t.py\n  runtimeEnvYAML: |\n    env_vars:\n      HCCL_A: \"1\"", "HCCL_A=1", ""},
	})
}

func TestScriptsWithinFiles(t *testing.T) {
	const (
		scripts = "kind: ConfigMap\nmetadata: {name: m}\ndata:\n  run.sh: |\n    export HCCL_A=$N\n    python\n---\n"
		mounted = "kind: Pod\nspec:\n  volumes: [{name: v, configMap: {name: m}}]\n  containers:\n  - env: [{name: N, value: '1'}]\n"
	)
	checkReadings(t, []reading{
		{"a.yaml", scripts + mounted + "    command: [bash, /x/run.sh]", "HCCL_A=1", ""},
		{"a.yaml", scripts + mounted + "    command: [sh, -c, 'cd /x && N=2 ./run.sh']", "HCCL_A=2", ""},
		{"a.yaml", scripts + mounted + "    command: [/go.sh]\n    volumeMounts: [{name: v, mountPath: /go.sh, subPath: run.sh}]", "HCCL_A=1", ""},
		{"a.yaml", scripts, "HCCL_A=?", "unchecked:5 unchecked:5"},
		{"a.yaml", mounted + "    command: [bash, /x/other.sh]", "", "unchecked:6"},
		{"a.sh", "cat > r.sh <<'E'\nexport HCCL_A=$1\npython\nE\nbash r.sh 4", "HCCL_A=4", ""},
		{"a.sh", "cat <<E | bash\nexport HCCL_A=1\npython\nE", "HCCL_A=1", ""},
		{"a.sh", "cat > e.sh <<E\nexport HCCL_A=1\nE\nsource e.sh\npython", "HCCL_A=1", ""},
		{"ci.yaml", "cases:\n- envs: {HCCL_A: 1}\n  server_cmd: >\n    vllm serve m\n      -tp 2\n- envs: {HCCL_A: 2}", "HCCL_A=1 / HCCL_A=2", ""},
	})
}

func TestPlaceholders(t *testing.T) {
	checkReadings(t, []reading{
		{"a.sh", "export HCCL_A=<your nic>\nexport HCCL_B=2\npython", "HCCL_A=? HCCL_B=2", "error:1"},
		{"a.sh", "export HCCL_A=<本机IP>\npython", "HCCL_A=?", "error:1"},
		{"a.sh", "export HCCL_A=<node_ip>:80\npython", "HCCL_A=?", "error:1"},
		{"a.sh", "export HCCL_A=\"<nic>\"\npython", "HCCL_A=?", "error:1"},
		{"a.sh", "nic='<nic>'\nexport HCCL_A=$nic\npython", "HCCL_A=?", "error:2"},
		{"a.sh", "nic=xxxx\nexport HCCL_A=$nic\nexport HCCL_B={{ nic }}\nexport HCCL_C=your_nic HCCL_D=xgbe0\npython", "HCCL_A=? HCCL_B=? HCCL_C=? HCCL_D=xgbe0",
			"error:2 error:3 error:4"},
		{"a.yaml", "env_vars:\n  HCCL_A: <nic>", "HCCL_A=?", "error:2"},
		{"a.sh", "python --port <port> \\\n --x", "", "error:1"},
		{"a.sh", "sort <in>out\npython --eos '<eos>' \"<s>\" </dev/null >log # <port>\ncat <<E\n<b>\nE", "", ""},
		{"a.sh", "python t.py <input.txt > log", "", ""},
	})
}

func TestBackslashAtTheEndOfTheFile(t *testing.T) {
	checkReadings(t, []reading{
		{"a.sh", "python x.py \\\n --a 1 \\", "", ""},
		{"a.sh", "python x.py \\\n --a 1 \\ \n\n", "", ""},
		{"a.sh", "python x.py \\ \n --a 1 \\", "", "error:1"},
	})
}

func TestWhatIsNotFollowedIsReported(t *testing.T) {
	checkReadings(t, []reading{
		{"a.sh", "source common.sh\npython", "", "unchecked:1"},
		{"a.sh", "source /usr/local/Ascend/ascend-toolkit/set_env.sh\npython", "", ""},
		{"a.sh", "python - <<E\nimport os\nos.environ['HCCL_A'] = '1'\nE", "", "unchecked:3"},
		{"a.sh", "echo 'export HCCL_A=1' >> ~/.bashrc\npython", "", "unchecked:1"},
		{"a.sh", "srun --export=ALL,HCCL_A=1 python", "", "unchecked:1"},
		{"a.sh", "f() {\nexport HCCL_A=1\n}\npython", "", "unchecked:2"},
		{"a.sh", "export $(cat job.env | xargs)\npython", "", "unchecked:1"},
		{"a.sh", "eval \"$(make_env)\"\npython", "", "unchecked:1"},
		{"a.sh", "export HCCL_A=1\nsed -i s/HCCL_A=1/HCCL_A=2/ run.cfg\npython", "HCCL_A=1", "unchecked:2"},
		{"a.sh", "export HCCL_A=1 # HCCL_B=2\necho HCCL_A is $HCCL_A\nenv | grep HCCL_C\nunset HCCL_D\npython", "HCCL_A=1", ""},
		{"a.yaml", "settings:\n  HCCL_A: 1", "", "unchecked:2"},
	})
}

func TestANameAnywhereIsFollowedOrReported(t *testing.T) {
	names := []string{"01-clean-serving.sh", "03-moe-training-a2.sh", "05-docker-run.sh", "06-kubernetes.yaml", "07-service.env"}
	forms := []string{" HCCL_PLANTED=1 ", "\nexport HCCL_PLANTED=1\n", ` "HCCL_PLANTED" `, " $HCCL_PLANTED ", "\nHCCL_PLANTED: 1\n", " --x=HCCL_PLANTED "}
	random := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		name := names[random.IntN(len(names))]
		lines := slices.DeleteFunc(strings.Split(sample(t, name), "\n"), func(line string) bool {
			return strings.Contains(line, "#") || strings.Contains(line, "echo")
		})
		text := strings.Join(lines, "\n")
		at := random.IntN(len(text))
		text = text[:at] + forms[random.IntN(len(forms))] + text[at:]
		file, err := Read(name, []byte(text), Options{})
		seen := slices.ContainsFunc(file.Jobs, func(j Job) bool { _, set := j.Lookup("HCCL_PLANTED"); return set })
		reported := slices.ContainsFunc(file.Findings, func(f model.Finding) bool { return f.Variable == "HCCL_PLANTED" })
		if err == nil && !seen && !reported {
			t.Fatalf("%s\npassed over the name: %v", text, file.Findings)
		}
	}
}

func TestAnotherKindOfFileSaysWhatItSeemsToBe(t *testing.T) {
	for _, c := range []struct{ name, text, kind string }{
		{"train.py", "x = 1\n", "Python"},
		{"-", "import os\nos.environ['HCCL_A'] = '1'\n", "Python"},
		{"notes", "# Serving\n\nRun this:\n```bash\nvllm serve m\n```\n", "Markdown"},
		{"Dockerfile", "FROM ubuntu:22.04\nENV HCCL_A=1\n", "Dockerfile"},
		{"config.json", `{"hidden_size": 4096}`, "--model"},
		{"c.yaml", "product: a2\nservers: 2\n", "--topo"},
		{"w.yaml", "model: m\nparallel: {tp: 2}\n", "--workload"},
		{"s.yaml", "apiVersion: v1\nkind: Service\n", "no containers"},
		{"t.csv", "op,bytes,time\nallreduce,1,2\n", "table"},
		{"mail.txt", "Hello all,\nThe job hangs after an hour.\nCould you have a look at it?\n", "prose"},
		{"x", "#!/usr/bin/perl\nprint 1;\n", "perl"},
	} {
		_, err := Read(c.name, []byte(c.text), Options{})
		if fault, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(fault.Problem, c.kind) || !strings.Contains(fault.Fix, "shell script") {
			t.Errorf("%s: got %v, want %q and what can be read", c.text, err, c.kind)
		}
	}
}

func TestUnusualScriptsAreNotTakenForAnotherKind(t *testing.T) {
	checkReadings(t, []reading{
		{"-", "conda activate x\nulimit -n 65536\nexport HCCL_A=1\nmsrun t.py", "HCCL_A=1", ""},
		{"a.sh", "#!run this on the head node\nexport HCCL_A=1\npython", "HCCL_A=1", ""},
		{"job.slurm", "#SBATCH -N 2\nmodule purge\nmodule load cann\nmodule load mpi\nexport HCCL_A=1\nsrun python t.py", "HCCL_A=1", ""},
		{"a.sh", "export HCCL_A=1\npython <<E\nimport os\nE", "HCCL_A=1", ""},
		{"a.sh", ": '\n```\nusage\n```\n'\nexport HCCL_A=1\npython", "HCCL_A=1", ""},
	})
}

// FuzzRead runs the readers alone, which is far quicker than a whole check.
func FuzzRead(f *testing.F) {
	f.Add("services:\n  a:\n    environment: [HCCL_A=$N, HCCL_B]\n    command: sh -c 'vllm serve \"$$M\" & wait'\n")
	f.Add("runtime_env:\n  env_vars: {HCCL_A: 1}\njobs:\n- envs: [{name: HCCL_B, value: <x>}]\n  cmd: >\n    vllm serve m\n")
	f.Add("kind: ConfigMap\ndata:\n  a.sh: |\n    export HCCL_A=<ip>\n    bash a.sh\n")
	f.Add("ray start; cat >a.sh <<E\nexport HCCL_A=<n>\nE\n. a.sh; for i in 1 2; do python +env_vars.HCCL_B=1 & done")
	f.Add(`ray job submit --runtime-env-json '{"env_vars": {"HCCL_A": "x"}}' -- python t.py`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read("launch", []byte(text), Options{Watch: isHCCL})
		if _, refused := errors.AsType[*input.Error](err); !refused && len(file.Jobs) == 0 {
			t.Fatalf("gave no job and %v", err)
		}
		for _, job := range file.Jobs {
			for _, v := range job.Vars {
				v.Rewrite(v.Name, "1")
			}
		}
	})
}

func TestCorrectionKeepsTheFilesNotation(t *testing.T) {
	for text, want := range map[string]string{
		"services:\n  a:\n    environment:\n    - HCCL_A=1": "- HCCL_A=2",
		"env_vars:\n  HCCL_A: \"1\"":                        `HCCL_A: "2"`,
		"env:\n- name: HCCL_A\n  value: \"1\"":              `- {name: HCCL_A, value: "2"}`,
	} {
		if got := read(t, "a.yaml", text).Jobs[0].Vars[0].Rewrite("HCCL_A", "2"); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
