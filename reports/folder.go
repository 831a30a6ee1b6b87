package reports

import (
	"bytes"
	"runtime"

	"golang.org/x/sync/errgroup"

	"hcclsim/internal/atomicfile"
	"hcclsim/reports/chart"
)

// Origin is what made a report.
type Origin struct {
	Version string
	// Command is the command line, as a shell would read it.
	Command string
}

// PageName is the name of the web page in a report's folder.
const PageName = "index.html"

// CheckFolder reports what would stop WriteFolder, as far as is known before the work is done.
func CheckFolder(dir string) error {
	return atomicfile.CheckReport(dir, PageName, dataName(CSV), dataName(JSON))
}

// WriteFolder writes a report as a web page that works alone, with its plots and data beside it.
// It replaces an earlier report, and writes nothing if any other file is in the way.
func WriteFolder(dir string, origin Origin, report Report) error {
	d := documentOf(report)
	files, err := drawFigures(d.figures())
	if err != nil {
		return err
	}
	for _, format := range []Format{CSV, JSON} {
		var data bytes.Buffer
		if err := Write(&data, format, report); err != nil {
			return err
		}
		files = append(files, atomicfile.File{Name: dataName(format), Data: data.Bytes()})
	}
	html, err := d.html(origin)
	if err != nil {
		return err
	}
	return atomicfile.WriteReport(dir, append(files, atomicfile.File{Name: PageName, Data: html}))
}

func dataName(format Format) string { return "data." + string(format) }

// drawFigures gives each figure its SVG, and returns the files of all.
func drawFigures(figures []*figure) ([]atomicfile.File, error) {
	files := make([]atomicfile.File, 2*len(figures))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range figures {
		group.Go(func() (err error) {
			if f.svg, err = chart.SVG(f.chart); err != nil {
				return err
			}
			png, err := chart.PNG(f.chart)
			files[2*i] = atomicfile.File{Name: f.name + ".svg", Data: f.svg}
			files[2*i+1] = atomicfile.File{Name: f.name + ".png", Data: png}
			return err
		})
	}
	return files, group.Wait()
}
