package profiletest

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"hcclsim/model"
	"hcclsim/scenarios/profile"
)

func (v view) trace() []byte {
	text := []byte("[\n" + `{"name": "process_name", "pid": 3089232352, "tid": 0, "args": {"name": "Communication"}, "ph": "M"}`)
	event := func(format string, args ...any) { text = fmt.Appendf(append(text, ",\n"...), format, args...) }
	for step := range v.steps {
		event(`{"ph": "X", "name": "ProfilerStep#%d", "pid": 1, "tid": 1, "ts": "%.3f", "dur": %.3f}`, step+1, float64(v.origin+model.Time(step)*v.Step), float64(v.Step))
	}
	for i, m := range v.groups {
		event(`{"name": "thread_name", "pid": 3089232352, "tid": %d, "args": {"name": %q}, "ph": "M"}`, 2*i, "Group "+m.Name+" Communication")
		for n, o := range m.ops() {
			start := float64(v.origin + o.Start)
			event(`{"name": %q, "pid": 3089232352, "tid": %d, "ts": "%.3f", "dur": %.3f, "args": {"connection_id": %d, "model id": 4294967295, `+
				`"data_type": %q, "alg_type": "MESH-RING", "count": %d}, "ph": "X"}`, o.name, 2*i, start, float64(o.Duration), n, o.dtype, o.count)
			if o.peer >= 0 {
				event(`{"name": "Notify_Wait", "pid": 3089232352, "tid": %d, "ts": "%.3f", "dur": 0.5, "args": {"src rank": %d, "dst rank": %d, `+
					`"size(Byte)": 0, "link type": "INVALID_TYPE"}, "ph": "X"}`, 2*i+1, start, m.place, o.peer)
			}
		}
	}
	return append(text, "\n]\n"...)
}

func (v view) communication() []byte {
	const (
		unused = `{"Transit Size(MB)": 0, "Transit Time(ms)": 0, "Bandwidth(GB/s)": 0, "Large Packet Ratio": 0, "Size Distribution": {}}`
		used   = `{"Transit Size(MB)": %.6[4]f, "Transit Time(ms)": %.6[3]f, "Bandwidth(GB/s)": 0, "Large Packet Ratio": 0, "Size Distribution": {}}`
		entry  = `%[1]q: {"Communication Time Info": {"Start Timestamp(us)": %.2[2]f, "Elapse Time(ms)": %.6[3]f, "Transit Time(ms)": 0, ` +
			`"Wait Time(ms)": 0, "Synchronization Time(ms)": 0, "Idle Time(ms)": %.6[3]f, "Wait Time Ratio": 0, "Synchronization Time Ratio": 0}, ` +
			`"Communication Bandwidth Info": {"RDMA": ` + unused + `, "HCCS": ` + used + `, "PCIE": ` + unused + `, "SDMA": ` + used + `, "SIO": ` + unused + `}}`
	)
	var messages, collectives []string
	for _, m := range v.groups {
		for _, o := range m.ops() {
			text := fmt.Sprintf(entry, fmt.Sprint(o.name, "@", profile.GroupHash(m.Name)), float64(v.origin+o.Start), float64(o.Duration)/1000, o.linkBytes/1e6)
			if o.peer >= 0 {
				messages = append(messages, text)
			} else {
				collectives = append(collectives, text)
			}
		}
	}
	first := "step"
	if v.steps > 0 {
		first = "step1"
	}
	text := fmt.Appendf(nil, `{%q: {"p2p": {%s}, "collective": {%s}}`, first, strings.Join(messages, ", "), strings.Join(collectives, ", "))
	for step := 2; step <= v.steps; step++ { // a Run does not say which step a call is in
		text = fmt.Appendf(text, `, "step%d": {"p2p": {}, "collective": {}}`, step)
	}
	return append(text, '}')
}

const tables = `
CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE ENUM_HCCL_DATA_TYPE (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE RANK_DEVICE_MAP (rankId INTEGER, deviceId INTEGER);
CREATE TABLE HOST_INFO (hostUid TEXT, hostName TEXT);
CREATE TABLE STEP_TIME (id INTEGER, startNs INTEGER, endNs INTEGER);
CREATE TABLE TASK (startNs INTEGER, endNs INTEGER, globalTaskId INTEGER);
CREATE TABLE COMMUNICATION_TASK_INFO (globalTaskId INTEGER, groupName INTEGER, srcRank INTEGER, dstRank INTEGER, size INTEGER, linkType INTEGER, opId INTEGER);
CREATE TABLE COMMUNICATION_OP (opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, groupName INTEGER, opId INTEGER PRIMARY KEY,
	relay INTEGER, retry INTEGER, dataType INTEGER, algType INTEGER, count NUMERIC, opType INTEGER);`

func nanoseconds(t model.Time) int64 { return int64(t)*1000 + int64((t-model.Time(int64(t)))*1000+0.5) }

func (v view) writeDatabase(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=synchronous(0)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	tx, err := db.Begin()
	if err != nil {
		return errors.Join(err, db.Close())
	}
	exec := func(statement string, args ...any) {
		if err == nil {
			_, err = tx.Exec(statement, args...)
		}
	}
	exec(tables)
	v.fill(exec)
	return errors.Join(err, tx.Commit(), db.Close())
}

// fill writes the calls last, so that a database that is cut short keeps their names.
func (v view) fill(exec func(statement string, args ...any)) {
	ids := map[[2]string]int{}
	id := func(table, text string) int {
		key := [2]string{table, text}
		if ids[key] == 0 {
			ids[key] = len(ids) + 1
			exec("INSERT INTO "+table+" VALUES (?, ?)", ids[key], text)
		}
		return ids[key]
	}
	exec("INSERT INTO RANK_DEVICE_MAP VALUES (?, 0)", v.rank)
	exec("INSERT INTO HOST_INFO VALUES ('1', ?)", v.Host)
	origin := nanoseconds(v.origin)
	for step := range int64(v.steps) {
		exec("INSERT INTO STEP_TIME VALUES (?, ?, ?)", step+1, origin+step*nanoseconds(v.Step), origin+(step+1)*nanoseconds(v.Step))
	}
	var calls [][]any
	for _, m := range v.groups {
		group := id("STRING_IDS", m.Name)
		for _, o := range m.ops() {
			start := origin + nanoseconds(o.Start)
			calls = append(calls, []any{id("STRING_IDS", o.name), start, start + nanoseconds(o.Duration), group, len(calls) + 1,
				id("ENUM_HCCL_DATA_TYPE", o.dtype), id("STRING_IDS", "MESH-RING"), int64(o.count)})
			if o.peer >= 0 {
				exec("INSERT INTO COMMUNICATION_TASK_INFO VALUES (?, ?, ?, ?, 0, 65535, ?)", len(calls), group, m.place, o.peer, len(calls))
			}
		}
	}
	for _, call := range calls {
		exec("INSERT INTO COMMUNICATION_OP VALUES (?, ?, ?, 0, ?, ?, 0, 0, ?, ?, ?, 0)", call...)
	}
}
