package main

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"hcclsim/planner/predict"
)

const (
	progressDelay   = time.Second // quicker work shows no bar
	progressRefresh = 100 * time.Millisecond
)

// showProgress draws a bar on a terminal once the work has taken a while. Stop erases it.
func showProgress(stderr io.Writer) (progress predict.Progress, stop func()) {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, func() {}
	}
	return startBar(stderr, progressDelay)
}

// tally is how many replays have ended, and of how many.
type tally struct{ done, total int }

// startBar draws by the clock rather than by the work, so that one long replay still shows life.
func startBar(terminal io.Writer, delay time.Duration) (progress predict.Progress, stop func()) {
	var latest atomic.Pointer[tally]
	latest.Store(&tally{total: 1})
	finished, erased := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(erased)
		select {
		case <-finished:
		case <-time.After(delay):
			drawBar(terminal, &latest, finished)
		}
	}()
	progress = func(done, total int) { latest.Store(&tally{done, total}) }
	return progress, func() { close(finished); <-erased }
}

// drawBar ignores the bar's errors: a terminal that cannot show it is no reason to stop the work.
func drawBar(terminal io.Writer, latest *atomic.Pointer[tally], finished <-chan struct{}) {
	began := time.Now().Add(-progressDelay)
	bar := progressbar.NewOptions(1, progressbar.OptionSetWriter(terminal), progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	for {
		// A full bar would stop drawing, though another round of replays may follow.
		if now := latest.Load(); now.done < now.total {
			if now.total != bar.GetMax() {
				_ = bar.Set(0)
				bar.ChangeMax(now.total)
			}
			_ = bar.Set(now.done)
		}
		bar.Describe("working, " + time.Since(began).Truncate(time.Second).String())
		select {
		case <-finished:
			_ = bar.Clear()
			return
		case <-time.After(progressRefresh):
		}
	}
}
