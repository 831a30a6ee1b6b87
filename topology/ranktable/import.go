package ranktable

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hcclsim/internal/input"
	"hcclsim/topology"
)

// Imported is the topology of a table.
type Imported struct {
	Spec topology.Spec
	// Notes say what was assumed, and where the topology differs from the table.
	Notes []string
}

// Import derives the topology of a table that was read for a product. Links keep the product's figures.
func (t *Table) Import() (Imported, error) {
	if rulesOf(t.product).version == "" {
		return Imported{}, &input.Error{File: t.file, Problem: "a rank table does not name its product", Fix: "give an Ascend product, as in --product a3"}
	}
	shape := topology.ServerShapeOf(t.product)
	im := Imported{Spec: topology.Spec{Product: t.product, Source: input.Source{File: t.file}}}
	for _, warning := range t.Warnings {
		im.note("line %d: %v", warning.Line, warning)
	}
	servers := t.servers
	if t.Version == version950 {
		servers = im.splitIntoMeshes(servers, shape)
	}
	for _, s := range servers {
		if len(s.devices) > shape.MaxRanks {
			return Imported{}, &input.Error{
				File: t.file, Line: s.line, Field: "server " + s.server, Fix: "check --product; an A2 server of 16 is a2-box16",
				Problem: fmt.Sprintf("%d devices do not fit in a server of %v", len(s.devices), t.product),
			}
		}
		im.Spec.RanksPerServer = append(im.Spec.RanksPerServer, len(s.devices))
	}
	im.Spec.RanksPerServer = oneIfEqual(im.Spec.RanksPerServer)
	im.countServers(t, servers)
	im.compareDevices(servers)
	if !slices.IsSortedFunc(t.devices(), func(a, b *device) int { return a.rank - b.rank }) {
		im.note("not exact: the topology numbers ranks server by server, so its rank numbers, and any --group, differ from the table's")
	}
	_, err := topology.Build(im.Spec)
	return im, err
}

func (im *Imported) note(format string, args ...any) {
	im.Notes = append(im.Notes, fmt.Sprintf(format, args...))
}

// splitIntoMeshes cuts an instance that is too large for a server, such as a rack, by local_id.
func (im *Imported) splitIntoMeshes(instances []*server, shape topology.ServerShape) []*server {
	var servers []*server
	for _, instance := range instances {
		if len(instance.devices) <= shape.MaxRanks {
			servers = append(servers, instance)
			continue
		}
		meshes := map[int]*server{}
		for _, d := range instance.devices {
			index := d.id / shape.Span
			if meshes[index] == nil {
				meshes[index] = &server{entry: instance.entry, id: instance.id, superpod: instance.superpod}
				servers = append(servers, meshes[index])
			}
			meshes[index].devices = append(meshes[index].devices, d)
		}
		im.note("not exact: instance %s has %d ranks, and becomes %d servers of one mesh each; direct links between them are left out",
			instance.server, len(instance.devices), len(meshes))
	}
	return servers
}

func (im *Imported) countServers(t *Table, servers []*server) {
	if version := rulesOf(t.product).version; version == versionServers || len(servers) == 1 {
		im.Spec.Servers = len(servers)
		return
	}
	var sizes []int
	for i, s := range servers {
		if i == 0 || s.superpod != servers[i-1].superpod || s.superpod == "" && s.id != servers[i-1].id {
			sizes = append(sizes, 0)
		}
		sizes[len(sizes)-1]++
	}
	im.Spec.Superpods, im.Spec.ServersPerSuperpod = len(sizes), oneIfEqual(sizes)
	switch {
	case t.Version == version950:
		im.note("assumed: an instance of layer 0 is a server, and one of the next layer without host NICs is a superpod; the driver's topology file is not read")
	case servers[0].superpod == "":
		im.note("assumed: the table lists no superpods, so each server is one of its own and they talk over RoCE; if they share one, use version 1.2 with a super_pod_list")
	}
}

// compareDevices names the servers whose devices are not linked as a server's first devices are.
func (im *Imported) compareDevices(servers []*server) {
	shape := topology.ServerShapeOf(cmp.Or(rulesOf(im.Spec.Product).linkedAs, im.Spec.Product))
	inexact := slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return s.linkedLikeFirstDevices(shape.Span) })
	if len(inexact) == 0 {
		return
	}
	var ids []int
	for _, d := range inexact[0].devices {
		ids = append(ids, d.id)
	}
	im.note("not exact on %d of %d servers: server %s uses devices %s in rank order, but is modelled with devices 0 to %d. "+
		"Devices are linked in sets of %d, so some pairs get another link than they really have",
		len(inexact), len(servers), inexact[0].server, yamlCounts(ids), len(ids)-1, shape.Span)
}

func (s *server) linkedLikeFirstDevices(span int) bool {
	for i, a := range s.devices {
		for j, b := range s.devices[:i] {
			if (a.id/span == b.id/span) != (i/span == j/span) {
				return false
			}
		}
	}
	return true
}

func oneIfEqual(counts []int) []int {
	if slices.Min(counts) == slices.Max(counts) {
		return counts[:1]
	}
	return counts
}

// YAML is the topology file, with the notes as comments.
func (im Imported) YAML() []byte {
	lines := []string{"## From the rank table " + input.Printable(im.Spec.Source.File) + ".", "## A table gives no link speeds or switches, so the product's defaults apply."}
	for _, note := range im.Notes {
		lines = append(lines, "## "+note)
	}
	lines = append(lines, "version: 1", "product: "+im.Spec.Product.String())
	if im.Spec.Superpods == 0 {
		lines = append(lines, "servers: "+strconv.Itoa(im.Spec.Servers))
	} else {
		lines = append(lines, "superpods: "+strconv.Itoa(im.Spec.Superpods), "servers_per_superpod: "+yamlCounts(im.Spec.ServersPerSuperpod))
	}
	return []byte(strings.Join(append(lines, "ranks_per_server: "+yamlCounts(im.Spec.RanksPerServer), ""), "\n"))
}

func yamlCounts(counts []int) string {
	if len(counts) == 1 {
		return strconv.Itoa(counts[0])
	}
	return strings.ReplaceAll(fmt.Sprint(counts), " ", ", ")
}
