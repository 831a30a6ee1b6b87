package retry

import (
	"hcclsim/internal/input"
	"hcclsim/model"
)

// Fault is what is wrong during an outage. It decides what the port check sees.
type Fault string

// The faults.
const (
	PortDown Fault = "port" // one die's port is down
	NPUDown  Fault = "npu"  // the ports of both dies are down
	PathDown Fault = "path" // the ports stay up, and traffic is lost beyond them
)

// ParseFault reads a fault's name.
func ParseFault(text string) (Fault, error) {
	if fault := Fault(text); fault == PortDown || fault == NPUDown || fault == PathDown {
		return fault, nil
	}
	return "", input.Unknown("fault", text, []string{string(PortDown), string(NPUDown), string(PathDown)})
}

// ParseLink reads the name of a link that joins servers.
func ParseLink(text string) (model.Link, error) {
	link, err := model.ParseLink(text)
	if err == nil && link != model.RoCE && link != model.HCCS {
		err = &input.Error{Problem: "retry covers links between servers, and " + link.String() + " is not one on A3", Fix: "use roce or hccs"}
	}
	return link, err
}

// Outage is one failure of one rank's link.
type Outage struct {
	Link  model.Link `json:"link"` // unless given, the one between the group's farthest ranks
	Fault Fault      `json:"fault"`
	Rank  int        `json:"rank"`   // within the group
	At    model.Time `json:"at_us"`  // from the op's start
	For   model.Time `json:"for_us"` // how long it lasts
}

// Outages is a kind of outage that hits the group's ranks at random.
type Outages struct {
	Link   model.Link `json:"link"`
	Fault  Fault      `json:"fault"`
	PerDay float64    `json:"per_day"` // over the whole group
	Mean   model.Time `json:"mean_us"`
	// Fixed outages all last Mean. Otherwise their lengths are exponential.
	Fixed bool `json:"fixed"`
}
