package main

import (
	"fmt"
	"testing"

	"hcclsim/internal/testenv"
)

func TestDiagnoseNamesTheSlowHostOfPairLogs(t *testing.T) {
	topo, before, after := writeFile(t, "t.yaml", "product: a2\nservers: 6\n"), t.TempDir(), t.TempDir()
	log := func(dir string, a, b, time int) string {
		return testenv.WriteIn(t, dir, fmt.Sprintf("%d-%d.log", a, b), fmt.Sprintf("mpirun -n 16 -H n%d:8,n%d:8 all_reduce_test -p 8\n"+
			"data_size(Bytes): | aveg_time(us): | alg_bandwidth(GB/s): | check_result:\n67108864 | %d | 60.0 | success\n", a, b, time))
	}
	var logs []string
	for a, time := range []int{1060, 1340, 1330, 1075, 1050, 1065} {
		log(before, a, (a+1)%6, 1060+a)
		logs = append(logs, log(after, a, (a+1)%6, time))
	}
	wantSaid(t, 0, "6 sound", "diagnose", "--topo", topo, before)
	wantSaid(t, 1, "n2 (server 2): was sound, now suspect", "diagnose", "--topo", topo, "--baseline", before, after)
	wantSaid(t, 1, "{rank: 24, link: roce", "diagnose", "--topo", topo, "--hostfile", writeFile(t, "hosts", "n5\nn4\nn3\nn2\nn1\nn0\n"), after)
	wantSaid(t, 0, "Give `hcclsim diagnose` the same arguments", append([]string{"validate", "--topo", topo}, logs...)...)
}
