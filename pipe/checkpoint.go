package pipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Stateful is an operator whose results depend on earlier tuples. With a source that has called Feed.Restore, the
// runner saves its state at each checkpoint, restores it in the next run, and takes back what a failed input did to it.
//
// Such a run does not call Finish on it, unless the source drains the graph.
type Stateful interface {
	// Checkpoint describes the whole state, without the schemas and what Open makes of them. It is called after Open.
	// Decoding replaces all that the operator holds. The state of a Reopener must not depend on the columns.
	//
	// Between two snapshots the runner logs the operator's calls, and repeats them with the output and the work for
	// Output.Go dropped. State that such work changes belongs in Output.Save.
	Checkpoint(c *Codec)
}

// Lookup is a Stateful operator of several inputs that may hold nothing but the tuples of one of them, as a join with a
// table does. If that table comes from a source that does not resume, each run reads it anew, and it may change.
type Lookup interface {
	// HoldOnly is called after Open, for a table that will come whole before any other tuple. It reports whether the
	// operator will hold nothing else.
	HoldOnly(table int) bool
}

// Store is where a source keeps the checkpoint of its graph, as values under keys. It is safe for concurrent use.
type Store interface {
	// Get returns nil for a key that has no value. The caller owns the result.
	Get(key string) ([]byte, error)
}

// Change is a new value for a Store. Nil deletes the key.
type Change struct {
	Key   string
	Value []byte
}

// HoldsData tells whether a Store's key is for what an operator remembers, and not merely for its columns.
func HoldsData(key string) bool {
	_, name, _ := strings.Cut(key, "/")
	return name == "snapshot" || strings.HasPrefix(name, "log/") || strings.HasPrefix(name, "key/")
}

// Restore makes the graph go on from the checkpoint in a store. A source with Traits.Resumes calls it before it sends
// anything else. With a nil store the graph starts empty and nothing is saved, but failed inputs are still undone.
func (f *Feed) Restore(store Store) error {
	return f.feeder.await(&request{restore: true, store: store})
}

// Checkpoint is Commit, and returns how the graph's state has changed since the last. The source must write the changes
// to its store in one atomic step with its own progress, before it sends anything more.
func (f *Feed) Checkpoint() ([]Change, error) {
	r := &request{checkpoint: true}
	err := f.feeder.await(r)
	return r.changes, err
}

// Drain ends the stream for good. The operators emit what they still hold, which the sinks see as the given input, and
// it then acts as Checkpoint. The changes clear all state but that of Output.Save. The source may send nothing more.
func (f *Feed) Drain(input *Input) ([]Change, error) {
	r := &request{checkpoint: true, drain: input}
	err := f.feeder.await(r)
	return r.changes, err
}

// request is a source's wish to restore, commit, checkpoint or drain. The source waits for done.
type request struct {
	restore, checkpoint bool
	store               Store
	drain               *Input
	changes             []Change
	done                chan struct{}
}

func (f *feeder) await(r *request) error {
	r.done = make(chan struct{})
	if err := f.send(event{request: r}); err != nil {
		return err
	}
	select {
	case <-r.done:
		return nil
	case <-f.node.run.abort.Done():
		return f.node.run.aborted()
	}
}

// Load hands read the value that the operator last saved under a key, in this run or an earlier one, if there is one.
// Read must not change it. Values are fetched only when asked for, so a run's start does not wait for them.
// After an error, also one from read, the run has failed.
func (o *Output) Load(key string, read func(value []byte) error) (found bool, err error) {
	r := o.node.run
	value, err := r.state.get(o.node.key + "/key/" + key)
	if err == nil && value != nil {
		err = read(value)
	}
	if err != nil {
		err = fmt.Errorf("restoring %q of %s: %w", key, o.node.name, err)
		r.cancel(err) // so that it is not taken for a fault in the data
	}
	return value != nil, err
}

// Save keeps a value for Load, and owns it from then on. Both may be called from the work of Go.
func (o *Output) Save(key string, value []byte) { o.node.run.state.set(o.node.key+"/key/"+key, value) }

// graphState is a Store with the changes that it does not have yet.
type graphState struct {
	store Store
	// The flags belong to the runner's goroutine.
	enabled   bool // a source has called Restore
	settled   bool // some input has ended well, in this run or an earlier one
	suspended bool // the sources have stopped without draining
	draining  bool

	mutex   sync.Mutex
	pending map[string][]byte // by the input being read
	unsaved map[string][]byte // by the inputs that have ended well since the last checkpoint
	handed  map[string][]byte // by the last checkpoint, which an Idler may need before the source has written it
}

func (s *graphState) get(key string) ([]byte, error) {
	s.mutex.Lock()
	value, ok := s.pending[key]
	if !ok {
		value, ok = s.unsaved[key]
	}
	if !ok {
		value, ok = s.handed[key]
	}
	s.mutex.Unlock()
	if ok || s.store == nil {
		return value, nil
	}
	return s.store.Get(key)
}

