// Package catalog is the command that builds a catalogue of objects from tracklets, and reads it.
package catalog

import (
	"context"
	"log/slog"

	"orbpipe/formats"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

const ingestExample = "orbpipe catalog ingest --db $db --stations testdata/examples/stations.csv testdata/examples/survey.csv"

// example runs a line on a new catalogue of the example survey.
func example(about, line string) stage.Example {
	return stage.Example{About: about, Shell: "db=$(mktemp); " + ingestExample + " >/dev/null; " + line + "; rm $db"}
}

// Command is the catalog command.
var Command = stage.Command{
	Name:    "catalog",
	Summary: "Build a catalogue of objects from tracklets, and keep it.",
	Help: "The catalogue is a SQLite file or a PostgreSQL database. Tracklets need no object id: each is correlated with the " +
		"objects, or waits until it can be linked with others into a new one.",
	Examples: []stage.Example{
		{About: "A catalogue from nothing, with a row for each tracklet", Shell: "db=$(mktemp); " + ingestExample + "; rm $db"},
		example("Its objects as element sets", "orbpipe catalog list --db $db then tle"),
		example("The three objects most in need of a look", "orbpipe catalog maintain --db $db --to 2023-02-12 --top 3"),
		example("A page with plots, and its tables", "out=$(mktemp -d); orbpipe catalog report --db $db --out $out; rm -r $out"),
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
	Maintain  maintainOptions  `cmd:"" help:"Bring the orbits to a time, mark lost and decayed objects, and give those most in need of a look."`
	Report    reportOptions    `cmd:"" help:"Sum up the catalogue in tables and an HTML page, and judge it against the truth."`
	Unlink    unlinkOptions    `cmd:"" help:"Undo a wrong link."`
}

const waitingWarning = "waiting for another writer of the catalogue"

// source is a sub-command that gives rows from a catalogue that exists.
type source struct {
	target  catalog.Flags
	columns []string
	// run calls the feeder's row for each row.
	run func(store *catalog.Store, out *feeder) error
}

func (s *source) build(plan *stage.Plan) error {
	if err := s.target.Check(plan.Keeps); err != nil {
		return err
	}
	return plan.Source(s, formats.ReadOptions{})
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
	defer func() {
		if closed := store.Close(); err == nil {
			err = closed
		}
	}()
	out := &feeder{feed: feed, columns: s.columns, interrupted: interrupted}
	if err := s.run(store, out); err != nil {
		return err
	}
	return out.send()
}

// feeder gathers rows into batches. It gives the header only with the first, so that a failure prints nothing.
type feeder struct {
	feed    *pipe.Feed
	columns []string // nil once they have been given
	batch   *pipe.Batch
	// interrupted is for long work that gives no rows.
	interrupted func() error
}

func (f *feeder) log() *slog.Logger { return f.feed.Log() }

// row adds the row whose cells fill appends, and whose timestamp it gives.
func (f *feeder) row(fill func(*pipe.Batch) pipe.Time) error {
	if f.batch == nil {
		f.batch = f.feed.Batch()
	}
	if f.batch.EndRow(pipe.Stamp{Time: fill(f.batch)}); f.batch.Full() {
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
	if f.columns, f.batch = nil, nil; batch == nil {
		return nil
	}
	return f.feed.Send(batch)
}
