package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// ReadText reads a user's file and converts it as Text does.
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
		return nil, Unreadable(path, err)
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
		return nil, Unreadable(path, err)
	}
	if err := CheckSize(path, int64(len(data)), largestFile); err != nil {
		return nil, err
	}
	return data, nil
}

// Unreadable reports the system's refusal to read a user's file.
func Unreadable(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return &Error{File: path, Problem: "cannot be read: " + err.Error(), Fix: "check the path"}
}

// Decoder reads UTF-8, or the UTF-16 that a byte-order mark announces. Other bytes become U+FFFD,
// which is harmless in a comment. Readers refuse it in a value, with CheckUTF8.
func Decoder() transform.Transformer {
	// After a UTF-8 mark, BOMOverride passes the bytes on unchecked.
	return transform.Chain(unicode.BOMOverride(unicode.UTF8.NewDecoder()), runes.ReplaceIllFormed())
}

// Text gives a file as UTF-8 with LF line ends. It refuses binary data.
func Text(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(Decoder(), data)
	if err != nil {
		return nil, Unreadable(file, err)
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, &Error{
			File: file, Line: lineAt(text, at), Problem: "is not a text file: it has a NUL byte",
			Fix: "check the path; save text as UTF-8 and a workbook as CSV, and unpack an archive",
		}
	}
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")) // joined files have a mark at the start of each part
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if bytes.Count(text, []byte("\n")) <= 1 { // CR ends the lines. In a file with LFs it only redraws a progress bar
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, nil
}

// CheckUTF8 refuses a value in which Decoder met bytes that it could not read.
func CheckUTF8(value string) error {
	if strings.ContainsRune(value, '\ufffd') {
		return &Error{Problem: "has bytes that are not UTF-8", Fix: "save the file as UTF-8"}
	}
	return nil
}

// IsUTF16 reports whether a file starts with UTF-16's byte-order mark. We read such a file, but a shell and HCCL do not.
func IsUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}
