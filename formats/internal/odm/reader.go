package odm

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/formats/internal/codec"
	"orbpipe/pipe"
)

type reader struct {
	*codec.Rows
	in       *codec.Input
	messages *ccsds.Messages
	ready    []*segment
}

func newReader(in *codec.Input) (codec.Reader, error) {
	columns := slices.Concat([]string{"object_id", nameColumn}, noteColumns[:noteDrag], []string{"epoch", "frame"})
	for _, e := range slices.Concat(stateElements[:], covarianceElements) {
		columns = append(columns, e.column)
	}
	rows, err := codec.FixedRows(in, "an OPM or OEM", append(columns, noteColumns[noteDrag]))
	return &reader{Rows: rows, in: in, messages: ccsds.NewMessages(in, "OPM", "OEM")}, err
}

func (r *reader) Read(batch *pipe.Batch) (pipe.Mark, error) {
	for !batch.Full() {
		switch {
		case len(r.ready) == 0 && r.in.Live && batch.Len() > 0:
			return pipe.Mark{}, nil
		case len(r.ready) == 0:
			if err := r.readMessage(); err != nil {
				return pipe.Mark{}, err
			}
		case len(r.ready[0].states) == 0:
			r.ready[0], r.ready = nil, r.ready[1:]
		default:
			s := r.ready[0]
			if fault := r.append(batch, &s.label, &s.states[0]); fault != nil {
				return pipe.Mark{}, fault
			}
			s.states = s.states[1:]
		}
	}
	return pipe.Mark{}, nil
}

func (r *reader) readMessage() error {
	start, err := r.messages.Start()
	switch {
	case errors.Is(err, io.EOF):
		r.messages.Warn()
		return err
	case err != nil:
		return err
	case start.Name == "OPM":
		return r.readOPM(start)
	default:
		return r.readOEM()
	}
}

func (r *reader) append(batch *pipe.Batch, l *label, s *state) *pipe.DataError {
	l.notes[noteStatus] = cmp.Or(l.notes[noteStatus], "ok")
	batch.AppendString(l.object)
	batch.AppendString(l.name)
	for _, note := range l.notes[:noteDrag] {
		batch.AppendString(note)
	}
	batch.AppendTime(pipe.ISO, s.epoch)
	batch.AppendString(l.frame)
	for _, value := range s.vector {
		batch.AppendNumber(value)
	}
	for i := range covarianceElements {
		if s.covariance == nil {
			batch.Append(nil)
		} else {
			batch.AppendNumber(s.covariance[i])
		}
	}
	batch.AppendString(l.notes[noteDrag])
	return r.End(batch, r.in.Place(s.line))
}
