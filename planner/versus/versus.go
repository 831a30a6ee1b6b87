// Package versus sets schedules side by side with what the library runs by default, each at the same costs.
package versus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hcclsim/algorithms"
	"hcclsim/algorithms/custom"
	"hcclsim/internal/input"
	"hcclsim/internal/lists"
	"hcclsim/model"
	"hcclsim/planner/predict"
)

// Role is where the schedules run.
type Role string

// The roles.
const (
	Level1 Role = "level1" // between the servers, inside HCCL's executor
	Bare   Role = "bare"   // over all the ranks, paying only for links
)

// ParseRole reads a role's name.
func ParseRole(text string) (Role, error) {
	known := []string{string(Level1), string(Bare)}
	if name := input.Match(text, known); name != "" {
		return Role(name), nil
	}
	return "", input.Unknown("role", text, known)
}

// Default is the name of what the library runs when it is given no schedule.
const Default = "default"

// Schedule is a built-in algorithm or a file's.
type Schedule struct {
	Name string `json:"name"`           // unique in a comparison
	Path string `json:"file,omitempty"` // absent for a built-in algorithm
	// How says in words how it was run.
	How       string            `json:"how"`
	Algorithm *custom.Algorithm `json:"-"`
}

// Comparison is the times of several schedules on the same calls.
type Comparison struct {
	// Role is level1 (between the servers, inside HCCL's executor) or bare (over all the ranks, paying only for links).
	Role Role `json:"as"`
	// Schedules starts with the library's default, if the product has a library.
	Schedules []Schedule `json:"schedules"`
	// Rows has one for each op and size.
	Rows []Row `json:"rows"`
	// Verdicts hold each file, or if there is none each schedule, against each of the others.
	Verdicts []Verdict `json:"verdicts"`
	Caveats  []string  `json:"caveats"`
}

// Row is one call under every schedule.
type Row struct {
	Op    model.Op    `json:"op"`
	Bytes model.Bytes `json:"bytes"`
	// Entries are in the order of the schedules.
	Entries []Entry `json:"entries"`
	// Fastest lists the schedules that no other beats by 3%.
	Fastest []string `json:"fastest"`
}

// Entry is one call under one schedule.
type Entry struct {
	Schedule string `json:"schedule"` // its name
	// Result is absent where the schedule cannot run.
	Result *predict.Prediction `json:"result,omitempty"`
	// NotRun then says why.
	NotRun string `json:"not_run,omitempty"`
}

// Compare times the request's calls under the library's default and under each schedule.
func Compare(ctx context.Context, p *predict.Predictor, request predict.Request, schedules []Schedule, role Role) (*Comparison, error) {
	contenders, err := enter(p, request.Settings, schedules, role)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Role: role, Verdicts: []Verdict{}}
	for _, contender := range contenders {
		c.Schedules = append(c.Schedules, contender.Schedule)
	}
	calls := request.Calls
	request.Calls, request.Runs = nil, nil
	var timed []*Entry
	for _, call := range calls {
		row := Row{Op: call.Op, Bytes: call.Bytes, Entries: make([]Entry, len(contenders))}
		for i, contender := range contenders {
			entry := &row.Entries[i]
			entry.Schedule = contender.Name
			run, err := contender.run(call)
			if entry.NotRun = whyNotRun(err); entry.NotRun != "" {
				continue
			} else if err != nil {
				return nil, err
			}
			timed, request.Calls, request.Runs = append(timed, entry), append(request.Calls, call), append(request.Runs, run)
		}
		c.Rows = append(c.Rows, row)
	}
	if err := c.needSome(); err != nil {
		return nil, err
	}
	if role == Bare {
		request.Schedule = string(Bare)
	}
	simulation, err := p.Simulate(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, entry := range timed {
		entry.Result = &simulation.Results[i]
	}
	c.Caveats = lists.AppendNew(simulation.Caveats, caveatsOf(contenders)...)
	c.judge()
	return c, nil
}

// notObeyed says that HCCL runs something other than what HCCL_ALGO names.
type notObeyed string

func (e notObeyed) Error() string { return string(e) }

// whyNotRun is empty unless the error leaves only this call out.
func whyNotRun(err error) string {
	_, noLevel1 := errors.AsType[*algorithms.NoLevel1](err)
	if _, replaced := errors.AsType[notObeyed](err); noLevel1 || replaced {
		return err.Error()
	}
	return ""
}

// needSome refuses a comparison in which none of the schedules that it is about can run.
func (c *Comparison) needSome() error {
	var reasons []string
	for _, row := range c.Rows {
		for _, subject := range c.subjects() {
			if row.Entries[subject].NotRun == "" {
				return nil
			}
			reasons = lists.AppendNew(reasons, row.Entries[subject].NotRun)
		}
	}
	return &input.Error{
		Field: "--schedule", Problem: strings.Join(reasons[:min(len(reasons), 2)], "; "),
		Fix: "try other sizes or another group, or compare the links' times alone with --as bare",
	}
}

// subjects are the indices of the files or, if there are none, of all the schedules that were asked for.
func (c *Comparison) subjects() (indices []int) {
	files := slices.ContainsFunc(c.Schedules, func(s Schedule) bool { return s.Algorithm != nil })
	for i, s := range c.Schedules {
		if s.Algorithm != nil || !files && s.Name != Default {
			indices = append(indices, i)
		}
	}
	return indices
}

func caveatsOf(contenders []contender) (caveats []string) {
	for _, c := range contenders {
		if c.standsIn {
			caveats = append(caveats, fmt.Sprintf("HCCL has no %s at level1, so no measurement covers it: it pays the costs of HCCL's own algorithms for its tasks.", c.Name))
		}
	}
	return caveats
}
