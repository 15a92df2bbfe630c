package pipe

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// checkpointVersion starts each node's head. It covers the order of a graph's operators, and what the built-in ones
// write in Stateful.Checkpoint.
const checkpointVersion = 1

// memory is the checkpoint of one operator: a head, a snapshot of its state, and a log of its calls since then.
//
// A commit adds one segment to the log, so it costs what has changed. A new snapshot takes the log's place once
// replaying that would cost about half as much as reading the snapshot.
type memory struct {
	head
	saved    []byte   // the head as the store has it, or nil
	stateful Stateful // nil where only the schemas and the aligner are saved
	empty    []byte   // the snapshot just after Open

	// These are since the last keep.
	log          Codec
	cost         int
	touched      bool
	needSnapshot bool // the log lacks some calls
}

// head is the small part of a checkpoint, which is written whenever it changes.
type head struct {
	schemas                         []Schema // those that the operator was opened with
	snapshotSize, segments, logCost int
	aligner                         []byte
}

// segmentCost is that of fetching one segment of the log, in bytes of a snapshot.
const segmentCost = 1024

func (h *head) describe(c *Codec) {
	CodeSlice(c, &h.schemas, c.Schema)
	CodeInt(c, &h.snapshotSize, &h.segments, &h.logCost)
	c.Bytes(&h.aligner)
}

func (n *node) get(name string) []byte {
	value, err := n.run.state.get(n.key + "/" + name)
	n.run.fail(err)
	return value
}

func (n *node) set(name string, value []byte) { n.run.state.set(n.key+"/"+name, value) }

func (n *node) decode(data []byte, describe func(*Codec)) {
	if n.run.err != nil {
		return
	}
	if err := Decode(data, describe); err != nil {
		n.run.fail(fmt.Errorf("restoring %s: %w", cmp.Or(n.name, "step "+n.key), err))
	}
}

// resumes tells whether the node is an operator downstream of a source that has restored a checkpoint.
func (n *node) resumes() bool {
	return n.run.state.enabled && n.operator != nil && slices.ContainsFunc(n.inlets, (*inlet).resumes)
}

func (in *inlet) resumes() bool {
	return slices.ContainsFunc(in.origins, func(f *feeder) bool { return f.traits.Resumes })
}

// readHead gives the node its memory, with the head that the store has.
func (n *node) readHead() {
	if n.memory != nil || !n.resumes() {
		return
	}
	m := &memory{saved: n.get("head")}
	n.memory = m
	if len(m.saved) > 0 && m.saved[0] != checkpointVersion {
		n.run.fail(fmt.Errorf("the saved state has version %d, and this orbpipe reads only version %d",
			m.saved[0], checkpointVersion))
	} else if len(m.saved) > 0 {
		n.decode(m.saved[1:], func(c *Codec) {
			m.describe(c)
			c.Check(len(m.schemas) == 0 || len(m.schemas) == len(n.inlets))
		})
	}
}

// savedSchema returns the schema that an input had in earlier runs. Later files' columns are matched to it.
func (n *node) savedSchema(port int) (Schema, bool) {
	n.readHead()
	if m := n.memory; m != nil && n.run.err == nil && len(m.schemas) > 0 && len(m.schemas[port].Columns) > 0 {
		return m.schemas[port], true
	}
	return Schema{}, false
}

// restore gives an operator that has just opened the state that it had.
func (n *node) restore() {
	m := n.memory
	if m == nil || m.empty != nil {
		return
	}
	m.empty = []byte{}
	if stateful, ok := n.operator.(Stateful); ok && !n.looksUp() {
		m.stateful, m.empty = stateful, Encode(m.empty, stateful.Checkpoint)
	}
	if m.saved != nil {
		n.load()
	}
}

// load sets the operator and its aligner to the state of the head.
func (n *node) load() {
	m := n.memory
	if n.aligner != nil {
		n.aligner.load(m.aligner)
	}
	if m.stateful == nil {
		return
	}
	snapshot := m.empty
	if m.snapshotSize > 0 {
		snapshot = n.get("snapshot")
	}
	n.decode(snapshot, m.stateful.Checkpoint)
	for i := range m.segments {
		n.decode(n.get(segmentName(i)), n.replay)
	}
	n.gauge.holds(n.operator)
}

func segmentName(i int) string { return "log/" + strconv.Itoa(i) }

// looksUp tells whether the operator holds only a table that a source reads anew in each run.
func (n *node) looksUp() bool {
	lookup, ok := n.operator.(Lookup)
	port := slices.IndexFunc(n.inlets, (*inlet).readAnew)
	if !ok || port < 0 || !slices.ContainsFunc(n.inlets, (*inlet).goesOn) {
		return false
	}
	in := n.inlets[port].soleSource()
	if in == nil || n.inlets[port].schema.Clock != NoClock || !lookup.HoldOnly(port) {
		return false
	}
	if in.node.aligner != nil {
		in.node.aligner.lanes[in.port].lookup = true
	}
	return true
}

