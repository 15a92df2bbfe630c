package tdm

import (
	"cmp"
	"errors"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

// detection is the records of one track at one time.
type detection struct {
	track  *track
	time   pipe.Time
	values [kinds]float64 // NaN where absent
	line   int32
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
func (given warnings) parse(in *ccsds.Messages, _ ccsds.Event) (ccsds.Parts[detection], error) {
	m := message{Messages: in, warned: given}
	err := in.Each(m.take)
	if err == nil && (m.segment != nil || m.segments == 0) {
		err = in.Last.Errorf("the message ends before its data")
	}
	stored := m.store // so that the last segment's memory is free
	if err != nil {
		stored.bytes.Reset()
		return nil, err
	}
	return (&merge{Messages: in, store: &stored, waiting: tracklets(m.passes)}).next, nil
}

func (d detection) AppendTo(batch *pipe.Batch) (line int) {
	batch.AppendTime(pipe.ISO, d.time)
	batch.AppendStrings(d.track.track, d.track.station, d.track.object)
	for _, value := range d.values {
		batch.AppendNumber(value)
	}
	return int(d.line)
}
