package pipe

import (
	"errors"
	"fmt"
	"time"
)

// node is a source, an operator or a sink in a graph.
type node struct {
	id       int
	name     string
	key      string // names it in a checkpoint
	builder  *node  // the entry of the Expand that added it, or nil
	operator Operator
	sink     Sink
	screen   Screen // nil unless the sink is a Screener
	run      *run

	inlets  []*inlet
	aligner *aligner // for several inputs
	readers []*inlet
	out     Output
	tasks   taskQueue
	memory  *memory // nil unless the node is part of a checkpoint
	gauge   *gauge  // nil unless the run is measured

	heldMark Mark // a sink's latest time mark since Feed.Begin

	opened, finished bool
	started          bool // it has opened at least once, so it may hold state even if reopening failed
	openFailure      error
}

func (n *node) reopens() bool {
	reopener, ok := n.operator.(Reopener)
	if n.sink != nil {
		reopener, ok = n.sink.(Reopener)
	}
	return ok && reopener.Reopens()
}

func (n *node) committer() Committer {
	if n.sink != nil {
		return n.sink
	}
	committer, _ := n.operator.(Committer)
	return committer
}

// check handles the error of a call into the node. An operator does no I/O, so its error counts as a fault in the data,
// unless it is a UsageError. A writer's error counts as one only if it is a DataError.
func (n *node) check(err error) {
	switch {
	case err == nil:
	case !is[*UsageError](err) && (n.committer() == nil || is[*DataError](err)):
		n.run.failInput(err)
	default:
		n.run.fail(err)
	}
}

// refuse handles a batch whose columns the node cannot use. With a Shared source, its rows are set aside.
func (n *node) refuse(batch *Batch, err error) {
	fault, ok := errors.AsType[*DataError](err)
	if !n.run.shared || !ok {
		n.check(err)
		return
	}
	for i := range batch.Len() {
		own := &DataError{Place: batch.Stamp(i).Place, Cause: fault.Cause}
		n.run.setAside(&rejection{own, string(batch.Row(i).AppendCSV(nil))})
	}
}

// checkOperator is check, after delivering the operator's complete tuples.
func (n *node) checkOperator(err error) {
	n.out.dropPending()
	n.out.flush()
	n.gauge.holds(n.operator)
	n.check(err)
}

func (n *node) open() {
	n.awaitTasks(0)
	schemas := make([]Schema, len(n.inlets))
	for port, in := range n.inlets {
		schemas[port] = in.schema
	}
	var outputs []Schema
	if n.sink != nil {
		n.openFailure = n.sink.Open(schemas[0])
	} else {
		outputs, n.openFailure = n.operator.Open(schemas)
	}
	n.opened, n.run.unflushed = n.openFailure == nil, true
	if !n.opened && n.memory != nil && n.memory.schemas != nil {
		n.run.fail(fmt.Errorf("the saved state does not suit this chain: %w", n.openFailure))
	}
	if !n.opened {
		n.check(n.openError())
		return
	}
	n.started = true
	if screener, ok := n.sink.(Screener); ok {
		n.screen = screener.Screen(schemas[0])
	}
	n.restore()
	n.gauge.opened(outputs)
	n.announce(outputs...)
}

// openError returns the error of Open, placed at the header of the current input. It does so anew for each input, since
// a later file with the same columns fails for the same reason.
func (n *node) openError() error {
	err, source := n.openFailure, n.run.current
	if err == nil || source == nil || n.sink != nil {
		return err
	}
	data, isData := errors.AsType[*DataError](err)
	switch writes := n.committer() != nil; {
	case writes && isData && data.Place == (Place{}):
		data.Place = source.header
	case !writes && !isData && !is[*UsageError](err) && len(n.run.graph.feeders) == 1:
		return &DataError{Place: source.header, Cause: err}
	}
	return err
}

func (n *node) announce(outputs ...Schema) {
	for _, reader := range n.readers {
		if reader.from.port < len(outputs) && n.run.err == nil {
			reader.open(outputs[reader.from.port])
		}
	}
}

