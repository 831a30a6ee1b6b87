package campaign

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// The hosts here appear only in text: nothing is started.
func TestCommandLinesForSeveralHosts(t *testing.T) {
	run := small(predict.Variables{"HCCL_ALGO": "level0:NA;level1:NHR"}, model.AllReduce).Runs[0]
	run.Placement = Placement{Ranks: 4, Servers: 2, Stride: 1}
	const program = " /cann/bin/all_reduce_test -p 2 -b 2097156 -e 33554496 -f 4 -d bfp16 -w 10 -n 20 -c 1"
	for kind, want := range map[string]struct{ line, hosts string }{
		"mpich": {
			"mpirun -f ./hosts-2x2 -n 4 -wdir /cann/bin -genv HCCL_ALGO \"level0:NA;level1:NHR\" -genv HCCL_TEST_USE_DEVS 0,1",
			"a.example:2\nb.example:2\n",
		},
		"openmpi": {
			"mpirun -hostfile ./hosts-2x2 -n 4 --map-by slot --bind-to none -wdir /cann/bin -x \"HCCL_ALGO=level0:NA;level1:NHR\" " +
				"-x HCCL_TEST_USE_DEVS=0,1 -x LD_LIBRARY_PATH -x HCCL_SOCKET_IFNAME",
			"a.example slots=2\nb.example slots=2\n",
		},
		"srun": {
			"env \"HCCL_ALGO=level0:NA;level1:NHR\" HCCL_TEST_USE_DEVS=0,1 srun --nodes=2 --ntasks=4 --ntasks-per-node=2 " +
				"--distribution=block --kill-on-bad-exit=1 --export=ALL --chdir=/cann/bin --nodelist=./hosts-2x2",
			"a.example\nb.example\n",
		},
	} {
		site := Site{
			Launcher: testenv.Must(NameLauncher(kind, "")), Hosts: []string{"a.example", "b.example", "c.example"}, BinDir: "/cann/bin",
			Environ: []string{"LD_LIBRARY_PATH=/lib", "HCCL_SOCKET_IFNAME=eth0", "HCCL_BUFFSIZE=9", "USER=me"},
		}
		launch, test := site.command(hcclTest, run)
		if got := quoteAll(slices.Concat(launch, site.inherit(hcclTest).forward, test)); got != want.line+program {
			t.Errorf("got  %s\nwant %s", got, want.line+program)
		}
		if got := string(site.hostFile(run)); got != want.hosts {
			t.Errorf("%s: host file %q", kind, got)
		}
	}
}

func TestReadHosts(t *testing.T) {
	got := testenv.Must(ReadHosts(writeFile(t, "# pod 1\r\n192.0.2.1:8\r\n\nhost-a slots=8 # spare\nb.example\n2001:db8::8 slots=8\n")))
	if want := []string{"192.0.2.1", "host-a", "b.example", "2001:db8::8"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{
		"a\na:8": ":2: a is named twice", "-v": "is no host", "a b": "is no host", "node[1-4]": "is no host", "# none": "names no host",
	} {
		_, err := ReadHosts(writeFile(t, text))
		wantInputError(t, err, want)
	}
}

func TestFindLauncherRefuses(t *testing.T) {
	for want, args := range map[string][2]string{
		"is srun, not mpich": {"mpich", "testdata/srun"}, "found no": {"", "testdata/absent"}, "cannot tell": {"", "true"}, "openmpi": {"openmpl", ""},
	} {
		_, err := FindLauncher(t.Context(), args[0], args[1])
		wantInputError(t, err, want)
	}
}

func TestTheShellLeavesQuotedWordsAlone(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab=,-/ '\"\\$`;&|*?~#!(){}<>\n\té")
	words := make([]string, 500)
	for i := range words {
		for range random.IntN(6) {
			words[i] += string(alphabet[random.IntN(len(alphabet))])
		}
	}
	command := exec.Command("sh", "-c", `printf '%s\0' `+quoteAll(words))
	command.Dir = t.TempDir()
	if got := string(testenv.Must(command.Output())); got != strings.Join(words, "\x00")+"\x00" {
		t.Errorf("the shell read %q", got)
	}
}

// The launcher's program is `true`, so no host is contacted.
func TestScriptWritesTheSameHostFiles(t *testing.T) {
	c := small(nil, model.AllReduce)
	c.Runs[0].Placement = Placement{Ranks: 4, Servers: 2, Stride: 1}
	hosts := writeFile(t, "# pod 1\na.example:8\n\nb.example slots=8\nc.example\n")
	for _, kind := range launcherKinds {
		for _, named := range []bool{true, kind.allocates} {
			dir := t.TempDir()
			site := Site{Launcher: Launcher{kind, "true"}, Hosts: testenv.Must(ReadHosts(hosts))}
			want := site.hostFile(c.Runs[0])
			if !named {
				site.Hosts = nil
			}
			output, _ := exec.Command("sh", writeFile(t, string(testenv.Must(c.Script(dir, site)))), hosts).CombinedOutput() // it fails, for want of rows
			if got, _ := os.ReadFile(filepath.Join(dir, "hosts-2x2")); string(got) != string(want) {
				t.Errorf("%s: got %q, want %q: %s", kind.name, got, want, output)
			}
		}
	}
}

func TestResumeTakesOnlyProgressFromTheManifest(t *testing.T) {
	edited, dir := small(nil, model.AllReduce), t.TempDir()
	edited.Runs[0].Repeat = 7
	c := small(nil, model.AllReduce)
	if err := errors.Join(edited.save(dir), c.Resume(dir)); err != nil {
		t.Fatal(err)
	}
	if status := c.Status(dir, Site{Hosts: []string{"a"}}); len(status.Trials) != 1 {
		t.Errorf("got %+v", status)
	}
}
