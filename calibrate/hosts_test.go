package calibrate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hcclsim/internal/testenv"
	"hcclsim/planner/predict"
	"hcclsim/topology"
)

func placeText(t *testing.T, yaml, text string, hosts ...string) ([]Case, error) {
	t.Helper()
	m, err := Read([]string{testenv.WriteIn(t, t.TempDir(), "file", text)}, Defaults{}, nil)
	if err == nil && hosts != nil {
		err = m.NumberHosts(hosts)
	}
	if err != nil {
		return nil, err
	}
	return Place(testenv.Must(topology.Build(testenv.Must(topology.Parse("t.yaml", []byte(yaml))))), predict.Options{}, m.Points)
}

func TestRowsLieOnTheServersThatTheyName(t *testing.T) {
	for cell, want := range map[string]string{
		"8+3": "[24 25 64 65]", "3 + 8": "[24 25 64 65]", `"3,8"`: "[24 25 64 65]", "5": "[40 41 42 43]", "": "[0 1 2 3]",
		"3+3": "once", "3+9": "are 0 to 8", "a+b": "no number", "3-8": "no number", "1+2+3": "equally",
	} {
		cases, err := placeText(t, "product: a2\nservers: 9", "op,ranks,on_servers,bytes,time_us\nallreduce,4,"+cell+",1MiB,50\n")
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(cases[0].group.Layout().Ranks())
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", cell, got, want)
		}
	}
}

func pairLog(launcher string, time int) string {
	return fmt.Sprintf("%s ./bin/all_reduce_test -p 8 -w 5 -b 1G -e 1G\n"+
		"data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n1073741824 | %d | 50.0 | success\n", launcher, time)
}

func TestHostsOfLogsAreNumberedByAHostFile(t *testing.T) {
	hosts := []string{"n08", "n09.example", "n10"}
	for launcher, want := range map[string]ServerSet{
		"mpirun -n 16 -H n10:8,n08:8": {0, 2}, "mpirun -hosts N09,n10.example -n 16": {1, 2}, "srun -n 16 --nodelist=n[08-09]": {0, 1},
		"mpirun -n 8 --host n10:8,n08:8": {2}, "mpirun -n 16 -f hosts": nil, "srun -n 16 -w ./hosts": nil,
	} {
		cases, err := placeText(t, "product: a2\nservers: 3", pairLog(launcher, 20000), hosts...)
		if err != nil || !slices.Equal(cases[0].OnServers, want) {
			t.Errorf("%s: got %v, %v, want %v", launcher, cases, err, want)
		}
	}
	if _, err := placeText(t, "product: a2\nservers: 3", pairLog("mpirun -n 16 -H n10,n11", 20000), hosts...); !strings.Contains(fmt.Sprint(err), "n11") {
		t.Errorf("a host that the file lacks gave %v", err)
	}
}

func TestValidationNamesAPairThatIsSlowerThanTheOthers(t *testing.T) {
	text := ""
	for pair, time := range []int{20000, 20400, 24000, 19800} {
		text += pairLog(fmt.Sprintf("mpirun -n 16 -H a%d,b%d", pair, pair), time)
	}
	v := testenv.Must(Validate(t.Context(), testenv.Must(placeText(t, "product: a2\nservers: 8", text)), nil))
	if len(v.Slow) != 1 || v.Slow[0].Site != "a2+b2" || v.Slow[0].Ratio < 1.19 || v.Slow[0].Ratio > 1.21 {
		t.Errorf("got %v, want a2+b2 at 1.2", v.Slow)
	}
}
