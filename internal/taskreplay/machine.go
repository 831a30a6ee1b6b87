package taskreplay

import "hcclsim/model"

// Machine is the costs of a replay. They are plausible, and were not measured.
type Machine struct {
	Notify    model.Time // a post over SDMA, or a wait for another rank once its flag is there
	Sync      model.Time // the same between a rank's streams
	Start     model.Time // of a copy, a read or a write, and of a post over RoCE
	Latency   model.Time // of flags, reads and writes over SDMA
	ServerHop model.Time // added to it between servers
	RoCE      model.Time // from the end of the writes before a post to its arrival

	Rates [model.LinkCount]model.Rate
	// Switched says that the HCCS rate is that of each rank's port, and not of each pair's link.
	Switched bool
	Inflow   model.Rate // of all HCCS and SIO into one rank; 0 for no limit
}

const gigabytes model.Rate = 1e9

// MachineOf gives A3's costs, or A2's for any other product.
func MachineOf(product model.Product) Machine {
	m := Machine{Notify: 1, Sync: 0.6, Start: 1, Latency: 1.5, RoCE: 7}
	m.Rates = [model.LinkCount]model.Rate{
		model.Memory: 730 * gigabytes, model.HCCS: 19 * gigabytes, model.PCIe: 19 * gigabytes, model.RoCE: 23.5 * gigabytes,
	}
	if product == model.A3 {
		m.Notify, m.Latency, m.ServerHop = 0.3, 0.7, 0.5
		m.Rates[model.HCCS], m.Rates[model.SIO] = 147*gigabytes, 157*gigabytes
		m.Switched, m.Inflow = true, 250*gigabytes
	}
	return m
}

// resource is one direction of a link. A port has anyRank at its other end.
type resource struct {
	link     model.Link // NoLink for a rank's inflow
	from, to int
}

const anyRank = -1

func (m *Machine) route(link model.Link, from, to int) []resource {
	route := []resource{{link, from, anyRank}, {link, anyRank, to}}
	if link == model.Memory || link == model.SIO || link == model.HCCS && !m.Switched {
		route = []resource{{link, from, to}}
	}
	if m.Inflow > 0 && (link == model.HCCS || link == model.SIO) {
		route = append(route, resource{model.NoLink, anyRank, to})
	}
	return route
}

// capacity is in bytes a microsecond.
func (m *Machine) capacity(r resource) float64 {
	rate := m.Rates[r.link]
	if r.link == model.NoLink {
		rate = m.Inflow
	}
	return float64(rate) * float64(model.Microsecond/model.Second)
}
