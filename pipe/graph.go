package pipe

import (
	"strconv"
)

// Graph is a plan of sources, operators and sinks. The zero value is empty. A graph runs once.
type Graph struct {
	nodes   []*node
	feeders []*feeder
	rejects *node
	muted   bool
	// builder is the entry of the Expand that is being built, and operators counts those added under it.
	builder   *node
	operators int
}

// Stream is one output of a node. Any number of nodes may read it.
type Stream struct {
	node *node
	port int
}

// Output returns another output of the same node; a node's own Stream is output 0.
func (s Stream) Output(port int) Stream { return Stream{s.node, port} }

// Source adds a source. The name appears in plans and metrics.
func (g *Graph) Source(name string, source Source) Stream {
	n := g.add(&node{name: name})
	n.key = "source" + strconv.Itoa(len(g.feeders))
	g.feeders = append(g.feeders, newFeeder(n, source))
	return Stream{node: n}
}

// Operator adds an operator that reads one or more streams. One without a name is left out of plans.
func (g *Graph) Operator(name string, operator Operator, inputs ...Stream) Stream {
	return Stream{node: g.add(&node{name: name, operator: operator}, inputs...)}
}

// Sink adds a sink.
func (g *Graph) Sink(name string, sink Sink, input Stream) {
	if g.muted {
		sink = discard{}
	}
	g.add(&node{name: name, sink: sink}, input)
}

// Mute makes every sink, added before or after, drop what it is given unopened. Such a graph is run for its state.
func (g *Graph) Mute() {
	g.muted = true
	for _, n := range g.nodes {
		if n.sink != nil {
			n.sink = discard{}
		}
	}
}

type discard struct{}

func (discard) Reopens() bool      { return true }
func (discard) Open(Schema) error  { return nil }
func (discard) Write(*Batch) error { return nil }
func (discard) Mark(Mark) error    { return nil }
func (discard) Flush() error       { return nil }
func (discard) Commit() error      { return nil }
func (discard) Close(error) error  { return nil }

// Expand adds a part of the graph that can be planned only once the inputs' schemas are known.
// Build then adds operators and sinks that read the streams it is given, and returns the result.
func (g *Graph) Expand(build func(inputs []Stream, schemas []Schema) (Stream, error), inputs ...Stream) Stream {
	entry := &expansion{build: build}
	entry.node = g.Operator("", entry, inputs...).node
	// Until the part is built, its result reads an unused output of the entry node, so that marks get through.
	result := g.Operator("", &relay{}, Stream{entry.node, len(inputs)})
	entry.exit = result.node.inlets[0]
	return result
}

// Rejects returns the stream of rows that readers and operators refuse, with the columns file, line,
// column, reason and row. In a graph that never asks for it, such a row is an error.
func (g *Graph) Rejects() Stream {
	if g.rejects == nil {
		g.rejects = g.add(&node{name: "bad rows"})
	}
	return Stream{node: g.rejects}
}

func (g *Graph) add(n *node, inputs ...Stream) *node {
	n.id, n.out.node, n.tasks.latest = len(g.nodes), n, map[string]*task{}
	if n.builder = g.builder; n.operator != nil {
		// Only operators are numbered, so that a checkpoint still fits when a sink is added.
		n.key, g.operators = strconv.Itoa(g.operators), g.operators+1
		if g.builder != nil {
			n.key = g.builder.key + "." + n.key
		}
	}
	for port, input := range inputs {
		in := &inlet{node: n, port: port}
		in.connect(input)
		n.inlets, n.run = append(n.inlets, in), input.node.run
	}
	if unordered, ok := n.operator.(Unordered); len(inputs) > 1 && (!ok || !unordered.ByArrival()) {
		n.aligner = newAligner(n)
	}
	g.nodes = append(g.nodes, n)
	return n
}

// remove takes nodes out of a running graph.
func (g *Graph) remove(unwanted func(*node) bool) {
	var kept []*node
	for _, n := range g.nodes {
		if !unwanted(n) {
			n.id, kept = len(kept), append(kept, n)
			continue
		}
		for _, in := range n.inlets {
			in.disconnect()
		}
	}
	g.nodes = kept
}

// Step is one node of a plan.
type Step struct {
	ID     int
	Name   string
	Inputs []int // the IDs of the steps it reads
}

// Steps lists the named nodes, each after those it reads. It must not be called during a run.
func (g *Graph) Steps() []Step {
	var steps []Step
	listed := make([]bool, len(g.nodes))
	var list func(n *node)
	list = func(n *node) {
		if listed[n.id] {
			return
		}
		listed[n.id] = true
		step := Step{ID: n.id, Name: n.name}
		for _, in := range n.inlets {
			list(in.from.node)
			step.Inputs = append(step.Inputs, in.from.namedOrigins()...)
		}
		if n.name != "" {
			steps = append(steps, step)
		}
	}
	for _, n := range g.nodes {
		list(n)
	}
	return steps
}

// namedOrigins returns the IDs of the nearest named nodes upstream. An unnamed node's output i counts as its input i.
func (s Stream) namedOrigins() (ids []int) {
	if s.node.name != "" {
		return []int{s.node.id}
	}
	for port, in := range s.node.inlets {
		if port == s.port || s.port >= len(s.node.inlets) {
			ids = append(ids, in.from.namedOrigins()...)
		}
	}
	return ids
}

// relay passes each input to the output of the same number.
type relay struct{}

func (*relay) Open(inputs []Schema) ([]Schema, error) { return inputs, nil }

func (*relay) Push(input int, batch *Batch, out *Output) error {
	out.Pass(input, batch, 0, batch.Len())
	return nil
}

// expansion is the entry node of an Expand. It builds the rest of the subgraph when it opens.
type expansion struct {
	relay
	build func([]Stream, []Schema) (Stream, error)
	node  *node
	exit  *inlet
}

func (g *expansion) Open(schemas []Schema) ([]Schema, error) {
	streams := make([]Stream, len(schemas))
	for port := range streams {
		streams[port] = Stream{g.node, port}
	}
	graph := g.node.run.graph
	before := len(graph.nodes)
	graph.builder, graph.operators = g.node, 0
	result, err := g.build(streams, schemas)
	if err != nil {
		// The next file's columns may suit the query, so remove the nodes of this failed attempt.
		graph.remove(func(n *node) bool { return n.id >= before })
		return nil, err
	}
	g.exit.disconnect()
	g.exit.connect(result)
	g.node.run.startWaiters(graph.nodes[before:])
	g.node.run.findOrigins()
	return schemas, nil
}
