package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf16"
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

// Text undoes what editors on Windows do to a file: UTF-16, a byte-order mark and CRLF line ends.
// It refuses binary data.
func Text(file string, data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		data = fromUTF16(data, binary.BigEndian)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, &Error{File: file, Problem: "is not a text file", Fix: "check the path, or save it as UTF-8"}
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n")), nil
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}

func unreadable(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return &Error{File: path, Problem: "cannot be read: " + err.Error(), Fix: "check the path"}
}
