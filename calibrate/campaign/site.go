package campaign

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"hcclsim/internal/input"
)

// Site is how runs are started on one cluster.
type Site struct {
	Launcher     Launcher
	LauncherArgs []string
	// Hosts are the topology's first servers, in its order. With none, mpirun has this machine and srun its allocation.
	Hosts    []string
	BinDir   string        // absolute, and the same on every host
	Deadline time.Duration // of each run; 0 derives it from the run's predicted time
	Environ  []string      // the inherited variables, as NAME=VALUE
}

// hostEntry is a line of either kind of host file. A name never starts with a dash, which ssh would take for a flag.
var hostEntry = regexp.MustCompile(`^(\w[\w.-]*)(?::\d+)?$|^([[:xdigit:]]*:[[:xdigit:]]*:[[:xdigit:]:.]*)$`)

const largestHostFile = 1 << 20

// ReadHosts reads a host file of MPICH, of Open MPI, or with bare names. Slots are ignored: each run sets its own.
func ReadHosts(file string) ([]string, error) {
	data, err := input.ReadText(file)
	if err != nil {
		return nil, err
	}
	if err := input.CheckSize(file, int64(len(data)), largestHostFile); err != nil {
		return nil, err
	}
	const fix = "write each server's name or address once, on a line of its own, in the topology's order"
	var hosts []string
	named := map[string]bool{}
	for i, line := range strings.Split(string(data), "\n") {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if err := input.CheckUTF8(line); err != nil {
			return nil, input.At(err, file, i+1, "")
		}
		match := hostEntry.FindStringSubmatch(words[0])
		if match == nil || slices.ContainsFunc(words[1:], func(word string) bool { return !strings.Contains(word, "=") }) {
			return nil, &input.Error{File: file, Line: i + 1, Problem: fmt.Sprintf("%q is no host", strings.TrimSpace(line)), Fix: fix}
		}
		host := match[1] + match[2]
		if named[host] {
			return nil, &input.Error{File: file, Line: i + 1, Problem: host + " is named twice", Fix: fix}
		}
		hosts, named[host] = append(hosts, host), true
	}
	if len(hosts) == 0 {
		return nil, &input.Error{File: file, Problem: "names no host", Fix: fix}
	}
	return hosts, nil
}

// hosts is nil if the launcher picks them.
func (s Site) hosts() []string {
	if len(s.Hosts) == 0 && !s.Launcher.kind.allocates {
		return []string{"localhost"}
	}
	return s.Hosts
}

// fits reports whether the site has the servers for a run.
func (s Site) fits(run Run) bool {
	if hosts := s.hosts(); hosts != nil {
		return slices.Max(run.nodes()) < len(hosts)
	}
	for _, entry := range s.Environ {
		if value, found := strings.CutPrefix(entry, "SLURM_JOB_NUM_NODES="); found {
			nodes, err := strconv.Atoi(value)
			return err != nil || run.Servers <= nodes
		}
	}
	return true
}

// hostFileName is relative to the campaign's folder, where launchers start. Without the slash, srun would take it for a host.
func (r Run) hostFileName() string {
	if r.OnServers != nil {
		return "./" + filepath.Join(logsFolder, r.Name+".hosts")
	}
	return fmt.Sprintf("./hosts-%dx%d", r.Servers, r.perServer())
}

func (s Site) hostFile(run Run) []byte {
	var text []byte
	for _, node := range run.nodes() {
		line := strings.NewReplacer("{host}", s.hosts()[node], "{slots}", strconv.Itoa(run.perServer())).Replace(s.Launcher.kind.hostLine)
		text = append(text, line+"\n"...)
	}
	return text
}

// command is a run's command line, in two parts between which go the flags that forward inherited variables.
func (s Site) command(bench *benchmark, run Run) (launch, program []string) {
	kind := s.Launcher.kind
	var hostFile string
	if s.hosts() != nil || run.OnServers != nil {
		hostFile = run.hostFileName()
	}
	launch = slices.Concat([]string{s.Launcher.program}, s.LauncherArgs, kind.place(run.Placement, hostFile, s.BinDir))
	prefix := []string{"env"}
	for _, v := range append(run.Env.Sorted(), bench.devices(run.Placement)) {
		if kind.set == nil {
			prefix = append(prefix, v.String())
		} else {
			launch = append(launch, kind.set(v)...)
		}
	}
	if kind.set == nil {
		launch = append(prefix, launch...)
	}
	binary, _ := bench.binary(run.Op)
	return launch, append([]string{filepath.Join(s.BinDir, binary)}, bench.flags(run)...)
}

// inheritance is what becomes of the caller's variables.
type inheritance struct {
	environ []string // the launcher's
	forward []string // its flags
	removed []string // names
}

func (s Site) inherit(bench *benchmark) inheritance {
	h := inheritance{environ: []string{}} // with nil, a child would get everything
	for _, entry := range s.Environ {
		name, _, _ := strings.Cut(entry, "=")
		switch {
		case matches(bench.disturbing, name):
			h.removed = append(h.removed, name)
			continue
		case matches(bench.site, name), matches(bench.needed, name):
			if flag := s.Launcher.kind.forward; flag != "" {
				h.forward = append(h.forward, flag, name)
			}
		case matches(bench.tuning, name):
			h.removed = append(h.removed, name)
			continue
		}
		h.environ = append(h.environ, entry)
	}
	return h
}

// Removed names the site's variables that the runs do not inherit.
func (c *Campaign) Removed(site Site) ([]string, error) {
	bench, err := c.benchmark()
	if err != nil {
		return nil, err
	}
	return site.inherit(bench).removed, nil
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are ours, and well formed
		return matched
	})
}