// soleSource traces an input back to the last inlet that does not resume. It returns nil at a fork or at state.
func (in *inlet) soleSource() *inlet {
	for in.resumes() {
		from := in.from.node
		_, stateful := from.operator.(Stateful)
		_, relays := from.operator.(*expansion)
		forks := slices.ContainsFunc(from.readers, func(other *inlet) bool { return other != in && other.from == in.from })
		oneWay := relays && in.from.port < len(from.inlets) || len(from.inlets) == 1
		if stateful || forks || !oneWay {
			return nil
		}
		in = from.inlets[min(in.from.port, len(from.inlets)-1)]
	}
	return in
}

// call is one entry of the log: a batch for a port, or else a mark.
type call struct {
	port  int
	batch *Batch
	mark  Mark
}

func (k *call) describe(c *Codec) {
	CodeInt(c, &k.port)
	if k.port < 0 {
		c.Mark(&k.mark)
	} else {
		c.Batch(k.batch)
	}
}

// record logs a call that is about to be made.
func (m *memory) record(k call) {
	if m == nil || m.stateful == nil {
		return
	}
	m.touched = true
	if k.batch != nil {
		m.cost += k.batch.Len() * (1 + k.batch.width)
	}
	if m.needSnapshot || m.logCost+segmentCost+m.cost+len(m.log.data) > m.snapshotSize/2 {
		m.recordUnlogged()
		return
	}
	k.describe(&m.log)
}

// recordUnlogged notes a call that the log will not have.
func (m *memory) recordUnlogged() {
	if m != nil && m.stateful != nil {
		m.touched, m.needSnapshot, m.log = true, true, Codec{}
	}
}

// replay repeats the calls of one segment. Their errors were dealt with when they were first made.
func (n *node) replay(c *Codec) {
	out, k := Output{node: n, muted: true}, call{batch: new(Batch)}
	advancer, _ := n.operator.(Advancer)
	ender, _ := n.operator.(InputEnder)
	for len(c.data) > 0 {
		k.describe(c)
		fits := k.port < 0 || k.port < len(n.inlets) && k.batch.width == len(n.inlets[k.port].schema.Columns)
		switch {
		case !c.Check(fits):
		case k.port >= 0:
			_ = n.operator.Push(k.port, k.batch, &out)
		case k.mark.Kind == TimeMark && advancer != nil:
			_ = advancer.Advance(k.mark, &out)
		case k.mark.Kind == EndMark && ender != nil:
			_ = ender.EndInput(k.mark.Input, &out)
		}
		out.dropPending()
		out.flush()
	}
}

// keep writes what has changed in the node.
func (n *node) keep() {
	m := n.memory
	if m == nil || m.empty == nil {
		return
	}
	if m.needSnapshot || m.touched && n.reopens() {
		n.writeSnapshot(Encode(make([]byte, 0, m.snapshotSize), m.stateful.Checkpoint))
	} else if m.touched {
		n.set(segmentName(m.segments), m.log.data)
		m.segments, m.logCost = m.segments+1, m.logCost+segmentCost+m.cost+len(m.log.data)
	}
	m.log, m.cost, m.touched, m.needSnapshot = Codec{}, 0, false, false
	if m.schemas == nil && n.pinsColumns() {
		for _, in := range n.inlets {
			m.schemas = append(m.schemas, in.schema)
		}
	}
	if n.aligner != nil {
		m.aligner = n.aligner.keep()
	}
	if m.saved == nil && m.schemas == nil && m.aligner == nil && m.snapshotSize == 0 {
		return // a chain that holds nothing leaves nothing in the store
	}
	if encoded := Encode([]byte{checkpointVersion}, m.describe); !bytes.Equal(encoded, m.saved) {
		m.saved = encoded
		n.set("head", encoded)
	}
}

// writeSnapshot replaces the snapshot and the log. An empty state is not stored.
func (n *node) writeSnapshot(snapshot []byte) {
	m := n.memory
	if bytes.Equal(snapshot, m.empty) {
		snapshot = nil
	}
	if snapshot != nil || m.snapshotSize > 0 {
		n.set("snapshot", snapshot)
	}
	for i := range m.segments {
		n.set(segmentName(i), nil)
	}
	m.snapshotSize, m.segments, m.logCost = len(snapshot), 0, 0
}

// pinsColumns tells whether saved state depends on the columns that the node was first opened with.
func (n *node) pinsColumns() bool {
	if n.memory == nil || n.reopens() {
		return false
	}
	return n.memory.stateful != nil ||
		slices.ContainsFunc(n.readers, func(in *inlet) bool { return in.node.pinsColumns() })
}

// undo returns the node to the state of the last keep.
func (n *node) undo() {
	m := n.memory
	if m == nil || m.empty == nil {
		return
	}
	if m.touched {
		n.load()
	} else if n.aligner != nil {
		n.aligner.load(m.aligner)
	}
	if n.aligner != nil {
		n.aligner.undo(false)
	}
	m.log, m.cost, m.touched, m.needSnapshot = Codec{}, 0, false, false
}

// forget deletes the node's checkpoint.
func (n *node) forget() {
	n.readHead()
	if m := n.memory; m != nil && m.saved != nil {
		n.writeSnapshot(nil)
		n.set("head", nil)
	} else if n.operator == nil && n.get("schema") != nil {
		n.set("schema", nil)
	}
}
