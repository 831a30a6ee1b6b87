package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"hcclsim/internal/atomicfile"
	"hcclsim/internal/input"
	"hcclsim/model/env"
)

// Resume takes over what earlier starts left in the folder. It refuses one that holds anything but this campaign.
func (c *Campaign) Resume(dir string) error {
	const fix = "name a new or empty folder with --out"
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return nil
	case err != nil:
		return &input.Error{File: dir, Problem: "cannot be used: " + errors.Unwrap(err).Error(), Fix: fix}
	}
	if _, err := os.Stat(filepath.Join(dir, ManifestName)); err != nil {
		return &input.Error{File: dir, Problem: "holds files, and no campaign", Fix: fix}
	}
	earlier, err := Load(dir)
	if err != nil {
		return err
	}
	if earlier.Benchmark != c.Benchmark && earlier.Product == c.Product {
		return &input.Error{
			File: dir, Problem: fmt.Sprintf("holds a campaign of %s, and this one is of %s", earlier.Benchmark, c.Benchmark),
			Fix: "resume it with the --launcher that began it, or " + fix,
		}
	}
	if earlier.Release.Named() && earlier.Product == c.Product && earlier.Release != c.Release {
		return &input.Error{
			File: dir, Problem: fmt.Sprintf("holds a campaign for CANN %v, and this one is for %v", earlier.Release, c.Release),
			Fix: fmt.Sprintf("resume it with --cann %v, or %s", earlier.Release, fix),
		}
	}
	if mode := c.Runs[0].Env[env.ModeName]; mode == env.AICPU.String() && earlier.Product == c.Product && earlier.Runs[0].Env[env.ModeName] == "" {
		return &input.Error{
			File: dir, Problem: "holds a campaign whose default runs name no expansion mode, and this one's name " + mode,
			Fix: "fit the runs that have finished, or " + fix,
		}
	}
	if earlier.id() != c.id() && c.Release.Named() && !earlier.Release.Named() && earlier.Product == c.Product {
		return &input.Error{
			File: dir, Problem: "holds another campaign, from an hcclsim that recorded no release and may have chosen other runs",
			Fix: "resume it with the flags and the hcclsim that began it, fit the runs that have finished, or " + fix,
		}
	}
	if earlier.id() != c.id() {
		return &input.Error{File: dir, Problem: "holds another campaign", Fix: "resume it with the flags that began it, or " + fix}
	}
	for i, run := range earlier.Runs { // the same runs, by the id
		c.Runs[i].Predicted, c.Runs[i].Attempts, c.Runs[i].Log = run.Predicted, run.Attempts, run.Log
	}
	return nil
}

// claim makes the folder this campaign's, and keeps other processes out of it until release is called.
func (c *Campaign) claim(dir string) (release func(), err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	release = func() { _ = folder.Close() } // it was only read
	// Any other error means a file system without locks, as shared ones often are.
	if errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		err = &input.Error{File: dir, Problem: "is in use by another `calibrate run`", Fix: "wait for it to end"}
	} else if err = c.Resume(dir); err == nil {
		err = c.save(dir)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Join(dir, logsFolder), 0o777)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (c *Campaign) save(dir string) error {
	data, err := c.manifest()
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, ManifestName), data)
}
