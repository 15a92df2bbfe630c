package catalog

import (
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// ingester gives its assembler's tracklets to the catalogue. Each file is one transaction. A feed may never
// end, so it is committed whenever it pauses, and every few seconds if it does not.
type ingester struct {
	*tracklet.Assembler
	target       catalog.Flags
	options      *modelOptions
	feed         func() bool // the input may never end, and does not acknowledge what was committed
	acknowledged bool        // the source records each input as done, and reads it again if the run dies before that
	committed    time.Time   // when the last commit was, by the wall clock
	rough        ephemerisrow.PriorFlags
	priors       []prior
	seeded       bool // the priors are in the catalogue, if only in the open transaction

	store  *catalog.Store
	model  *correlate.Model
	keeper *catalog.Keeper
	// queue lets several tracklets be fitted at once. It stays empty while marking, which is when a mark
	// is being passed on, so that no row comes after the mark.
	queue   []*tracklet.Tracklet
	marking bool

	// An acknowledged input may have been ingested before, and only its end tells its ID. So its rows wait for that,
	// and its marks with them.
	decided []catalog.Tracklet
	places  []pipe.Place
	marks   []pipe.Mark
	stale   int         // so many of the marks came before the latest rows
	ended   *pipe.Input // it is not committed yet, since a later stage may still fail it
	safe    bool        // the source has had the rows so far committed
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
	if len(g.queue) == longestQueue || g.marking || t.IsLong() {
		return g.decide(out)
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
	return g.seed(at, out)
}

// decide ingests the queued tracklets.
func (g *ingester) decide(out *pipe.Output) error {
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
	g.decided = append(g.decided, records...)
	for _, t := range queue {
		g.places = append(g.places, t.Place)
	}
	if g.acknowledged && !g.marking {
		return nil
	}
	return g.emit("", out)
}

// emit gives the rows of the decided tracklets, which are of the input with this ID, if it has one.
func (g *ingester) emit(input string, out *pipe.Output) error {
	records, places := g.decided, g.places
	g.decided, g.places = nil, nil
	if len(records) == 0 {
		return nil
	}
	if err := g.keeper.Issue(input, records); err != nil {
		return err
	}
	for i := range records {
		r, batch := &records[i], out.Next()
		appendDecision(batch, r, r.Last, r.First)
		batch.EndRow(pipe.Stamp{Time: r.Last, Place: places[i]})
	}
	return nil
}

// flush gives the rows of all complete tracklets, and then the marks that have waited for them.
func (g *ingester) flush(input string, out *pipe.Output) error {
	if err := g.decide(out); err != nil {
		return err
	}
	if err := g.emit(input, out); err != nil {
		return err
	}
	marks := g.marks
	if g.Size() > 0 {
		marks = marks[g.stale:] // an old mark would cut short the tracklets that have opened since
	}
	g.marks, g.stale, g.marking = nil, 0, true
	defer func() { g.marking = false }()
	for _, mark := range marks {
		if err := g.Assembler.Advance(mark, out); err != nil {
			return err
		}
	}
	return nil
}

func (g *ingester) Push(input int, batch *pipe.Batch, out *pipe.Output) error {
	if g.committed.IsZero() {
		g.committed = time.Now()
	}
	if err := g.settle(); err != nil {
		return err
	}
	// A source sends more only once it has recorded what it had committed.
	if g.safe && g.keeper != nil {
		if err := g.keeper.Delivered(); err != nil {
			return err
		}
	}
	g.safe, g.stale = false, len(g.marks)
	err := g.Assembler.Push(input, batch, out)
	if err != nil || !g.feed() || time.Since(g.committed) < longestUncommitted {
		return err
	}
	return g.flushAndCommit(out)
}

// Advance never lets a mark overtake the rows of queued tracklets: it holds back a quiet one, and flushes for others.
func (g *ingester) Advance(mark pipe.Mark, out *pipe.Output) error {
	if mark.Quiet && !g.acknowledged {
		for _, t := range g.queue {
			mark.Time = min(mark.Time, t.Last)
		}
		return g.Assembler.Advance(mark, out)
	}
	g.marks = append(g.marks, mark)
	if g.acknowledged && g.Size()+len(g.queue)+len(g.decided) > 0 {
		return nil
	}
	return g.flush("", out)
}

func (g *ingester) Idle(silence time.Duration, out *pipe.Output) error {
	if err := g.settle(); err != nil {
		return err
	}
	if err := g.Assembler.Idle(silence, out); err != nil || !g.feed() {
		return err
	}
	return g.flushAndCommit(out)
}

func (g *ingester) EndInput(input *pipe.Input, out *pipe.Output) error {
	if err := g.settle(); err != nil {
		return err
	}
	if err := g.Assembler.EndInput(input, out); err != nil || input.Failure != nil {
		return errors.Join(err, g.abandon())
	}
	if err := g.flush(input.ID, out); err != nil {
		return err
	}
	if g.acknowledged {
		g.ended = input
		return nil
	}
	return g.commit()
}

// settle commits the input that has ended, or undoes it if a later stage has failed it.
func (g *ingester) settle() error {
	input := g.ended
	g.ended = nil
	switch {
	case input == nil:
		return nil
	case input.Failure != nil:
		return g.abandon()
	}
	return g.commit()
}

// Flush implements pipe.Flusher. A checkpoint holds only the open tracklets, so no complete one may wait.
func (g *ingester) Flush(out *pipe.Output) error {
	if err := g.settle(); err != nil {
		return err
	}
	return g.flush("", out)
}

func (g *ingester) Finish(out *pipe.Output) error {
	if err := g.settle(); err != nil {
		return err
	}
	if err := g.Assembler.Finish(out); err != nil {
		return err
	}
	if err := g.flush("", out); err != nil {
		return err
	}
	// With no tracklet at all there is still a catalogue, and the priors stand at their own epochs.
	if err := g.connect(pipe.NoTime, out); err != nil {
		return err
	}
	return g.commit()
}

func (g *ingester) flushAndCommit(out *pipe.Output) error {
	if err := g.flush("", out); err != nil {
		return err
	}
	return g.commit()
}

// commit makes every decision durable.
func (g *ingester) commit() error {
	if g.keeper == nil {
		return nil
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
	g.queue, g.decided, g.places, g.marks, g.stale, g.seeded = nil, nil, nil, nil, 0, false
	if g.keeper == nil {
		return nil
	}
	return g.keeper.Rollback()
}

func (g *ingester) Commit() error {
	g.safe = true
	if err := g.settle(); err != nil {
		return err
	}
	return g.commit()
}

// Close comes after the sinks', so without a failure the rows are safe.
func (g *ingester) Close(failure error) error {
	if g.store == nil {
		return nil
	}
	err := g.abandon()
	if err == nil && failure == nil && g.keeper != nil {
		g.store.Waiting = func() error { return nil } // the run's context has ended
		err = g.keeper.Delivered()
	}
	return errors.Join(err, g.store.Close())
}
