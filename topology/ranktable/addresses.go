package ranktable

import (
	"net/netip"
	"slices"
	"strings"

	"hcclsim/model"
)

// family requires all addresses of one field to be IPv4, or all IPv6, like the first.
type family struct{ first netip.Addr }

func (f *family) check(e entry, key string, address netip.Addr) {
	if !f.first.IsValid() {
		f.first = address
	}
	if len(e.reader.table.servers) > 1 && address.Is4() != f.first.Is4() {
		e.report(model.Error, key, "use IPv4 throughout, or IPv6", "%v is not of the same family as %v", address, f.first)
	}
}

// checkAddresses covers every version but 2.0.
func (r *reader) checkAddresses(top entry) {
	retry := r.rules.version == versionSuperpod && len(r.table.servers) > 1 && (r.Settings.Retry.L1 || r.Settings.Retry.L2)
	var hosts family
	for _, s := range r.table.servers {
		if !s.filled("host_ip") {
			if retry {
				s.report(model.Warning, "host_ip", "add the host's address", "is missing, so there is no operator retry")
			}
		} else if v := s.field("host_ip", text, optional); v != nil {
			if address, ok := s.address("host_ip", v.text); ok {
				hosts.check(s.entry, "host_ip", address)
			}
		}
		if retry && r.Settings.Retry.L2 && r.table.spansSuperpods() {
			s.checkBackups()
		}
	}
	if r.checkDeviceAddresses() {
		top.report(model.Note, "", "compare device_ip with each server's /etc/hccn.conf", "an address that is well formed but stale cannot be found offline")
	}
}

// checkDeviceAddresses also says whether the server has any.
func (r *reader) checkDeviceAddresses() bool {
	var devices family
	seen, perDevice, superpods := map[netip.Addr]entry{}, 0, r.table.spansSuperpods()
	for _, s := range r.table.servers {
		severity, reason := r.needsDeviceIP(s, superpods)
		for _, d := range s.devices {
			if !d.filled("device_ip") && reason != "" {
				d.report(severity, "device_ip", "add the address that `hccn_tool -i DEVICE -ip -g` shows", "is missing, but %s", reason)
			}
			v := d.field("device_ip", text, optional)
			if v == nil || v.text == "" {
				continue
			}
			written := strings.Split(v.text, ",")
			if perDevice == 0 {
				perDevice = len(written)
			} else if len(written) != perDevice {
				d.report(model.Error, "device_ip", "give every device as many", "lists %d addresses, but the first device lists %d", len(written), perDevice)
			}
			for _, one := range written {
				if address, ok := d.address("device_ip", one); ok {
					devices.check(d.entry, "device_ip", address)
					claim(seen, address, d.entry, model.Error, "device_ip")
				}
			}
		}
	}
	return len(seen) > 0
}

// needsDeviceIP gives an empty reason if the server's devices can do without.
func (r *reader) needsDeviceIP(s *server, superpods bool) (model.Severity, string) {
	switch need := r.rules.deviceIP; {
	case len(r.table.servers) == 1 && r.Settings.IntraRoCE:
		return model.Error, "HCCL_INTRA_ROCE_ENABLE=1 needs it"
	case len(r.table.servers) == 1:
	case need == always:
		return model.Error, "several servers need it"
	case need == unlessHostIP && !s.filled("host_ip"):
		return model.Error, "several servers need it, unless host_ip is given"
	case superpods:
		return model.Warning, "RoCE between superpods needs it; the table loads, and link setup fails"
	case need == acrossSuperpods && r.Settings.NoInterHCCS:
		return model.Warning, "HCCL_INTER_HCCS_DISABLE=TRUE needs it; the table loads, and link setup fails"
	case need == perhaps && s.superpod == "":
		return model.Warning, "several servers need it on most products"
	}
	return model.Note, ""
}

func (t *Table) spansSuperpods() bool {
	return slices.ContainsFunc(t.servers, func(s *server) bool { return s.superpod != t.servers[0].superpod })
}

// checkBackups checks what L2 retry reads: each die names the NIC of the same NPU's other die.
func (s *server) checkBackups() {
	for _, d := range s.devices {
		port := d.integer("backup_device_port", 1, largestPort, optional)
		if !d.filled("backup_device_ip") {
			d.report(model.Warning, "backup_device_ip", "add the other die's device_ip", "is missing, so the table names no NIC for retry to move to")
			continue
		}
		v := d.field("backup_device_ip", text, optional)
		if v == nil {
			continue
		}
		backup, ok := d.address("backup_device_ip", v.text)
		at := slices.IndexFunc(s.devices, func(other *device) bool { return other.id == d.id^1 })
		if !ok || at < 0 {
			continue
		}
		other := s.devices[at]
		if own, err := netip.ParseAddr(other.written("device_ip")); err == nil && own != backup {
			d.report(model.Error, "backup_device_ip", "write "+own.String(), "%v is not the address of this NPU's other die, device %d", backup, other.id)
		}
		if port != unknown && d.written("backup_device_port") == other.written("device_port") {
			d.report(model.Error, "backup_device_port", "use another port", "%d is the device_port of the other die", port)
		}
	}
}

func (e entry) written(key string) string {
	if v := e.fields[key]; v != nil {
		return v.text
	}
	return ""
}
