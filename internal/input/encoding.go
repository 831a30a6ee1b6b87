package input

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// Text gives a file as UTF-8 with LF line ends, whichever system saved it. It refuses binary data.
func Text(file string, data []byte) ([]byte, error) {
	for _, binary := range binaries {
		if bytes.HasPrefix(data, []byte(binary.magic)) {
			return nil, &Error{File: file, Problem: "is not a text file, but " + binary.what, Fix: binary.fix}
		}
	}
	if wide := UTF16(data); wide != nil {
		data = decode(wide, data)
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return nil, &Error{File: file, Line: lineAt(data, at), Problem: "is not a text file: it has a NUL byte", Fix: "check the path, or remove the byte"}
	}
	if data = bytes.TrimPrefix(data, []byte(byteOrderMark)); !utf8.Valid(data) {
		data = fromCodePage(data)
	}
	// Joined files have a mark at the start of each part.
	data = bytes.ReplaceAll(data, []byte("\n"+byteOrderMark), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if bytes.Count(data, []byte("\n")) <= 1 { // among more lines, a lone CR is a progress bar's
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, nil
}

var binaries = []struct{ magic, what, fix string }{
	{"PK\x03\x04", "a workbook or a zip archive", "save the sheet as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "a workbook", "save the sheet as CSV"},
	{"\x1f\x8b", "a gzip archive", "unpack it"},
}

// UTF16 is the encoding of a file that starts so, or nil if it is not UTF-16. Without a
// byte-order mark, the zeros of its first two characters tell.
func UTF16(start []byte) encoding.Encoding {
	ascii := func(low int) bool {
		return len(start) >= 4 && start[low] != 0 && start[low+2] != 0 && start[1-low] == 0 && start[3-low] == 0
	}
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}) || ascii(0):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(start, []byte{0xfe, 0xff}) || ascii(1):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// fromCodePage reads text that is not UTF-8. Chinese has bytes above ASCII side by side, and Western text seldom does.
func fromCodePage(data []byte) []byte {
	for i := 1; i < len(data); i++ {
		if data[i-1] < utf8.RuneSelf || data[i] < utf8.RuneSelf {
			continue
		}
		if text := decode(simplifiedchinese.GB18030, data); !bytes.Contains(text, []byte("\ufffd")) {
			return text
		}
		return bytes.ToValidUTF8(data, []byte("\ufffd"))
	}
	return decode(charmap.Windows1252, data)
}

func decode(from encoding.Encoding, data []byte) []byte {
	text, _ := from.NewDecoder().Bytes(data) // these decoders replace what they cannot read
	return text
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

var codeFence = regexp.MustCompile("(?m)^```\\w*[ \t]*$")

// unfenced empties the lines of a code fence that was copied along with the text.
func unfenced(text []byte) []byte {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return text
	}
	return codeFence.ReplaceAll(text, nil)
}
