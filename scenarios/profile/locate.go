package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hcclsim/internal/input"
)

const (
	traceName    = "trace_view.json"
	metadataName = "profiler_metadata.json"
	outputFolder = "ASCEND_PROFILER_OUTPUT"
	textExport   = "export the profile as text (export_type), which writes " + outputFolder + "/" + traceName
)

// findTrace returns the trace that path means: itself, or the one in a rank's folder.
func findTrace(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", input.Unreadable(path, err)
	case !info.IsDir() && strings.EqualFold(filepath.Ext(path), ".db"):
		return "", &input.Error{File: path, Problem: "is a database export, which is not read", Fix: textExport}
	case !info.IsDir():
		return path, nil
	}
	if trace := traceIn(path); trace != "" {
		return trace, nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", input.Unreadable(path, err)
	}
	var ranks []string
	for _, entry := range entries {
		if folder := filepath.Join(path, entry.Name()); traceIn(folder) != "" {
			ranks = append(ranks, folder)
		}
	}
	switch len(ranks) {
	case 0:
		return "", &input.Error{File: path, Problem: "holds no " + traceName, Fix: textExport}
	case 1:
		return traceIn(ranks[0]), nil
	}
	return "", &input.Error{File: path, Problem: fmt.Sprintf("holds %d profiles", len(ranks)), Fix: "give one rank's folder, such as " + ranks[0]}
}

func traceIn(folder string) string {
	return firstFile(filepath.Join(folder, outputFolder, traceName), filepath.Join(folder, traceName))
}

// findMetadata returns the metadata beside a trace or in its rank's folder, or "" if there is none.
func findMetadata(trace string) string {
	folder := filepath.Dir(trace)
	places := []string{filepath.Join(folder, metadataName)}
	if absolute, err := filepath.Abs(folder); err == nil && filepath.Base(absolute) == outputFolder {
		places = append(places, filepath.Join(folder, "..", metadataName))
	}
	return firstFile(places...)
}

func firstFile(paths ...string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}
