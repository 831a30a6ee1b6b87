package vary

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, want := range map[string][]Axis{
		"servers=2,4 servers=8":                  {{"servers", []string{"2", "4", "8"}}},
		"servers_per_superpod=[4,4],[2,6]":       {{"servers_per_superpod", []string{"[4,4]", "[2,6]"}}},
		"HCCL_BUFFSIZE=unset,400 cann=8.5":       {{"HCCL_BUFFSIZE", []string{"unset", "400"}}, {"cann", []string{"8.5"}}},
		"HCCL_X=L1:0,L2:0 HCCL_X=L1:1,L2:1":      {{"HCCL_X", []string{"L1:0,L2:0", "L1:1,L2:1"}}},
		"servers":                                nil,
		"servers=2,,4":                           nil,
		"servers=2,2":                            nil,
		"servers=2 superpods=2":                  nil,
		"servers=1,2,3,4,5 cann=8.5,9.0,9.1,9.2": nil,
	} {
		axes, err := Parse(strings.Fields(line))
		if (err != nil) != (want == nil) || err == nil && !reflect.DeepEqual(axes, want) {
			t.Errorf("%s gives %v, %v; want %v", line, axes, err, want)
		}
	}
}
