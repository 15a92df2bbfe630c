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
	Key        string `placeholder:"COLS" help:"Rows that agree in these columns share a partition, and so a worker."`
	Partitions *int   `placeholder:"N" help:"Partitions of a new stream with a --key, and so the most busy workers (default: 16)."`
	Replicas   *int   `placeholder:"N" help:"Servers that keep a new stream (default: 3 in a cluster, otherwise 1)."`

	Keep *stage.Duration `placeholder:"D" help:"A new stream drops messages this old, handled or not (default: never)."`
	Gap  *stage.Duration `placeholder:"D" help:"Hold each tracklet until this completes it, as in iod (default: 10min)."`

	Until string `enum:",gap,id-change" default:"" placeholder:"RULE" help:"With id-change, the next tracklet completes one too."`
	Loose bool   `help:"Send detections at once and in order, ignoring tracklets: for windows, not for iod or od."`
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
		return nil, pipe.Usagef("--key, --partitions, --replicas, --keep, --gap, --until and --loose " +
			"go with nats://HOST:PORT/STREAM")
	case o.Dir != "" || o.Append || o.Format != "" || o.Socket.Marks:
		return nil, pipe.Usagef("a NATS stream has a format of its own, " +
			"and goes without --dir, --append, --format and --marks")
	case n.Loose && (n.Gap != nil || n.Until != ""):
		return nil, pipe.Usagef("--loose takes no notice of tracklets, so it goes without --gap and --until")
	}
	rules := tracklet.Flags{Gap: stage.Duration{Duration: durationOr(n.Gap, 10*time.Minute)}, Until: cmp.Or(n.Until, "gap")}
	if err := rules.Check(); err != nil {
		return nil, err
	}
	address, err := jetstream.ParseAddress(o.Target)
	if err != nil {
		return nil, err
	} else if !address.IsWhole() {
		return nil, pipe.Usagef("sink writes a whole stream: end the URL with the stream's name")
	}
	layout, err := n.layout()
	link := jetstream.Link{Address: address, Patience: patience(o.Socket.Retry, plan.Unattended), Log: plan.Log}
	return &jetstream.Sink{Link: link, Layout: layout, Loose: n.Loose, Completion: rules}, err
}

func (n natsSinkOptions) layout() (layout jetstream.Layout, err error) {
	const maxReplicas = 5 // JetStream's own limit
	if n.Key != "" {
		for name := range strings.SplitSeq(n.Key, ",") {
			layout.Key = append(layout.Key, strings.Trim(name, " `"))
		}
	}
	switch {
	case slices.Contains(layout.Key, ""):
		return layout, pipe.Usagef("--key takes the names of columns, parted by commas")
	case n.Partitions != nil && (n.Key == "" || *n.Partitions < 1 || *n.Partitions > jetstream.MaxPartitions):
		return layout, pipe.Usagef("--partitions needs --key, and must be from 1 to %d", jetstream.MaxPartitions)
	case n.Replicas != nil && (*n.Replicas < 1 || *n.Replicas > maxReplicas):
		return layout, pipe.Usagef("--replicas must be from 1 to %d", maxReplicas)
	case n.Keep != nil && n.Keep.Duration < time.Second:
		return layout, pipe.Usagef("--keep must be at least 1s")
	}
	layout.Partitions, layout.Replicas = *cmp.Or(n.Partitions, new(int)), *cmp.Or(n.Replicas, new(int))
	layout.Keep = durationOr(n.Keep, 0)
	return layout, nil
}
