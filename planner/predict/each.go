package predict

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Progress hears that done of total replays have ended. It is called by one goroutine at a time.
type Progress func(done, total int)

// Each calls work for 0 to count-1, spread over the cores, and stops at the first error or when ctx ends.
// Work that stores its result by index gives the same output however it was spread. Progress may be nil.
func Each(ctx context.Context, count int, progress Progress, work func(ctx context.Context, i int) error) error {
	if progress == nil || count == 0 {
		progress = func(int, int) {}
	}
	progress(0, count)
	var mutex sync.Mutex
	done := 0
	group, running := errgroup.WithContext(ctx)
	var next atomic.Int64
	// A goroutine for each item would grow its stack anew.
	for range min(count, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			for i := int(next.Add(1) - 1); i < count && running.Err() == nil; i = int(next.Add(1) - 1) {
				if err := work(running, i); err != nil {
					return err
				}
				mutex.Lock()
				done++
				progress(done, count)
				mutex.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
