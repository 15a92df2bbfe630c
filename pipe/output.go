package pipe

// Output collects what an operator emits.
type Output struct {
	node    *node
	task    *task    // set where this is a task's output
	batches []*Batch // being filled, by port
	run     Batch    // a view, for Pass
	muted   bool     // the operator is replaying its log
}

// Next returns the batch of output 0 to append a tuple to. Call it again for each tuple, so that full batches are sent.
func (o *Output) Next() *Batch {
	if len(o.batches) > 0 && !o.batches[0].Full() {
		return o.batches[0]
	}
	return o.NextOn(0)
}

// NextOn is Next for any output.
func (o *Output) NextOn(port int) *Batch {
	for port >= len(o.batches) {
		o.batches = append(o.batches, new(Batch))
	}
	if o.batches[port].Full() {
		o.flushPort(port)
	}
	return o.batches[port]
}

// Forward emits a whole batch, usually without copying it.
func (o *Output) Forward(port int, batch *Batch) {
	o.flush()
	if batch.Len() > 0 {
		o.emit(emission{port: port, batch: batch})
	}
}

// Pass emits the tuples [first, end) of a batch. A long run is sent without a copy. Short runs, such as an operator
// with several inputs gets, are gathered into one batch.
func (o *Output) Pass(port int, batch *Batch, first, end int) {
	if end-first >= fullRows/16 {
		o.run.view(batch, first, end)
		o.Forward(port, &o.run)
	} else if first < end {
		o.NextOn(port).AppendRows(batch, first, end)
	}
}

// Mark sends a mark on every output, after the tuples given so far.
func (o *Output) Mark(mark Mark) {
	o.flush()
	o.emit(emission{mark: mark})
}

// Reject refuses a tuple. It returns nil if the graph sets such tuples aside, and the operator then carries on.
// Otherwise it returns the fault, for the operator to return.
func (o *Output) Reject(row Row, fault *DataError) error {
	if !o.node.run.setsAside() && !o.muted {
		return fault
	}
	o.emit(emission{rejected: &rejection{fault, string(row.AppendCSV(nil))}})
	return nil
}

// Warn logs a warning. Repeats of the same message are dropped.
func (o *Output) Warn(message string) {
	if !o.muted {
		o.node.run.warn(message)
	}
}

// Replaying tells whether the call is repeated from the log of a Stateful operator. It has succeeded once, so a limit
// that the operator shares with others must not cut it short.
func (o *Output) Replaying() bool { return o.muted }

// Err is not nil once the run has failed or was interrupted. A long loop should return it.
func (o *Output) Err() error { return o.node.run.aborted() }

// Go runs work on another core. Its output keeps the position that it would have if work were called directly. Calls
// with the same non-empty key run one after another, and so may share state. Work must not use the batch being pushed,
// nor call Go.
func (o *Output) Go(key string, work func(out *Output) error) {
	o.flush()
	if !o.muted {
		o.node.startTask(key, work)
	}
}

// Wait returns once all the work given to Go has ended, or with an error once the run has failed. Work must not call
// it.
func (o *Output) Wait() error {
	o.node.awaitTasks(0)
	return o.Err()
}

func (o *Output) dropPending() {
	for _, batch := range o.batches {
		batch.DropPending()
	}
}

func (o *Output) flush() {
	for port := range o.batches {
		o.flushPort(port)
	}
}

func (o *Output) flushPort(port int) {
	if batch := o.batches[port]; batch.Len() > 0 {
		o.emit(emission{port: port, batch: batch})
		batch.Reset()
	}
}

func (o *Output) emit(e emission) {
	if o.muted {
		return
	}
	if o.task == nil && len(o.node.tasks.waiting) == 0 {
		o.node.deliver(e)
		return
	}
	if e.batch != nil {
		e.batch = e.batch.Clone()
	}
	if o.task == nil {
		o.node.queueBehindTasks(e)
		return
	}
	select {
	case o.task.emissions <- e:
		signal(o.node.run.wakeUp)
	case <-o.node.run.abort.Done():
	}
}
