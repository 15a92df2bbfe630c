// Package machine holds the operators by which a pipe.Graph runs a path network.
package machine

import (
	"cmp"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/container"
	"orbpipe/pipe"
)

// flow is the rest of a path. It takes an item with the sign +1, or the retraction of one with −1.
type flow func(item pipe.Row, sign int)

type rows = container.Container[pipe.Row]

// machine is the operator of one stage. It has an input for each port, and an output for each exit.
type machine struct {
	functions  Functions
	stage      *network.Stage
	schedule   container.Schedule
	ports      []flow
	paths      map[*network.Path]flow
	containers map[*network.Container]*rows
	byItem     map[*network.Container]*container.Index[pipe.Row] // to find the item that is retracted

	out   *pipe.Output
	place pipe.Place // where the current item was read
	err   error
}

func newMachine(stage *network.Stage, functions Functions) *machine {
	m := &machine{
		stage: stage, functions: functions, schedule: container.Schedule{Now: pipe.NoTime},
		paths:      map[*network.Path]flow{},
		containers: map[*network.Container]*rows{},
		byItem:     map[*network.Container]*container.Index[pipe.Row]{},
	}
	for _, w := range stage.Containers {
		m.containers[w] = &rows{Copy: cloneRow}
	}
	for _, w := range stage.Containers {
		if w.Range > 0 {
			leave := m.leaving(w)
			container.Expire(&m.schedule, m.containers[w], func(item *pipe.Row) { leave(*item, -1) })
		}
	}
	for _, port := range stage.Ports {
		m.ports = append(m.ports, m.branch(port.To))
	}
	for _, path := range stage.Paths { // a deferred branch does not build the path that it leads to
		m.path(path)
	}
	return m
}

func cloneRow(to, from *pipe.Row) { *to = from.CloneInto(*to) }

func (m *machine) ByArrival() bool { return m.stage.ByArrival }

// Open names no timestamp in the outputs, as the command that reads each finds it by name.
func (m *machine) Open([]pipe.Schema) ([]pipe.Schema, error) {
	var schemas []pipe.Schema
	for _, exit := range m.stage.Exits {
		schema := pipe.Schema{Columns: exit.Type.Wire().Columns, Relation: exit.Signed}
		if exit.Signed {
			schema.Clock = m.stage.Clock
		}
		schemas = append(schemas, schema)
	}
	return schemas, nil
}

func (m *machine) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	m.out, m.err = out, nil
	for i := range batch.Len() {
		stamp := batch.Stamp(i)
		m.place = stamp.Place
		err := m.schedule.Advance(stamp.Time)
		if err == nil {
			m.ports[input](batch.Row(i), 1)
			err = m.schedule.Settle()
		}
		if err != nil {
			return pipe.Usagef("%s: %w", stamp.Place, err)
		}
		if m.err != nil {
			return m.err
		}
	}
	return nil
}

func (m *machine) Advance(mark pipe.Mark, out *pipe.Output) error {
	if m.stage.ByArrival {
		return nil
	}
	m.out, m.err = out, nil
	err := m.schedule.Advance(mark.Time)
	out.Mark(mark)
	return cmp.Or(err, m.err)
}

// Finish lets time run on until the windows with a range are empty.
func (m *machine) Finish(out *pipe.Output) error {
	m.out, m.err = out, nil
	return cmp.Or(m.schedule.Advance(pipe.Forever), m.err)
}

func (m *machine) Size() int {
	size := 0
	for _, held := range m.containers {
		size += held.Len()
	}
	return size
}

func (m *machine) path(path *network.Path) flow {
	if m.paths[path] == nil {
		m.paths[path] = m.steps(path, path.Steps)
	}
	return m.paths[path]
}

func (m *machine) steps(path *network.Path, steps []*network.Step) flow {
	if len(steps) == 0 {
		return inTurn(nil)
	}
	passed := m.branches(steps[0].Passed)
	if len(steps) > 1 {
		passed = append(passed, m.steps(path, steps[1:]))
	}
	return m.step(path, steps[0], inTurn(passed), inTurn(m.branches(steps[0].Failed)))
}

func (m *machine) branches(branches []*network.Branch) []flow {
	var flows []flow
	for _, branch := range branches {
		flows = append(flows, m.branch(branch))
	}
	return flows
}

// inTurn gives a flow that passes each item to several, one after another.
func inTurn(flows []flow) flow {
	if len(flows) == 1 {
		return flows[0]
	}
	return func(item pipe.Row, sign int) {
		for _, next := range flows {
			next(item, sign)
		}
	}
}

func (m *machine) branch(branch *network.Branch) flow {
	pick := picker(branch.Fields)
	if branch.Deferred {
		later := func(item *pipe.Row, sign int) { m.paths[branch.Path](*item, sign) }
		queue := container.Defer(&m.schedule, cloneRow, later)
		return func(item pipe.Row, sign int) { queue(pick(item), sign) }
	}
	path := m.path(branch.Path)
	if branch.Fields == nil {
		return path
	}
	return func(item pipe.Row, sign int) { path(*pick(item), sign) }
}

// picker gives a function that cuts an item to some fields, or to all for nil. Each result is valid until the next.
func picker(fields []int) func(pipe.Row) *pipe.Row {
	var scratch pipe.Batch
	var picked pipe.Row
	return func(item pipe.Row) *pipe.Row {
		picked = item
		if fields != nil {
			scratch.Reset()
			for _, i := range fields {
				scratch.Append(item.Cell(i))
			}
			picked = scratch.Pending()
		}
		return &picked
	}
}

// leaving gives the flow that takes the items that leave a window.
func (m *machine) leaving(w *network.Container) flow {
	if w.Retracts == nil {
		return inTurn(nil)
	}
	return m.branch(w.Retracts)
}
