// Package campaign measures a cluster. It designs a set of benchmark runs from the topology, starts them
// through the site's launcher, and keeps their logs in a folder that a fit can read.
package campaign

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hcclsim/calibrate"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Campaign is a list of runs, in the order in which they start.
type Campaign struct {
	Benchmark string `json:"benchmark"`
	Product   string `json:"product"`
	// Release is that under whose rules the runs were chosen, if it is recorded.
	Release model.Release `json:"cann,omitzero"`
	Runs    []Run         `json:"runs"`
}

// Placement is Ranks/Servers ranks, Stride apart from FirstDevice, on each of Servers servers.
// Those are the topology's first, unless a run names others.
type Placement struct {
	Ranks       int `json:"ranks"`
	Servers     int `json:"servers"`
	Stride      int `json:"stride"`
	FirstDevice int `json:"first_device,omitempty"`
}

func (p Placement) perServer() int { return p.Ranks / p.Servers }

// deviceNumbers lists the devices that each server uses.
func (p Placement) deviceNumbers() []int {
	devices := multiples(p.perServer(), p.Stride)
	for i := range devices {
		devices[i] += p.FirstDevice
	}
	return devices
}

func multiples(count, step int) []int {
	list := make([]int, count)
	for i := range list {
		list[i] = i * step
	}
	return list
}

// devices is deviceNumbers with commas between.
func (p Placement) devices() string {
	var devices []string
	for _, number := range p.deviceNumbers() {
		devices = append(devices, strconv.Itoa(number))
	}
	return strings.Join(devices, ",")
}

// Sweep is Count sizes, each Factor times the one before.
type Sweep struct {
	First  model.Bytes `json:"first_bytes"`
	Factor model.Bytes `json:"factor"`
	Count  int         `json:"count"`
}

// Last is the largest size.
func (s Sweep) Last() model.Bytes { return s.size(s.Count - 1) }

func (s Sweep) size(index int) model.Bytes {
	size := s.First
	for range index {
		size *= s.Factor
	}
	return size
}

// Run is one start of a benchmark, with all that its output leaves unsaid.
type Run struct {
	Name    string   `json:"name"` // of its log, without folder or extension
	Purpose string   `json:"purpose"`
	Repeat  int      `json:"repeat"` // from 1
	Op      model.Op `json:"op"`
	Placement
	// A survey's runs name their servers, and start together with the others of their round, which counts from 1.
	OnServers calibrate.ServerSet `json:"on_servers,omitempty"`
	Round     int                 `json:"round,omitempty"`
	DType     model.DType         `json:"dtype"`
	Env       predict.Variables   `json:"env"` // the tuning variables; all others of their kind were unset
	Timing    model.Timing        `json:"timing"`
	Sizes     Sweep               `json:"sizes"`
	// Predicted is one call's time at each size, by the costs that were known beforehand.
	Predicted []model.Time `json:"predicted_us"`
	// Attempts are the starts that hcclsim made. A script records none.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Log is the path of the output of the start that succeeded, and empty until one has.
	Log string `json:"-"`
}

// Attempt is one start of a run.
type Attempt struct {
	Began   time.Time `json:"began"`
	Seconds float64   `json:"seconds"`
	Command []string  `json:"command"`
	Log     string    `json:"log"` // within the folder
	Problem string    `json:"problem,omitempty"`
}

// UnmarshalJSON reads the names that the model's types write.
func (r *Run) UnmarshalJSON(data []byte) error {
	type plain Run
	named := struct {
		*plain
		Op     string `json:"op"`
		DType  string `json:"dtype"`
		Timing string `json:"timing"`
	}{plain: (*plain)(r)}
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	var opErr, dtypeErr, timingErr error
	r.Op, opErr = model.ParseOp(named.Op)
	r.DType, dtypeErr = model.ParseDType(named.DType)
	r.Timing, timingErr = model.ParseTiming(named.Timing)
	return cmp.Or(opErr, dtypeErr, timingErr)
}

// id is equal for campaigns that measure the same things, whatever was predicted and however far they got.
func (c *Campaign) id() string {
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, c.Benchmark, c.Product) // a hash takes every write
	for _, r := range c.Runs {                        // a survey's names hold its rounds and servers
		_, _ = fmt.Fprintf(hash, "%s %v {%d %d %d} %v %q %v %d\n", r.Name, r.Op, r.Ranks, r.Servers, r.Stride, r.DType, r.Env.Sorted(), r.Timing, r.Sizes)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
