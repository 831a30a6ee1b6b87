package logs

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"hcclsim/internal/lazyregexp"
	"hcclsim/model"
	"hcclsim/model/env"
)

// Command is what a command line in a log says of the run that follows it. The output itself names none of this.
type Command struct {
	Op         model.Op
	Ranks      int // 0 if not shown
	PerServer  int // 0 if not shown
	DType      model.DType
	Reduction  model.Reduction
	Root       int
	ZeroCopy   bool
	DeviceOnly bool
	// Mode is what -a asks for, which outranks the variable.
	Mode      *env.Mode
	Symmetric bool      // the buffers are symmetric memory
	Vars      []env.Var // those of HCCL that the line itself sets
}

var (
	launch      = lazyregexp.New(`(?:\bHCCL_\w+=.*)?\b(?:mpirun|mpiexec|srun)\b.*_test\b.*`)
	rankCount   = lazyregexp.New(`\s(?:--?np?|--ntasks)[ =]?(\d{1,9})(?:\s|$)`)
	redirection = lazyregexp.New(`\s(?:\d?>|[|&;#]).*`)
)

// parseCommand reads a launcher's command line. One that leaves anything in doubt, such as a shell variable,
// gives a nil Command: it still marks the start of a run.
func parseCommand(line string) (command *Command, found bool) {
	line = redirection.ReplaceAllString(launch.FindString(line), "")
	if line == "" {
		return nil, false
	}
	if strings.ContainsAny(line, "$`\\{") || strings.Contains(line, " : ") { // a colon joins several programs
		return nil, true
	}
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil {
		return nil, true
	}
	for i, word := range words {
		if op := slices.Index(hcclPrograms[:], path.Base(word)); op >= 0 {
			command = &Command{Op: model.Op(op), DType: model.FP32}
			command.readLauncher(words[:i])
			if !command.readTest(words[i+1:]) {
				return nil, true
			}
			return command, true
		}
	}
	return nil, false
}

func (c *Command) readLauncher(words []string) {
	if match := rankCount.FindStringSubmatch(strings.Join(words, " ")); match != nil {
		c.Ranks, _ = strconv.Atoi(match[1]) // the pattern admits only a small number
	}
	for i, word := range words {
		if (word == "-genv" || word == "-env") && i+2 < len(words) && !strings.Contains(words[i+1], "=") {
			word = words[i+1] + "=" + words[i+2]
		}
		if v, err := env.ParseVar(word); err == nil && strings.HasPrefix(v.Name, "HCCL_") {
			c.Vars = append(c.Vars, v)
		}
	}
}

func (c *Command) readTest(words []string) (ok bool) {
	number := func(text string) (int, error) {
		value, err := strconv.ParseUint(text, 10, 31)
		return int(value), err
	}
	return readFlag(&c.PerServer, number, words, "-p", "--npus") &&
		readFlag(&c.Root, number, words, "-r", "--root") &&
		readFlag(&c.DType, model.ParseDType, words, "-d", "--datatype") &&
		readFlag(&c.Reduction, model.ParseReduction, words, "-o", "--op") &&
		readFlag(&c.Mode, parseAccelerator, words, "-a", "--accelerator") &&
		readFlag(&c.Symmetric, strconv.ParseBool, words, "-m") &&
		readFlag(&c.ZeroCopy, strconv.ParseBool, words, "-z", "--zero_copy") &&
		readFlag(&c.DeviceOnly, strconv.ParseBool, words, "-t", "--onlydevicetime")
}

// parseAccelerator reads a value of -a. With "default", the library's own choice applies, and not that of hccl_test.
func parseAccelerator(text string) (*env.Mode, error) {
	mode, known := map[string]env.Mode{
		"default": env.DefaultMode, "aicpu_ts": env.AICPU, "aiv": env.AIV, "aiv_only": env.AIV, "ccu_ms": env.CCUMS, "ccu_sched": env.CCUSched,
	}[text]
	if !known {
		return nil, strconv.ErrSyntax
	}
	return &mode, nil
}

// readFlag stores a flag's value if it is there, and reports false if the value cannot be read.
func readFlag[T any](into *T, parse func(string) (T, error), words []string, names ...string) bool {
	text, found := flagValue(words, names...)
	if !found {
		return true
	}
	var err error
	*into, err = parse(text)
	return err == nil
}

// flagValue finds the last value of a flag, written as "-d fp16", "-dfp16" or "--datatype=fp16".
func flagValue(words []string, names ...string) (value string, found bool) {
	for i, word := range words {
		for _, name := range names {
			rest, ok := strings.CutPrefix(word, name)
			switch {
			case ok && rest == "" && i+1 < len(words):
				value, found = words[i+1], true
			case ok && strings.HasPrefix(rest, "="):
				value, found = rest[1:], true
			case ok && len(name) == len("-d"):
				value, found = rest, true
			}
		}
	}
	return value, found
}
