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
	// NoDrain stops the clock at the last tuple. Final does too, and gives only the relation as it stands then.
	NoDrain, Final bool
	// Every makes rstream report at each multiple of it, and not at each change.
	Every time.Duration
	// Script brings STREAM's rules: time goes in ticks of a second, results have declared types, and the tick is no column.
	Script bool
	// MaxState bounds, roughly and in bytes, what the plan's operators hold. Beyond it the run fails
	// with relational.ErrBudget. Zero sets no bound.
	MaxState int
	// Processing adds the operator that a "select processing" names. If it is nil, such a query is refused.
	Processing func(call Call, input Table) (Table, error)
}

// Table is a stream or a relation in a graph.
type Table struct {
	Stream pipe.Stream
	// Schema has no columns for an input without even a header.
	Schema pipe.Schema
	// Relation is also true of a relation that only grows, whose tuples need no signs.
	Relation bool

	void bool // it has no header, and so no tuples
}

// Input is a stream under the name by which a query reads it.
type Input struct {
	Name   string
	Stream pipe.Stream
}

// Add adds a query to a graph and gives its result. It reports what it can at once; the columns are
// checked, and the operators added, when the inputs' headers arrive.
func Add(graph *pipe.Graph, q *Query, inputs []Input, options Options) (pipe.Stream, error) {
	var names []string
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	if err := q.Check(names, options); err != nil {
		return pipe.Stream{}, err
	}
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(input Input) bool { return !q.Reads(input.Name) })
	return Expand(graph, inputs, options, func([]pipe.Schema) (*Query, error) { return q, nil }), nil
}

// Expand is Add for a query that is written only once the inputs' schemas are known.
func Expand(graph *pipe.Graph, inputs []Input, options Options, write func([]pipe.Schema) (*Query, error)) pipe.Stream {
	streams := make([]pipe.Stream, len(inputs))
	for i, input := range inputs {
		streams[i] = input.Stream
	}
	return graph.Expand(func(streams []pipe.Stream, schemas []pipe.Schema) (pipe.Stream, error) {
		q, err := write(schemas)
		if err != nil {
			return pipe.Stream{}, err
		}
		p := NewPlanner(graph, options)
		for i, input := range inputs {
			p.Input(input.Name, streams[i], schemas[i])
		}
		result, err := p.Result(q)
		return result.Stream, err
	}, streams...)
}

// Check finds the faults that do not depend on columns.
func (q *Query) Check(inputs []string, options Options) (err error) {
	q.Walk(func(inner *Query) {
		switch {
		case inner.Processing != nil && options.Processing == nil:
			err = cmp.Or(err, inner.Processing.Pos.Usagef("processing operators are not allowed here"))
		case inner.Form == Named && !slices.ContainsFunc(inputs, func(name string) bool { return strings.EqualFold(name, inner.Name) }):
			err = cmp.Or(err, inner.Pos.Usagef("there is no stream or relation %q; nearest: %s", inner.Name, cmp.Or(strings.Join(pipe.Nearest(inner.Name, inputs), ", "), "none is defined yet")))
		}
	})
	return err
}

// Planner adds queries to a graph, over tables whose schemas are known. Its queries share those tables.
type Planner struct {
	graph    *pipe.Graph
	options  Options
	tables   map[string]*named // by name in lower case
	inputs   []*named
	budget   *relational.Budget
	progress relational.Progress
	timed    bool // the query at hand needs its inputs in order of time
	err      error
}

type named struct {
	name string
	Table
	unchecked bool // an input that nothing holds to the order of time yet
}

// NewPlanner gives a planner without tables.
func NewPlanner(graph *pipe.Graph, options Options) *Planner {
	p := &Planner{graph: graph, options: options, tables: map[string]*named{}}
	if options.MaxState > 0 {
		p.budget = &relational.Budget{Bytes: options.MaxState}
	}
	return p
}

