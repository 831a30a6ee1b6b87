package profile

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkGigabyte reads the trace that takes most memory for its size: nothing but calls, and a tenth of them
// alltoallvs with ever new counts. /usr/bin/time -v gives the peak.
func BenchmarkGigabyte(b *testing.B) {
	path := filepath.Join(b.TempDir(), traceName)
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	size, _ := out.WriteString("[" + process)
	calls := 0
	for ; size < 1e9; calls++ {
		event := call("allReduce", 1, float64(calls%1000), halves(1+calls%800))
		if calls%10 == 0 {
			event = call("alltoallv", 7, 100, halves(1+calls))
		}
		n, err := fmt.Fprint(out, ",", event)
		if err != nil {
			b.Fatal(err)
		}
		size += n
	}
	if err := errors.Join(out.WriteByte(']'), out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		w, err := Read(b.Context(), path, Options{GroupSize: 8})
		if err != nil {
			b.Fatal(err)
		}
		found := 0
		for _, communicator := range w.Communicators {
			for _, traffic := range communicator.Traffic {
				found += traffic.Count
			}
		}
		if found != calls {
			b.Fatalf("read %d of %d calls", found, calls)
		}
	}
	b.ReportMetric(float64(calls), "calls")
}
