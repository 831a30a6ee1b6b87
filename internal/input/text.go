package input

import (
	"errors"
	"io"
	"io/fs"
)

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
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > largestFile {
		return nil, CheckSize(path, info.Size(), largestFile)
	}
	return ReadAll(path, file)
}

// ReadAll is ReadRaw for a file that is open.
func ReadAll(path string, file io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if err := CheckSize(path, int64(len(data)), largestFile); err != nil {
		return nil, err
	}
	return data, nil
}

func unreadable(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return &Error{File: path, Problem: "cannot be read: " + err.Error(), Fix: "check the path"}
}
