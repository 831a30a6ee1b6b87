package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"hcclsim/internal/input"
	"hcclsim/model/env"
)

// Launcher is a program that starts ranks, and the way in which it is told what to start.
type Launcher struct {
	kind    *launcherKind
	program string
}

// Name is the kind of launcher.
func (l Launcher) Name() string { return l.kind.name }

// launcherKind is a row of the table of launchers.
type launcherKind struct {
	name, program string
	banners       []string // one of these is in the output of --version
	// hostLine is a line of its host file, with {host} and {slots} to fill in.
	hostLine string
	// allocates says that it finds hosts by itself if none are named.
	allocates bool
	// place gives the flags that fill one host after another. The host file may be empty only if it allocates.
	place func(p Placement, hostFile, workDir string) []string
	// set gives the flags that set a variable in every rank. If nil, ranks inherit it from the launcher.
	set func(env.Var) []string
	// forward is the flag that passes on an inherited variable, and empty if all are passed anyway.
	forward string
}

var launcherKinds = []*launcherKind{
	{
		name: "mpich", program: "mpirun", banners: []string{"HYDRA build details"}, hostLine: "{host}:{slots}",
		place: func(p Placement, hostFile, workDir string) []string {
			return []string{"-f", hostFile, "-n", strconv.Itoa(p.Ranks), "-wdir", workDir}
		},
		set: func(v env.Var) []string { return []string{"-genv", v.Name, v.Value} },
	},
	{
		name: "openmpi", program: "mpirun", banners: []string{"Open MPI", "OpenRTE"}, hostLine: "{host} slots={slots}",
		// Its default binds two ranks to a core each and more to a socket, which would change the host's launch rate.
		place: func(p Placement, hostFile, workDir string) []string {
			return []string{"-hostfile", hostFile, "-n", strconv.Itoa(p.Ranks), "--map-by", "slot", "--bind-to", "none", "-wdir", workDir}
		},
		set:     func(v env.Var) []string { return []string{"-x", v.String()} },
		forward: "-x",
	},
	{
		// It has no set, because --export splits its value at commas.
		name: "srun", program: "srun", banners: []string{"slurm"}, hostLine: "{host}", allocates: true,
		place: func(p Placement, hostFile, workDir string) []string {
			flags := []string{
				fmt.Sprint("--nodes=", p.Servers), fmt.Sprint("--ntasks=", p.Ranks), fmt.Sprint("--ntasks-per-node=", p.perServer()),
				"--distribution=block", "--kill-on-bad-exit=1", "--export=ALL", "--chdir=" + workDir,
			}
			if hostFile != "" {
				flags = append(flags, "--nodelist="+hostFile)
			}
			return flags
		},
	},
}

const (
	launcherFix = "give --launcher mpich, openmpi or srun, and --launcher-path if it is not on the PATH; --launcher torchrun needs no MPI"
	// Open MPI names rootFlag when it refuses to start as root.
	rootFlag        = "--allow-run-as-root"
	rootProblem     = "Open MPI does not start as root unless `calibrate run` is given --launcher-arg=" + rootFlag
	versionDeadline = 20 * time.Second
)

// NameLauncher is the launcher of a kind, which need not be installed here. The program may be empty.
func NameLauncher(kind, program string) (Launcher, error) {
	for _, k := range launcherKinds {
		if k.name == kind {
			return Launcher{k, cmp.Or(program, k.program)}, nil
		}
	}
	return Launcher{}, input.InFlag(input.Unknown("launcher", kind, LauncherNames()), "--launcher")
}

// LauncherNames lists what --launcher takes.
func LauncherNames() (names []string) {
	for _, k := range launcherKinds {
		names = append(names, k.name)
	}
	return append(names, Torchrun)
}

// FindLauncher finds an installed launcher and asks it what it is. Either argument may be empty. With neither,
// it takes mpirun, or else srun.
func FindLauncher(ctx context.Context, kind, program string) (Launcher, error) {
	programs := []string{"mpirun", "srun"}
	var named Launcher
	if kind != "" {
		var err error
		if named, err = NameLauncher(kind, program); err != nil {
			return Launcher{}, err
		}
		programs = []string{named.program, named.program + "." + kind} // as Debian names them side by side
	}
	if program != "" {
		programs = []string{program}
	}
	problem := "found no " + strings.Join(programs, " or ")
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if path, err = filepath.Abs(path); err != nil {
			return Launcher{}, err
		}
		switch found := cmp.Or(identify(ctx, path), named.kind); { // a site's wrapper may have no banner
		case found == nil:
			problem = "cannot tell from `" + path + " --version` what it is"
		case kind != "" && found != named.kind:
			problem = fmt.Sprintf("%s is %s, not %s", path, found.name, kind)
		default:
			return Launcher{found, path}, ctx.Err()
		}
	}
	return Launcher{}, cmp.Or[error](ctx.Err(), &input.Error{Field: "--launcher", Problem: problem, Fix: launcherFix})
}

func identify(ctx context.Context, program string) *launcherKind {
	ctx, cancel := context.WithTimeout(ctx, versionDeadline)
	defer cancel()
	command := exec.CommandContext(ctx, program, "--version")
	command.WaitDelay = time.Second
	output, _ := command.CombinedOutput() // a program that fails prints no banner
	for _, k := range launcherKinds {
		if slices.ContainsFunc(k.banners, func(banner string) bool { return strings.Contains(string(output), banner) }) {
			return k
		}
	}
	return nil
}
