package engine

import "hcclsim/model"

// Load is how long the busiest resource of one kind of link would take to carry its bytes at full rate.
type Load struct {
	Phase    string // "" for the whole call
	Link     model.Link
	Resource int32 // in Network.Resources; the first, if several are as busy
	Busy     model.Time
}

// Loads returns the load of each kind of link that carries bytes: for the whole call, and then for each
// named phase. It needs no run, and is nil for a cost model that Run would reject.
func (r *Replay) Loads(costModel CostModel) []Load {
	m := r.engine.machines.get(r)
	defer r.engine.machines.put(m)
	if m.prices.set(r, costModel) != nil {
		return nil
	}
	m.onDemand.reset(r)
	var byPhase []Load
	whole, bytes := make([]float64, len(r.partition.pooled)), make([]float64, len(r.partition.pooled))
	for phase, name := range r.phases {
		clear(bytes)
		for pc := range r.ops {
			if step := &r.ops[pc]; step.kind == stepOp && int(step.phase) == phase {
				m.addBytes(step, bytes)
			}
		}
		for i, b := range bytes {
			whole[i] += b
		}
		if name != "" {
			byPhase = append(byPhase, m.busiest(name, bytes)...)
		}
	}
	return append(m.busiest("", whole), byPhase...)
}

// addBytes adds what all the turns of a step put on each resource.
func (m *machine) addBytes(step *op, bytes []float64) {
	turns := m.turnsOf(step)
	for _, l := range m.transfersOf(step) {
		t := m.tables[l.pattern]
		rows := m.onDemand.whole(t)
		for i, flow := range rows.flows {
			carried := turns * t.kinds[flow.kind].count * m.prices.terms[l.firstPrice+flow.kind].bytes
			for _, at := range t.route(rows, i) {
				bytes[at] += carried
			}
		}
	}
}

func (m *machine) busiest(phase string, bytes []float64) []Load {
	const tie = 1e-9
	var best [model.LinkCount]Load
	for class, resource := range m.partition.pooled {
		if bytes[class] == 0 || resource.Link == inflowLink {
			continue
		}
		load := Load{phase, resource.Link, m.partition.resources.first[class], model.Time(bytes[class] / m.prices.capacity(resource))}
		b := &best[resource.Link]
		if load.Busy > b.Busy*(1+tie) || load.Busy >= b.Busy*(1-tie) && load.Resource < b.Resource {
			*b = load
		}
	}
	var loads []Load
	for _, load := range best {
		if load.Busy > 0 {
			loads = append(loads, load)
		}
	}
	return loads
}

// Links lists the kinds of link that the schedule uses between ranks.
func (r *Replay) Links() []model.Link {
	var links []model.Link
	for link := model.Memory + 1; link < model.LinkCount; link++ {
		if r.links.has(link) {
			links = append(links, link)
		}
	}
	return links
}
