package profile

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver, in pure Go

	"hcclsim/internal/input"
	"hcclsim/model"
)

// database is a profile that was exported as SQLite. Its tables and columns vary with the release.
type database struct {
	*recording
	conn    *sql.Conn
	columns map[string]bool // as TABLE.column
	texts   map[int64][]byte
	dtypes  map[int64][]byte
	groups  map[int64]*stream     // by the id of the name
	oneWay  map[int64]recordPlace // sends and receives, by opId
}

type recordPlace struct {
	stream *stream
	index  int
}

// readDatabase reads a database export. After a fault, the recording has the calls that came before it.
func readDatabase(ctx context.Context, into *recording) error {
	absolute, err := filepath.Abs(into.path)
	if err == nil {
		var file *os.File // SQLite's own refusal does not give the reason
		if file, err = os.Open(absolute); err == nil {
			err = file.Close()
		}
	}
	if err != nil {
		return input.Unreadable(into.path, err)
	}
	d := database{recording: into, columns: map[string]bool{}, texts: map[int64][]byte{}, groups: map[int64]*stream{}, oneWay: map[int64]recordPlace{}}
	err = d.read(ctx, absolute)
	if _, explained := errors.AsType[*input.Error](err); err != nil && !explained {
		err = &input.Error{Problem: fmt.Sprintf("is truncated, damaged or no database; %d calls were read: %v", into.calls, err), Fix: "copy it again, or " + exportAgain}
	}
	if log, missing := os.Stat(absolute + "-wal"); err == nil && missing == nil && log.Size() > 0 {
		into.notef("A database has changes in its -wal file, which is not read. Close the program that has it open.")
	}
	if err != nil {
		return input.At(err, into.path, 0, "")
	}
	return nil
}

func (d *database) read(ctx context.Context, path string) error {
	// An immutable database is not locked, and gets no journal. With writable_schema, SQLite reads what is left of a truncated one.
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&immutable=1&_pragma=writable_schema(1)&_pragma=cell_size_check(1)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	if d.conn, err = db.Conn(ctx); err != nil {
		return err
	}
	defer func() { _ = d.conn.Close() }()
	var column string
	const columns = `SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.rootpage > 0`
	if err := d.each(ctx, columns, []any{&column}, func() error { d.columns[column] = true; return nil }); err != nil {
		return err
	}
	if !d.has("COMMUNICATION_OP", "opName", "startNs", "endNs", "groupName") || !d.has("STRING_IDS", "id", "value") {
		return &input.Error{Problem: "holds no table COMMUNICATION_OP", Fix: "give ascend_pytorch_profiler_RANK.db, of a step that communicates"}
	}
	if err := cmp.Or(d.readIdentity(ctx), d.readSteps(ctx), d.readCalls(ctx)); err != nil {
		return err
	}
	return d.readTasks(ctx)
}

func (d *database) has(table string, columns ...string) bool {
	for _, column := range columns {
		if !d.columns[table+"."+column] {
			return false
		}
	}
	return true
}

