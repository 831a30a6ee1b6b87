package check_test

import (
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/check"
)

// FuzzLaunchFile covers shell scripts, .env files and the YAML formats, and the commands in them.
func FuzzLaunchFile(f *testing.F) {
	testenv.Seed(f, testenv.Samples(f, "scenarios/script/testdata/*.*")...)
	testenv.Seed(f, `f() { local n=${1:-2}; export HCCL_BUFFSIZE=$((n * 100)); }; a=(x y {1..3}); f "${#a[@]}"
for h in a b; do ssh $h "HCCL_ALGO=${A/x/y} torchrun t.py" & done; case $1 in a) eval "unset HCCL_ALGO";; esac
[[ -n $X && ${X:1:2} == a* ]] || bash <<END
env -u B HCCL_IF_IP=$(hostname) mpirun -x HCCL_BUFFSIZE python t.py
END`, "PWD=/\nHCCL_BUFFSIZE=1 2\n",
		"services:\n  a:\n    environment: [HCCL_BUFFSIZE=$N, HCCL_ALGO]\n    env_file: [e]\n    command: sh -c 'vllm serve \"$$M\" -tp 2 & wait'\n",
		"runtime_env:\n  env_vars: {HCCL_BUFFSIZE: 1}\njobs:\n- envs: [{name: HCCL_ALGO, value: <x>}]\n  cmd: >\n    vllm serve m\n      -tp 2\n",
		"kind: ConfigMap\ndata:\n  a.sh: |\n    export HCCL_IF_IP=<ip>\n    bash a.sh\n---\nkind: RayJob\nspec: {runtimeEnvYAML: 'env_vars: {HCCL_A: 1}'}\n",
		`ray start --head; cat >a.sh <<END
export HCCL_BUFFSIZE=<size>
END
. a.sh; ray job submit --runtime-env-json '{"env_vars": {"HCCL_ALGO": "x"}}' -- python t.py +env_vars.HCCL_IF_IP=1`)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := check.Run(t.Context(), check.Request{Product: model.A3, Files: []check.File{{Name: "launch", Data: []byte(text)}}})
		if testenv.Accepted(t, err) {
			testenv.CheckEncodes(t, result)
		}
	})
}
