package hccl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/testenv"
	"hcclsim/model"
)

// Each test holds the library to one table of what HCCL's own code did: to the sample in testdata, and to the
// whole table where it is at hand.

func TestRecordedExecutors(t *testing.T) { holdTo(t, "selected", sameChoice) }

func TestRecordedCapture(t *testing.T) { holdTo(t, "capture", sameChoice) }

func TestRecordedAlgorithms(t *testing.T) {
	holdTo(t, "executed", func(row testenv.Row, c recordedCall) error {
		if err := sameChoice(row, c); err != nil || row["outcome"] != "ok" {
			return err
		}
		return sameAlgorithms(testenv.Must(c.library.Run(c.call, c.settings)), row["templates"])
	})
}

func TestRecordedReleases(t *testing.T) {
	columns := []string{"v8.5.0", "v9.0.0", "v9.1.0-beta.1", "v9.2.0-master"}
	holdTo(t, "releases", func(row testenv.Row, c recordedCall) error {
		var failing []model.Release
		for _, column := range columns {
			if row[column] == "refused" || strings.HasPrefix(row[column], "fails_in_executor") {
				failing = append(failing, testenv.Must(model.ParseRelease(column)))
			}
		}
		for _, column := range columns {
			release := testenv.Must(model.ParseRelease(column))
			run, err := c.library.Under(release).Run(c.call, c.settings)
			if refusal, refused := errors.AsType[*algorithms.Refusal](err); refused && slices.Equal(refusal.Releases, failing) {
				continue
			}
			if err != nil || run.Executor != row[column] {
				return errors.Join(fmt.Errorf("CANN %s gives %q", release, run.Executor), err)
			}
		}
		return nil
	})
}

// The tables of tasks and of traffic were recorded for the schedules, and add other layouts.
func TestRecordedExecutorsOfOtherTables(t *testing.T) {
	for _, file := range []string{"tasks.csv", "traffic.csv.gz"} {
		t.Run(file, func(t *testing.T) { holdToFile(t, testenv.Shared(t, "hccl-runs/"+file), sameChoice) })
	}
}

type rowCheck func(testenv.Row, recordedCall) error

func holdTo(t *testing.T, table string, check rowCheck) {
	t.Run("sample", func(t *testing.T) { holdToFile(t, "testdata/recorded/"+table+".csv", check) })
	t.Run("whole", func(t *testing.T) { holdToFile(t, testenv.Shared(t, "hccl-runs/"+table+".csv.gz"), check) })
}

func holdToFile(t *testing.T, path string, check rowCheck) {
	const mostShown = 10
	calls, checked, wrong := recordedCalls{}, 0, 0
	for i, row := range testenv.ReadCSV(t, path) {
		if row["capture"] == "with_reductions" {
			continue // aclGraphZeroCopyEnable is not modelled
		}
		c, err := calls.of(row)
		if err == nil {
			err = check(row, c)
		} else if row["outcome"] == "refused" {
			err = nil
		}
		if checked++; err != nil {
			if wrong++; wrong <= mostShown {
				t.Errorf("line %d: %v; HCCL: %v", i+2, err, row)
			}
		}
	}
	t.Logf("%d of %d rows match", checked-wrong, checked)
}

// sameChoice compares the executor and where it is expanded, or the refusal.
func sameChoice(row testenv.Row, c recordedCall) error {
	run, err := c.library.Run(c.call, c.settings)
	fails := row["outcome"] != "ok" && row["outcome"] != ""
	if fails != (err != nil) || !fails && (run.Executor != row["executor"] || run.Driver.String() != row["ran_as"]) {
		return errors.Join(fmt.Errorf("got %+v", run.Choice), err)
	}
	return nil
}

// templateWords tell an algorithm by the name of a template. The first that matches counts.
var templateWords = []struct{ word, algorithm string }{
	{"ahc", "AHC"}, {"nhr_v1", "NHR_V1"}, {"nhrv1", "NHR_V1"}, {"nhr", "NHR"}, {"_nb", "NB"}, {"pipeline", "pipeline"},
	{"_hd", "H-D_R"}, {"doubling", "H-D_R"}, {"pairwise", "pairwise"}, {"double_ring", ""}, {"db_ring", ""}, {"_ring", "ring"},
}

// sameAlgorithms compares the levels with the templates that HCCL instantiated. Those do not say at which
// level they ran, and level0 and AHC use ring, NHR and H-D_R as parts, so only the rest can be one too many.
func sameAlgorithms(run algorithms.Run, templates string) error {
	var used []string
	for template := range strings.FieldsSeq(templates) {
		for _, known := range templateWords {
			if strings.Contains(template, known.word) {
				used = append(used, known.algorithm)
				break
			}
		}
	}
	levels := []string{run.Level1, run.Level2}
	for i, level := range levels {
		// A full mesh has templates of many names, and level2's pipeline has none.
		untold := level == "" || level == "fullmesh" || i == 1 && level == "pipeline"
		if !untold && !slices.Contains(used, level) {
			return fmt.Errorf("got %+v, but HCCL ran no %s", run.Choice, level)
		}
	}
	for _, algorithm := range []string{"NB", "NHR_V1", "AHC", "pipeline"} {
		// HCCL instantiates level1's algorithm even for a level of one rank.
		if run.Level1 != "" && slices.Contains(used, algorithm) && !slices.Contains(levels, algorithm) {
			return fmt.Errorf("got %+v, but HCCL ran %s", run.Choice, algorithm)
		}
	}
	return nil
}
