package profile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hcclsim/internal/input"
)

const (
	traceName         = "trace_view.json"
	communicationName = "communication.json"
	matrixName        = "communication_matrix.json"
	metadataName      = "profiler_metadata.json"
	outputFolder      = "ASCEND_PROFILER_OUTPUT"
	msprofFolder      = "mindstudio_profiler_output"
)

// The limits of a search for profiles.
const (
	mostProfiles = 1 << 14
	mostFolders  = 100_000
	deepest      = 6
)

var (
	databaseName = regexp.MustCompile(`(?i)^(?:ascend_(?:pytorch|mindspore)_profiler(?:_(\d+))?|msprof_\d+)\.db$`)
	anyTraceName = regexp.MustCompile(`(?i)^(?:trace_view|msprof_\d+)\.json$`)
	infoName     = regexp.MustCompile(`(?i)^profiler_info_(\d+)\.json$`)
)

// rankFiles is one rank's profile. The paths of missing files are empty.
type rankFiles struct {
	folder           string
	sources          []source // of calls, in order of preference
	matrix, metadata string
	infos            []string // profiler_info_<rank>.json
}

type source struct {
	path string
	read func(context.Context, *recording) error
}

// Holds reports whether a path is a profile, or a folder with one somewhere below it.
func Holds(path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case info.IsDir():
		found, _, _ := locate([]string{path})
		return len(found) > 0
	case strings.EqualFold(filepath.Ext(path), ".db") || anyTraceName.MatchString(info.Name()):
		return true
	case !info.Mode().IsRegular() || !strings.EqualFold(filepath.Ext(path), ".json"):
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(decoded(file), 4096))
	return isCommunication(info.Name()) || slices.ContainsFunc([]string{`"ph"`, `"traceEvents"`}, func(key string) bool { return bytes.Contains(head, []byte(key)) })
}

func isCommunication(name string) bool {
	return strings.HasPrefix(strings.ToLower(name), "communication")
}

func notExported(folder string) error {
	return &input.Error{File: folder, Problem: "holds no " + traceName + ", " + communicationName + " or profiler's database",
		Fix: "if the raw PROF_* folder is there, export it with torch_npu.profiler.profiler.analyse(profiler_path=DIR)"}
}

// search finds the profiles below some paths.
type search struct {
	found  []rankFiles
	faults []error         // of folders on the way
	seen   map[string]bool // so that a link leads nowhere twice
}

func locate(paths []string) (found []rankFiles, faults []error, err error) {
	s := search{seen: map[string]bool{}}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, input.Unreadable(path, err)
		}
		if !info.IsDir() {
			s.addFile(path)
			continue
		}
		before, again := len(s.found), s.seen[realPath(rankFolder(path))]
		if s.walk(path, 0); len(s.found) > mostProfiles || len(s.seen) > mostFolders {
			return s.found, nil, &input.Error{File: path, Problem: fmt.Sprintf("holds more than %d profiles or %d folders", mostProfiles, mostFolders),
				Fix: "give the folder of one run"}
		}
		if len(s.found) == before && !again {
			s.faults = append(s.faults, notExported(path))
		}
	}
	return s.found, s.faults, nil
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// first reports whether this is the first visit to a path.
func (s *search) first(path string) bool {
	path = realPath(path)
	again := s.seen[path]
	s.seen[path] = true
	return !again
}

// addFile takes a file that the user named, whatever it is called, with the metadata and the matrix that lie beside it.
func (s *search) addFile(path string) {
	files, name := filesIn(rankFolder(filepath.Dir(path))), filepath.Base(path)
	files.sources = []source{{path, readTrace}}
	switch {
	case strings.EqualFold(filepath.Ext(name), ".db"):
		files.sources[0].read = readDatabase
	case strings.EqualFold(name, matrixName):
		files.sources[0] = source{filepath.Join(filepath.Dir(path), communicationName), readCommunication}
	case isCommunication(name):
		files.sources[0].read = readCommunication
	}
	if s.first(files.sources[0].path) {
		s.found = append(s.found, files)
	}
}

func isOutput(name string) bool { return strings.EqualFold(name, outputFolder) || name == msprofFolder }

// rankFolder is the folder itself, or the one above if that is where the profiler puts its output.
func rankFolder(folder string) string {
	if absolute, err := filepath.Abs(folder); err == nil && isOutput(filepath.Base(absolute)) {
		return filepath.Join(folder, "..")
	}
	return folder
}

func (s *search) walk(folder string, depth int) {
	if folder = rankFolder(folder); len(s.seen) > mostFolders || !s.first(folder) {
		return
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		s.faults = append(s.faults, input.Unreadable(folder, err))
		return
	}
	files := filesIn(folder)
	exported := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isOutput(e.Name()) })
	if len(files.sources) > 0 || exported || len(files.infos) > 0 {
		s.found = append(s.found, files.split()...)
	}
	if exported || len(files.infos) > 0 || depth == deepest {
		return
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && isFolder(path) {
			s.walk(path, depth+1)
		}
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// filesIn lists what a rank's folder and its output folder hold. A database is quickest to read, and communication.json has no sizes.
func filesIn(folder string) rankFiles {
	files := rankFiles{folder: folder}
	var databases, traces, tables []source
	for places := []string{folder}; len(places) > 0; places = places[1:] {
		entries, _ := os.ReadDir(places[0]) // what cannot be listed is reported as missing
		for _, entry := range entries {
			switch name, path := entry.Name(), filepath.Join(places[0], entry.Name()); {
			case isOutput(name) && places[0] == folder:
				places = append(places, path)
			case entry.IsDir():
			case databaseName.MatchString(name):
				databases = append(databases, source{path, readDatabase})
			case anyTraceName.MatchString(name):
				traces = append(traces, source{path, readTrace})
			case strings.EqualFold(name, communicationName):
				tables = append(tables, source{path, readCommunication})
			case strings.EqualFold(name, matrixName):
				files.matrix = path
			case strings.EqualFold(name, metadataName):
				files.metadata = path
			case infoName.MatchString(name):
				files.infos = append(files.infos, path)
			}
		}
	}
	files.sources = slices.Concat(databases, traces, tables)
	return files
}

// split parts a folder into which the databases of several ranks were copied.
func (f rankFiles) split() []rankFiles {
	var ranks []rankFiles
	for _, s := range f.sources {
		if numberIn(databaseName, s.path) != unknown {
			ranks = append(ranks, rankFiles{folder: f.folder, sources: []source{s}})
		}
	}
	if len(ranks) < 2 {
		return []rankFiles{f}
	}
	return ranks
}

// numberIn reads the rank that a pattern's group finds in a path's last element.
func numberIn(pattern *regexp.Regexp, path string) int {
	if parts := pattern.FindStringSubmatch(filepath.Base(path)); parts != nil {
		return natural([]byte(parts[1]), mostRanks-1)
	}
	return unknown
}
