package planner

import (
	"context"
	"log/slog"
	"strings"
	"syscall"
	"testing"

	"orbpipe/ops/internal/network"
	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/network/machine"
	"orbpipe/pipe"
)

var streamNames = []string{"x", "y", "z"}

var itemType = &network.Type{Fields: []network.Field{
	{Name: "ts", Kind: network.Double}, {Name: "k", Kind: network.Integer}, {Name: "v", Kind: network.Double},
}}

// event is an item of one stream. Its time is its position among all events.
type event struct {
	stream string
	cells  []string // ts, k and v
}

func streamsWith(rows int) Streams {
	return func(name string) (*Stream, error) {
		return &Stream{Name: name, Fields: itemType.Fields, Endpoint: network.Endpoint{File: name}, Rows: rows}, nil
	}
}

type fataler interface{ Fatalf(string, ...any) }

// checked takes a plan through its XML, as a user does.
func checked(t fataler, root *document.Element, err error) *network.Stage {
	if err != nil {
		t.Fatalf("%v", err)
	}
	text := root.XML()
	if root, err = document.Read(strings.NewReader(text), "plan"); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	n, warnings, err := network.Compile(root, "plan", nil)
	if err != nil || warnings != nil { // a container that nobody reads is a warning
		t.Fatalf("%v %v\n%s", err, warnings, text)
	}
	return n.Stages[0]
}

type eventSource struct {
	stream string
	events []event
}

func (eventSource) Traits() pipe.Traits { return pipe.Traits{} }

func (s eventSource) Run(_ context.Context, feed *pipe.Feed) error {
	if err := feed.Open(itemType.Wire(), pipe.Place{}); err != nil {
		return err
	}
	batch := feed.Batch()
	for _, e := range s.events {
		if e.stream == s.stream {
			for _, cell := range e.cells {
				batch.AppendString(cell)
			}
			batch.EndRow(pipe.Stamp{})
		}
	}
	return feed.Send(batch)
}

// observer is an operator that shows each tuple to a function.
type observer func(pipe.Row, pipe.Stamp)

func (observer) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (o observer) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		o(batch.Row(i), batch.Stamp(i))
	}
	return nil
}

func runPaths(t fataler, stage *network.Stage, events []event, see observer) {
	graph := new(pipe.Graph)
	source := func(port *network.Port) pipe.Source { return eventSource{port.Name, events} }
	graph.Operator("", see, machine.Add(graph, stage, machine.AddSources(graph, stage, source), nil))
	if _, err := graph.Run(context.Background(), pipe.Options{Log: slog.Default()}); err != nil {
		t.Fatalf("%v", err)
	}
}

// measure reports the CPU time, user and system, that some work takes for each of its items.
func measure(b *testing.B, items int, work func()) {
	spent := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := spent()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(spent()-before)/float64(b.N*items), "cpu-ns/item")
}
