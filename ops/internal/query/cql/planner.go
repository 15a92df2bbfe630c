package cql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// Options are the settings of a plan. The zero value is ready for use.
type Options struct {
	// NoDrain stops the clock at the last tuple, so that windows do not empty. Final does too, and emits only the
	// relation as it stands then.
	NoDrain, Final bool
	// Every makes rstream report at each multiple of it, and not at each change.
	Every time.Duration
	// AllowReports is relational.Rstream.Allow.
	AllowReports func(period, length time.Duration) error
	// Script selects STREAM's rules: time is in ticks of a second, results are typed, and the tick is not a column.
	Script bool
	// MaxState bounds, roughly and in bytes, what the plan's operators hold. Beyond it the run fails
	// with relational.ErrBudget. Zero sets no bound.
	MaxState int
	// AtEnd, if set, is called for each operator that emits only when its input ends.
	AtEnd func()
	// Ends says that the input will end. A query that needs all of it, as order by does, is then planned as under Final.
	Ends bool
	// Tables names the inputs that have been stripped of their timestamps, and come whole before any other.
	Tables []string
	// Overflow, if set, gives an operator a place outside memory.
	Overflow func() relational.Overflow
	// Sort, if set, gives an operator that sorts an input of any size.
	Sort func([]expr.Order) pipe.Operator
	// Processing adds the operator that a "select processing" names. If it is nil, such a query is refused.
	Processing func(call Call, input Table) (Table, error)
}

// Table is a stream or a relation in a graph.
type Table struct {
	Stream pipe.Stream
	// Schema has no columns for an input without even a header.
	Schema pipe.Schema
	// Relation is also true of an append-only relation, whose tuples need no signs.
	Relation bool

	headerless bool // it has no header, and so no tuples
	timing
}

func (t Table) timed() bool { return t.Schema.Clock != pipe.NoClock }

// A Builder makes a query, given the schemas of its inputs.
type Builder func(schemas []pipe.Schema) (*Query, error)

// Expand adds a query over named inputs to a graph, and returns its result. The query is built, and its operators
// added, once the inputs' schemas are known.
func Expand(graph *pipe.Graph, names []string, inputs []pipe.Stream, options Options, build Builder) pipe.Stream {
	return graph.Expand(func(aligned []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
		q, err := build(schemas)
		if err != nil {
			return pipe.Stream{}, err
		}
		p := NewPlanner(graph, options)
		for i, name := range names {
			p.Input(name, aligned[i], schemas[i])
		}
		result, err := p.Result(q)
		return result.Stream, err
	}, inputs...)
}

// Check finds the faults that do not depend on columns: unknown inputs, and processing operators where none is allowed.
func (q *Query) Check(inputs []string, options Options) (err error) {
	q.Walk(func(inner *Query) {
		isInput := func(name string) bool { return strings.EqualFold(name, inner.Name) }
		switch {
		case err != nil:
		case inner.Processing != nil && options.Processing == nil:
			err = inner.Processing.Pos.Usagef("processing operators are not allowed here")
		case inner.Form == Named && !slices.ContainsFunc(inputs, isInput):
			nearest := cmp.Or(strings.Join(pipe.Nearest(inner.Name, inputs), ", "), "none is defined yet")
			err = inner.Pos.Usagef("there is no stream or relation %q; nearest: %s", inner.Name, nearest)
		}
	})
	return err
}

// Planner adds queries to a graph, over tables whose schemas are known. Its queries share those tables.
type Planner struct {
	graph   *pipe.Graph
	options Options
	tables  map[string]*named // by name in lower case
	inputs  []*named
	budget  *relational.Budget
	checks  []*relational.OrderCheck
	err     error

	// These are of the current query.
	final         bool           // only its last state is wanted
	timed         bool           // it may need its inputs in timestamp order
	needsOrder    bool           // one of its operators does
	reads         map[*named]int // how often it names each table
	subqueryCount int
}

type named struct {
	name string
	Table
	unchecked bool // an input whose timestamp order no operator checks yet
}

// NewPlanner returns a planner without tables.
func NewPlanner(graph *pipe.Graph, options Options) *Planner {
	p := &Planner{graph: graph, options: options, tables: map[string]*named{}}
	if options.MaxState > 0 {
		p.budget = &relational.Budget{Bytes: options.MaxState}
	}
	return p
}

// Input defines an input table. If there are several, they must be outputs of one operator, which aligns them in time.
func (p *Planner) Input(name string, stream pipe.Stream, schema pipe.Schema) {
	first := slices.ContainsFunc(p.options.Tables, func(table string) bool { return strings.EqualFold(table, name) })
	arrival := timing{first: first, afterFirst: !first}
	p.Define(name, Table{stream, schema, schema.Relation, len(schema.Columns) == 0, arrival})
	input := p.tables[strings.ToLower(name)]
	input.unchecked, p.inputs = schema.Clock != pipe.NoClock, append(p.inputs, input)
}

