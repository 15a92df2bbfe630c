package stream

import (
	"time"

	"orbpipe/ops/internal/io/jetstream"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type natsSourceOptions struct {
	Group string `placeholder:"NAME" help:"Share the partitions with other sources of this name, and resume where they left off."`

	AckWait *stage.Duration `placeholder:"D" help:"Others take the work of a worker that is silent (not busy) this long (default: 10s)."`
}

func (o *sourceOptions) newNATS(plan *stage.Plan) (pipe.Source, error) {
	n, folder := o.NATS, o.Folder
	folder.Drain = false
	switch {
	case len(o.Files) == 0 || len(o.Files) == 1 && !jetstream.IsURL(o.Files[0]):
		return nil, pipe.Usagef("--group and --ack-wait go with nats://HOST:PORT/STREAM")
	case len(o.Files) > 1 || o.Follow || o.Merge || o.Sort || o.Socket.Listen || folder.unattended():
		return nil, pipe.Usagef("a NATS stream is read alone, " +
			"and without --follow, --merge, --sort, --listen or the flags for folders")
	case n.Group == "" && n != natsSourceOptions{}:
		return nil, pipe.Usagef("--ack-wait goes with --group")
	case o.Folder.Drain && (n.Group == "" || !o.Socket.Once):
		return nil, pipe.Usagef("with NATS, --drain goes with --group and --once")
	}
	address, err := jetstream.ParseAddress(o.Files[0])
	if err != nil {
		return nil, err
	}
	once := o.Socket.Once || !address.IsWhole()
	link := jetstream.Link{Address: address, Patience: patience(o.Socket.Retry, !once), Log: plan.Log}
	if n.Group != "" {
		return o.newWorker(plan, link)
	}
	plan.Unattended = !once
	return &jetstream.Reader{Link: link, Once: once, Seamless: o.Slack != nil, Options: o.ReadOptions}, nil
}

func (o *sourceOptions) newWorker(plan *stage.Plan, link jetstream.Link) (pipe.Source, error) {
	worker := &jetstream.Worker{
		Link: link, Group: o.NATS.Group, Once: o.Socket.Once, Options: o.ReadOptions, SetsRowsAside: plan.BadRows != "",
		AckWait: durationOr(o.NATS.AckWait, 10*time.Second), Drain: o.Folder.Drain, MaxGap: o.Folder.MaxGap.Duration,
		Outline: plan.Outline,
	}
	switch {
	case !link.IsWhole():
		return nil, pipe.Usagef("--group takes a whole stream")
	case o.Slack != nil:
		return nil, pipe.Usagef("--slack cannot go with --group, which finishes each message before it takes the next")
	case worker.AckWait < time.Second:
		return nil, pipe.Usagef("--ack-wait must be at least 1s")
	}
	plan.Split(func(copier stage.Copier) { worker.Copy = copier })
	return worker, jetstream.CheckGroup(worker.Group)
}
