package tracklet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/io/timequeue"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// These limits lie far above real use, and keep memory bounded whatever arrives.
const (
	maxOpen           = 200_000
	maxOpenDetections = 10_000_000
)

// Assembler turns rows into tracklets for an operator. Embed it, and call Bind from Open: it supplies Push and the
// handling of marks, ends of files and silence.
//
// Tracklets are handed over in the order of their last detections, if the rows come in time order.
type Assembler struct {
	// Every, if set, also hands over a provisional copy each time a tracklet's span has grown by that much.
	Every time.Duration

	rules   Flags
	sites   *stations.Table
	handle  func(*Tracklet, *pipe.Output) error
	columns columns

	// Senders are kept apart, so that the rows and ends of one do not complete the tracklets of another.
	current *senderState
	others  map[int]*senderState
	marked  pipe.Time // by the last time mark that was passed on
	name    []byte    // a buffer
}

// senderState is the open tracklets of one sender.
type senderState struct {
	Grouper[assembly]
	number int
	// previews are provisional copies that wait, by their last detection, for open tracklets that may end earlier.
	previews timequeue.Queue[*Tracklet]
}

// assembly is a tracklet that is still open.
type assembly struct {
	Tracklet
	// The span, in whole steps of Every, and the count of detections at the last provisional copy.
	previewSpan  time.Duration
	previewCount int
}

// Assembler checks the flags. Handle gets each tracklet on the operator's own goroutine.
func (f *Flags) Assembler(sites *stations.Table, handle func(*Tracklet, *pipe.Output) error) (*Assembler, error) {
	a := &Assembler{rules: *f, sites: sites, handle: handle, others: map[int]*senderState{}, marked: pipe.NoTime}
	a.current = a.newSender(0)
	return a, f.Check()
}

func (a *Assembler) newSender(number int) *senderState {
	return &senderState{Grouper: Grouper[assembly]{Rules: a.rules}, number: number}
}

// Bind finds the columns of detections. A timestamp is always required.
func (a *Assembler) Bind(schema pipe.Schema, required ...string) (err error) {
	a.columns, err = findColumns(schema, a.sites, required)
	return err
}

// Reopens lets each file have its own columns.
func (*Assembler) Reopens() bool { return true }

// Regroups implements pipe.Regrouper: a tracklet that a writer's pause has cut in two is made again, whole.
func (*Assembler) Regroups() bool { return true }

// UsesAllCores implements pipe.Parallel.
func (*Assembler) UsesAllCores() bool { return true }

// Size gives the number of detections in open tracklets.
func (a *Assembler) Size() int {
	size := a.current.detections
	for _, other := range a.others {
		size += other.detections
	}
	return size
}

