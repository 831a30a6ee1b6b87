package ranktable

import (
	"cmp"
	"slices"

	"hcclsim/model"
)

const (
	longestServerID   = 64
	longestSuperpodID = 127
)

// readServers reads versions 1.0 and 1.2.
func (r *reader) readServers(top entry) {
	entries, ids := top.entries("server_list", 1, anyCount), map[string]entry{}
	if len(entries) > 0 {
		top.count("server_count", len(entries), "servers", optional)
	}
	for i, e := range entries {
		e.server = e.label("server_id", i)
		s := &server{entry: e, id: e.name("server_id", longestServerID)}
		if s.id != "" {
			claim(ids, s.id, e, model.Error, "server_id")
		}
		r.readDevices(s, e.entries("device", 1, anyCount), required)
		r.table.servers = append(r.table.servers, s)
	}
	switch {
	case !top.has("super_pod_list"):
	case r.table.Version != versionSuperpod:
		top.report(model.Warning, "super_pod_list", `write "version": "1.2"`, "is read only in version 1.2")
	case r.rules.version == "" || r.rules.version == versionSuperpod:
		r.readSuperpods(top)
	}
}

func (r *reader) readDevices(s *server, entries []entry, rankID presence) {
	hostPorts := map[int]entry{}
	for i, e := range entries {
		e.device = e.label("device_id", i)
		d := &device{entry: e, id: e.integer("device_id", 0, r.rules.largestDevice, required), rank: unknown}
		if rankID == required {
			d.rank = e.integer("rank_id", 0, anyCount, required)
		}
		e.integer("device_port", 1, largestPort, optional)
		e.integer("device_vnic_port", 1, largestPort, optional)
		if port := e.integer("host_port", 1, largestPort, optional); port != unknown {
			claim(hostPorts, port, e, model.Warning, "host_port")
		}
		s.devices = append(s.devices, d)
	}
}

func (r *reader) readSuperpods(top entry) {
	servers, ids := map[string]*server{}, map[string]entry{}
	for _, s := range r.table.servers {
		servers[s.id] = s
	}
	superpods := top.entries("super_pod_list", 1, anyCount)
	for i, superpod := range superpods {
		if id := superpod.name("super_pod_id", longestSuperpodID); id != "" {
			claim(ids, id, superpod, model.Error, "super_pod_id")
		}
		readMembers(superpod, superpod.label("super_pod_id", i), servers)
	}
	for _, s := range r.table.servers {
		if len(superpods) > 0 && s.id != "" && servers[s.id].superpod == "" {
			s.report(model.Error, "super_pod_list", "add its server_id to a superpod's server_list", "does not list this server")
		}
	}
}

func readMembers(superpod entry, name string, servers map[string]*server) {
	superDevices := map[int]entry{}
	for i, member := range superpod.entries("server_list", 1, anyCount) {
		member.server = member.label("server_id", i)
		id := member.name("server_id", longestServerID)
		switch s := servers[id]; {
		case id == "":
		case s == nil:
			member.report(model.Error, "server_id", "name a server of the top-level server_list", "superpod %s lists a server that the table lacks", name)
		case s.superpod != "":
			member.report(model.Error, "server_id", "list each server once", "is already in superpod %s", s.superpod)
		default:
			s.superpod = name
			for _, d := range s.devices {
				if sdid := d.integer("super_device_id", 0, largestSuperDevice, required); sdid != unknown {
					claim(superDevices, sdid, d.entry, model.Error, "super_device_id")
				}
			}
		}
	}
}

const largestSuperDevice = 1<<32 - 1

// readGroups reads the old template. Several containers may share a server.
func (r *reader) readGroups(top entry) {
	groups, servers := top.entries("group_list", 1, anyCount), map[string]*server{}
	carriesRanks := presence(top.has("deploy_mode"))
	for _, group := range groups {
		instances, devices := group.entries("instance_list", 1, anyCount), 0
		for i, e := range instances {
			e.server = e.label("server_id", i)
			id := e.name("server_id", longestServerID)
			if servers[id] == nil {
				servers[id] = &server{entry: e, id: id}
				r.table.servers = append(r.table.servers, servers[id])
			}
			entries := e.entries("devices", 1, anyCount)
			if carriesRanks == required {
				inheritRank(e, entries)
			}
			r.readDevices(servers[id], entries, carriesRanks)
			devices += len(entries)
		}
		group.count("instance_count", len(instances), "instances", !carriesRanks)
		group.count("device_count", devices, "devices", !carriesRanks)
	}
	if len(groups) > 0 {
		top.count("group_count", len(groups), "groups", required)
	}
	if carriesRanks == optional {
		r.numberRanks(top)
	}
}

// inheritRank lets an instance of one device carry that device's rank_id.
func inheritRank(instance entry, devices []entry) {
	if len(devices) == 1 && instance.has("rank_id") && !devices[0].has("rank_id") {
		devices[0].fields["rank_id"] = instance.fields["rank_id"]
	}
}

func (r *reader) numberRanks(top entry) {
	slices.SortStableFunc(r.table.servers, func(a, b *server) int { return cmp.Compare(a.id, b.id) })
	for _, s := range r.table.servers {
		slices.SortStableFunc(s.devices, func(a, b *device) int { return cmp.Compare(a.id, b.id) })
	}
	for rank, d := range r.table.devices() {
		d.rank = rank
	}
	top.report(model.Note, "", "", "this template has no rank_id: ranks are taken in the order of server_id, then device_id (inferred)")
}
