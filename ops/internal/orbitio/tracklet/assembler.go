package tracklet

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// Limits far above real use, which keep memory bounded whatever arrives.
const (
	mostOpen           = 200_000
	mostOpenDetections = 10_000_000
	// Longest is the number of detections at which a tracklet is complete, and the next under its id begins.
	Longest = 1_000_000
)

// Assembler is the front of an operator that works on tracklets. Embed it, and call Bind from Open:
// it supplies Push and the handling of marks, ends of files and silence.
//
// Tracklets are handed over in the order of their last detections, if the rows come in time order.
type Assembler struct {
	// Every, if set, also hands over a provisional copy each time a tracklet's span has grown by that much.
	Every time.Duration

	gap        time.Duration
	onIDChange bool
	sites      *stations.Table
	handle     func(*Tracklet, *pipe.Output) error
	columns    columns

	holding
	sender int             // whose holding that is
	parked map[int]holding // those of the other senders, whose rows and ends must not complete this one's tracklets
	serial uint64
	marked pipe.Time
}

// holding is the open tracklets of one sender.
type holding struct {
	open       map[key]*entry
	recent     *entry
	byLast     queue // the open tracklets, by their last detection
	byFirst    queue // the same by their first, latest on top
	waiting    queue // provisional copies that an open tracklet might still precede
	detections int   // in all open tracklets
}

type key struct {
	station *measure.Station
	id      string
}

// entry is a tracklet in the assembler's care.
type entry struct {
	Tracklet
	serial          uint64
	byLast, byFirst place
	previewSpan     time.Duration // its span when it was last due a provisional copy, in whole steps
	previewCount    int
}

// Assembler checks the flags. Handle gets each tracklet on the operator's own goroutine.
func (f *Flags) Assembler(sites *stations.Table, handle func(*Tracklet, *pipe.Output) error) (*Assembler, error) {
	if f.Gap.Duration <= 0 {
		return nil, pipe.Usagef("--gap must be longer than zero")
	}
	return &Assembler{
		gap: f.Gap.Duration, onIDChange: f.Until == "id-change", sites: sites, handle: handle,
		holding: holding{open: map[key]*entry{}}, parked: map[int]holding{}, marked: pipe.NoTime,
	}, nil
}

// Bind finds the columns of detections. A timestamp and tracklet_id are always required.
func (a *Assembler) Bind(schema pipe.Schema, required ...string) (err error) {
	a.columns, err = findColumns(schema, a.sites, required)
	return err
}

// Reopens lets each file have its own columns.
func (*Assembler) Reopens() bool { return true }

// UsesAllCores implements pipe.Parallel.
func (*Assembler) UsesAllCores() bool { return true }

// Size gives the number of detections in open tracklets.
func (a *Assembler) Size() int {
	size := a.detections
	for _, held := range a.parked {
		size += held.detections
	}
	return size
}