// Push takes rows of detections.
func (a *Assembler) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	var d measure.Detection
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		a.switchTo(stamp.Place.Sender)
		station, fault := a.columns.read(row, stamp, &d)
		var err error
		if fault != nil {
			err = out.Reject(row, fault)
		} else {
			err = a.add(station, row, &d, stamp.Place, out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) switchTo(sender int) {
	if sender == a.current.number {
		return
	}
	if a.current.detections > 0 {
		a.others[a.current.number] = a.current
	}
	a.current = cmp.Or(a.others[sender], a.newSender(sender))
	delete(a.others, sender)
}

func (a *Assembler) add(
	station *measure.Station, row pipe.Row, d *measure.Detection, at pipe.Place, out *pipe.Output,
) error {
	id, object := cell(row, a.columns.id), cell(row, a.columns.object)
	a.name = append(append(append(a.name[:0], station.Name...), 0), id...)
	if len(id) == 0 { // only gaps part the passes of one object
		a.name = append(append(a.name, 0), object...)
	}
	group := a.current.Add(a.name, d.Time)
	t := &group.Data
	if group.Count == 1 {
		t.ID, t.Station, t.Place = string(id), station, at
	}
	if at.File != t.Place.File {
		t.Place = at // the tracklet goes on past the repeated start of a file
	}
	t.First, t.Last, t.Count = group.First, group.Last, group.Count
	t.Detections = append(t.Detections, *d)
	switch {
	case len(object) == 0 || t.ObjectID == string(object):
	case t.ObjectID == "":
		t.ObjectID = string(object)
	case t.OtherObjectID == "":
		t.OtherObjectID = string(object)
	}
	switch err := a.handOverCompleted(out); {
	case err != nil:
		return err
	case len(a.current.byName) > maxOpen || a.current.detections > maxOpenDetections:
		return &pipe.DataError{Place: at, Cause: fmt.Errorf("more than %d tracklets, or %d detections, are open at once; "+
			"use a shorter --gap or --until id-change", maxOpen, maxOpenDetections)}
	case a.Every == 0 || group.Complete:
		return nil
	}
	a.queuePreview(t)
	return a.handOverPreviews(a.current.byLast.Earliest(), out)
}

// queuePreview queues a provisional copy if one is due. It holds a sample of the detections, whose size is in
// proportion to those since the last copy, so that all the copies cost a fixed multiple of the tracklet's length.
func (a *Assembler) queuePreview(t *assembly) {
	const smallest, perNewDetection = 64, 8
	span := t.Last.Sub(t.First).Truncate(a.Every)
	if span == t.previewSpan {
		return
	}
	preview := t.Tracklet
	preview.Provisional = true
	preview.Detections = iod.Sample(t.Detections, 1+max(smallest, perNewDetection*(t.Count-t.previewCount)))
	t.previewSpan, t.previewCount = span, t.Count
	a.current.previews.Add(preview.Last, &preview)
}

func (a *Assembler) handOver(t *Tracklet, out *pipe.Output) error {
	sortDetections(t.Detections)
	if t.ID == "" {
		t.ID = t.defaultID()
	}
	return a.handle(t, out)
}

func (a *Assembler) handOverPreviews(until pipe.Time, out *pipe.Output) error {
	for previews := &a.current.previews; previews.Len() > 0 && previews.Earliest() <= until; {
		if err := a.handOver(previews.Pop(), out); err != nil {
			return err
		}
	}
	return nil
}

func (a *Assembler) handOverCompleted(out *pipe.Output) error {
	completed := a.current.TakeCompleted()
	for i, group := range completed {
		completed[i] = nil // so that a long list frees each tracklet once it is handled
		if err := a.handOverPreviews(group.Last, out); err != nil {
			return err
		}
		if err := a.handOver(&group.Data.Tracklet, out); err != nil {
			return err
		}
	}
	return nil
}

// Advance completes the tracklets that a time mark leaves behind. It passes the mark on, held back to the end of the
// earliest open tracklet.
func (a *Assembler) Advance(mark pipe.Mark, out *pipe.Output) error {
	if mark.Sender != 0 {
		a.switchTo(mark.Sender)
	}
	// A quiet mark would not cross a shell pipe, so it must not change the result.
	if !mark.Quiet {
		a.current.CompleteFarFrom(mark.Time)
	}
	if err := a.handOverCompleted(out); err != nil {
		return err
	}
	earliestEnd := a.current.byLast.Earliest()
	if err := a.handOverPreviews(earliestEnd, out); err != nil {
		return err
	}
	mark.Time = min(mark.Time, earliestEnd)
	if mark.Quiet {
		out.Mark(mark)
	} else if mark.Time != a.marked {
		a.marked = mark.Time
		out.Mark(mark)
	}
	return nil
}

// EndInput completes the input's tracklets, or drops them if the input has failed.
func (a *Assembler) EndInput(input *pipe.Input, out *pipe.Output) (err error) {
	if input.Continues {
		return nil
	}
	a.switchTo(input.Sender)
	if input.Fragment && a.current.detections > 0 {
		return pipe.Usagef("%s was sent with sink --loose, so it may hold only parts of tracklets", input.Name)
	}
	if input.Failure == nil {
		a.current.CompleteAll()
		err = a.handOverCompleted(out)
	}
	a.current = a.newSender(input.Sender)
	return err
}

// Idle completes every tracklet once a live source has been silent for the gap.
func (a *Assembler) Idle(silence time.Duration, out *pipe.Output) error {
	if !a.rules.CompletedBySilence(silence) {
		return nil
	}
	return a.Finish(out)
}

// Finish completes every tracklet.
func (a *Assembler) Finish(out *pipe.Output) error {
	for _, sender := range append([]int{a.current.number}, slices.Sorted(maps.Keys(a.others))...) {
		a.switchTo(sender)
		a.current.CompleteAll()
		if err := a.handOverCompleted(out); err != nil {
			return err
		}
	}
	return nil
}
