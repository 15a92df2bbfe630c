package stream

import (
	"os"
	"strings"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/jetstream"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/io/socket"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Sink is the sink command.
var Sink = stage.Command{
	Name:    "sink",
	Summary: "Write a stream to a file, a folder or the network, without its marks.",
	Help: "The file is replaced whole, once the chain has succeeded. " +
		"If the chain fails, or its input has not even a header, the file stays as it was. " +
		"A chain that runs unattended needs --dir or --append, which keep earlier results. " +
		"After an unattended source in a shell pipe, the file is added to. " +
		"With the format of an OPM, OEM, OMM or CDM, a target that ends in / is a folder with a file for each message.",
	Examples: []stage.Example{
		{About: "Save a stream", Shell: "orbpipe source " + envisat + " then sink pass.csv"},
		{About: "Add to a file", Shell: "orbpipe source " + envisat + " then sink all.csv --append"},
		{
			About: "Write a CCSDS message for each orbit",
			Shell: "orbpipe source testdata/examples/five-orbits.csv then sink orbits/ --format opm",
		},
		{
			About: "Write one file for each input",
			Shell: "orbpipe source " + envisat + " testdata/examples/stations.csv then sink --dir copies",
		},
	},
	New: func() stage.Stage { return new(sinkOptions) },
}

type sinkOptions struct {
	Target string `arg:"" optional:"" help:"The file or URL to write (default: standard output)."`
	Dir    string `placeholder:"DIR" help:"Write a file for each input here, named after it, whole or not at all."`
	Append bool   `help:"Add to the file, matching columns by name. No crash leaves part of an addition."`
	formats.WriteOptions
	Socket socketSinkOptions `embed:"" group:"Sockets"`
	NATS   natsSinkOptions   `embed:"" group:"NATS"`
	stage.Input
}

func (o *sinkOptions) Build(plan *stage.Plan) error {
	o.WriteOptions = plan.Telling(o.WriteOptions)
	if jetstream.IsURL(o.Target) || o.NATS != (natsSinkOptions{}) {
		return o.buildNATS(plan)
	}
	if o.Dir != "" {
		return o.buildFolder(plan)
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	if err := stage.CheckTarget(o.Target, o.Files, o.Append); err != nil {
		return err
	}
	sink, err := o.newSink(plan)
	if err != nil {
		return err
	}
	plan.Sink(plan.Name(), o.Target, sink, stream)
	return nil
}

// newSink chooses the sink for the target.
func (o *sinkOptions) newSink(plan *stage.Plan) (pipe.Sink, error) {
	switch {
	case strings.HasPrefix(o.Target, socket.Scheme):
		return o.newSocket(plan)
	case o.Socket != socketSinkOptions{}:
		return nil, pipe.Usagef("--marks and --retry go with tcp://HOST:PORT")
	case o.Append && o.Target == "":
		return nil, pipe.Usagef("--append needs the file to add to")
	case o.Append:
		if info, err := os.Stat(o.Target); plan.Endless && err == nil && info.Size() > 0 {
			plan.Log.Warn("--follow reads from the start of its file, so any rows of that which " + o.Target +
				" already has are added again")
		}
		return output.NewAppender(o.Target, o.WriteOptions)
	case plan.Unattended && !output.IsStream(o.Target):
		return nil, pipe.Usagef("in an unattended run, sink %s would wipe earlier results: "+
			"use sink --dir DIR for a file for each input, or sink %[1]s --append", o.Target)
	default:
		return output.NewFile(o.Target, o.WriteOptions)
	}
}

func (o *sinkOptions) buildFolder(plan *stage.Plan) error {
	if o.Append || o.Target != "" && !plan.First() {
		return pipe.Usagef("--dir names the files itself, so it goes with neither a file nor --append")
	}
	if plan.Endless {
		return pipe.Usagef("--dir writes each output when its input ends, which a followed file never does; " +
			"use sink FILE --append")
	}
	in := o.Input
	if o.Target != "" { // with --dir there is no target, so the first argument is a file to read
		in.Files = append([]string{o.Target}, in.Files...)
	}
	stream, err := plan.Input(in)
	if err != nil {
		return err
	}
	sink, err := output.NewFolder(o.Dir, o.WriteOptions, o.Warn)
	if err != nil {
		return err
	}
	plan.Writes(o.Dir)
	plan.Graph.Sink(plan.Name(), sink, stream)
	return nil
}
