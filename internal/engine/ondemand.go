package engine

// maxHeld is the most flows that may be held on demand, when ranks drift many steps apart.
const maxHeld = 1 << 25

// onDemand supplies the rows of tables that were too large to keep. It compiles them when the first rank
// reaches their step, and reuses their memory once the last has.
type onDemand struct {
	compiler compiler
	open     []openTable // by pattern
	spare    []*rows
	scratch  rows // for a sweep, which needs one table at a time
	held     int  // flows in open
}

type openTable struct {
	rows   *rows
	visits int
}

func (s *onDemand) reset(r *Replay) {
	s.compiler.network, s.compiler.partition = r.engine.network, r.partition
	s.open, s.held = zeroed(s.open, len(r.tables)), 0
}

// visit returns the indexed rows of a pattern for one rank of low..high. They are valid until the next visit.
func (s *onDemand) visit(pattern int32, t *table) *rows {
	ranks := s.compiler.partition.ranks.count()
	open := &s.open[pattern]
	if open.rows == nil {
		s.load(open, t)
		open.rows.index(ranks)
	}
	r := open.rows
	if open.visits++; open.visits == int(t.high-t.low+1) && r != t.rows {
		*open = openTable{}
		s.spare, s.held = append(s.spare, r), s.held-t.size
	}
	return r
}

// load also streams a long run of large tables that were kept. Ranks reach their rows in no order, so
// a copy in memory that was just used is quicker to read, and the tables need no index of their own.
func (s *onDemand) load(open *openTable, t *table) {
	const manyTables, large = 128, 256
	switch {
	case t.rows == nil:
		open.rows = s.compiler.rowsOf(t, s.spareRows())
	case len(s.open) >= manyTables && t.size >= large:
		open.rows = s.spareRows()
		open.rows.empty()
		open.rows.flows = append(open.rows.flows, t.rows.flows...)
		open.rows.routes = append(open.rows.routes, t.rows.routes...)
	default:
		open.rows = t.rows
		return
	}
	s.held += t.size
}

func (s *onDemand) spareRows() *rows {
	if len(s.spare) == 0 {
		return new(rows)
	}
	r := s.spare[len(s.spare)-1]
	s.spare = s.spare[:len(s.spare)-1]
	return r
}

// whole returns a table's rows, not indexed. They are valid until the next call.
func (s *onDemand) whole(t *table) *rows { return s.compiler.rowsOf(t, &s.scratch) }
