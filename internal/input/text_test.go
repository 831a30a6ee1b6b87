package input

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestTextUndoesWindowsEncodings(t *testing.T) {
	for _, data := range []string{"a\nb", "\ufeffa\r\nb", "\xff\xfea\x00\r\x00\n\x00b\x00", "\xfe\xff\x00a\x00\n\x00b"} {
		if got, err := Text("f", []byte(data)); err != nil || string(got) != "a\nb" {
			t.Errorf("%q gives %q, %v", data, got, err)
		}
	}
	if _, err := Text("f", []byte("\x7fELF\x00")); err == nil {
		t.Error("binary data is accepted")
	}
}

func TestReadTextNamesWhatItCannotRead(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{folder, filepath.Join(folder, "absent")} {
		_, err := ReadText(path)
		if fault, ok := errors.AsType[*Error](err); !ok || fault.File != path {
			t.Errorf("%s gives %v", path, err)
		}
	}
}
