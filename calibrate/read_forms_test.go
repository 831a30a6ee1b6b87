package calibrate

import (
	"strings"
	"testing"

	"hcclsim/model"
)

func TestOrdinaryFormsGiveTheSamePoint(t *testing.T) {
	const ncclTable = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n" +
		"1048576 262144 float sum -1 1200.5 0.87 1.53 0 1200.5 0.87 1.53 0"
	prefixed := func(prefix string) string { return prefix + strings.ReplaceAll(ncclTable, "\n", "\n"+prefix) + "\n" }
	for name, text := range map[string]string{
		"German Excel":  "Messung\r\nOp;Ranks;Bytes;Time (us)\r\nAllReduce;8;1.048.576;1.200,5\r\n;;;\r\n",
		"GBK":           "op,ranks,bytes,time_us,\xb1\xb8\xd7\xa2\nall_reduce,8.0,1M,1200.5,\xbc\xaf\xc8\xba\n",
		"tabs and unit": "op\tranks\talgo\tbytes\ttime_us\rallreduce\t8\t\t1,048,576\t1200.5 µs\r",
		"joined":        "op,ranks,bytes,time_us\n\ufeffop,ranks,bytes,time_us\nallreduce,8,1048576,1200.5\n",
		"colours":       prefixed("\x1b[32m"),
		"timestamps":    prefixed("2026-05-01T10:00:00.5+08:00 [0] "),
		"pdsh":          prefixed("node-1: "),
	} {
		m, err := readText(t, text, Defaults{Op: new(model.AllReduce), Ranks: 8})
		if err != nil || len(m.Points) != 1 {
			t.Errorf("%s: got %+v, %v", name, m, err)
		} else if p := m.Points[0]; p.Op != model.AllReduce || p.Ranks != 8 || p.Bytes != model.MiB || p.Time != 1200.5 {
			t.Errorf("%s: got %+v", name, p)
		}
	}
}
