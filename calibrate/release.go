package calibrate

import (
	"fmt"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// recordedRelease is the release that a campaign's folder names.
type recordedRelease struct {
	dir     string
	release model.Release
}

// RecordRelease notes that a campaign's folder names the release that it was run on.
func (m *Measurements) RecordRelease(dir string, release model.Release) {
	m.releases = append(m.releases, recordedRelease{dir, release})
}

// Release chooses the release under which to place the measurements: the one that the user named, or else the
// one that their campaigns record. It adds a note wherever that is not plain.
func (m *Measurements) Release(named model.Release) (model.Release, error) {
	if named.Named() || len(m.releases) == 0 {
		for _, r := range m.releases {
			if r.release != named.Rules() {
				m.Note(r.dir, "was run as a campaign for CANN %v, and is read under the rules of %v, as you asked", r.release, named.Rules())
			}
		}
		return named, nil
	}
	first := m.releases[0]
	for _, r := range m.releases {
		if r.release != first.release {
			return named, &input.Error{
				File: r.dir, Problem: fmt.Sprintf("is a campaign for CANN %v, and %s one for %v", r.release, first.dir, first.release),
				Fix: "take them one at a time, or say with --cann which release ran both",
			}
		}
	}
	if first.release != named.Rules() {
		m.Note(first.dir, "records CANN %v, so its rules apply", first.release)
	}
	return first.release, nil
}
