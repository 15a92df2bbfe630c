package machine

import (
	"cmp"
	"slices"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/container"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

type slot = container.Slot[pipe.Row]

// step is one operation, with its expressions compiled.
type step struct {
	*network.Step
	machine      *machine
	held         *rows
	index        *container.Index[pipe.Row] // by the step's Keys
	guard, where func(*expr.Tuple) expr.Truth
	cells        []*expr.Expr

	tuple         expr.Tuple
	pair, results pipe.Batch
	key           []byte
}

func (m *machine) step(path *network.Path, of *network.Step, passed, failed flow) flow {
	s := m.compile(of)
	switch s.Op {
	case network.Write:
		return s.write(path.Signed, passed)
	case network.SortedWrite:
		return s.sortedWrite(passed)
	case network.Filter:
		return s.choose(s.matches, passed, failed)
	case network.Extreme:
		return s.choose(s.beatsAll, passed, failed)
	case network.Find:
		return s.choose(s.wouldEnter, passed, failed)
	case network.Compute:
		return s.compute(passed)
	case network.Aggregate:
		return s.aggregate(passed)
	case network.User:
		return m.functions[s.Name](s, passed, failed)
	case network.Emit:
		return s.emit(passed)
	default:
		return passed
	}
}

// compile compiles a step's expressions. That cannot fail, as network.Compile has checked them.
func (m *machine) compile(of *network.Step) *step {
	s := &step{Step: of, machine: m, held: m.containers[of.Container]}
	c := expr.NewCompiler(s.Schema, false)
	if s.Guard != nil {
		s.guard = c.Condition(s.Guard)
	}
	if s.Where != nil {
		s.where = c.Condition(s.Where)
	}
	for _, item := range s.Items {
		e := c.Compile(item.Value)
		if e.Kind == expr.TimeKind {
			e.Clock = pipe.ISO
		}
		s.cells = append(s.cells, e)
	}
	if len(s.Keys) > 0 {
		s.index = s.held.Index(func(key []byte, item *pipe.Row) []byte { return s.appendKey(key, *item, 1) })
	}
	return s
}

// appendKey adds the join key of the item (side 0) or of one of the container's (side 1). Cells can be hashed as
// text, since equal values have equal bytes.
func (s *step) appendKey(key []byte, item pipe.Row, side int) []byte {
	for _, pair := range s.Keys {
		key = expr.AppendCellKey(key, item.Cell(pair[side]), pipe.Text)
	}
	return key
}

func appendWholeKey(key []byte, item *pipe.Row) []byte {
	for i := range item.Len() {
		key = expr.AppendCellKey(key, item.Cell(i), pipe.Text)
	}
	return key
}

// first and next go through the container's items that may match an item.
func (s *step) first(item pipe.Row) *slot {
	if s.index == nil {
		return s.held.First()
	}
	s.key = s.appendKey(s.key[:0], item, 0)
	return s.index.Find(s.key)
}

func (s *step) next(at *slot) *slot {
	if s.index == nil {
		return at.Next()
	}
	return s.index.Next(at)
}

// load gives the tuple of an item and, unless at is nil, one of the container's.
func (s *step) load(item pipe.Row, at *slot) *expr.Tuple {
	s.tuple.Row = item
	if at != nil {
		s.pair.Reset()
		s.pair.AppendCells(item, 0, item.Len())
		s.pair.AppendCells(at.Item, 0, at.Item.Len())
		s.tuple.Row = s.pair.Pending()
	}
	return &s.tuple
}

// refused tells whether an expression failed on the item. The fault is reported once: not again for its retraction.
func (s *step) refused(item pipe.Row, sign int) bool {
	fault, m := s.tuple.Fault(), s.machine
	if fault != nil && sign > 0 {
		fault.Place = m.place
		m.err = cmp.Or(m.err, m.out.Reject(item, fault))
	}
	return fault != nil
}

func (s *step) write(signed bool, passed flow) flow {
	m, w, pick := s.machine, s.Container, picker(s.Fields)
	if signed && m.byItem[w] == nil {
		m.byItem[w] = s.held.Index(appendWholeKey)
	}
	byItem, leave := m.byItem[w], m.leaving(w)
	return func(item pipe.Row, sign int) {
		switch {
		case signed:
			byItem.Change(sign, pick(item))
		case w.Range > 0:
			s.held.AddUntil(pick(item), m.schedule.Now.Add(w.Range))
		default:
			if w.Rows > 0 && s.held.Len() == w.Rows {
				leave(*s.held.Take(s.held.First()), -1)
			}
			s.held.Add(pick(item))
		}
		passed(item, sign)
	}
}

func (s *step) sortedWrite(passed flow) flow {
	pick := picker(s.Fields)
	return func(item pipe.Row, sign int) {
		if s.guard(s.load(item, nil)) == expr.True {
			at := s.held.First()
			for at != nil && s.where(s.load(item, at)) != expr.True {
				at = at.Next()
			}
			s.held.Insert(pick(item), at)
			if s.held.Len() > s.Container.Rows {
				s.held.Take(s.held.Last())
			}
		}
		if !s.refused(item, sign) {
			passed(item, sign)
		}
	}
}

func (s *step) choose(passes func(pipe.Row) bool, passed, failed flow) flow {
	return func(item pipe.Row, sign int) {
		ok := (s.guard == nil || s.guard(s.load(item, nil)) == expr.True) && passes(item)
		switch {
		case s.refused(item, sign):
		case ok:
			passed(item, sign)
		default:
			failed(item, sign)
		}
	}
}

func (s *step) matches(item pipe.Row) bool {
	if s.held == nil {
		return s.where(s.load(item, nil)) == expr.True
	}
	return s.any(item, expr.True)
}

func (s *step) beatsAll(item pipe.Row) bool { return !s.any(item, expr.False) }

// any tells whether Where has a truth value for any of the container's items.
func (s *step) any(item pipe.Row, truth expr.Truth) bool {
	for at := s.first(item); at != nil; at = s.next(at) {
		if s.where(s.load(item, at)) == truth {
			return true
		}
	}
	return false
}

// wouldEnter tells whether a sorted window has room for the item, or holds one that it beats.
func (s *step) wouldEnter(item pipe.Row) bool {
	return s.held.Len() < s.Container.Rows || s.where(s.load(item, s.held.Last())) == expr.True
}

// compute makes all its results before it passes on the first, as later steps may write to the container.
func (s *step) compute(passed flow) flow {
	return func(item pipe.Row, sign int) {
		s.results.Reset()
		if s.held == nil {
			s.give(s.load(item, nil), item, sign)
		} else {
			for at := s.first(item); at != nil; at = s.next(at) {
				s.give(s.load(item, at), item, sign)
			}
		}
		for i := range s.results.Len() {
			passed(s.results.Row(i), sign)
		}
	}
}

// give adds a result for the tuple, if that meets Where.
func (s *step) give(t *expr.Tuple, item pipe.Row, sign int) {
	if s.where != nil && s.where(t) != expr.True {
		s.refused(item, sign)
		return
	}
	for _, cell := range s.cells {
		if cell.Column >= 0 {
			s.results.Append(t.Row.Cell(cell.Column))
		} else {
			s.results.EndCell(cell.Append(s.results.BeginCell(), t))
		}
	}
	if s.refused(item, sign) {
		s.results.DropPending()
	} else {
		s.results.EndRow(pipe.Stamp{})
	}
}

// aggregate updates its functions as the container changes, and so never scans it.
func (s *step) aggregate(passed flow) flow {
	c := expr.NewCompiler(s.Container.Type.Schema(), false)
	var summaries []*relational.Running
	for _, call := range s.Summaries {
		summaries = append(summaries, relational.NewRunning(c, call))
	}
	s.held.Watch(func(sign int, at *slot) {
		for _, summary := range summaries {
			summary.Change(sign, s.load(at.Item, nil))
		}
		s.refused(at.Item, sign)
	})
	return func(item pipe.Row, sign int) {
		s.pair.Reset()
		s.pair.AppendCells(item, 0, item.Len())
		for _, summary := range summaries {
			s.pair.EndCell(summary.Append(s.pair.BeginCell()))
		}
		s.results.Reset()
		s.give(s.load(s.pair.Pending(), nil), item, sign)
		if s.results.Len() > 0 {
			passed(s.results.Row(0), sign)
		}
	}
}

func (s *step) emit(passed flow) flow {
	m := s.machine
	port := slices.Index(m.stage.Exits, s.Exit)
	return func(item pipe.Row, sign int) {
		stamp := pipe.Stamp{Time: pipe.NoTime, Retract: sign < 0, Place: m.place}
		if s.Exit.Signed {
			stamp.Time = m.schedule.Now
		}
		m.out.NextOn(port).AppendRow(item, stamp)
		passed(item, sign)
	}
}