func (n *node) push(input int, batch *Batch) {
	n.gauge.took(batch)
	switch {
	case !n.opened:
		n.refuse(batch, n.openError())
	case n.sink != nil:
		n.run.unflushed, n.run.written = true, true
		n.check(n.write(batch))
		n.gauge.gave(batch)
	default:
		n.memory.record(call{port: input, batch: batch})
		// Interleaved inputs arrive a tuple at a time, so their aligner flushes the output, once for many pushes.
		if err := n.operator.Push(input, batch, &n.out); err != nil || n.aligner == nil {
			n.checkOperator(err)
		}
	}
}

// write gives the sink the tuples that pass its screen.
func (n *node) write(batch *Batch) error {
	if n.screen == nil {
		return n.sink.Write(batch)
	}
	var passed Batch
	for i := range batch.Len() {
		switch fault := n.screen(batch.Row(i), batch.Stamp(i)); {
		case fault == nil:
			passed.AppendRows(batch, i, i+1)
		case n.setsAside():
			n.run.setAside(&rejection{fault, string(batch.Row(i).AppendCSV(nil))})
		default:
			return fault
		}
	}
	return n.sink.Write(&passed)
}

// setsAside reports whether the node's refused tuples have a place to go. Those of the rejects' own sink have none.
func (n *node) setsAside() bool {
	return n.run.setsAside() && n.inlets[0].from.node != n.run.graph.rejects
}

func (n *node) mark(mark Mark) {
	if n.sink != nil && n.run.opening != nil && mark.Kind == TimeMark {
		if !mark.Quiet {
			n.heldMark = mark
		}
		return
	}
	if n.sink != nil {
		n.run.unflushed = true
		n.check(n.sink.Mark(mark))
		return
	}
	if advancer, ok := n.operator.(Advancer); ok && n.started && mark.Kind == TimeMark {
		n.memory.record(call{port: -1, mark: mark})
		n.checkOperator(advancer.Advance(mark, &n.out))
		return
	}
	if ender, ok := n.operator.(InputEnder); ok && n.started && mark.Kind == EndMark && !n.carriesOver(mark.Input) {
		n.memory.record(call{port: -1, mark: mark})
		n.checkOperator(ender.EndInput(mark.Input, &n.out))
	}
	n.out.Mark(mark)
}

// carriesOver tells whether the checkpoint takes the operator past the end of an input, so that it need not see that.
func (n *node) carriesOver(input *Input) bool {
	_, stateful := n.operator.(Stateful)
	return input.Continues && stateful && n.committer() == nil
}

func (n *node) idleOperator(silence time.Duration) {
	if idler, ok := n.operator.(Idler); ok && n.started && !n.finished {
		n.memory.recordUnlogged()
		n.checkOperator(idler.Idle(silence, &n.out))
	}
}

func (n *node) idleSink(silence time.Duration) {
	if idler, ok := n.sink.(IdleSink); ok && n.started && !n.finished {
		n.check(idler.Idle(silence))
	}
}

func (n *node) flushOperator() {
	if flusher, ok := n.operator.(Flusher); ok && n.started && !n.finished && n.run.err == nil {
		n.memory.recordUnlogged()
		n.checkOperator(flusher.Flush(&n.out))
	}
}

func (n *node) finish() {
	suspended := n.run.state.suspended && n.memory != nil && n.memory.stateful != nil
	if finisher, ok := n.operator.(Finisher); ok && n.started && !suspended {
		n.checkOperator(finisher.Finish(&n.out))
	}
	n.awaitTasks(0)
	n.finished = true
	for _, reader := range n.readers {
		if n.run.err == nil {
			reader.finish()
		}
	}
}

// emission is one output of a node: a batch, a mark or a rejected row.
type emission struct {
	port     int
	batch    *Batch
	mark     Mark
	rejected *rejection
}

// deliver hands an emission to the node's readers.
func (n *node) deliver(e emission) {
	if e.rejected != nil {
		n.run.setAside(e.rejected)
		return
	}
	if e.batch != nil {
		n.gauge.gave(e.batch)
		if n.memory != nil {
			n.memory.cost += e.batch.Len() // a replay would make them again
		}
		// One input batch can yield any number of batches, as in a join of joins, so check for interruption at each.
		if err := n.run.aborted(); err != nil {
			n.run.fail(err)
		}
	}
	for _, reader := range n.readers {
		switch {
		case n.run.err != nil:
			return
		case e.batch == nil:
			reader.mark(e.mark)
		case reader.from.port == e.port:
			reader.push(e.batch)
		}
	}
}
