package logs

import (
	"strings"

	"hcclsim/internal/lazyregexp"
)

var (
	// launcherTag is what Open MPI and srun put before each piece of output, even in the middle of a line,
	// or the host's name that pdsh puts at its start.
	launcherTag = lazyregexp.New(`^[A-Za-z][\w.-]*:\s|\[\d+,\d+\]<std(?:out|err)>:|(?:^|\s)\d+:(?:\s|$)`)
	// debugMark follows the host's name in a line of NCCL's own logging.
	debugMark = lazyregexp.New(`:\d+:\d+ \[\d+\] `)
	cellStart = lazyregexp.New(`^(?:N/A|-?\d[\d.]*(?:e[+-]\d+)?)`)
)

// ownText is the part of a line that the test printed. NCCL's logging can follow a cell with no space between.
func ownText(line string, hosts map[string]bool) string {
	mark := debugMark.FindStringIndex(line)
	if mark == nil {
		return launcherTag.ReplaceAllString(line, " ")
	}
	text := launcherTag.ReplaceAllString(line[:mark[0]], " ")
	split := strings.LastIndexAny(text, " \t") + 1
	before, last := text[:split], text[split:]
	if strings.TrimSpace(before) == "" {
		return ""
	}
	for i := range len(last) {
		if hosts[last[i:]] {
			return before + last[:i]
		}
	}
	return before + cellStart.FindString(last)
}
