package catalog

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type ingestOptions struct {
	Target catalog.Flags  `embed:""`
	Sites  stations.Flags `embed:""`

	Prior []string `placeholder:"FILE" sep:"none" help:"Element sets or orbits of new objects; known ones are skipped."`

	Completion tracklet.Flags `embed:""`
	Model      modelOptions   `embed:""`
	stage.Input
}

func (o *ingestOptions) Build(plan *stage.Plan) error {
	if err := o.Target.Check(plan.Keeps); err != nil {
		return err
	}
	sites, err := o.Sites.Table()
	if err != nil {
		return err
	}
	if err := o.Model.load(); err != nil {
		return err
	}
	op := &ingester{target: o.Target, options: &o.Model}
	// A faulty prior is reported before the catalogue is opened. Reading one takes only the parameters' names from
	// these forces; it is carried by the catalogue's own.
	usual, err := forceflags.Default().Forces(o.Model.earth.Orientation)
	if err != nil {
		return err
	}
	if op.priors, err = readPriors(o.Prior, correlate.NewModel(usual.Model)); err != nil {
		return fmt.Errorf("--prior: %w", err)
	}
	if op.Assembler, err = o.Completion.Assembler(sites, op.take); err != nil {
		return err
	}
	err = plan.Then(o.Input, op)
	op.feed = plan.IsFeed
	return err
}

// ingester gives its assembler's tracklets to the catalogue. Each file is one transaction. A feed may never
// end, so it is committed whenever it pauses, and every few seconds if it does not.
type ingester struct {
	*tracklet.Assembler
	target    catalog.Flags
	options   *modelOptions
	feed      func() bool // the input may never end, and does not acknowledge what was committed
	committed time.Time   // when the last commit was, by the wall clock
	priors    []prior
	seeded    bool // the priors are in the catalogue, if only in the open transaction

	store  *catalog.Store
	model  *correlate.Model
	keeper *catalog.Keeper
	// queue lets several tracklets be fitted at once. It stays empty while marking, which is when a mark
	// is being passed on, so that no row comes after the mark.
	queue   []*tracklet.Tracklet
	marking bool
}

const longestQueue, longestUncommitted = 256, 5 * time.Second

func (g *ingester) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := g.Bind(inputs[0], "range", "azimuth", "elevation"); err != nil {
		// The runner would report any other type of error from a writer as a fault of the disk.
		return nil, asDataError(err)
	}
	return []pipe.Schema{pipe.NewSchema(decisionColumns("start")...)}, nil
}

func asDataError(err error) error {
	var usage *pipe.UsageError
	var data *pipe.DataError
	if errors.As(err, &usage) || errors.As(err, &data) {
		return err
	}
	return &pipe.DataError{Cause: err}
}

// storable tells whether both databases keep an id as it is, and can index it.
func storable(id string) bool {
	return len(id) <= 1000 && utf8.ValidString(id) && !strings.Contains(id, "\x00")
}

var errNotStorable = errors.New("an id must be text of at most 1,000 bytes")

func (g *ingester) take(t *tracklet.Tracklet, out *pipe.Output) error {
	if !storable(t.ID) {
		return &pipe.DataError{Place: t.Place, Column: "tracklet_id", Cause: errNotStorable}
	}
	g.options.earth.Check(t.Last, out)
	g.queue = append(g.queue, t)
	if len(g.queue) == longestQueue || g.marking {
		return g.flush(out)
	}
	return nil
}

// connect opens the catalogue when it is first needed, and seeds it with the priors, carried to a time.
func (g *ingester) connect(at pipe.Time, out *pipe.Output) (err error) {
	if g.store == nil {
		g.store, err = g.options.open(g.target, func() error {
			out.Warn(waitingWarning)
			return out.Err()
		})
		if err != nil {
			return err
		}
	}
	if g.keeper == nil {
		if g.model, err = g.options.model(g.store); err != nil {
			return err
		}
		g.keeper = catalog.NewKeeper(g.store, g.model)
	}
	if g.seeded || len(g.priors) == 0 {
		return nil
	}
	g.seeded = true
	return seed(g.keeper, g.model, g.priors, at, out)
}

func (g *ingester) flush(out *pipe.Output) error {
	queue := g.queue
	g.queue = nil
	if len(queue) == 0 {
		return nil
	}
	if err := out.Err(); err != nil {
		return err
	}
	if err := g.connect(queue[0].First, out); err != nil {
		return err
	}
	arrivals := make([]catalog.Arrival, len(queue))
	for i, t := range queue {
		arrivals[i] = catalog.Arrival{ID: t.ID, Station: t.Station, Detections: t.Detections}
	}
	records, err := g.keeper.Ingest(arrivals)
	if err != nil {
		return err
	}
	for i := range records {
		r, batch := &records[i], out.Next()
		appendDecision(batch, r, r.Last, r.First)
		batch.EndRow(pipe.Stamp{Time: r.Last, Place: queue[i].Place})
	}
	return nil
}

func (g *ingester) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	if g.committed.IsZero() {
		g.committed = time.Now()
	}
	err := g.Assembler.Push(input, batch, out)
	if err != nil || !g.feed() || time.Since(g.committed) < longestUncommitted {
		return err
	}
	return g.commit(out)
}

// Advance never lets a mark overtake the rows of queued tracklets: it holds back a quiet one, and flushes for others.
func (g *ingester) Advance(mark pipe.Mark, out *pipe.Output) error {
	if mark.Quiet {
		for _, t := range g.queue {
			mark.Time = min(mark.Time, t.Last)
		}
		return g.Assembler.Advance(mark, out)
	}
	if err := g.flush(out); err != nil {
		return err
	}
	g.marking = true
	defer func() { g.marking = false }()
	return g.Assembler.Advance(mark, out)
}

func (g *ingester) Idle(silence time.Duration, out *pipe.Output) error {
	if err := g.Assembler.Idle(silence, out); err != nil || !g.feed() {
		return err
	}
	return g.commit(out)
}

func (g *ingester) EndInput(input *pipe.Input, out *pipe.Output) error {
	err := g.Assembler.EndInput(input, out)
	if err == nil && input.Failure == nil {
		return g.commit(out)
	}
	return errors.Join(err, g.abandon())
}

func (g *ingester) Finish(out *pipe.Output) error {
	if err := g.Assembler.Finish(out); err != nil {
		return err
	}
	if err := g.flush(out); err != nil {
		return err
	}
	// With no tracklet at all there is still a catalogue, and the priors stand at their own epochs.
	if err := g.connect(pipe.NoTime, out); err != nil {
		return err
	}
	return g.commit(out)
}

// commit makes every complete tracklet durable.
func (g *ingester) commit(out *pipe.Output) error {
	if err := g.flush(out); err != nil || g.keeper == nil {
		return err
	}
	if err := g.keeper.Commit(); err != nil {
		return err
	}
	g.committed = time.Now()
	if g.seeded {
		g.priors = nil
	}
	return nil
}

// abandon drops everything since the last commit.
func (g *ingester) abandon() error {
	g.queue, g.seeded = nil, false
	if g.keeper == nil {
		return nil
	}
	return g.keeper.Rollback()
}

// Commit has nothing left to do, as each input that ends well is committed there and then.
func (*ingester) Commit() error { return nil }

func (g *ingester) Close(error) error {
	if g.store == nil {
		return nil
	}
	return errors.Join(g.abandon(), g.store.Close())
}
