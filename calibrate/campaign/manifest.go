package campaign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"hcclsim/internal/input"
)

// ManifestName is the file that makes a folder a campaign's.
const ManifestName = "campaign.json"

const (
	manifestVersion = 1
	logsFolder      = "logs"
)

// manifest is a campaign as its folder holds it.
type manifest struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Campaign
}

func (c *Campaign) manifest() ([]byte, error) {
	data, err := json.MarshalIndent(manifest{manifestVersion, c.id(), *c}, "", "  ")
	return append(data, '\n'), err
}

// logName is where a run's output goes once it has succeeded. That file alone says that the run is
// finished, so a shell script can keep the record with one rename.
func (r *Run) logName() string { return filepath.Join(logsFolder, r.Name+".log") }

// tryName is where the output of a start stays if it fails. Tries count from 1.
func (r *Run) tryName(try int) string {
	return filepath.Join(logsFolder, fmt.Sprintf("%s.try%d", r.Name, try))
}

// Load reads a campaign's folder, whether hcclsim or its script filled it, and however far that got.
func Load(dir string) (*Campaign, error) {
	path := filepath.Join(dir, ManifestName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, &input.Error{File: dir, Problem: "has no " + ManifestName, Fix: "name the --out folder of `hcclsim calibrate run`"}
	}
	data, err := input.ReadText(path)
	if err != nil {
		return nil, err
	}
	c, err := parseManifest(path, data)
	if _, located := errors.AsType[*input.Error](err); located {
		return nil, err
	} else if err != nil {
		return nil, &input.Error{File: path, Problem: err.Error(), Fix: restoreManifest}
	}
	for i := range c.Runs {
		if c.throughPyTorch() {
			c.Runs[i].Attempts = torchAttempts(dir, c.Runs[i])
		}
		log := filepath.Join(dir, c.Runs[i].logName())
		if info, err := os.Stat(log); err == nil && info.Mode().IsRegular() {
			c.Runs[i].Log = log
		}
	}
	return c, nil
}

var runName = regexp.MustCompile(`^\w[\w-]*$`)

const restoreManifest = "restore the file as it was written, or read it with the hcclsim that wrote it"

func parseManifest(path string, data []byte) (*Campaign, error) {
	var head struct{ Version int }
	if err := input.DecodeJSON(path, data, &head, restoreManifest); err != nil {
		return nil, err
	}
	if head.Version != manifestVersion {
		return nil, fmt.Errorf("has version %d, not %d", head.Version, manifestVersion)
	}
	var m manifest
	if err := input.DecodeJSON(path, data, &m, restoreManifest); err != nil {
		return nil, err
	}
	if len(m.Runs) == 0 {
		return nil, errors.New("lists no runs")
	}
	for i, run := range m.Runs {
		switch {
		case !runName.MatchString(run.Name):
			return nil, fmt.Errorf("runs[%d]: %q is no name of a run", i, run.Name)
		case run.Servers < 1 || run.Stride < 1 || run.Ranks < 1 || run.Ranks%run.Servers != 0:
			return nil, fmt.Errorf("runs[%d]: %d ranks cannot lie on %d servers with stride %d", i, run.Ranks, run.Servers, run.Stride)
		case run.OnServers != nil && (len(run.OnServers) != run.Servers || run.OnServers[0] < 0 || !slices.IsSorted(run.OnServers)), run.FirstDevice < 0:
			return nil, fmt.Errorf("runs[%d]: on_servers must name its %d servers in order, and no number be negative", i, run.Servers)
		case run.Sizes.Count < 1 || run.Sizes.Count != len(run.Predicted):
			return nil, fmt.Errorf("runs[%d]: has %d sizes and %d predictions", i, run.Sizes.Count, len(run.Predicted))
		case run.Sizes.First < 1 || run.Sizes.Factor < 1 || slices.Min(run.Predicted) < 0:
			return nil, fmt.Errorf("runs[%d]: first_bytes and factor must be positive, and no prediction negative", i)
		}
	}
	return &m.Campaign, nil
}

// Finished lists the runs that have a log.
func (c *Campaign) Finished() []Run {
	var finished []Run
	for _, run := range c.Runs {
		if run.Log != "" {
			finished = append(finished, run)
		}
	}
	return finished
}
