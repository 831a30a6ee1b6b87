package hccl

import (
	"fmt"
	"strings"
	"testing"

	"hcclsim/algorithms"
	"hcclsim/internal/schedule/verify"
	"hcclsim/model"
	"hcclsim/model/env"
	"hcclsim/topology"
)

func groupOf(yaml string, size, stride int) (*topology.Group, error) {
	spec, err := topology.Parse("test.yaml", []byte(yaml))
	if err != nil {
		return nil, err
	}
	cluster, err := topology.Build(spec)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return cluster.All(), nil
	}
	return cluster.Group(size, stride)
}

func open(t testing.TB, yaml string) *library {
	t.Helper()
	group, err := groupOf(yaml, 0, 0)
	if err != nil {
		t.Fatal(err)
	}
	opened, err := New(group)
	if err != nil {
		t.Fatal(err)
	}
	return opened.(*library)
}

func shape(product string, superpods, servers, ranks any) string {
	if product != "a3" {
		return fmt.Sprintf("{product: %q, servers: %v, ranks_per_server: %v}", product, servers, ranks)
	}
	return fmt.Sprintf("{product: a3, superpods: %v, servers_per_superpod: %v, ranks_per_server: %v}", superpods, servers, ranks)
}

// settingsOf parses NAME=VALUE items without the HCCL_ prefix. Items with an empty value are skipped.
func settingsOf(product model.Product, items ...string) (env.Settings, error) {
	var vars []env.Var
	for _, item := range items {
		if name, value, _ := strings.Cut(item, "="); value != "" {
			vars = append(vars, env.Var{Name: "HCCL_" + name, Value: value})
		}
	}
	settings, _, err := env.Parse(product, vars)
	return settings, err
}

func prove(run algorithms.Run, call model.Call, ranks int) error {
	return verify.Check(run.Schedule(), verify.GoalOf(call, ranks))
}
