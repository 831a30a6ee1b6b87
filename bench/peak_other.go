//go:build !linux

package main

import "os"

// peakMiB is 0, for unknown: other systems report it in other units, or not at all.
func peakMiB(*os.ProcessState) int64 { return 0 }
