package machine

import (
	"context"

	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/internal/network"
	"orbpipe/pipe"
)

// AddSources adds a source for each of a stage's ports to a graph. Other gives that of a port that is no socket.
func AddSources(graph *pipe.Graph, stage *network.Stage, other func(*network.Port) pipe.Source) []pipe.Stream {
	var streams []pipe.Stream
	for _, port := range stage.Ports {
		var source pipe.Source = &socket.Source{Address: port.Address, Listen: port.Listen, Once: port.Once, Patience: -1}
		if port.Address == "" {
			source = other(port)
		}
		streams = append(streams, graph.Source("port "+port.Name, withoutEnds{source}))
	}
	return streams
}

// Add adds a stage to a graph, given a stream for each port. The result has an output for each of the stage's exits.
func Add(graph *pipe.Graph, stage *network.Stage, streams []pipe.Stream, functions Functions) pipe.Stream {
	items := make([]pipe.Stream, len(streams))
	for i, port := range stage.Ports {
		items[i] = graph.Operator("", &portReader{Port: port, ordered: !stage.ByArrival}, streams[i])
	}
	return graph.Operator("paths from "+stage.Ports[0].Name, newMachine(stage, functions), items...)
}

// withoutEnds drops a source's end-of-input marks. A command such as iod would take one as the end of the tracklets
// that other ports are still sending.
type withoutEnds struct{ pipe.Source }

func (w withoutEnds) Run(ctx context.Context, feed *pipe.Feed) error {
	return w.Source.Run(ctx, feed.Through(endFilter{feed}))
}

type endFilter struct{ *pipe.Feed }

// Send swaps the batch's contents into one that the graph may keep, which saves a copy.
func (f endFilter) Send(batch *pipe.Batch) error {
	own := f.Batch()
	*own, *batch = *batch, *own
	return f.Feed.Send(own)
}

func (f endFilter) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.EndMark && mark.Input.Failure == nil {
		return nil
	}
	return f.Feed.Mark(mark)
}