// Define names a table, such as the result of Plan.
func (p *Planner) Define(name string, table Table) {
	p.tables[strings.ToLower(name)] = &named{name: name, Table: table}
}

// Defined reports whether a table has this name, in any letter case.
func (p *Planner) Defined(name string) bool { return p.tables[strings.ToLower(name)] != nil }

// Plan adds a query whose result other queries will read.
func (p *Planner) Plan(q *Query) (Table, error) {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(p.tables)) {
		names = append(names, p.tables[key].name)
	}
	if p.err = q.Check(names, p.options); p.err != nil {
		return Table{}, p.err
	}
	p.assumeHeaders(q)
	p.reads, p.needsOrder = map[*named]int{}, p.options.Script
	q.Walk(func(inner *Query) { p.reads[p.input(inner)]++ })
	p.final = p.options.Final || p.options.Ends && p.answeredAtEnd(q)
	p.timed = p.options.Script || p.needsTime(q)
	t := p.standalone(q, p.final)
	for _, check := range p.checks {
		check.Off = !p.needsOrder
	}
	return t, p.err
}

// input returns the table that a query names, or nil if it is of another form.
func (p *Planner) input(q *Query) *named {
	if q.Form != Named {
		return nil
	}
	return p.tables[strings.ToLower(q.Name)]
}

// Result adds a query whose result leaves the plan. A relation is emitted with signs, or under Final once, at the end.
func (p *Planner) Result(q *Query) (Table, error) {
	t, err := p.Plan(q)
	switch {
	case err != nil:
	case t.headerless || len(t.Schema.Columns) == 0 && !t.Schema.Relation:
		t.Stream = p.graph.Operator("", noOutput{}, t.Stream)
	case t.Schema.Relation && !p.options.Script &&
		(t.Schema.Index(pipe.OpColumn) >= 0 || t.Schema.Index(pipe.OpTimeColumn) >= 0):
		p.fail(q.Pos, pipe.Usagef("a relation has columns op and op_time of its own; choose other names"))
	case p.final && t.Schema.Relation:
		t = p.add(q.Pos, "final", &relational.Final{}, t)
	case !p.final && t.Relation && !t.Schema.Relation && t.Schema.Clock != pipe.NoClock:
		t = p.add(q.Pos, "window unbounded", &relational.Window{Typed: p.options.Script}, t)
	}
	return t, p.err
}

// add adds an operator, and opens it to learn its schema. After a fault it adds nothing.
func (p *Planner) add(pos expr.Pos, name string, operator pipe.Operator, inputs ...Table) Table {
	if p.err != nil {
		return Table{headerless: true}
	}
	var result Table
	var streams []pipe.Stream
	var schemas []pipe.Schema
	for _, input := range inputs {
		streams, schemas = append(streams, input.Stream), append(schemas, input.Schema)
		result.Relation = result.Relation || input.Relation
	}
	schemas, err := operator.Open(schemas)
	if err != nil {
		return p.fail(pos, err)
	}
	if limited, ok := operator.(interface{ Limit(*relational.Budget) }); ok {
		limited.Limit(p.budget)
	}
	p.noteIfAtEnd(operator)
	result.Stream, result.Schema = p.graph.Operator(name, operator, streams...), schemas[0]
	result.Relation, result.timing = result.Relation || result.Schema.Relation, timingAfter(operator, inputs)
	timed := slices.DeleteFunc(slices.Clone(inputs), func(t Table) bool { return !t.timed() })
	p.needsOrder = p.needsOrder || result.Schema.Relation || len(timed) > 1
	return result
}

// noteIfAtEnd calls Options.AtEnd if need be. Beside a stream with timestamps, a table is complete at the first of them.
func (p *Planner) noteIfAtEnd(operator pipe.Operator) {
	late, ok := operator.(interface{ EmitsOnlyAtEnd() bool })
	clocked := slices.ContainsFunc(p.inputs, func(in *named) bool { return in.Schema.Clock != pipe.NoClock })
	if ok && p.options.AtEnd != nil && late.EmitsOnlyAtEnd() && (p.final || !clocked) {
		p.options.AtEnd()
	}
}

// fail records the first fault, with a place in the query if it has none.
func (p *Planner) fail(pos expr.Pos, err error) Table {
	if !errors.As(err, new(*expr.Error)) {
		err = &expr.Error{Pos: pos, Cause: err}
	}
	p.err = cmp.Or(p.err, err)
	return Table{headerless: true}
}

