package ranktable

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

const (
	a2Table     = "v1.0-a2-2x8.json"
	singleTable = "v1.0-a2-single-server.json"
	a3Table     = "v1.2-a3-2pods.json"
	rankList    = "v2.0-950-2x2.json"
	groupList   = "unversioned-910-groups.json"
)

func load(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func importText(t *testing.T, text string, product model.Product) Imported {
	t.Helper()
	table, err := Read("t.json", []byte(text), Options{Product: product})
	if err != nil {
		t.Fatal(err)
	}
	im, err := table.Import()
	if err != nil {
		t.Fatal(err)
	}
	return im
}

func TestGoodTablesImportExactly(t *testing.T) {
	for _, c := range []struct {
		name    string
		product model.Product
		want    string
	}{
		{a2Table, model.A2, "servers: 2\nranks_per_server: 8\n"},
		{singleTable, model.A2, "servers: 1\nranks_per_server: 4\n"},
		{a3Table, model.A3, "superpods: 2\nservers_per_superpod: 2\nranks_per_server: 2\n"},
		{rankList, model.Ascend950DT, "superpods: 1\nservers_per_superpod: 2\nranks_per_server: 2\n"},
		{groupList, model.Ascend910, "servers: 2\nranks_per_server: 2\n"},
	} {
		text := load(t, c.name)
		got := string(importText(t, text, c.product).YAML())
		if !IsRankTable([]byte(text)) || !strings.HasSuffix(got, c.want) || strings.Contains(got, "not exact") || strings.Contains(got, "## line") {
			t.Errorf("%s gives\n%s", c.name, got)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range []struct {
		name     string
		product  model.Product
		old, new string
		want     string
	}{
		{"bad-v1.0-number-for-string.json", model.Generic, "", "", "must be a string"},
		{"bad-v1.0-rank-gap.json", model.Generic, "", "", "leaves a gap"},
		{"bad-v1.2-server-without-pod.json", model.Generic, "", "", "super_pod_list: does not list this server"},
		{"bad-v2.0-string-for-number.json", model.Generic, "", "", "must be a number"},
		{a2Table, model.Ascend950PR, "", "", "accepts only version 2.0"},
		{rankList, model.A2, "", "", "is for Ascend 950"},
		{a2Table, model.A2, "completed", "initializing", "30 minutes"},
		{a2Table, model.A2, "device_ip", "ip", "device 0, device_ip: is missing"},
		{singleTable, model.A2, `"3"}`, `"3"},`, "t.json:12: is not JSON"},
		{singleTable, model.Ascend910, `"7"`, `"8"`, "t.json:11: server host-a, device 8, device_id"},
		{singleTable, model.A2, `"7"`, `"6"`, "device_id: 6 is already used"},
		{a3Table, model.A3, "198.51.100.20", "-.-.-.-", "server host-b, device 0, device_ip"},
		{a3Table, model.A3, "198.51.100.20", "2001:db8::1", "same family"},
		{a3Table, model.A3, `"16"`, `"1"`, "super_device_id: 1 is already used"},
		{a3Table, model.A3, `"server_count": "4"`, `"server_count": "3"`, "server_count: is 3"},
		{a3Table, model.A3, `"backup_device_ip": "198.51.100.11"`, `"backup_device_ip": "198.51.100.21"`, "other die"},
		{rankList, model.Ascend950DT, "IPV4", "IPv4", "upper case"},
		{rankList, model.Ascend950DT, `"net_layer": 1`, `"net_layer": 0`, "0 follows 0"},
		{rankList, model.Ascend950DT, `"local_id": 0`, `"local_id": 64`, "replaced_local_id: is missing"},
		{groupList, model.Ascend910, `"4"`, `"5"`, "device_count: is 5"},
	} {
		text := strings.Replace(load(t, c.name), c.old, c.new, 1)
		_, err := Read("t.json", []byte(text), Options{Product: c.product, Settings: env.Settings{Retry: env.Retry{L2: true}}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.name, c.new, err, c.want)
		}
	}
}

func TestInexactDevicesAreSaid(t *testing.T) {
	// Dies 3 and 4 are of different packages, but would be modelled as one.
	text := strings.Replace(load(t, singleTable), `"4"`, `"3"`, 1)
	if notes := importText(t, text, model.A3).Notes; len(notes) != 1 || !strings.Contains(notes[0], "[3, 5, 6, 7]") {
		t.Errorf("a3: %q", notes)
	}
	if notes := importText(t, text, model.A2).Notes; len(notes) != 0 {
		t.Errorf("any devices of a full mesh are alike, but got %q", notes)
	}
}

func TestUnequalTablesKeepEveryRanksPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var servers, superpods []string
		var want []topology.Place
		for superpod := range 1 + random.IntN(3) {
			var members []string
			for range 1 + random.IntN(3) {
				var devices []string
				for id := range 1 + random.IntN(16) {
					devices = append(devices, fmt.Sprintf(`{"device_id":"%d","rank_id":"%d","super_device_id":"%[2]d"}`, id, len(want)))
					want = append(want, topology.Place{Rank: len(want), Superpod: superpod, Server: len(servers), Device: id})
				}
				members = append(members, fmt.Sprintf(`{"server_id":"s%d"}`, len(servers)))
				servers = append(servers, fmt.Sprintf(`{"server_id":"s%d","device":[%s]}`, len(servers), strings.Join(devices, ",")))
			}
			superpods = append(superpods, fmt.Sprintf(`{"super_pod_id":"p%d","server_list":[%s]}`, superpod, strings.Join(members, ",")))
		}
		slices.Reverse(servers)
		text := fmt.Sprintf(`{"status":"completed","version":"1.2","server_list":[%s],"super_pod_list":[%s]}`, strings.Join(servers, ","), strings.Join(superpods, ","))
		spec, err := topology.Parse("t.yaml", importText(t, text, model.A3).YAML())
		if err != nil {
			t.Fatal(err)
		}
		cluster, err := topology.Build(spec)
		if err != nil || cluster.Ranks() != len(want) {
			t.Fatalf("%v for %s", err, text)
		}
		for rank, place := range want {
			if got := cluster.All().Place(rank); got != place {
				t.Fatalf("got %+v, want %+v", got, place)
			}
		}
	}
}

func TestDamagedTablesGiveLocatedFindings(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{a2Table, a3Table, rankList, groupList} {
		for range 200 {
			parts := strings.Split(load(t, name), `"`)
			parts[1+2*random.IntN(len(parts)/2)] = []string{"", "x", "-1", "64", "0"}[random.IntN(5)]
			for _, f := range Check("", []byte(strings.Join(parts, `"`)), Options{}) {
				if f.Line < 1 || f.Severity == model.Error && f.Fix == "" {
					t.Fatalf("%s: %+v", name, f)
				}
			}
		}
	}
}

func TestAFaultOfEveryDeviceIsReportedOnce(t *testing.T) {
	text := regexp.MustCompile(`"device_ip": *"[^"]*"`).ReplaceAllString(load(t, a2Table), `"device_ip": "-.-.-.-"`)
	found := Check("t.json", []byte(text), Options{Product: model.A2})
	if len(found) != 1 || found[0].Severity != model.Error || !strings.Contains(found[0].Message, "15 more entries") {
		t.Errorf("got %v", found)
	}
}