// Input defines a table that comes from outside. Several must be outputs of one operator, which has aligned them by time.
func (p *Planner) Input(name string, stream pipe.Stream, schema pipe.Schema) {
	p.Define(name, Table{stream, schema, schema.Relation, len(schema.Columns) == 0})
	input := p.tables[strings.ToLower(name)]
	input.unchecked, p.inputs = schema.Clock != pipe.NoClock, append(p.inputs, input)
}

// Define names a table, such as the result of Plan.
func (p *Planner) Define(name string, table Table) {
	p.tables[strings.ToLower(name)] = &named{name: name, Table: table}
}

// Defined tells whether a table has this name, in any letter case.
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
	p.timed = p.options.Script || p.needsTime(q)
	return p.whole(q, p.options.Final), p.err
}

// Result adds a query whose result leaves the plan: a relation has signs, or under Final is given once.
func (p *Planner) Result(q *Query) (Table, error) {
	t, err := p.Plan(q)
	switch {
	case err != nil:
	case t.void:
		t.Stream = p.graph.Operator("", nothing{}, t.Stream)
	case p.options.Final && t.Schema.Relation:
		t = p.add(q.Pos, "final", &relational.Final{}, t)
	case !p.options.Final && t.Relation && !t.Schema.Relation && t.Schema.Clock != pipe.NoClock:
		t = p.add(q.Pos, "window unbounded", &relational.Window{Typed: p.options.Script}, t)
	}
	return t, p.err
}

// needsTime tells whether a result depends on the order of time. If it does not, input may come in any order.
func (p *Planner) needsTime(top *Query) bool {
	needs, clocked := false, 0
	top.Walk(func(q *Query) {
		if q.Form == Named {
			schema := p.tables[strings.ToLower(q.Name)].Schema
			if schema.Clock != pipe.NoClock {
				clocked++
			}
			needs = needs || schema.Relation && top.Remembers()
		}
		needs = needs || q.Form != Named && q.Form != Select ||
			q.aggregates() && (q != top || !p.options.Final || q.Distinct || q.Processing != nil) ||
			slices.ContainsFunc(q.From, func(s Source) bool { return s.Window.bounded() })
	})
	return needs || clocked > 1
}

