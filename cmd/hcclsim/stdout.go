package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// checkedOutput is standard output. It keeps its first failure, since cobra drops those of help and completion.
type checkedOutput struct {
	to  io.Writer
	err error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	n, err := o.to.Write(data)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		o.err = fmt.Errorf("writing to standard output: %w", err)
	}
	return n, o.err
}
