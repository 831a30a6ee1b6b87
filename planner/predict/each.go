package predict

import (
	"context"
	"runtime"
	"sync"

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
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < count && running.Err() == nil; i++ {
		group.Go(func() error {
			if err := work(running, i); err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			done++
			progress(done, count)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