// Push takes rows of detections.
func (a *Assembler) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	var d measure.Detection
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if stamp.Place.Sender != a.sender {
			a.turnTo(stamp.Place.Sender)
		}
		var err error
		if station, fault := a.columns.read(row, stamp, &d); fault != nil {
			err = out.Reject(row, fault)
		} else {
			err = a.take(station, row, &d, stamp.Place, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) turnTo(sender int) {
	if len(a.open) > 0 {
		a.parked[a.sender] = a.holding
	}
	held, found := a.parked[sender]
	if delete(a.parked, sender); !found {
		held.open = map[key]*entry{}
	}
	a.sender, a.holding = sender, held
}

func (a *Assembler) take(station *measure.Station, row pipe.Row, d *measure.Detection, at pipe.Place, out *pipe.Output) error {
	if err := a.completeFarFrom(d.Time, out); err != nil {
		return err
	}
	e, id := a.recent, row.Cell(a.columns.id)
	if e == nil || e.Station != station || e.ID != string(id) {
		if a.onIDChange {
			if err := a.completeHeld(out); err != nil {
				return err
			}
		}
		if e = a.open[key{station, string(id)}]; e == nil {
			e = a.begin(Tracklet{ID: string(id), Station: station, Place: at, First: d.Time, Last: d.Time})
		}
		a.recent = e
	}
	a.extend(e, d, cell(row, a.columns.object))
	switch {
	case len(a.open) > mostOpen || a.detections > mostOpenDetections:
		return &pipe.DataError{Place: at, Cause: fmt.Errorf("more than %d tracklets, or %d detections, are open at once; use a shorter --gap or --until id-change", mostOpen, mostOpenDetections)}
	case e.Count == Longest:
		return a.complete(e, out)
	case a.Every > 0:
		a.preview(e)
		return a.release(a.byLast.lowest(), out)
	}
	return nil
}

func (a *Assembler) begin(t Tracklet) *entry {
	a.serial++
	e := &entry{Tracklet: t, serial: a.serial}
	a.open[key{t.Station, t.ID}] = e
	a.byLast.add(&e.byLast, e, t.Last)
	a.byFirst.add(&e.byFirst, e, -t.First)
	return e
}

func (a *Assembler) extend(e *entry, d *measure.Detection, object []byte) {
	e.Detections = append(e.Detections, *d)
	e.Count++
	a.detections++
	if d.Time > e.Last {
		e.Last = d.Time
		a.byLast.move(&e.byLast, d.Time)
	} else if d.Time < e.First {
		e.First = d.Time
		a.byFirst.move(&e.byFirst, -d.Time)
	}
	switch {
	case len(object) == 0 || e.ObjectID == string(object):
	case e.ObjectID == "":
		e.ObjectID = string(object)
	case e.OtherObjectID == "":
		e.OtherObjectID = string(object)
	}
}

// preview queues a provisional copy if one is due. Its size is in proportion to the detections since the last,
// so all of a tracklet's copies together cost a fixed multiple of its length.
func (a *Assembler) preview(e *entry) {
	const smallest, perNewDetection = 64, 8
	span := e.Last.Sub(e.First).Truncate(a.Every)
	if span == e.previewSpan {
		return
	}
	a.serial++
	copied := &entry{Tracklet: e.Tracklet, serial: a.serial}
	copied.Provisional = true
	copied.Detections = iod.Sample(e.Detections, 1+max(smallest, perNewDetection*(e.Count-e.previewCount)))
	e.previewSpan, e.previewCount = span, e.Count
	a.waiting.add(&copied.byLast, copied, copied.Last)
}

// release hands over the provisional copies up to a time.
func (a *Assembler) release(until pipe.Time, out *pipe.Output) error {
	for len(a.waiting) > 0 && a.waiting.lowest() <= until {
		e := a.waiting.top()
		a.waiting.remove(&e.byLast)
		if err := a.handOver(e, out); err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) handOver(e *entry, out *pipe.Output) error {
	sortDetections(e.Detections)
	return a.handle(&e.Tracklet, out)
}

func (a *Assembler) complete(e *entry, out *pipe.Output) error {
	delete(a.open, key{e.Station, e.ID})
	a.byLast.remove(&e.byLast)
	a.byFirst.remove(&e.byFirst)
	a.detections -= e.Count
	a.recent = nil
	if err := a.release(e.Last, out); err != nil {
		return err
	}
	return a.handOver(e, out)
}

// completeFarFrom completes the tracklets whose spans lie more than the gap before or after t.
func (a *Assembler) completeFarFrom(t pipe.Time, out *pipe.Output) (err error) {
	for err == nil && len(a.byLast) > 0 && t.Sub(a.byLast.lowest()) > a.gap {
		err = a.complete(a.byLast.top(), out)
	}
	for err == nil && len(a.byFirst) > 0 && a.byFirst.top().First.Sub(t) > a.gap {
		err = a.complete(a.byFirst.top(), out)
	}
	return err
}

// Advance completes what a time mark leaves behind, and passes on as much of the mark as the open tracklets allow.
func (a *Assembler) Advance(mark pipe.Mark, out *pipe.Output) error {
	if mark.Sender != 0 && mark.Sender != a.sender {
		a.turnTo(mark.Sender)
	}
	// A quiet mark would not cross a shell pipe, so it must not change the result.
	if !mark.Quiet {
		if err := a.completeFarFrom(mark.Time, out); err != nil {
			return err
		}
	}
	if err := a.release(a.byLast.lowest(), out); err != nil {
		return err
	}
	if mark.Time = min(mark.Time, a.byLast.lowest()); mark.Quiet {
		out.Mark(mark)
	} else if mark.Time != a.marked {
		a.marked = mark.Time
		out.Mark(mark)
	}
	return nil
}

// EndInput completes the input's tracklets, or drops them if it was given up.
func (a *Assembler) EndInput(input *pipe.Input, out *pipe.Output) (err error) {
	if input.Sender != a.sender {
		a.turnTo(input.Sender)
	}
	if input.Fragment && len(a.open) > 0 {
		return pipe.Usagef("%s was sent with sink --loose, so it may hold only parts of tracklets", input.Name)
	}
	if input.Failure == nil {
		err = a.completeHeld(out)
	}
	clear(a.open)
	a.byLast, a.byFirst, a.waiting, a.recent, a.detections = nil, nil, nil, nil, 0
	return err
}

// Idle completes every tracklet once a live source has been silent for the gap.
func (a *Assembler) Idle(silence time.Duration, out *pipe.Output) error {
	if silence < a.gap {
		return nil
	}
	return a.Finish(out)
}

// Finish completes every tracklet.
func (a *Assembler) Finish(out *pipe.Output) error {
	err := a.completeHeld(out)
	for _, sender := range slices.Sorted(maps.Keys(a.parked)) {
		if a.turnTo(sender); err == nil {
			err = a.completeHeld(out)
		}
	}
	return err
}

func (a *Assembler) completeHeld(out *pipe.Output) (err error) {
	for err == nil && len(a.byLast) > 0 {
		err = a.complete(a.byLast.top(), out)
	}
	return err
}
