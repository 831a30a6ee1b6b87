package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
	"hcclsim/scenarios"
	"hcclsim/topology"
)

const (
	workloadVersion = 1
	mostRanks       = 1 << 17
	largestMessage  = 4 * model.TiB
)

var (
	commonKeys = []string{"version", "name", "topology", "ranks"}
	listKeys   = []string{"calls", "groups"}
	jobKeys    = []string{"framework", "model", "parameters", "dtype", "parallel", "stage", "training", "serving", "buffers"}
)

// Names lists the embedded workloads, such as "ddp-2x8".
func Names() []string { return embeddedNames("workloads/*.yaml") }

// Open reads the file of that name or, if there is none, the embedded workload, whose ".yaml" may be left out.
// The product decides how a serving job moves tokens to its experts; Generic leaves that to the workload's own topology.
func Open(name string, product model.Product) (w Workload, embedded bool, err error) {
	info, err := os.Stat(name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing || err == nil && info.IsDir() {
		if data, err := scenarios.Jobs().ReadFile("workloads/" + strings.TrimSuffix(name, ".yaml") + ".yaml"); err == nil {
			w, err = parseWorkload(name, data, product)
			return w, true, err
		}
	}
	if missing {
		return w, false, input.Unknown("workload file or built-in workload", name, Names())
	}
	data, err := input.ReadText(name)
	if err != nil {
		return w, false, err
	}
	w, err = parseWorkload(name, data, product)
	return w, false, err
}

// workloadFile is a file being read, with what its common keys say.
type workloadFile struct {
	root         input.Node
	fields       input.Fields
	directory    string
	product      model.Product
	ranks        int // 0 if the file does not say
	clusterRanks int // of its topology, if it names one
}

func parseWorkload(file string, data []byte, product model.Product) (Workload, error) {
	root, err := input.ParseYAML(file, data)
	if err != nil {
		return Workload{}, err
	}
	fields := root.Fields(slices.Concat(commonKeys, listKeys, jobKeys)...)
	if version := fields.Get("version"); version.Int(1) > workloadVersion {
		version.Fail(&input.Error{Problem: "is newer than this hcclsim reads", Fix: fmt.Sprintf("use version %d", workloadVersion)})
	}
	f := workloadFile{root: root, fields: fields, directory: filepath.Dir(file), product: product, ranks: bounded(fields.Get("ranks"), 2, mostRanks)}
	w := Workload{Name: cmp.Or(fields.Get("name").Text(), strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))}
	w.Topology = f.readTopology()
	switch {
	case fields.Get("calls").Present():
		refuse(fields, "describes a job, and this file lists calls", jobKeys...)
		err = f.readCalls(&w)
	case fields.Get("training").Present() || fields.Get("serving").Present():
		refuse(fields, "belongs to a list of calls, and this file describes a job", listKeys...)
		err = f.readJob(&w)
	default:
		root.Fail(&input.Error{Problem: "is not a workload", Fix: "add `calls:`, `training:` or `serving:`"})
	}
	if err = cmp.Or(root.Err(), err, checkTraffic(file, w)); err != nil {
		return Workload{}, err
	}
	return w, nil
}

func (f *workloadFile) readTopology() string {
	node := f.fields.Get("topology")
	name := node.Text()
	if name == "" {
		return ""
	}
	if _, err := os.Stat(resolve(f.directory, name)); err == nil {
		name = resolve(f.directory, name)
	}
	spec, _, err := scenarios.OpenTopology(name)
	if err != nil {
		node.Fail(err)
		return ""
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		node.Fail(err)
		return ""
	}
	f.product, f.clusterRanks = cmp.Or(f.product, spec.Product), cluster.Ranks()
	return name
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

// bounded reads a whole number within limits. It is 0 if the node is absent.
func bounded(node input.Node, lowest, highest int) int {
	number := node.Int(lowest)
	if number > highest {
		node.Fail(&input.Error{Problem: fmt.Sprintf("%d is too large", number), Fix: fmt.Sprintf("use at most %d", highest)})
		return 0
	}
	return number
}

// refuse faults keys that would have no effect, so that none is silently ignored.
func refuse(fields input.Fields, problem string, keys ...string) {
	for _, key := range keys {
		if node := fields.Get(key); node.Present() {
			node.Fail(&input.Error{Problem: problem, Fix: "remove it"})
		}
	}
}

// megabytes reads a buffer size as HCCL_BUFFSIZE counts it.
func megabytes(node input.Node) model.Bytes { return model.Bytes(node.Int(1)) * model.MiB }
