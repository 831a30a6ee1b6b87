package campaign

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hcclsim/internal/input"
)

// markName is the variable that holds the campaign's folder in every process that a run starts.
const markName = "HCCLSIM_CAMPAIGN"

// leftoverWait is how long the processes of a killed start get to end by themselves.
const leftoverWait = 3 * time.Second

// mark is the entry of the environment by which a folder's processes are known.
func mark(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	return markName + "=" + dir, err
}

// refuseLeftovers keeps a campaign from measuring beside the processes of an earlier start that was killed.
// It waits a little for any that are ending. It sees only this machine: ranks elsewhere end with their launcher.
func refuseLeftovers(ctx context.Context, dir, mark string) error {
	for limit := time.Now().Add(leftoverWait); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		ids := marked(mark)
		if len(ids) == 0 {
			return nil
		}
		if time.Now().After(limit) {
			return &input.Error{
				File: dir, Problem: "has processes of an earlier start still running, which would disturb the measurements",
				Fix: "end them with `kill " + strings.Join(ids, " ") + "`, and any ranks on the other hosts",
			}
		}
	}
	return ctx.Err()
}

// marked lists the ids of the processes whose environment has the entry.
func marked(entry string) (ids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is well formed
	for _, file := range files {
		environ, _ := os.ReadFile(file) // it fails for a process that has ended, or is another user's
		if slices.ContainsFunc(bytes.Split(environ, []byte{0}), func(one []byte) bool { return string(one) == entry }) {
			ids = append(ids, filepath.Base(filepath.Dir(file)))
		}
	}
	return ids
}
