package main

import (
	"os"
	"syscall"
)

func peakMiB(state *os.ProcessState) int64 {
	if used, ok := state.SysUsage().(*syscall.Rusage); ok {
		return int64(used.Maxrss) >> 10 //nolint:unconvert // it has 32 bits on some machines
	}
	return 0
}
