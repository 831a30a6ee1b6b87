package ranktable

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/model"
)

// The limits of version 2.0.
const (
	mostRanks       = 65536
	spareID         = 64
	mostLayers      = 8
	mostAddresses   = 24
	mostPorts       = 16
	longestPort     = 32
	longestInstance = 1024
)

const hostNIC = "d2h"

var (
	netTypes = []string{"TOPO_FILE_DESC", "CLOS", "1DMESH", "2DMESH", "A3_SERVER", "A2_AX_SERVER"}
	eid      = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)
)

// network is one instance of one layer.
type network struct {
	layer    int
	instance string
}

// rankReader reads version 2.0, in which a server is the ranks that share a network at layer 0.
type rankReader struct {
	*reader
	servers   map[string]*server
	addresses map[network]int // how many the network's first rank has
}

func (r *reader) readRanks(top entry) {
	entries := top.entries("rank_list", 1, mostRanks)
	if len(entries) > 0 {
		top.count("rank_count", len(entries), "ranks", required)
	}
	if v := top.field("detour", text, optional); v != nil && v.text != "true" && v.text != "false" {
		top.report(model.Error, "detour", `write "true" or "false"`, "%q is not allowed", v.text)
	}
	ranks := rankReader{reader: r, servers: map[string]*server{}, addresses: map[network]int{}}
	for i, e := range entries {
		if levels := e.fields["level_list"]; levels != nil && len(levels.items) > 0 {
			e.server = levels.items[0].label("net_instance_id", i)
		}
		e.device = e.label("device_id", i)
		ranks.readRank(e)
	}
	r.checkLocalIDs()
}

func (r rankReader) readRank(e entry) {
	d := &device{entry: e, rank: e.integer("rank_id", 0, anyCount, required), id: e.integer("local_id", 0, spareID, required)}
	e.integer("device_id", 0, spareID, required)
	e.integer("device_port", 1, largestPort, optional)
	e.integer("host_port", 1, largestPort, optional)
	id, superpod := r.readLevels(e)
	s := r.servers[id]
	if s == nil {
		s = &server{entry: e, id: id, superpod: superpod}
		r.servers[id], r.table.servers = s, append(r.table.servers, s)
	}
	if s.superpod != superpod {
		e.report(model.Warning, "level_list", "give the ranks of one instance the same networks above it",
			"joins network %q, but the instance's first rank joins %q", superpod, s.superpod)
	}
	s.devices = append(s.devices, d)
}

// readLevels gives the rank's lowest network, and the next one that does not go through the host's NIC.
func (r rankReader) readLevels(rank entry) (server, superpod string) {
	last := unknown
	for i, level := range rank.entries("level_list", 1, mostLayers) {
		at := network{level.integer("net_layer", 0, mostLayers-1, required), level.name("net_instance_id", longestInstance)}
		switch {
		case at.layer == unknown:
		case at.layer <= last:
			level.report(model.Error, "net_layer", "list the layers in rising order, each once", "%d follows %d", at.layer, last)
		case i == 0 && at.layer != 0:
			level.report(model.Warning, "net_layer", "add layer 0", "starts at %d, but HCCL's guide starts at 0", at.layer)
		}
		last = max(last, at.layer)
		checkNetType(level, at.layer)
		if throughHost := r.readAddresses(level, at); i == 0 {
			server = at.instance
		} else if superpod == "" && !throughHost {
			superpod = input.Printable(at.instance)
		}
	}
	return server, superpod
}

func checkNetType(level entry, layer int) {
	level.field("net_attr", text, optional)
	switch v := level.field("net_type", text, optional); {
	case v == nil:
	case !slices.Contains(netTypes, v.text):
		level.report(model.Error, "net_type", "use TOPO_FILE_DESC or CLOS", "%q is no type of network", v.text)
	case layer == 0 && v.text != netTypes[0]:
		level.report(model.Warning, "net_type", "use TOPO_FILE_DESC", "HCCL's guide does not allow %s at layer 0", v.text)
	}
}

// readAddresses says whether the level goes through the host's NIC.
func (r rankReader) readAddresses(level entry, at network) (throughHost bool) {
	addresses := level.entries("rank_addr_list", 0, mostAddresses)
	if count, seen := r.addresses[at]; !seen {
		r.addresses[at] = len(addresses)
	} else if count != len(addresses) {
		level.report(model.Error, "rank_addr_list", "give the ranks of one instance as many",
			"has %d addresses, but the first rank of %q has %d", len(addresses), at.instance, count)
	}
	for _, address := range addresses {
		checkTypedAddress(address)
		address.field("plane_id", text, optional)
		throughHost = slices.Contains(readPorts(address), hostNIC) || throughHost
	}
	return throughHost
}

func checkTypedAddress(e entry) {
	addressType, written := e.field("addr_type", text, required), e.field("addr", text, required)
	if addressType == nil || written == nil {
		return
	}
	ip, _ := netip.ParseAddr(written.text) // the zero address is of neither family
	fitting := map[string]bool{"EID": eid.MatchString(written.text), "IPV4": ip.Is4(), "IPV6": ip.Is6()}
	upper := strings.ToUpper(addressType.text)
	switch fits, known := fitting[upper]; {
	case !known:
		e.report(model.Error, "addr_type", "use EID, IPV4 or IPV6", "%q is no type of address", addressType.text)
	case upper != addressType.text:
		e.report(model.Error, "addr_type", fmt.Sprintf(`write "addr_type": %q`, upper), "%q must be in upper case", addressType.text)
	case !fits:
		e.report(model.Error, "addr", "correct it or its addr_type; an EID is 32 hex digits", "%q is not an %s address", written.text, upper)
	}
}

func readPorts(e entry) []string {
	v := e.field("ports", list, required)
	if v == nil {
		return nil
	}
	var ports []string
	if len(v.items) == 0 || len(v.items) > mostPorts {
		e.report(model.Error, "ports", fmt.Sprintf("list 1 to %d", mostPorts), "has %d entries", len(v.items))
		return nil
	}
	for _, port := range v.items {
		switch {
		case port.kind != text || port.text == "" || len(port.text) > longestPort:
			e.report(model.Error, "ports", `write each as "die/port" or "d2h"`, "holds an entry that is not a string of 1 to %d bytes", longestPort)
		case slices.Contains(ports, port.text):
			e.report(model.Error, "ports", "list each once", "lists %q twice", port.text)
		}
		ports = append(ports, port.text)
	}
	return ports
}

// checkLocalIDs also moves a spare device to the position of the one that it replaces.
func (r *reader) checkLocalIDs() {
	spares := map[int]entry{}
	for _, s := range r.table.servers {
		ids := map[int]entry{}
		for _, d := range s.devices {
			if d.id != unknown && d.id != spareID {
				claim(ids, d.id, d.entry, model.Error, "local_id")
			}
		}
		for _, d := range s.devices {
			if d.id != spareID {
				continue
			}
			claim(spares, spareID, d.entry, model.Error, "local_id")
			if d.id = d.integer("replaced_local_id", 0, spareID-1, required); d.id != unknown {
				claim(ids, d.id, d.entry, model.Error, "replaced_local_id")
			}
		}
	}
}
