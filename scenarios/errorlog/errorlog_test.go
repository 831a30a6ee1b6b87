package errorlog

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func read(t testing.TB, logs ...string) []Group {
	t.Helper()
	var e Errors
	for i, log := range logs {
		if err := e.Read(t.Context(), fmt.Sprint(i), strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	return e.Groups()
}

func TestTheFormOfALogIsHarmless(t *testing.T) {
	const clean = "start\n[rank3]: EJ0003: Failed to bind.\n[rank3]:   port[60000] failed\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, log := range map[string]string{
		"clean":        clean,
		"CRLF":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":       utf16,
		"other bytes":  "\xd6\xd0\x00\xff" + clean,
		"colours":      strings.NewReplacer("EJ", "\x1b[31mEJ", "[rank", "\x1b[1;36m[rank", "60000", "\x1b[0m60000").Replace(clean),
		"Ray":          strings.ReplaceAll(clean, "[rank", "\x1b[36m(WorkerDict pid=71, ip=192.0.2.4)\x1b[0m [rank"),
		"torchrun":     strings.ReplaceAll(clean, "[rank", "[default1]:[rank"),
		"srun":         strings.ReplaceAll(clean, "[rank3]", " 3"),
		"progress bar": strings.Replace(clean, "\n", "\n 10%\r 20%\r", 1),
		"long line":    strings.Repeat("x", 3<<20) + clean,
		"interleaved":  strings.Replace(clean, "bind.\n", "bind.\n[rank4]: serving on port 8000\n", 1),
	} {
		groups := read(t, log)
		if len(groups) != 1 || groups[0].Line != 2 || groups[0].Facts.Port != 60000 || !slices.Equal(groups[0].Ranks, []int{3}) {
			t.Errorf("%s: %+v", name, groups)
		}
		if !IsLog("job", []byte(log[max(0, len(log)-HeadSize):])) {
			t.Errorf("%s is not taken for a log", name)
		}
	}
}

func TestAMessageIsFoundOnceAnywhereInALongLine(t *testing.T) {
	const message = " HCCL_BUFFSIZE is too SMALL, maxBs = 96, NEEDED_HCCL_BUFFSIZE = 217MB, HCCL_BUFFSIZE=200MB. "
	for _, edge := range []int{longestPiece - longestMessage, longestPiece} {
		for at := edge - len(message); at < edge+5; at += 7 {
			groups := read(t, strings.Repeat(".", at)+message+strings.Repeat(".", longestPiece)+"\nEI0002")
			if len(groups) != 2 || groups[0].Count != 1 || groups[0].Facts.Window != (Window{NeededMB: 217, PresentMB: 200, Tokens: 96}) || groups[1].Line != 2 {
				t.Fatalf("at %d: %+v", at, groups)
			}
		}
	}
}

func TestRepeatsAreGroupedAcrossLogs(t *testing.T) {
	const short = "HCCL_BUFFSIZE is too SMALL, NEEDED_HCCL_BUFFSIZE = %dMB, HCCL_BUFFSIZE=200MB"
	groups := read(t,
		"[rank2]: EI0006: timeout\n[rank1]: EI0006: timeout\n(Worker pid=5) EI0006: timeout [repeated 4x across cluster]\n",
		fmt.Sprintf("[ERROR] OP(71,python):2026-03-02 "+short+"\n[ERROR] OP(72,python):2026-03-02 "+short+"\n[rank9]: EI0006: late", 217, 433))
	if len(groups) != 2 {
		t.Fatalf("%+v", groups)
	}
	if g := groups[0]; g.Facts.Window.NeededMB != 433 || g.File != "1" || g.Line != 2 || !slices.Equal(g.Processes, []string{"pid=71", "pid=72"}) {
		t.Errorf("the cause is %+v", g)
	}
	if g := groups[1]; g.Count != 8 || g.Files != 2 || g.File != "0" || g.Line != 1 || !slices.Equal(g.Ranks, []int{1, 2, 9}) {
		t.Errorf("the echo is %+v", g)
	}
}

func TestEveryCodeOfTheGuidesIsUnderstood(t *testing.T) {
	codes := []string{"EJ0001", "EJ0002", "EJ0003"}
	for n := 1; n <= 20; n++ {
		codes = append(codes, fmt.Sprintf("EI%04d", n))
	}
	for _, code := range codes {
		if groups := read(t, "[PID: 7] Some_Error("+code+"): text"); len(groups) != 1 || groups[0].Role == NotUnderstood || groups[0].Fix == "" {
			t.Errorf("%s: %+v", code, groups)
		}
	}
}

func TestALogIsToldFromOtherFiles(t *testing.T) {
	for text, want := range map[string]bool{
		"HCCL_BUFFSIZE=200\nPWD=/a\nA=1\n2026-03-02 10:00:01 started":  true,
		"+ export HCCL_BUFFSIZE=200\n+ torchrun train.py":              true,
		"[INFO] HCCL(12,python):2026-03-02-10:00:01.123 [a.cc:1] init": true,
		"HCCL_BUFFSIZE is too SMALL, maxBs = 96":                       true,
		"# cures EI0006\nexport HCCL_CONNECT_TIMEOUT=600":              false,
		"HCCL_CONNECT_TIMEOUT=600 # cures EI0006":                      false,
		"./run.sh 2>&1 | grep EI0006":                                  false,
		"#!/bin/bash\ncat <<E\nRuntimeError: a\nEI0006: b\nE":          false,
		"env_vars:\n  HCCL_BUFFSIZE: 200 # EI0011":                     false,
		`{"version": "1.0", "note": "after EI0014"}`:                   false,
	} {
		if IsLog("job.txt", []byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

// madeUpLog writes lines of which one in every so many is an error, each with its own rank, code and words.
func madeUpLog(lines, every int) io.Reader {
	from, to := io.Pipe()
	go func() {
		filler := strings.Repeat("[rank3]: INFO 03-02 10:14:07 iteration 120/5000 | elapsed time per iteration (ms): 8123.4 | lm loss: 2.31E+00\n", every-1)
		for n := range lines / every {
			_, _ = fmt.Fprintf(to, "%s[rank%d]: EI%04d: remote rank [%d]\n", filler, n, n%1000, n)
		}
		_ = to.Close()
	}()
	return from
}

func TestWhatIsKeptDoesNotGrowWithTheLog(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var e Errors
	before := heap()
	if err := e.Read(t.Context(), "big", madeUpLog(700_000, 1000)); err != nil { // above the 64 MiB of other files
		t.Fatal(err)
	}
	if grown, groups := heap()-before, e.Groups(); grown > 1<<20 || len(groups) > mostCodes+len(coded) || len(groups) < mostCodes {
		t.Errorf("%d groups in %d bytes", len(groups), grown)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, every := range []int{100_000, 1000, 10} {
		b.Run(fmt.Sprintf("an error in %d lines", every), func(b *testing.B) {
			log, _ := io.ReadAll(madeUpLog(100_000, every))
			text := string(log)
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				read(b, text)
			}
		})
	}
}

// BenchmarkReadAGigabyte also gives the memory that the process took from the system, so run it alone.
func BenchmarkReadAGigabyte(b *testing.B) {
	const lines, lineBytes = 10_000_000, 110
	b.SetBytes(lines * lineBytes)
	for b.Loop() {
		var e Errors
		if err := e.Read(b.Context(), "big", madeUpLog(lines, 10_000)); err != nil {
			b.Fatal(err)
		}
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys>>20), "MiB")
}
