package profile_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"hcclsim/model"
	"hcclsim/scenarios/profile"
	"hcclsim/scenarios/profile/profiletest"
)

// largeRun writes ranks with 10,000 calls each: 80% in groups of 8, and 10% each in pairs and across the servers. Sibling groups
// share a name, so that every rank's calls can be a link to the same file.
func largeRun(b *testing.B, ranks int, format profiletest.Format) string {
	run := profile.Run{Ranks: make([]profile.Rank, ranks), Steps: 10}
	for rank := range run.Ranks {
		run.Ranks[rank] = profile.Rank{Profiled: true, Step: 1e6}
	}
	for _, shape := range []struct {
		name                string
		size, stride, calls int
	}{{"tp", 8, 1, 8000}, {"ep", 2, 8, 1000}, {"dp", ranks / 8, 8, 1000}} {
		for first := range ranks {
			if first/shape.stride%shape.size != 0 {
				continue
			}
			g := profile.Group{Name: shape.name}
			for i := range shape.size {
				g.Members = append(g.Members, first+i*shape.stride)
			}
			for i := 0; first == 0 && i < shape.calls; i++ {
				spans := make([]profile.Span, shape.size)
				spans[0] = profile.Span{Start: model.Time(i) * 1001.37, Duration: 300.123 + model.Time(i%97)}
				g.Calls = append(g.Calls, profile.Call{Op: model.Op(i % 3), Size: model.Bytes(1+i%7) * 16 * model.MiB, Sequence: i, Spans: spans})
			}
			run.Groups = append(run.Groups, g)
		}
	}
	dir := write(b, b.TempDir(), run, profiletest.Options{Format: format})
	for rank := 1; rank < ranks; rank++ {
		path := filepath.Join(dir, profiletest.File(run, rank, format))
		if err := errors.Join(os.Remove(path), os.Link(filepath.Join(dir, profiletest.File(run, 0, format)), path)); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

func usage(b *testing.B) (cpu time.Duration, peak model.Bytes) {
	var u syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &u); err != nil {
		b.Fatal(err)
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), model.Bytes(u.Maxrss) * model.KiB
}

// BenchmarkReadRun reads 1,024 ranks, or 32 with -short. The peak is that of the process so far.
func BenchmarkReadRun(b *testing.B) {
	ranks := 1024
	if testing.Short() {
		ranks = 32
	}
	for _, format := range formats {
		b.Run(string(format), func(b *testing.B) {
			dir := largeRun(b, ranks, format)
			debug.FreeOSMemory()
			before, _ := usage(b)
			for b.Loop() {
				done, spans := 0, 0
				run, err := profile.ReadRun(b.Context(), []string{dir}, profile.Options{Progress: func(n, _ int) { done = n }})
				for _, g := range run.Groups {
					spans += len(g.Calls) * len(g.Members)
				}
				if err != nil || len(run.Unseen) > 0 || done != ranks || spans != 10_000*ranks {
					b.Fatalf("error %v, unseen %q, %d ranks, %d spans", err, run.Unseen, done, spans)
				}
			}
			after, peak := usage(b)
			b.ReportMetric((after-before).Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak/model.MiB), "peak-MiB")
		})
	}
}
