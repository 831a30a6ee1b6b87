package errorlog

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/transform"

	"hcclsim/internal/input"
	"hcclsim/internal/lazyregexp"
)

// HeadSize is how much of a file's start IsLog wants.
const HeadSize = 256 << 10

var (
	logLine = lazyregexp.New(`^(?:` + strings.Join([]string{
		`\[?\d{4}[-/]\d\d[-/]\d\d[ T-]\d\d:\d\d`, `\[?[IWEF]\d{3,4} \d\d:\d\d`, // a time, and glog's
		`\[(?:DEBUG|INFO|WARN|WARNING|ERROR|EVENT)\]`, `(?:DEBUG|INFO|WARNING|ERROR)(?: +[\d\[]|:\w+:|: {4})`,
		`\[(?:rank|default)\d+\]:`, `\([\w:. =-]*pid=\d+`, `\{"log":`, `\++ \w`, `iteration +\d+/`,
		`Traceback \(most recent call last\)`, `[\w.]+Error: `, `E[A-Z]\d{4}: `,
	}, "|") + `)`)
	scriptLine = lazyregexp.New(
		`^(?:(?:export|source|unset|set|if|for|echo|printf|grep|cat|cd|python3?|torchrun|vllm|docker|ray|bash) |(?:apiVersion|services|env_vars):)`)
	// codeHeading is a code that starts a message, as opposed to one that a command or a remark mentions.
	codeHeading = lazyregexp.New(`^\w+[)\]]?:`)
	// settingLine may be a script's, or a part of a log that prints its settings.
	settingLine = lazyregexp.New(`^(?:#|\w+=)`)
)

// IsLog tells a log from a script, a manifest or a rank table by the lines of its start.
// The name counts only if those look like neither.
func IsLog(name string, head []byte) bool {
	decoded, _, _ := transform.Bytes(input.Decoder(), head)
	text := plain(decoded)
	if strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "apiVersion:") {
		return false
	}
	var logs, scripts, settings int
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		switch line = strings.TrimSpace(line); {
		case scriptLine.MatchString(line):
			scripts++
		case settingLine.MatchString(line):
			settings++
		case logLine.MatchString(line):
			logs++
		default:
			line, _, _ = strings.Cut(line, " #")
			if slices.ContainsFunc(marksIn(line), func(m mark) bool { return !m.coded || codeHeading.MatchString(line[m.at:]) }) {
				logs++
			}
		}
	}
	if logs > 0 {
		return logs >= scripts
	}
	return scripts+settings == 0 && !strings.Contains(text, "\x00") && slices.Contains([]string{".log", ".out", ".err"}, filepath.Ext(name))
}
