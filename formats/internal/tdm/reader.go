package tdm

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

type reader struct {
	*codec.Rows
	in       *codec.Input
	messages *ccsds.Messages
	warned   map[string]bool
	ready    []detection
	used     bool // some record has made a detection
}

// detection is the records of one track at one time.
type detection struct {
	track   *track
	records []record
}

func newReader(in *codec.Input) (codec.Reader, error) {
	columns := []string{"time", "tracklet_id", "station", "object_id"}
	for _, m := range measurements {
		columns = append(columns, m.column)
	}
	rows, err := codec.FixedRows(in, "a TDM", columns)
	return &reader{Rows: rows, in: in, messages: ccsds.NewMessages(in, "TDM"), warned: map[string]bool{}}, err
}

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for len(r.ready) == 0 {
		if err := r.readMessage(); errors.Is(err, io.EOF) {
			return pipe.Mark{}, r.finish()
		} else if err != nil {
			return pipe.Mark{}, err
		}
	}
	for ; len(r.ready) > 0 && !batch.Full(); r.ready = r.ready[1:] {
		if fault := r.append(batch, r.ready[0]); fault != nil {
			return pipe.Mark{}, fault
		}
	}
	return pipe.Mark{}, nil
}

func (r *reader) readMessage() error {
	if _, err := r.messages.Start(); err != nil {
		return err
	}
	m := message{in: r.in, syntax: r.messages.Syntax, skipped: &r.messages.Skipped, warn: r.warnOnce}
	err := r.messages.Each(func(e ccsds.Event) error {
		if m.records > mostRecords {
			return e.Errorf("the message has more than the limit of %d records", mostRecords)
		}
		return m.take(e)
	})
	if err != nil {
		return err
	}
	if m.segment != nil || len(m.tracks) == 0 {
		return r.messages.Last.Errorf("the message ends before its data")
	}
	for _, t := range tracklets(m.tracks) {
		if t.tagAtReception() {
			r.ready = t.appendDetections(r.ready)
		} else {
			r.messages.Skipped.Add("a track with TIMETAG_REF = TRANSMIT and no range to give its light time",
				r.in.Place(int(t.records[0].line)))
		}
	}
	slices.SortStableFunc(r.ready, func(a, b detection) int { return byTime(a.records[0], b.records[0]) })
	r.used = r.used || len(r.ready) > 0
	return nil
}

// appendDetections gathers the records of each time. A kind that comes twice goes into a further detection.
func (t *track) appendDetections(all []detection) []detection {
	for rest := t.records; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].time == rest[0].time {
			n++
		}
		var counts [kinds]int
		first := len(all)
		for _, r := range rest[:n] {
			i := first + counts[r.kind]
			counts[r.kind]++
			if i == len(all) {
				all = append(all, detection{t, make([]record, 0, min(n, int(kinds)))})
			}
			all[i].records = append(all[i].records, r)
		}
		rest = rest[n:]
	}
	return all
}

func (r *reader) append(batch *pipe.Batch, d detection) *pipe.DataError {
	batch.AppendTime(pipe.ISO, d.records[0].time)
	batch.AppendString(d.track.track)
	batch.AppendString(d.track.station)
	batch.AppendString(d.track.object)
	for k := range kinds {
		value := math.NaN()
		if i := slices.IndexFunc(d.records, func(r record) bool { return r.kind == k }); i >= 0 {
			value = d.records[i].value
		}
		batch.AppendNumber(value)
	}
	return r.End(batch, r.in.Place(int(d.records[0].line)))
}

// warnOnce gives each warning once, however many segments repeat it.
func (r *reader) warnOnce(err error) {
	const most = 20
	if cause := cmp.Or(errors.Unwrap(err), err).Error(); !r.warned[cause] && len(r.warned) < most {
		r.warned[cause] = true
		r.in.Warn(err.Error())
	}
}

func (r *reader) finish() error {
	if skipped := &r.messages.Skipped; !r.used && skipped.FirstLine() > 0 {
		return codec.Faultf(r.in.Place(skipped.FirstLine()), "",
			"there is no usable range, range rate, azimuth or elevation, only %s", skipped)
	}
	r.messages.Warn()
	return io.EOF
}