// add adds an operator, and opens it to learn its schema. After a fault it adds nothing.
func (p *Planner) add(pos expr.Pos, name string, operator pipe.Operator, inputs ...Table) Table {
	if p.err != nil {
		return Table{void: true}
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
	result.Stream, result.Schema = p.graph.Operator(name, operator, streams...), schemas[0]
	result.Relation = result.Relation || result.Schema.Relation
	return result
}

// fail records the first fault, with a place in the query if it has none.
func (p *Planner) fail(pos expr.Pos, err error) Table {
	if placed := new(expr.Error); !errors.As(err, &placed) {
		err = &expr.Error{Pos: pos, Cause: err}
	}
	p.err = cmp.Or(p.err, err)
	return Table{void: true}
}

// whole plans a query that stands by itself, so that its timestamp travels. Final says that only its last state is wanted.
func (p *Planner) whole(q *Query, final bool) Table {
	t := p.plan(q, position{whole: true, final: final})
	if t.void || t.Relation || p.options.Script || t.Schema.Timestamp != "" || t.Schema.Clock == pipe.NoClock {
		return t
	}
	timestamp := &relational.Timestamp{}
	for _, input := range p.inputs {
		if schema := input.Schema; timestamp.Name == "" && schema.Timestamp != "" && schema.Clock.Exact() == t.Schema.Clock.Exact() {
			timestamp.Name, timestamp.Clock = schema.Timestamp, schema.Clock
		}
	}
	return p.add(q.Pos, "timestamp", timestamp, t)
}

// position is where a query stands.
type position struct {
	whole    bool // at the top or in a from clause, not as an operand
	final    bool // only its last state is wanted
	inserted bool // only its istream is wanted, which it may give itself
}

func (p *Planner) plan(q *Query, at position) Table {
	switch {
	case p.err != nil:
		return Table{void: true}
	case q.Form == Named && at.whole:
		return p.table(q)
	case q.Form == Named:
		return p.selection(&Query{Form: Select, Pos: q.Pos, Items: []expr.Item{{Pos: q.Pos}}, From: []Source{{Query: q}}}, at)
	case q.Processing != nil:
		return p.processing(q)
	case q.Form == Select:
		return p.selection(q, at)
	case len(q.Operands) == 2:
		return p.setOperation(q)
	default:
		return p.toStream(q)
	}
}

func (p *Planner) table(q *Query) Table {
	t := p.tables[strings.ToLower(q.Name)]
	if t.unchecked && p.timed {
		t.unchecked = false
		t.Table = p.add(q.Pos, "", &relational.Sequence{Progress: &p.progress, Aligned: len(p.inputs) > 1}, t.Table)
	}
	return t.Table
}

func (p *Planner) processing(q *Query) Table {
	input := p.selection(q, position{whole: true})
	if input.void {
		return input
	}
	result, err := p.options.Processing(*q.Processing, input)
	if err != nil {
		return p.fail(q.Processing.Pos, fmt.Errorf("processing %s: %w", q.Processing.Name, err))
	}
	return result
}

func (p *Planner) toStream(q *Query) Table {
	t := p.plan(q.Operands[0], position{inserted: q.Form == Istream})
	switch {
	case t.void || q.Form == Istream && !t.Schema.Relation:
	case q.Form != Rstream:
		t = p.add(q.Pos, q.Form.String(), &relational.Changes{Leaving: q.Form == Dstream}, t)
	case p.options.Script:
		t = p.add(q.Pos, "rstream every tick", &relational.Rstream{Every: tick, Until: &p.progress}, t)
	case p.options.Every > 0:
		t = p.add(q.Pos, "rstream every "+expr.Seconds(p.options.Every)+" s", &relational.Rstream{Every: p.options.Every}, t)
	default:
		t = p.add(q.Pos, "rstream", &relational.Rstream{}, t)
	}
	t.Relation = false
	return t
}

// tick is the unit of time in a script.
const tick = time.Second

func (p *Planner) setOperation(q *Query) Table {
	left, right := p.plan(q.Operands[0], position{}), p.plan(q.Operands[1], position{})
	if q.Form == Except && q.Distinct {
		left = p.distinct(q.Pos, left)
	}
	var t Table
	switch {
	case left.void && q.Form == Union || right.void && q.Form == Intersect:
		t = right
	case left.void || right.void:
		t = left
	case q.Form == Union:
		t = p.add(q.Pos, "union", relational.Union{}, left, p.matched(q, left, right))
	case q.Form == Except:
		t = p.add(q.Pos, "except", &relational.Bag{Rule: relational.Except}, left, p.matched(q, left, right))
	default:
		t = p.add(q.Pos, "intersect", &relational.Bag{Rule: relational.Intersect}, left, p.matched(q, left, right))
	}
	if t.Relation = t.Relation || q.Form == Except; q.Distinct && q.Form != Except {
		return p.distinct(q.Pos, t)
	}
	return t
}

func (p *Planner) distinct(pos expr.Pos, t Table) Table {
	if t.void {
		return t
	}
	return p.add(pos, "distinct", &relational.Bag{Rule: relational.Distinct}, t)
}

// matched puts the right side's columns in the left's order, where their order is only that of a
// file's header and the names are the same. Otherwise columns go by position, as in SQL.
func (p *Planner) matched(q *Query, left, right Table) Table {
	names, others := left.Schema.Names(), right.Schema.Names()
	operand := q.Operands[1]
	starred := operand.Form == Named || len(operand.Items) == 1 && operand.Items[0].Value == nil
	if p.options.Script || !starred || slices.Equal(names, others) || !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(others))) {
		return right
	}
	items := make([]expr.Item, len(names))
	for i, name := range names {
		items[i] = expr.Item{Value: expr.ColumnNamed(name), Name: name}
	}
	return p.project(q.Pos, items, false, right)
}

// nothing is the result of a query over an input without a header: it has none either.
type nothing struct{}

func (nothing) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (nothing) Push(int, *pipe.Batch, *pipe.Output) error { return nil }
