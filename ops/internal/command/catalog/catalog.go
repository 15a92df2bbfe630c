// Package catalog is the command that builds a catalogue of objects from tracklets, and reads it.
package catalog

import (
	"cmp"
	"context"

	"orbpipe/formats"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const ingestExample = "orbpipe catalog ingest --db $db " +
	"--stations testdata/examples/stations.csv testdata/examples/survey.csv"

// example runs a line on a new catalogue of the example survey.
func example(about, line string) stage.Example {
	return stage.Example{About: about, Shell: "db=$(mktemp); " + ingestExample + " >/dev/null; " + line + "; rm $db"}
}

// Command is the catalog command.
var Command = stage.Command{
	Name:    "catalog",
	Summary: "Build a catalogue of objects from tracklets, and keep it.",
	Help: "The catalogue is a SQLite file or a PostgreSQL database. Tracklets need no object id: each is correlated " +
		"with the objects, or waits until it can be linked with others into a new one.\n\n" +
		"The first ingest stores its force flags with the catalogue, and later commands use those. " +
		"Drag is estimated: --drag only sets the value to start from.",
	Examples: []stage.Example{
		{
			About: "A catalogue from nothing, with a row for each tracklet",
			Shell: "db=$(mktemp); " + ingestExample + "; rm $db",
		},
		example("Its objects as element sets", "orbpipe catalog list --db $db then tle"),
		example("The three objects most in need of a look", "orbpipe catalog maintain --db $db --to 2023-02-12 --top 3"),
		example("A page with plots, and its tables",
			"out=$(mktemp -d); orbpipe catalog report --db $db --out $out; rm -r $out"),
		example("The health of its stations", "orbpipe catalog stations --db $db --check"),
		example("Undo a wrong link", "orbpipe catalog unlink --db $db --tracklet 7"),
	},
	New: func() stage.Stage { return new(options) },
}

type options struct {
	stage.Group
	Ingest    ingestOptions    `cmd:"" help:"Correlate and link tracklets, with a row for each."`
	List      listOptions      `cmd:"" help:"Give each object's orbit."`
	Tracklets trackletsOptions `cmd:"" help:"Give each tracklet with its object."`
	History   historyOptions   `cmd:"" help:"Give each change to an object, with the orbit after it."`
	Events    eventsOptions    `cmd:"" help:"Give the burns, spells of thrust, break-ups and decays."`
	Stations  stationsOptions  `cmd:"" help:"Give each station's biases, noise and status."`
	Forces    forcesOptions    `cmd:"" help:"Give the force flags that the catalogue was made with."`
	Unlink    unlinkOptions    `cmd:"" help:"Undo a wrong link."`
	Retract   retractOptions   `cmd:"" help:"Take back a station's tracklets over a span of time."`
	Reprocess reprocessOptions `cmd:"" help:"Process them again with a mended stations file."`

	Maintain maintainOptions `cmd:"" help:"Predict the orbits, mark lost and decayed objects, and give the most uncertain."`
	Report   reportOptions   `cmd:"" help:"Sum up the catalogue in tables and a page, and judge it against the truth."`
}

const waitingWarning = "waiting for another writer of the catalogue"

// source is a sub-command that gives rows from a catalogue that exists.
type source struct {
	target catalog.Flags
	// run sets the feeder's columns, and then gives it the rows.
	run func(store *catalog.Store, out *feeder) error
}

func buildSource(plan *stage.Plan, target catalog.Flags, run func(*catalog.Store, *feeder) error) error {
	if err := target.Check(plan.Keeps); err != nil {
		return err
	}
	return plan.Source(&source{target, run}, formats.ReadOptions{})
}

func (*source) Traits() pipe.Traits { return pipe.Traits{} }

func (s *source) Run(ctx context.Context, feed *pipe.Feed) (err error) {
	interrupted := func() error {
		if ctx.Err() != nil {
			return pipe.ErrInterrupted
		}
		return nil
	}
	store, err := s.target.Open(func() error {
		feed.Warn(waitingWarning)
		return interrupted()
	})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, store.Close()) }()
	out := &feeder{ctx: ctx, feed: feed, interrupted: interrupted}
	if err := s.run(store, out); err != nil {
		return err
	}
	return out.send()
}

// feeder gathers rows into batches. It gives the header only with the first, so that a failure prints nothing.
type feeder struct {
	ctx     context.Context
	feed    *pipe.Feed
	columns []string // nil once they have been given
	batch   *pipe.Batch
	// interrupted gives an error once the run is cancelled. Long work that gives no rows must call it.
	interrupted func() error
}

// row adds one row. Fill appends its cells, and returns its timestamp.
func (f *feeder) row(fill func(*pipe.Batch) pipe.Time) error {
	if f.batch == nil {
		f.batch = f.feed.Batch()
	}
	f.batch.EndRow(pipe.Stamp{Time: fill(f.batch), Place: pipe.Place{File: "catalog"}})
	if f.batch.Full() {
		return f.send()
	}
	return nil
}

func (f *feeder) send() error {
	if f.columns != nil {
		if err := f.feed.Open(pipe.NewSchema(f.columns...), pipe.Place{}); err != nil {
			return err
		}
	}
	batch := f.batch
	f.columns, f.batch = nil, nil
	if batch == nil {
		return nil
	}
	return f.feed.Send(batch)
}
