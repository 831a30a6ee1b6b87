package scenarios

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed schedules/*.yaml
var schedules embed.FS

// ScheduleNames lists the embedded schedule files, such as "bruck4".
func ScheduleNames() []string {
	names, _ := fs.Glob(schedules, "schedules/*.yaml") // only a malformed pattern fails
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// Schedule finds the embedded schedule file of that name, whose ".yaml" may be left out.
func Schedule(name string) (File, bool) {
	name = strings.TrimSuffix(name, ".yaml") + ".yaml"
	text, err := schedules.ReadFile("schedules/" + name)
	return File{Name: name, Text: text, BuiltIn: true}, err == nil
}