// each scans every row of a query into the fields, and calls visit for it.
func (d *database) each(ctx context.Context, query string, fields []any, visit func() error) error {
	rows, err := d.conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// names reads a table of an enumeration's names, which may be missing.
func (d *database) names(ctx context.Context, table string) (map[int64][]byte, error) {
	names := map[int64][]byte{}
	if !d.has(table, "id", "name") {
		return names, nil
	}
	var id int64
	var name string
	return names, d.each(ctx, "SELECT id, name FROM "+table, []any{&id, &name}, func() error { names[id] = []byte(name); return nil })
}

// text looks up one of the few strings that recur: the table also holds every name of the profile.
func (d *database) text(ctx context.Context, id int64) ([]byte, error) {
	text, known := d.texts[id]
	if known {
		return text, nil
	}
	err := d.each(ctx, fmt.Sprint("SELECT value FROM STRING_IDS WHERE id = ", id), []any{&text}, func() error { return nil })
	d.texts[id] = text
	return text, err
}

func (d *database) readIdentity(ctx context.Context) error {
	var text []byte
	value := func(table, column, where string, use func() error) error {
		if !d.has(table, column) {
			return nil
		}
		return d.each(ctx, fmt.Sprintf("SELECT %s FROM %s %s LIMIT 1", column, table, where), []any{&text}, use)
	}
	err := cmp.Or(
		value("RANK_DEVICE_MAP", "rankId", "", func() error { d.rank = natural(text, mostRanks-1); return nil }),
		value("HOST_INFO", "hostName", "", func() error { d.host = strings.ToValidUTF8(string(text), "\uFFFD"); return nil }))
	if err != nil || !d.has("META_DATA", "name", "value") {
		return err
	}
	var entries []string
	for _, key := range []string{"distributed_args", "parallel_group_info"} {
		err = cmp.Or(err, value("META_DATA", "value", "WHERE name = '"+key+"'", func() error {
			entries = append(entries, fmt.Sprintf("%q: %s", key, text))
			return nil
		}))
	}
	var fault error
	if d.meta, fault = parseMetadata(d.path, []byte("{"+strings.Join(entries, ",")+"}")); fault != nil {
		d.notef("A database's META_DATA is damaged, and is not used.")
	}
	return err
}

func (d *database) readSteps(ctx context.Context) error {
	if !d.has("STEP_TIME", "id", "startNs", "endNs") {
		return nil
	}
	var id, nanoseconds int64
	return d.each(ctx, "SELECT id, ifnull(endNs - startNs, 0) FROM STEP_TIME", []any{&id, &nanoseconds}, func() error {
		d.addStep(strconv.FormatInt(id, 10), fromNanoseconds(nanoseconds))
		return nil
	})
}

func fromNanoseconds(n int64) model.Time { return model.Time(n/1000) + model.Time(n%1000)/1000 }

// optional selects a column of the calls as a whole number, with -1 where it is missing.
func (d *database) optional(column string) string {
	if !d.has("COMMUNICATION_OP", column) {
		return "-1"
	}
	return "ifnull(CAST(o." + column + " AS INTEGER), -1)"
}

// callRow is a row of COMMUNICATION_OP.
type callRow struct {
	name                                                     sql.RawBytes
	start, end, group, id, count, dtype, algorithm, rankSize int64
}

func (d *database) readCalls(ctx context.Context) (err error) {
	if d.dtypes, err = d.names(ctx, "ENUM_HCCL_DATA_TYPE"); err != nil {
		return err
	}
	query := "SELECT s.value, o.startNs, o.endNs, o.groupName"
	for _, column := range []string{"opId", "count", "dataType", "algType", "rankSize"} {
		query += ", " + d.optional(column)
	}
	query += " FROM COMMUNICATION_OP o LEFT JOIN STRING_IDS s ON s.id = o.opName"
	var row callRow
	fields := []any{&row.name, whole{&row.start}, whole{&row.end}, whole{&row.group}, whole{&row.id},
		whole{&row.count}, whole{&row.dtype}, whole{&row.algorithm}, whole{&row.rankSize}}
	return d.each(ctx, query, fields, func() error { return d.addCall(ctx, &row) })
}

// whole scans an integer without the detour through text that database/sql takes.
type whole struct{ into *int64 }

func (w whole) Scan(value any) error {
	n, ok := value.(int64)
	if *w.into = n; !ok {
		return errors.New("it is not a whole number")
	}
	return nil
}

func (d *database) addCall(ctx context.Context, row *callRow) error {
	name, ok := parseCallName(row.name)
	if !ok {
		if isCall(row.name) {
			d.obscure++
		}
		return nil
	}
	s := d.groups[row.group]
	if s == nil {
		group, err := d.text(ctx, row.group)
		if err != nil {
			return err
		}
		if s, err = d.newStream(name.digits, true); err != nil {
			return err
		}
		s.setName(strings.ToValidUTF8(string(group), "\uFFFD"))
		d.groups[row.group] = s
	}
	if row.rankSize <= mostRanks {
		s.size = max(s.size, int(row.rankSize))
	}
	call := record{start: fromNanoseconds(row.start), duration: fromNanoseconds(row.end - row.start)}
	if row.count > 0 && row.count <= largestCount {
		call.amount = row.count
	}
	algorithm, err := d.text(ctx, row.algorithm)
	if err != nil {
		return err
	}
	index := len(s.calls)
	if err := s.add(name, d.dtypes[row.dtype], algorithm, call); err != nil {
		return err
	}
	if index < len(s.calls) && s.kindOf(&s.calls[index]).pointToPoint() {
		d.oneWay[row.id] = recordPlace{s, index}
	}
	return nil
}

// readTasks gives the groups their links, and sends and receives their peers. Level0 has no tasks.
func (d *database) readTasks(ctx context.Context) error {
	if !d.has("COMMUNICATION_TASK_INFO", "groupName", "srcRank", "dstRank", "linkType", "size", "globalTaskId", "opId") ||
		!d.has("TASK", "globalTaskId", "startNs", "endNs") {
		return nil
	}
	kinds, err := d.names(ctx, "ENUM_HCCL_LINK_TYPE")
	if err != nil {
		return err
	}
	between := fmt.Sprintf(" WHERE srcRank BETWEEN 0 AND %[1]d AND dstRank BETWEEN 0 AND %[1]d ", mostRanks-1)
	var link Link
	var group, kind, id int64
	var size, nanoseconds float64
	links := `SELECT i.groupName, srcRank, dstRank, ifnull(linkType, -1), total(size), total((t.endNs - t.startNs) * (size > 0))
		FROM COMMUNICATION_TASK_INFO i LEFT JOIN TASK t USING (globalTaskId)` + between + "GROUP BY 1, 2, 3, 4"
	err = d.each(ctx, links, []any{&group, &link.From, &link.To, &kind, &size, &nanoseconds}, func() error {
		if s := d.groups[group]; s != nil {
			link.Kind, link.Bytes, link.Time = linkKind(kinds[kind]), fromMegabytes(size/1e6), model.Time(nanoseconds/1000)
			s.addTasks(link)
		}
		return nil
	})
	if err != nil || len(d.oneWay) == 0 {
		return err
	}
	peers := "SELECT opId, min(dstRank) FROM COMMUNICATION_TASK_INFO" + between + "AND srcRank != dstRank GROUP BY 1 HAVING min(dstRank) = max(dstRank)"
	return d.each(ctx, peers, []any{&id, &link.To}, func() error {
		if at, ok := d.oneWay[id]; ok {
			at.stream.calls[at.index].setPeer(link.To)
		}
		return nil
	})
}
