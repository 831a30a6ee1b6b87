package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

// Names lists the embedded workloads, such as "ddp-2x8".
func Names() []string { return embeddedNames("workloads/*.yaml") }

// Open is OpenFile and then Build.
func Open(name string, product model.Product) (w Workload, embedded bool, err error) {
	f, embedded, err := OpenFile(name)
	if err == nil {
		w, err = f.Build(product)
	}
	return w, embedded, err
}

// OpenFile reads the file of that name or, if there is none, the embedded workload, whose ".yaml" may be left out.
func OpenFile(name string) (f *File, embedded bool, err error) {
	info, err := os.Stat(name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing || err == nil && info.IsDir() {
		if data, err := scenarios.Jobs().ReadFile("workloads/" + strings.TrimSuffix(name, ".yaml") + ".yaml"); err == nil {
			f, err = Parse(name, data)
			return f, true, err
		}
	}
	if missing {
		return nil, false, input.Unknown("workload file or built-in workload", name, Names())
	}
	data, err := input.ReadRaw(name)
	if err != nil {
		return nil, false, err
	}
	f, err = Parse(name, data)
	return f, false, err
}

// Parse decodes a workload file. Whether its keys go together is left to Build.
func Parse(file string, data []byte) (f *File, err error) {
	f = new(File)
	f.Source, err = input.DecodeYAML(file, data, f)
	return f, err
}

// TopologyPath is the name under which scenarios.OpenTopology finds the file's topology. It is empty if the file names none.
func (f *File) TopologyPath() string {
	beside := resolve(filepath.Dir(f.Source.File), f.Topology)
	if _, err := os.Stat(beside); err == nil && f.Topology != "" {
		return beside
	}
	return f.Topology
}

// Build checks the file and counts the calls of one step.
// The product decides how a serving job moves tokens to its experts; Generic leaves that to the file's own topology.
func (f *File) Build(product model.Product) (Workload, error) { return f.BuildOn(product, 0) }

// BuildOn is Build for a cluster of so many ranks, which stands in for the file's own topology.
// A file that gives neither `ranks` nor `dp` fills it.
func (f *File) BuildOn(product model.Product, ranks int) (Workload, error) {
	ownProduct, ownRanks, err := f.openTopology()
	clusterRanks := cmp.Or(ranks, ownRanks)
	if err := cmp.Or(f.Source.At(err, "topology"), f.checkKind()); err != nil {
		return Workload{}, err
	}
	var w Workload
	if f.has("calls") {
		w, err = f.buildCalls(cmp.Or(f.Ranks, clusterRanks))
	} else {
		w, err = f.buildJob(cmp.Or(product, ownProduct), clusterRanks)
	}
	file := f.Source.File
	if err := cmp.Or(err, checkTraffic(file, w)); err != nil {
		return Workload{}, err
	}
	w.FirstRanks = f.FirstRanks
	w.Name, w.Topology = cmp.Or(f.Name, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))), f.TopologyPath()
	return w, nil
}

// Filling is a copy of a training job whose DP takes all the ranks of the cluster that it is built on. Any other job is as it was.
func (f *File) Filling() *File {
	filling := *f
	if f.Training != nil || f.Parameters > 0 {
		filling.Ranks, filling.Parallel.DP = 0, 0
	}
	return &filling
}

func (f *File) openTopology() (product model.Product, ranks int, err error) {
	if f.Topology == "" {
		return model.Generic, 0, nil
	}
	spec, _, err := scenarios.OpenTopology(f.TopologyPath())
	if err != nil {
		return model.Generic, 0, err
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		return model.Generic, 0, err
	}
	return spec.Product, cluster.Ranks(), nil
}

func checkTraffic(file string, w Workload) error {
	if len(w.Communicators) == 0 {
		return &input.Error{File: file, Problem: "makes no collective call", Fix: "give it a group of at least two ranks"}
	}
	for _, c := range w.Communicators {
		for _, t := range c.Traffic {
			if t.Call.Bytes < 0 || t.Call.Bytes > largestMessage || t.Count < 0 {
				return &input.Error{
					File: file, Problem: fmt.Sprintf("the %s of group %s (%s) is larger than %s", t.Call.Op, c.Name, t.Source, largestMessage),
					Fix: "check the sizes, or split the model over more ranks",
				}
			}
		}
	}
	return nil
}
