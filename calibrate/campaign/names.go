package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hcclsim/calibrate"
	"hcclsim/calibrate/logs"
	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
)

// namesFile lists the hosts that a survey ran on, in the topology's order.
const namesFile = "servers"

// forSurvey names the hosts of Slurm's allocation, as a run must be told which of them to take.
func (s Site) forSurvey() (Site, error) {
	for _, entry := range s.Environ {
		if list, found := strings.CutPrefix(entry, "SLURM_JOB_NODELIST="); found && s.hosts() == nil {
			s.Hosts = logs.ExpandHosts(list)
		}
	}
	if s.hosts() == nil {
		return s, &input.Error{
			Field: "--hostfile", Problem: "is required, as a survey chooses each run's servers and SLURM_JOB_NODELIST names none",
			Fix: "list the servers in the topology's order, or start it inside an allocation",
		}
	}
	return s, nil
}

func recordedNames(dir string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, namesFile)) // a folder without one has no names
	return strings.Fields(string(text))
}

// recordNames refuses other hosts than those on which runs have finished, whose times would pass for theirs.
func (c *Campaign) recordNames(dir string, hosts []string) error {
	earlier := recordedNames(dir)
	if len(c.Finished()) > 0 && !slices.Equal(earlier, hosts[:min(len(earlier), len(hosts))]) {
		return &input.Error{
			File: dir, Problem: "holds a survey of other hosts, or of these in another order",
			Fix: fmt.Sprintf("resume it with the hosts of %s, or name a new folder with --out", filepath.Join(dir, namesFile)),
		}
	}
	return atomicfile.Write(filepath.Join(dir, namesFile), []byte(strings.Join(hosts, "\n")+"\n"))
}

var nodeRemark = regexp.MustCompile(`(?m)^# node (\d{1,6}) is (\w[\w.-]*)$`)

// nameNodes takes the hosts from a log of benchmark.py.
func nameNodes(m *calibrate.Measurements, log []byte) {
	for _, match := range nodeRemark.FindAllSubmatch(log, -1) {
		node, _ := strconv.Atoi(string(match[1])) // the pattern admits only a small number
		m.NameServer(node, string(match[2]))
	}
}