func (s *graphState) set(key string, value []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.pending[key] = value
}

// undoWithoutStore has failed inputs undone for a source that acknowledges inputs but keeps no checkpoint. Its end
// drains the graph.
func (r *run) undoWithoutStore() {
	if slices.ContainsFunc(r.graph.feeders, func(f *feeder) bool { return f.traits.Resumes }) {
		return
	}
	for _, f := range r.graph.feeders {
		if f.traits.Acknowledges {
			f.traits.Resumes, r.state.enabled, r.state.draining = true, true, true
		}
	}
}

// restore starts a source from the store. Its saved schema opens the operators, which restore themselves as they open.
func (s *scheduler) restore(f *feeder, store Store) {
	s.state.store, s.state.enabled = store, true
	for _, n := range s.graph.nodes {
		n.readHead()
	}
	saved := f.node.get("schema")
	if saved == nil {
		return
	}
	f.schema, s.state.settled = new(Schema), true
	f.node.decode(saved, func(c *Codec) {
		c.Schema(f.schema)
		c.String(&f.header.File)
	})
	f.savedSchema = f.schema
	if s.err == nil {
		f.node.announce(*f.schema)
	}
}

// tryEndRestore lets the source go on once the operators have opened, which may take other sources' schemas.
// A source with nothing to send could otherwise close its store before they have read it.
func (s *scheduler) tryEndRestore(f *feeder) bool {
	awaited := func(in *inlet) bool { return in.node.resumes() && !in.resumes() && !in.hasSchema && !in.ended }
	waits := func(n *node) bool { return slices.ContainsFunc(n.inlets, awaited) }
	if s.err != nil || f.schema != nil && slices.ContainsFunc(s.graph.nodes, waits) {
		return false
	}
	close(f.request.done)
	f.request = nil
	return true
}

// keep makes the present state the one that a failed input goes back to. No task may be running.
func (s *scheduler) keep() {
	s.state.settled = s.state.settled || slices.ContainsFunc(s.graph.feeders, func(f *feeder) bool {
		return f.traits.Resumes && f.schema != nil
	})
	if !s.state.settled {
		return
	}
	remembers := false
	for _, n := range s.graph.nodes {
		n.keep()
		remembers = remembers || n.memory != nil && n.memory.saved != nil
	}
	for _, f := range s.graph.feeders {
		if remembers && f.traits.Resumes && f.schema != nil && (f.savedSchema == nil || !f.schema.Equal(*f.savedSchema)) {
			f.savedSchema = f.schema
			f.node.set("schema", Encode(nil, func(c *Codec) {
				c.Schema(f.schema)
				c.String(&f.header.File)
			}))
		}
	}
	for key, value := range s.state.pending {
		if s.state.unsaved[key] = value; value == nil && s.state.store == nil {
			delete(s.state.unsaved, key)
		}
	}
	clear(s.state.pending)
}

// undo takes back all that has happened since keep. No task may be running.
func (s *scheduler) undo(f *feeder) {
	clear(s.state.pending)
	for _, n := range s.graph.nodes {
		n.undo()
	}
	f.schema = nil // the failed input's columns are not to be saved
}

// changes hands over what the store lacks. If forget is set they clear the operators' state.
func (s *scheduler) changes(forget bool) (changes []Change) {
	if !forget {
		s.keep()
	} else {
		for _, n := range s.graph.nodes {
			n.forget()
		}
		maps.Copy(s.state.unsaved, s.state.pending)
		clear(s.state.pending)
	}
	if s.state.store == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.state.unsaved)) {
		changes = append(changes, Change{key, s.state.unsaved[key]})
	}
	s.state.handed, s.state.unsaved = s.state.unsaved, map[string][]byte{}
	return changes
}

// unopen returns the operators that a source feeds to where they were before its first schema. While every input so
// far has failed, that keeps the columns of a bad file from becoming those of the whole stream.
func (s *scheduler) unopen(f *feeder) {
	fed := func(in *inlet) bool { return slices.Contains(in.origins, f) }
	built := func(n *node) bool { return n.builder != nil && slices.ContainsFunc(n.builder.inlets, fed) }
	if slices.ContainsFunc(s.graph.nodes, func(n *node) bool { return built(n) && n.committer() != nil }) {
		return // a writer cannot be made twice
	}
	for _, n := range s.graph.nodes {
		if n.operator == nil || built(n) || !slices.ContainsFunc(n.inlets, fed) {
			continue
		}
		for _, in := range n.inlets {
			in.hasSchema = in.hasSchema && !fed(in)
		}
		if n.aligner != nil {
			n.aligner.unopen()
		}
		if e, ok := n.operator.(*expansion); ok {
			e.exit.disconnect()
			e.exit.connect(Stream{n, len(n.inlets)})
		}
		n.opened, n.started, n.memory = false, false, nil
	}
	s.graph.remove(built)
	s.findOrigins()
}
