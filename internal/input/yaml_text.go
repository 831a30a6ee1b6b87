package input

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

var (
	oddSpaces = strings.NewReplacer("\u00a0", " ", "\u3000", "  ")
	// A Chinese input method types these after and before a key.
	wideColon = regexp.MustCompile(`(?m)((?:^|[{,，]) *(?:- +)?[\w-]+)：`)
	wideComma = regexp.MustCompile(`，( *[\w-]+: )`)
)

// plainYAML undoes what pasting and input methods do to the punctuation of a file.
func plainYAML(text []byte) []byte {
	text = []byte(oddSpaces.Replace(string(text)))
	if !bytes.ContainsAny(text, "：，") {
		return text
	}
	return wideComma.ReplaceAll(wideColon.ReplaceAll(text, []byte("$1: ")), []byte(", $1"))
}

var syntaxPattern = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// yamlMistakes are causes that are hard to see, and that the library's messages do not name.
var yamlMistakes = []struct {
	sign         *regexp.Regexp
	problem, fix string
}{
	{regexp.MustCompile("^```"), "the line is a Markdown code fence", "remove it"},
	{regexp.MustCompile(`^ *\t`), "the line is indented with a tab", "indent with spaces"},
	{regexp.MustCompile(`^[ \w:-]*[\x{a0}\x{3000}]`), "the line has a no-break or full-width space", "type a plain space"},
	{regexp.MustCompile(`^[ \w-]*：`), "the line has a full-width colon", "type : and a space"},
}

// YAMLFault locates an error of the YAML library. The fix is for when no likelier cause shows.
func YAMLFault(file string, text []byte, err error, fix string) error {
	match := syntaxPattern.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // the library leaves out the first line's number
	number := 0
	for source := range bytes.Lines(text) {
		if number++; number < line-1 || number > line+1 { // it may notice a line late, or name the one before
			continue
		}
		for _, mistake := range yamlMistakes {
			if mistake.sign.Match(source) {
				return &Error{File: file, Line: number, Problem: "not valid YAML: " + mistake.problem, Fix: mistake.fix}
			}
		}
	}
	return &Error{File: file, Line: max(line, 1), Problem: "not valid YAML: " + match[2], Fix: fix}
}