// standalone plans a query at the top level or in a from clause, where a stream keeps a timestamp column. Final says
// that only its last state is wanted.
func (p *Planner) standalone(q *Query, final bool) Table {
	return p.stamped(q.Pos, p.plan(q, position{standalone: true, final: final}))
}

// stamped gives a stream a timestamp column, if it has none.
func (p *Planner) stamped(pos expr.Pos, t Table) Table {
	if t.headerless || t.Relation || p.options.Script || t.Schema.Timestamp != "" || t.Schema.Clock == pipe.NoClock {
		return t
	}
	timestamp := &relational.Timestamp{}
	for _, input := range p.inputs {
		if schema := input.Schema; schema.Timestamp != "" && schema.Clock.Exact() == t.Schema.Clock.Exact() {
			timestamp.Name, timestamp.Clock = schema.Timestamp, schema.Clock
			break
		}
	}
	return p.add(pos, "timestamp", timestamp, t)
}

// position describes how a query's result is used by the query around it.
type position struct {
	standalone bool // at the top or in a from clause, not as an operand
	final      bool // only its last state is wanted
	inserted   bool // only its istream is wanted, which an aggregate can emit directly
	reported   bool // only its rstream is wanted, which shows the order of its rows
}

func (p *Planner) plan(q *Query, at position) Table {
	switch {
	case p.err != nil:
		return Table{headerless: true}
	case q.Form == Named && at.standalone:
		return p.table(q)
	case q.Form == Named:
		return p.selection(selectAll(q), at)
	case q.Processing != nil:
		return p.processing(q)
	case q.Form == Select:
		return p.selection(q, at)
	case q.Form == Ordered:
		return p.ordered(q, at)
	case len(q.Operands) == 2:
		return p.setOperation(q, at.final)
	default:
		return p.toStream(q)
	}
}

func selectAll(q *Query) *Query {
	return &Query{Form: Select, Pos: q.Pos, Items: []expr.Item{{Pos: q.Pos}}, From: []Source{{Query: q}}}
}

func (p *Planner) table(q *Query) Table {
	const fewReads, mostWaiting = 16, 1 << 15
	t := p.input(q)
	if t.unchecked && p.timed {
		t.unchecked = false
		check := &relational.OrderCheck{Aligned: len(p.inputs) > 1}
		if reads := p.reads[t]; reads > fewReads {
			check.Burst = max(mostWaiting/reads, 1)
		}
		t.Table, p.checks = p.add(q.Pos, "", check, t.Table), append(p.checks, check)
	}
	return t.Table
}

// latest returns the latest time that any input has reached.
func (p *Planner) latest() pipe.Time {
	latest := pipe.NoTime
	for _, check := range p.checks {
		latest = max(latest, check.Now())
	}
	return latest
}

func (p *Planner) processing(q *Query) Table {
	input := p.selection(q, position{standalone: true})
	if input.headerless {
		return input
	}
	p.needsOrder = true
	result, err := p.options.Processing(*q.Processing, input)
	if err != nil {
		return p.fail(q.Processing.Pos, fmt.Errorf("processing %s: %w", q.Processing.Name, err))
	}
	return result
}

func (p *Planner) toStream(q *Query) Table {
	t := p.plan(q.Operands[0], position{inserted: q.Form == Istream, reported: q.Form == Rstream})
	p.needsOrder = true
	switch {
	case t.headerless || q.Form == Istream && !t.Schema.Relation:
	case q.Form != Rstream:
		delta := &relational.Delta{Deletions: q.Form == Dstream}
		if p.options.Overflow != nil {
			delta.Overflow = p.options.Overflow()
		}
		t = p.add(q.Pos, q.Form.String(), delta, t)
	case p.options.Script:
		rstream := relational.RstreamEvery(tick)
		rstream.Until = p.latest
		t = p.add(q.Pos, "rstream every tick", rstream, t)
	case p.options.Every > 0:
		name := "rstream every " + expr.Seconds(p.options.Every) + " s"
		rstream := relational.RstreamEvery(p.options.Every)
		rstream.Allow = p.options.AllowReports
		t = p.add(q.Pos, name, rstream, t)
	default:
		rstream := &relational.Rstream{Periods: t.slides, Periodic: t.onlySlides, Allow: p.options.AllowReports}
		t = p.add(q.Pos, "rstream", rstream, append([]Table{t}, t.rowSlides...)...)
	}
	t.Relation, t.pace = false, pace{}
	return t
}

// tick is the unit of time in a script.
const tick = time.Second

// noOutput ends the plan of a query whose input has no header. It has no output, not even a header.
type noOutput struct{}

func (noOutput) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (noOutput) Push(int, *pipe.Batch, *pipe.Output) error { return nil }
