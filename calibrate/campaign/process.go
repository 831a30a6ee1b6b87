package campaign

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// grace is how long a launcher gets to end its ranks. It must be asked first: ranks lead process groups of
// their own, or are on other hosts, and would outlive a launcher that was simply killed.
const grace = 10 * time.Second

// process is one start of a launcher.
type process struct {
	words    []string
	environ  []string
	dir      string
	deadline time.Duration
}

// run waits for the process, and leaves nothing of its process group behind.
func (p process) run(ctx context.Context, output *os.File) error {
	limited, cancel := context.WithTimeout(ctx, p.deadline)
	defer cancel()
	command := exec.CommandContext(limited, p.words[0], p.words[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = p.dir, p.environ, output, output
	command.SysProcAttr = launcherAttributes()
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	command.WaitDelay = grace
	runtime.LockOSThread() // Linux takes the end of the starting thread for the death of the parent
	defer runtime.UnlockOSThread()
	err := command.Run()
	if command.Process != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // as a rule the group is gone already
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return fmt.Errorf("was ended at its deadline of %v", p.deadline)
	}
	return err
}
