package stage

import (
	"strings"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Copier builds a new copy of the middle stages of a chain, as a graph of its own between a source and a sink.
type Copier func(source pipe.Source, sink pipe.Sink) (*pipe.Graph, error)

// splitting records, for a source that has called Split, whether any stage keeps state, and whether the last one does.
type splitting struct {
	use                      func(Copier)
	remembers, lastRemembers bool
}

// Split is called by a source whose partitions must not share state. If a later stage calls Remembers, the graph keeps
// only the source and any final writer, and use is called with a Copier of the stages between them. The source must
// then run a copy for each partition, and send on what the copies emit.
func (p *Plan) Split(use func(Copier)) { p.splitting = &splitting{use: use} }

// split plans a chain again with only its first stage and its final writer, and hands the rest to the source.
func (p *Plan) split(links []Link) (*Plan, error) {
	end := len(links)
	if !p.hasStream && !p.splitting.lastRemembers {
		end--
	}
	outer := newPlan(p.Env, p.Common)
	if err := outer.build(links[:1]); err != nil {
		return nil, err
	}
	// One step stands for the copies in plans and metrics.
	var names []string
	for _, outer.link = range links[1:end] {
		names = append(names, outer.Name())
	}
	name := "in each partition: " + strings.Join(names, " then ")
	outer.Output(outer.Graph.Operator(name, &wire{timestamp: outer.timestamp}, outer.stream))
	if err := outer.build(links[end:]); err != nil {
		return nil, err
	}
	outer.hasStream, outer.outline = p.hasStream, p.outline
	first, timestamp := links[0], outer.timestamp
	outer.splitting.use(func(source pipe.Source, sink pipe.Sink) (*pipe.Graph, error) {
		inner := newPlan(outer.Env, outer.Common)
		inner.link, inner.splitting, inner.branch = first, new(splitting), true
		if err := inner.Source(source, formats.ReadOptions{Time: timestamp}); err != nil {
			return nil, err
		}
		stream := inner.stream
		if err := inner.build(links[1:end]); err != nil {
			return nil, err
		}
		if inner.hasStream {
			stream = inner.stream
		}
		inner.Graph.Sink("", sink, stream)
		return inner.Graph, nil
	})
	return outer, nil
}
