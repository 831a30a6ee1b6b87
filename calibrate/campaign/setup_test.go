package campaign

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hcclsim/internal/input"
	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

// standIns holds the stand-in for hccl_test under the name of each program. Its own name needs quoting.
var standIns string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "standin's $bin ")
	if err == nil {
		standIns, err = dir, buildStandIns(dir)
		defer os.RemoveAll(dir)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func buildStandIns(dir string) error {
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(dir, "standin"), "./testdata/standin").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	for _, op := range model.Ops() {
		if name, ok := hcclTest.binary(op); ok {
			if err := os.Symlink("standin", filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func clusterOf(yaml string) *topology.Cluster {
	return testenv.Must(topology.Build(testenv.Must(topology.Parse("test.yaml", []byte(yaml)))))
}

// localSite starts ranks on this machine alone: through a real mpirun, or the stand-in for srun.
func localSite(t *testing.T, kind string, environ ...string) Site {
	t.Helper()
	program := "testdata/srun"
	if kind != "srun" {
		program = "mpirun." + kind
		testenv.Program(t, program)
	}
	site := Site{
		Launcher: testenv.Must(FindLauncher(t.Context(), "", program)), BinDir: standIns,
		Environ: append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, environ...),
	}
	if site.Launcher.Name() != kind {
		t.Fatalf("%s is taken for %s", program, site.Launcher.Name())
	}
	if kind == "openmpi" && os.Getuid() == 0 {
		site.LauncherArgs = []string{"--allow-run-as-root"}
	}
	return site
}

// small is a campaign with one run of each op, on two devices 2 apart.
func small(variables predict.Variables, ops ...model.Op) *Campaign {
	var runs []Run
	for _, op := range ops {
		runs = append(runs, Run{
			Op: op, Placement: Placement{Ranks: 2, Servers: 1, Stride: 2}, DType: model.BF16, Env: variables,
			Sizes: Sweep{First: 2*model.MiB + 4, Factor: 4, Count: 3}, Predicted: []model.Time{1, 2, 3},
		})
	}
	return newCampaign(hcclTest, clusterOf("product: a2"), runs, 1)
}

// driver fills a folder, and says what it printed.
type driver func(t *testing.T, c *Campaign, dir string, site Site) (said string)

var drivers = map[string]driver{"direct": execute, "script": runScript}

func execute(t *testing.T, c *Campaign, dir string, site Site) (said string) {
	if err := c.Execute(t.Context(), dir, site, func(line string) { said += line + "\n" }); err != nil {
		said += err.Error()
	}
	return said
}

func runScript(t *testing.T, c *Campaign, dir string, site Site) string {
	command := exec.CommandContext(t.Context(), "sh")
	command.Env, site.Environ = site.Environ, nil
	command.Args = append(command.Args, writeFile(t, string(testenv.Must(c.Script(dir, site)))))
	output, err := command.CombinedOutput()
	return fmt.Sprint(string(output), err)
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantInputError(t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}
