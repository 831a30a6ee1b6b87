package calibrate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"hcclsim/calibrate/logs"
	"hcclsim/internal/input"
)

// ServerSet is some servers, by their ascending numbers in the topology.
type ServerSet []int

// String is the form of the column on_servers.
func (s ServerSet) String() string {
	numbers := make([]string, len(s))
	for i, server := range s {
		numbers[i] = strconv.Itoa(server)
	}
	return strings.Join(numbers, "+")
}

func parseServerSet(cell string) (set ServerSet, err error) {
	const fix = "give the servers' numbers in the topology, counted from 0, as in 3+8"
	for _, word := range strings.FieldsFunc(cell, func(r rune) bool { return r == '+' || r == ';' || r == ',' || unicode.IsSpace(r) }) {
		server, err := input.Count(word, 0)
		if err != nil {
			return nil, &input.Error{Problem: fmt.Sprintf("%q is no number of a server", word), Fix: fix}
		}
		set = append(set, server)
	}
	slices.Sort(set)
	if len(set) == 0 || len(slices.Compact(slices.Clone(set))) < len(set) {
		return nil, &input.Error{Problem: fmt.Sprintf("%q does not name each of its servers once", cell), Fix: fix}
	}
	return set, nil
}

// Where says which servers a run was made on, as far as its file tells.
type Where struct {
	OnServers ServerSet `json:"on_servers,omitempty"` // by their number in the topology
	Hosts     []string  `json:"hosts,omitempty"`      // as a log names them
}

// addHosts gives the rows and failures of a log, which start at these indices, the hosts that it names.
func (m *Measurements) addHosts(text []byte, firstPoint, firstFailure int) {
	hosts := logs.FindHosts(text)
	for i := firstPoint; i < len(m.Points); i++ {
		p := &m.Points[i]
		names := hosts.At(p.Line)
		if p.Servers > 0 && p.Servers <= len(names) { // a launcher fills one host after another
			p.Hosts = names[:p.Servers]
		} else if p.Servers == 0 && len(names) > 0 && p.Ranks%len(names) == 0 {
			p.Hosts = names
		}
	}
	for i := firstFailure; i < len(m.Failed); i++ {
		m.Failed[i].Hosts = hosts.At(m.Failed[i].Line)
	}
}

// NameServer records the host that a server is.
func (m *Measurements) NameServer(server int, host string) {
	if m.Names == nil {
		m.Names = map[int]string{}
	}
	m.Names[server] = host
}

// NumberHosts puts the runs that name their hosts on those servers. The names are in the topology's order.
func (m *Measurements) NumberHosts(names []string) error {
	numbers := map[string]int{}
	for server, name := range names {
		m.NameServer(server, name)
		if _, taken := numbers[shortHost(name)]; taken {
			numbers[shortHost(name)] = -1
		} else {
			numbers[shortHost(name)] = server
		}
	}
	for server, name := range names {
		numbers[strings.ToLower(name)] = server
	}
	return m.eachRun(func(w *Where, file string, line int) error {
		if w.OnServers != nil {
			return nil
		}
		for _, host := range w.Hosts {
			server, known := numbers[strings.ToLower(host)]
			if !known {
				server, known = numbers[shortHost(host)]
			}
			if !known || server < 0 || slices.Contains(w.OnServers, server) {
				return &input.Error{
					File: file, Line: line, Field: "--hostfile", Problem: fmt.Sprintf("has no line of its own for %q, on which this ran", host),
					Fix: "list every server as the logs name it, in the topology's order",
				}
			}
			w.OnServers = append(w.OnServers, server)
		}
		slices.Sort(w.OnServers)
		return nil
	})
}

// shortHost drops a name's domain, and leaves an address whole.
func shortHost(name string) string {
	short, _, _ := strings.Cut(strings.ToLower(name), ".")
	if _, err := strconv.Atoi(short); err == nil {
		return name
	}
	return short
}

var digits = regexp.MustCompile(`\d+`)

// UnnumberedHosts lists the hosts that logs name and that have no number yet, with node2 before node10.
func (m *Measurements) UnnumberedHosts() (names []string) {
	keys := map[string]string{}
	_ = m.eachRun(func(w *Where, _ string, _ int) error { // it never fails
		for _, host := range w.Hosts {
			if _, seen := keys[host]; !seen && w.OnServers == nil {
				names = append(names, host)
				keys[host] = digits.ReplaceAllStringFunc(host, func(number string) string { return fmt.Sprintf("%20s", number) })
			}
		}
		return nil
	})
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(keys[a], keys[b]) })
	return names
}

func (m *Measurements) eachRun(visit func(w *Where, file string, line int) error) error {
	for i := range m.Points {
		if err := visit(&m.Points[i].Where, m.Points[i].File, m.Points[i].Line); err != nil {
			return err
		}
	}
	for i := range m.Failed {
		if err := visit(&m.Failed[i].Where, m.Failed[i].File, m.Failed[i].Line); err != nil {
			return err
		}
	}
	return nil
}

// Site names where a point was measured: its servers, or else its hosts, or else its file.
func (p *Point) Site() string {
	switch {
	case len(p.OnServers) == 1:
		return "server " + p.OnServers.String()
	case len(p.OnServers) > 1:
		return "servers " + p.OnServers.String()
	case len(p.Hosts) > 0:
		return strings.Join(slices.Sorted(slices.Values(p.Hosts)), "+")
	}
	return p.File
}
