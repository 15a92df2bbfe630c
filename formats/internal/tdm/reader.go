package tdm

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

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
	return ccsds.Table[detection]{
		Name: "a TDM", Types: []string{"TDM"}, Columns: columns, Parse: warnings{}.parse,
		Needs: "range, range rate, azimuth or elevation",
	}.NewReader(in)
}

// warnings holds the causes that the user has been told of, so that each comes once, however many segments repeat it.
type warnings map[string]bool

func (given warnings) give(in *codec.Input, err error) {
	const most = 20
	if cause := cmp.Or(errors.Unwrap(err), err).Error(); !given[cause] && len(given) < most {
		given[cause] = true
		in.Warn(err.Error())
	}
}

// parse gives a message's detections in order of time.
func (given warnings) parse(in *ccsds.Messages, _ ccsds.Event) (all []detection, err error) {
	m := message{Messages: in, warned: given}
	if err := in.Each(m.take); err != nil {
		return nil, err
	}
	if m.segment != nil || len(m.tracks) == 0 {
		return nil, in.Last.Errorf("the message ends before its data")
	}
	for _, t := range tracklets(m.tracks) {
		if t.tagAtReception() {
			all = t.appendDetections(all)
		} else {
			in.Skipped.Add("a track with TIMETAG_REF = TRANSMIT and no range to give its light time",
				in.In.Place(int(t.records[0].line)))
		}
	}
	slices.SortStableFunc(all, func(a, b detection) int { return byTime(a.records[0], b.records[0]) })
	return all, nil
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

func (d detection) AppendTo(batch *pipe.Batch) (line int) {
	batch.AppendTime(pipe.ISO, d.records[0].time)
	batch.AppendStrings(d.track.track, d.track.station, d.track.object)
	for k := range kinds {
		value := math.NaN()
		if i := slices.IndexFunc(d.records, func(r record) bool { return r.kind == k }); i >= 0 {
			value = d.records[i].value
		}
		batch.AppendNumber(value)
	}
	return int(d.records[0].line)
}
