package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// largestText keeps a wrong path, such as a checkpoint's, from filling the memory.
const largestText = 256 << 20

// ReadText reads a user's text file and cleans it as Text does.
func ReadText(path string) ([]byte, error) {
	data, err := ReadRaw(path)
	if err != nil {
		return nil, err
	}
	return Text(path, data)
}

// ReadRaw reads a user's file as it is.
func ReadRaw(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = file.Close() }()
	return ReadAll(path, file)
}

// ReadAll is ReadRaw for a file that is open.
func ReadAll(path string, file io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, largestText+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > largestText {
		return nil, &Error{File: path, Problem: fmt.Sprintf("is larger than %d MiB", largestText>>20), Fix: "check the path"}
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return &Error{File: path, Problem: "cannot be read: " + err.Error(), Fix: "check the path"}
}
