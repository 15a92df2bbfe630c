package stream

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"orbpipe/ops/internal/io/jetstream"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type natsSinkOptions struct {
	Key        string          `placeholder:"COLS" help:"Send rows that agree in these columns to the same partition of nats://HOST:PORT/STREAM, and so to the same worker."`
	Partitions *int            `placeholder:"N" help:"How many partitions a new stream with a --key has (default: 16). No more workers than this can be busy."`
	Replicas   *int            `placeholder:"N" help:"How many servers keep a new stream (default: 3 in a cluster, and otherwise 1)."`
	Keep       *stage.Duration `placeholder:"D" help:"How long a new stream keeps a message, handled or not (default: for ever)."`
	Gap        *stage.Duration `placeholder:"D" help:"Detections are held until their tracklet is complete, which this decides as for iod (default: 10min)."`
	Until      string          `enum:",gap,id-change" default:"" placeholder:"RULE" help:"With id-change, a tracklet is also complete as soon as another arrives."`
	Loose      bool            `help:"Send detections at once and in order, with no regard to tracklets: for windows, and not for iod or od."`
}

func (o *sinkOptions) buildNATS(plan *stage.Plan) error {
	sink, err := o.newNATS(plan)
	if err != nil {
		return err
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	name := "nats:" + sink.Stream
	for _, written := range plan.Written() {
		if written == name {
			sink.Ordinal++
		}
	}
	plan.Sink(plan.Name(), name, sink, stream)
	return nil
}

func (o *sinkOptions) newNATS(plan *stage.Plan) (*jetstream.Sink, error) {
	n := o.NATS
	switch {
	case !jetstream.IsURL(o.Target):
		return nil, pipe.Usagef("--key, --partitions, --replicas, --keep, --gap, --until and --loose go with nats://HOST:PORT/STREAM")
	case o.Dir != "" || o.Append || o.Format != "" || o.Socket.Marks:
		return nil, pipe.Usagef("a NATS stream has a format of its own, and goes without --dir, --append, --format and --marks")
	case n.Loose && (n.Gap != nil || n.Until != ""):
		return nil, pipe.Usagef("--loose takes no notice of tracklets, so it goes without --gap and --until")
	case n.Gap != nil && n.Gap.Duration <= 0:
		return nil, pipe.Usagef("--gap must be longer than zero")
	}
	address, err := jetstream.ParseAddress(o.Target)
	if err != nil {
		return nil, err
	} else if !address.IsWhole() {
		return nil, pipe.Usagef("sink writes a whole stream: end the URL with the stream's name")
	}
	layout, err := n.layout()
	return &jetstream.Sink{
		Link: jetstream.Link{Address: address, Patience: o.Socket.patience(plan), Log: plan.Log}, Layout: layout, Loose: n.Loose,
		Completion: tracklet.Flags{Gap: *cmp.Or(n.Gap, &stage.Duration{Duration: 10 * time.Minute}), Until: cmp.Or(n.Until, "gap")},
	}, err
}

func (n natsSinkOptions) layout() (layout jetstream.Layout, err error) {
	const mostReplicas = 5 // JetStream's own limit
	if n.Key != "" {
		for name := range strings.SplitSeq(n.Key, ",") {
			layout.Key = append(layout.Key, strings.Trim(name, " `"))
		}
	}
	switch {
	case slices.Contains(layout.Key, ""):
		return layout, pipe.Usagef("--key takes the names of columns, parted by commas")
	case n.Partitions != nil && (n.Key == "" || *n.Partitions < 1 || *n.Partitions > jetstream.MostPartitions):
		return layout, pipe.Usagef("--partitions needs --key, and must be from 1 to %d", jetstream.MostPartitions)
	case n.Replicas != nil && (*n.Replicas < 1 || *n.Replicas > mostReplicas):
		return layout, pipe.Usagef("--replicas must be from 1 to %d", mostReplicas)
	case n.Keep != nil && n.Keep.Duration < time.Second:
		return layout, pipe.Usagef("--keep must be at least 1s")
	}
	layout.Partitions, layout.Replicas = *cmp.Or(n.Partitions, new(int)), *cmp.Or(n.Replicas, new(int))
	layout.Keep = cmp.Or(n.Keep, new(stage.Duration)).Duration
	return layout, nil
}
