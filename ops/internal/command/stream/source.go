package stream

import (
	"os"
	"slices"
	"strings"

	"orbpipe/ops/internal/io/inbox"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/jetstream"
	"orbpipe/ops/internal/io/replay"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Source is the source command.
var Source = stage.Command{
	Name:    "source",
	Summary: "Read files, a folder, a growing file or the network as a stream.",
	Help: "Files are read one after another, each followed by an #end mark. " +
		"The stream has every column that any of them has. " +
		"A folder stands for the files in it, but for dot-files and names that end in .tmp or .part. " +
		"With --state, --watch, --done, --failed or --drain, each of its files is handled once and sorted alone by --sort, " +
		"and a bad one does not stop the others. The flags for NATS go with nats://HOST:PORT/STREAM.",
	Examples: []stage.Example{
		{About: "Show the start of a pass", Shell: "orbpipe source " + envisat + " | head -3"},
		{About: "Read two files as one, by time", Shell: "orbpipe source --merge " + envisat + " " + envisat + " | head -3"},
		{About: "Put rows in time order", Shell: "orbpipe source --sort " + envisat + " then sink sorted.csv"},
		{
			About: "Handle what is new in a folder (add --watch to stay)",
			Shell: "orbpipe source testdata/examples --glob envisat.csv --state inbox.state then sink --dir copies",
		},
		{
			About: "Play a pass twice, 5,000 times as fast as it was seen",
			Shell: "orbpipe source " + envisat + " --replay --speed 5000 --repeat 2 | tail -2",
		},
	},
	New: func() stage.Stage { return new(sourceOptions) },
}

type sourceOptions struct {
	stage.Input
	Merge  bool            `help:"Read the files as one input, by time. Each must be in time order."`
	Sort   bool            `help:"Put all the rows in time order, as one input, using TMPDIR if they do not fit in memory." state:"-"`
	Slack  *stage.Duration `placeholder:"D" help:"Put in time order rows that are at most this late, holding each as long."`
	Follow bool            `help:"Read a file as it grows, also when it is rotated or truncated, until stopped."`

	Folder folderOptions       `embed:"" group:"Folders" state:"-"`
	Replay replay.Flags        `embed:"" group:"Replaying"`
	Socket socketSourceOptions `embed:"" group:"Sockets" state:"-"`
	NATS   natsSourceOptions   `embed:"" group:"NATS" state:"-"`
}

type folderOptions struct {
	input.Selection
	State  string `placeholder:"FILE" help:"Record here what has been read and what the chain remembers, and go on from that."`
	Watch  bool   `help:"Stay, and handle files as they come."`
	Done   string `placeholder:"DIR" help:"Move finished files to this folder."`
	Failed string `placeholder:"DIR" help:"Move bad files to this folder."`

	Drain bool `help:"End the stream after what is there now: windows and open tracklets give their last results."`

	MaxGap stage.Duration `placeholder:"D" default:"366d" help:"Where the chain remembers, a row this far past the latest time is bad (default: 366d)."`
	Settle stage.Duration `placeholder:"D" default:"2s" help:"Read a file once its size and time are still this long (default: 2s)."`
	Rescan stage.Duration `placeholder:"D" default:"10s" help:"List a watched folder this often, for unreported changes as on NFS (default: 10s)."`
}

func (o *folderOptions) unattended() bool {
	return o.State != "" || o.Watch || o.Done != "" || o.Failed != "" || o.Drain
}

func (o *folderOptions) keeping(plan *stage.Plan) inbox.Keeping {
	return inbox.Keeping{State: o.State, Drain: o.Drain, MaxGap: o.MaxGap.Duration, Host: plan}
}

func (o *sourceOptions) Build(plan *stage.Plan) error {
	source, err := o.newSource(plan)
	if err != nil {
		return err
	}
	if source, err = o.Replay.Wrap(source); err != nil {
		return err
	}
	if err := plan.Source(source, o.ReadOptions); err != nil || o.Slack == nil {
		return err
	}
	if o.Sort || o.Merge || o.Slack.Duration < 0 {
		return pipe.Usagef("--slack cannot be negative, nor go with --sort or --merge; " +
			"--sort alone puts all the files in order")
	}
	return plan.Then(stage.Input{}, &slack{allowed: o.Slack.Duration, shared: source.Traits().Shared})
}

// newSource chooses the source for the arguments.
func (o *sourceOptions) newSource(plan *stage.Plan) (pipe.Source, error) {
	if err := o.Folder.Check(); err != nil {
		return nil, err
	}
	plan.Suspends = o.Folder.unattended() && !o.Folder.Drain
	switch {
	case o.Folder.MaxGap.Duration <= 0:
		return nil, pipe.Usagef("--max-gap must be more than 0")
	case slices.ContainsFunc(o.Files, jetstream.IsURL) || o.NATS != natsSourceOptions{}:
		return o.newNATS(plan)
	case slices.ContainsFunc(o.Files, func(name string) bool { return strings.HasPrefix(name, socket.Scheme) }):
		return o.newSocket(plan)
	case o.Socket != socketSourceOptions{}:
		return nil, pipe.Usagef("--listen, --once and --retry go with tcp://HOST:PORT, and the last two with nats://")
	case o.Follow:
		return o.newFollow(plan)
	case o.Folder.unattended():
		return o.newInbox(plan)
	case (o.Folder.Recursive || len(o.Folder.Glob) > 0) && !slices.ContainsFunc(o.Files, mayBeFolder):
		return nil, pipe.Usagef("--glob and --recursive choose among the files of a folder, but none is named; " +
			"put a pattern in quotes")
	default:
		return &input.Files{
			Paths: o.Files, Options: o.ReadOptions, Selection: o.Folder.Selection, Merge: o.Merge, Sort: o.Sort, Host: plan,
		}, nil
	}
}

// mayBeFolder is also true of a path that does not exist, so that the source reports that.
func mayBeFolder(path string) bool {
	info, err := os.Stat(path)
	return path != input.Stdin && (err != nil || info.IsDir())
}

func (o *sourceOptions) newFollow(plan *stage.Plan) (pipe.Source, error) {
	f := o.Folder
	switch {
	case len(o.Files) != 1 || o.Files[0] == input.Stdin || f.Watch || f.Done != "" || f.Failed != "":
		return nil, pipe.Usagef("--follow takes one file; for a folder use --watch")
	case f.Drain && f.State == "":
		return nil, pipe.Usagef("--follow --drain needs --state")
	case o.Sort || o.Merge:
		return nil, pipe.Usagef("--follow never ends, so it cannot go with --sort or --merge; use --slack D")
	}
	if info, err := os.Stat(o.Files[0]); err == nil && !info.Mode().IsRegular() {
		return nil, pipe.Usagef("--follow takes an ordinary file; for a folder use --watch, and a pipe needs no flag")
	}
	if f.State != "" {
		return &inbox.Follow{Path: o.Files[0], Options: o.ReadOptions, Keeping: f.keeping(plan)}, nil
	}
	plan.Unattended, plan.Endless = true, true
	return &input.Follow{Path: o.Files[0], Options: o.ReadOptions}, nil
}

func (o *sourceOptions) newInbox(plan *stage.Plan) (pipe.Source, error) {
	f := o.Folder
	switch {
	case len(o.Files) != 1 || !mayBeFolder(o.Files[0]):
		return nil, pipe.Usagef("--state, --watch, --done, --failed and --drain take one folder; " +
			"choose among its files with --glob 'PATTERN', or use --follow for a file that grows")
	case o.Merge:
		return nil, pipe.Usagef("--merge would make one input of files that are handled one by one")
	case f.Watch && f.Drain:
		return nil, pipe.Usagef("--drain ends the stream, so it cannot go with --watch; stop the watcher, and run it then")
	case f.Settle.Duration < 0 || f.Rescan.Duration <= 0:
		return nil, pipe.Usagef("--settle cannot be negative, and --rescan must be more than 0")
	}
	return &inbox.Source{
		Path: o.Files[0], Selection: f.Selection, Options: o.ReadOptions, Sort: o.Sort,
		Keeping: f.keeping(plan), Done: f.Done, Failed: f.Failed,
		Watch: f.Watch, Settle: f.Settle.Duration, Rescan: f.Rescan.Duration,
	}, nil
}
