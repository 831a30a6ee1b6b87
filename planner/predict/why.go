package predict

import (
	"context"
	"fmt"

	"hcclsim/internal/engine"
	"hcclsim/internal/schedule"
	"hcclsim/model"
	"hcclsim/topology"
)

// Why says where a call's time goes.
type Why struct {
	// Phases and Launch add up to the time.
	Phases []Phase `json:"phases"`
	// Launch is the device's start-up, and any wait for the host or for the last rank.
	Launch  model.Time `json:"launch_us"`
	BoundBy Constraint `json:"bound_by"`
	Busiest *LinkLoad  `json:"busiest_link,omitempty"` // the link that needs longest for its bytes
	// Links has the busiest link of each kind.
	Links []LinkLoad `json:"links"`
	// TightestCut names the ranks whose links set the physical limit.
	TightestCut string `json:"tightest_cut,omitempty"`
}

// Phase is a named part of a call, over all its loops.
type Phase struct {
	Name    string     `json:"name"`
	Time    model.Time `json:"time_us"`
	Busiest *LinkLoad  `json:"busiest_link,omitempty"`
}

// LinkLoad is how long a link needs for the bytes that the schedule puts on it.
type LinkLoad struct {
	Link model.Link `json:"link"`
	Name string     `json:"name"`
	Busy model.Time `json:"busy_us"` // how long the link needs for its bytes
	// Utilisation is Busy as a share of the call's steps. Only Why.Links have it.
	Utilisation float64 `json:"utilisation,omitempty"`
}

// Constraint is what most of a call's time goes to.
type Constraint string

// The constraints.
const (
	boundByBandwidth Constraint = "bandwidth"
	boundByLatency   Constraint = "latency"
	boundByLaunch    Constraint = "launch"
	boundByHost      Constraint = "host"
)

func (p *Predictor) why(ctx context.Context, prepared *Prepared, times Times) (Why, error) {
	loads := prepared.replay.Loads(prepared.costModel(&p.basis.Costs))
	why := Why{Phases: []Phase{}, Launch: times.Total - times.Execution, Busiest: p.busiest(loads, "")}
	why.Links = []LinkLoad{}
	for _, load := range loads {
		if load.Phase == "" {
			link := p.linkLoad(load)
			if times.Execution > 0 {
				link.Utilisation = float64(link.Busy / times.Execution)
			}
			why.Links = append(why.Links, link)
		}
	}
	var moving model.Time
	for _, phase := range times.phases {
		if phase.Busiest = p.busiest(loads, phase.Name); phase.Busiest != nil {
			moving += min(phase.Time, phase.Busiest.Busy)
		}
		why.Phases = append(why.Phases, phase)
	}
	if bound, cut := p.tightestCut(prepared.call); bound > 0 {
		why.TightestCut = p.cutName(cut)
	}
	var err error
	why.BoundBy, err = p.constraint(ctx, prepared, times, moving)
	return why, err
}

// constraint is given the time that the links alone need for the bytes.
func (p *Predictor) constraint(ctx context.Context, prepared *Prepared, times Times, moving model.Time) (Constraint, error) {
	device := prepared.launch.time(times.Execution, &p.basis.Costs, model.Device)
	waitsForHost := times.Total > device && times.Total == prepared.launch.hostPeriod(&p.basis.Costs)
	if waitsForHost || times.Total > 2*device {
		return boundByHost, nil
	}
	if prepared.launch.setsPace(times.Execution, &p.basis.Costs) {
		return boundByLaunch, nil
	}
	if 2*moving < device && prepared.launch.driver != model.NoDriver {
		// A flow's own cap can hold it far below its link's rate, which only a replay shows.
		bytesOnly := withoutWaits{prepared.costModel(&p.basis.Costs)}
		if most, known := prepared.replay.Ceiling(bytesOnly); known && 2*most < device {
			return boundByLatency, nil
		}
		result, err := prepared.replay.Run(ctx, bytesOnly)
		if err != nil {
			return "", err
		}
		moving = result.Time
	}
	if moving > 0 && 2*moving >= device {
		return boundByBandwidth, nil
	}
	return boundByLatency, nil
}

// withoutWaits leaves only the time that bytes take to move.
type withoutWaits struct{ engine.CostModel }

func (t withoutWaits) Price(transfer *schedule.Transfer, path engine.Path) engine.Price {
	price := t.CostModel.Price(transfer, path)
	price.Wait = 0
	return price
}

// busiest is the most loaded link of a phase, or of the whole call for "". It is nil if no bytes move.
func (p *Predictor) busiest(loads []engine.Load, phase string) *LinkLoad {
	var most engine.Load
	for _, load := range loads {
		if load.Phase == phase && load.Busy > most.Busy {
			most = load
		}
	}
	if most.Busy == 0 {
		return nil
	}
	return new(p.linkLoad(most))
}

func (p *Predictor) linkLoad(load engine.Load) LinkLoad {
	return LinkLoad{Link: load.Link, Name: p.network.ResourceName(load.Resource), Busy: load.Busy}
}

func (p *Predictor) cutName(cut topology.Cut) string {
	first, last := p.group.Place(cut.First).Rank, p.group.Place(cut.First+cut.Count-1).Rank
	if first == last {
		return fmt.Sprintf("rank %d", first)
	}
	return fmt.Sprintf("a %s (ranks %d to %d)", cut.Kind, first, last)
}
