package tdm

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// mostHeld bounds the records that wait for their tracklets to end. Beyond it, a tracklet is split in two.
const mostHeld = 1_000_000

// writer gives each tracklet a segment.
type writer struct {
	text   *ccsds.Writer
	begun  bool // by the first segment
	schema pipe.Schema
	// Positions of columns, or −1.
	track, station, object int
	values                 [kinds]int

	open  map[identity]*openTrack
	queue []*openTrack // the same, oldest first
	held  int
}

// openTrack is a tracklet that may get more records.
type openTrack struct {
	identity
	records     []record
	first, last pipe.Time
}

func writerOf(syntax ccsds.Syntax) codec.NewWriter {
	return func(out io.Writer, schema pipe.Schema, options codec.WriteOptions) (codec.Writer, error) {
		w := &writer{
			text: ccsds.NewWriter(out, syntax, "TDM", "2.0", options), schema: schema, open: map[identity]*openTrack{},
			track: schema.Index("tracklet_id"), station: schema.Index("station"), object: schema.Index("object_id"),
		}
		for k, m := range measurements {
			w.values[k] = schema.Index(m.column)
		}
		switch {
		case slices.Max(w.values[:crossSection]) < 0:
			return nil, errors.New("a TDM holds detections, but there is no column range, azimuth, elevation or range_rate")
		case schema.Relation:
			return nil, errors.New("a TDM cannot take a detection back; make a stream of the relation, as istream does")
		case schema.Clock == pipe.NoClock || schema.Clock == pipe.Seconds:
			return nil, errors.New("a TDM needs dates: give a column time or mjd")
		}
		return w, nil
	}
}

func (w *writer) Write(batch *pipe.Batch) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if fault := w.Screen(row, stamp); fault != nil {
			return fault
		}
		w.hold(row, stamp)
		for len(w.queue) > 0 && (w.held > mostHeld || stamp.Time.Sub(w.queue[0].last).Abs() > passGap) {
			if err := w.writeOldest(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) Screen(row pipe.Row, stamp pipe.Stamp) *pipe.DataError {
	if stamp.Time == pipe.NoTime {
		return w.schema.TimeError(row, stamp)
	}
	for k, column := range w.values {
		if column < 0 || len(row.Cell(column)) == 0 {
			continue
		}
		if _, ok := pipe.ParseNumber(row.Cell(column)); !ok {
			return codec.Faultf(stamp.Place, measurements[k].column, "%.40q is not a number", row.Cell(column))
		}
	}
	return nil
}

func (w *writer) hold(row pipe.Row, stamp pipe.Stamp) {
	id := identity{codec.Text(row, w.track), codec.Text(row, w.station), codec.Text(row, w.object)}
	t := w.open[id]
	for k := range kinds {
		if w.values[k] < 0 || len(row.Cell(w.values[k])) == 0 {
			continue
		}
		value, _ := pipe.ParseNumber(row.Cell(w.values[k])) // Screen has seen it
		if t == nil {
			t = &openTrack{identity: id}
			w.open[id], w.queue = t, append(w.queue, t)
		}
		t.records, t.last = append(t.records, record{time: stamp.Time, value: value, kind: k}), stamp.Time
		w.held++
	}
}

func (w *writer) writeOldest() error {
	t := w.queue[0]
	w.queue[0], w.queue, w.held = nil, w.queue[1:], w.held-len(t.records)
	delete(w.open, t.identity)
	slices.SortStableFunc(t.records, byTime)
	t.first, t.last = t.records[0].time, t.records[len(t.records)-1].time
	if !w.begun {
		if err := cmp.Or(w.text.Expect(1), w.text.BeginMessage(t.object, ccsds.FormatTime(t.last))); err != nil {
			return err
		}
		w.text.BeginBody()
		w.begun = true
	}
	w.text.Begin("segment", "")
	w.writeMetadata(t)
	w.text.Begin("data", "DATA")
	for _, r := range t.records {
		w.writeRecord(r)
		if err := w.text.FlushSome(); err != nil {
			return err
		}
	}
	w.text.End()
	w.text.End()
	return w.text.Flush()
}

func (w *writer) writeRecord(r record) {
	format := ccsds.FormatNumber
	if r.kind == azimuth || r.kind == elevation {
		format = ccsds.FormatAngle
	}
	keyword, date, value := measurements[r.kind].keyword, ccsds.FormatTime(r.time), format(r.value)
	if w.text.Syntax() == ccsds.KVN {
		w.text.Field(keyword, date+" "+value, "")
		return
	}
	w.text.Begin("observation", "")
	w.text.Field("EPOCH", date, "")
	w.text.Field(keyword, value, "")
	w.text.End()
}

func (w *writer) writeMetadata(t *openTrack) {
	w.text.Begin("metadata", "META")
	w.text.Comment("RANGE is half the round trip.")
	for _, field := range [...][2]string{
		{"TRACK_ID", t.track}, {"TIME_SYSTEM", "UTC"},
		{"START_TIME", ccsds.FormatTime(t.first)}, {"STOP_TIME", ccsds.FormatTime(t.last)},
		{"PARTICIPANT_1", ccsds.OrUnknown(t.station)}, {"PARTICIPANT_2", ccsds.OrUnknown(t.object)},
		{"MODE", "SEQUENTIAL"}, {"PATH", "1,2,1"}, {"TIMETAG_REF", "RECEIVE"},
		{"RANGE_UNITS", "km"}, {"ANGLE_TYPE", "AZEL"},
	} {
		if strings.TrimSpace(field[1]) != "" {
			w.text.Text(field[0], field[1])
		}
	}
	w.text.End()
}

// Flush holds back the open tracklets, so that the bytes do not depend on when the input pauses.
func (*writer) Flush() error { return nil }

func (w *writer) Close() error {
	for len(w.queue) > 0 {
		if err := w.writeOldest(); err != nil {
			return err
		}
	}
	if err := w.text.EndMessage(); err != nil {
		return err
	}
	return w.text.Close()
}
