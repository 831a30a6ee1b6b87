package input

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// pipePatience is how long a named pipe's writer may take to open it. After that, it may take its time to write.
const pipePatience = 500 * time.Millisecond

// Open opens a user's file to read. It refuses a named pipe that nothing writes to, where os.Open waits for ever.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return openPipe(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return file, nil
}

func openPipe(path string) (*os.File, error) {
	// Becoming the writer is the only way to end the wait. That writer must outlast the wait, and be gone on return,
	// or the pipe's next reader would take it for an empty file.
	standIn := make(chan *os.File, 1)
	giveUp := time.AfterFunc(pipePatience, func() {
		writer, _ := os.OpenFile(path, os.O_RDWR|syscall.O_NONBLOCK, 0) // nil if the pipe is read-only
		standIn <- writer
	})
	file, err := os.Open(path)
	inTime := giveUp.Stop()
	if !inTime {
		if writer := <-standIn; writer != nil {
			_ = writer.Close() // nothing was written
		}
	}
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case !inTime:
		_ = file.Close() // nothing was read
		return nil, &Error{File: path, Problem: "is a pipe that nothing writes to", Fix: "start the writer first, or give a file"}
	}
	return file, nil
}
