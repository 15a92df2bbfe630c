// Package replay plays recorded input at the pace of its timestamps, or several times over.
package replay

import (
	"context"
	"errors"
	"math"
	"strconv"
	"time"

	"orbpipe/pipe"
)

// Repeat is a source that plays another several times, each with later times and new tracklet ids.
type Repeat struct {
	pipe.Source
	Times int
}

// Run implements pipe.Source.
func (r Repeat) Run(ctx context.Context, feed *pipe.Feed) error {
	tap := &repeater{Feed: feed, first: pipe.Forever, last: pipe.NoTime, lowestID: math.MaxInt64}
	for ; tap.play < r.Times; tap.play++ {
		if err := r.Source.Run(ctx, feed.Through(tap)); err != nil || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

// repeater learns the input's span and ids in the first play, and shifts them in the others.
type repeater struct {
	*pipe.Feed
	play     int
	schema   pipe.Schema
	time, id int // positions, or −1

	first, last         pipe.Time
	step                time.Duration // between the last two instants
	lowestID, highestID int64
	textIDs             bool
}

func (r *repeater) Open(schema pipe.Schema, header pipe.Place) error {
	r.schema, r.time, r.id = schema, schema.TimeIndex(), schema.Index("tracklet_id")
	return r.Feed.Open(schema, header)
}

func (r *repeater) Send(batch *pipe.Batch) error {
	out := r.Batch()
	if r.play == 0 {
		r.learn(batch)
		out.AppendRows(batch, 0, batch.Len())
		return r.Feed.Send(out)
	}
	shift, err := r.shift()
	if err != nil {
		return err
	}
	for i := range batch.Len() {
		r.appendShifted(out, batch.Row(i), batch.Stamp(i), shift)
	}
	return r.Feed.Send(out)
}

func (r *repeater) Mark(mark pipe.Mark) error {
	if mark.Kind == pipe.TimeMark && r.play == 0 {
		r.last = max(r.last, mark.Time)
	} else if mark.Kind == pipe.TimeMark {
		shift, err := r.shift()
		if err != nil {
			return err
		}
		mark.Time = mark.Time.Add(shift)
	}
	return r.Feed.Mark(mark)
}

func (r *repeater) learn(batch *pipe.Batch) {
	for i := range batch.Len() {
		if t := batch.Stamp(i).Time; t != pipe.NoTime {
			if t > r.last && r.last != pipe.NoTime {
				r.step = t.Sub(r.last)
			}
			r.first, r.last = min(r.first, t), max(r.last, t)
		}
		if r.id >= 0 && len(batch.Row(i).Cell(r.id)) > 0 {
			id, plain := plainID(batch.Row(i).Cell(r.id))
			r.lowestID, r.highestID, r.textIDs = min(r.lowestID, id), max(r.highestID, id), r.textIDs || !plain
		}
	}
}

// plainID reads an id of up to nine digits that does not start with a needless zero.
func plainID(cell []byte) (int64, bool) {
	id, err := strconv.ParseUint(string(cell), 10, 30)
	return int64(id), err == nil && (cell[0] != '0' || len(cell) == 1)
}

// shift gives what to add to the times of this play, so that it starts one step after the last has ended.
func (r *repeater) shift() (time.Duration, error) {
	if r.first > r.last {
		return 0, nil
	}
	period := r.last.Sub(r.first) + r.step
	if r.step == 0 {
		period += time.Second
	}
	const lastYear = 2200
	shift := scale(period, float64(r.play))
	if shift >= maxDuration || r.last.Add(shift).UTC().Year() > lastYear {
		return 0, errors.New("--repeat: the times would pass the year 2200")
	}
	return period * time.Duration(r.play), nil
}

func (r *repeater) appendShifted(out *pipe.Batch, row pipe.Row, stamp pipe.Stamp, shift time.Duration) {
	next := 0
	for _, column := range [...]int{min(r.time, r.id), max(r.time, r.id)} {
		if column < 0 || r.time == r.id && next > 0 {
			continue
		}
		out.AppendCells(row, next, column)
		next = column + 1
		if cell := row.Cell(column); column != r.time {
			r.appendID(out, cell)
		} else if t, err := r.schema.Clock.Parse(cell); err == nil {
			out.AppendTime(r.schema.Clock, t.Add(shift))
		} else {
			out.Append(cell)
		}
	}
	out.AppendCells(row, next, row.Len())
	if stamp.Time != pipe.NoTime {
		stamp.Time = stamp.Time.Add(shift)
	}
	out.EndRow(stamp)
}

// appendID counts on from the highest id if all are numbers, and otherwise adds the number of the play.
func (r *repeater) appendID(out *pipe.Batch, cell []byte) {
	switch {
	case len(cell) == 0:
		out.Append(nil)
	case r.textIDs:
		out.EndCell(strconv.AppendInt(append(append(out.BeginCell(), cell...), '~'), int64(r.play+1), 10))
	default:
		id, _ := plainID(cell)
		out.EndCell(strconv.AppendInt(out.BeginCell(), id+int64(r.play)*(r.highestID-r.lowestID+1), 10))
	}
}
