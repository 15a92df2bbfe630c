package determine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// ECSDIOD is iod with the columns that it has as a processing operator of STREAM.
var ECSDIOD = stage.Command{
	Name:    "ecsdiod",
	Summary: "Give iod's orbits in the twenty columns of STREAM's processing operator.",
	Help: "Columns go by position: tracklet_id, detection_id, mjd, range, azimuth, elevation, their three rates, " +
		"rcs, snr, integrations, prob, score, and perhaps six to fill. A tracklet is complete when another id arrives. " +
		"Its row is that of its last detection, with the epoch as mjd, then x, y, z, vx, vy, vz in GCRF. " +
		"As no column holds a status, a tracklet whose orbit is not ok gets a warning and no row.",
	Examples: []stage.Example{{About: "Envisat's orbit",
		Shell: "orbpipe ecsdiod --stations testdata/examples/stations.csv --station TIRA testdata/examples/envisat.csv"}},
	New: func() stage.Stage { return new(ecsdiodOptions) },
}

type ecsdiodOptions struct {
	Sites stations.Flags `embed:""`
	stage.Input
}

func (o *ecsdiodOptions) Build(plan *stage.Plan) error {
	if o.Sites.Station == "" {
		return pipe.Usagef("ecsdiod needs --station, as none of its columns names one")
	}
	stream, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	entry := new(ecsdiodInput)
	const never = "36500d"
	args := []string{"iod", "--stations=" + o.Sites.Stations, "--station=" + o.Sites.Station,
		"--until=id-change", "--gap=" + never}
	if stream, _, err = plan.Branch(args, plan.Graph.Operator("", entry, stream)); err == nil {
		plan.Output(plan.Graph.Operator("ecsdiod", &ecsdiodOutput{entry: entry}, stream))
	}
	return err
}

// The signature's positions.
const (
	idColumn        = 0
	mjdColumn       = 2
	measuredColumns = 7 // from mjd on
	detectionWidth  = 14
)

var stateColumns = [...]string{"x", "y", "z", "vx", "vy", "vz"}

// ecsdiodTracklet is what its row needs beside the orbit.
type ecsdiodTracklet struct {
	serial    int
	last      pipe.Row
	completed pipe.Stamp
	lead      []byte // the timestamp column of the tuple that completed it
}

// ecsdiodInput gives iod its columns by name, with a serial number for each run of one id.
type ecsdiodInput struct {
	schema pipe.Schema
	lead   int // 1 where a timestamp travels in front of the signature
	open   []*ecsdiodTracklet
	serial int
	ended  bool // the latest tracklet's file has ended
}

func (d *ecsdiodInput) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	d.schema = inputs[0]
	width := len(d.schema.Columns)
	if d.lead = width % 2; width-d.lead != detectionWidth && width-d.lead != detectionWidth+len(stateColumns) ||
		d.lead == 1 && d.schema.Timestamp != d.schema.Columns[0].Name && d.schema.Columns[0].Name != "ts" {
		return nil, fmt.Errorf("ecsdiod takes the 14 columns of a detection, and perhaps 6 to fill, not these: %v",
			d.schema.Names())
	}
	return []pipe.Schema{pipe.NewSchema("tracklet_id", "mjd", "range", "azimuth", "elevation",
		"range_rate", "azimuth_rate", "elevation_rate")}, nil
}

func (d *ecsdiodInput) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		row, stamp := batch.Row(i), batch.Stamp(i)
		if stamp.Retract {
			cause := errors.New("a detection cannot be withdrawn; use istream first")
			if err := out.Reject(row, &pipe.DataError{Place: stamp.Place, Cause: cause}); err != nil {
				return err
			}
			continue
		}
		current := d.trackletOf(row, stamp)
		current.last = row.CloneInto(current.last)
		to := out.Next()
		to.EndCell(strconv.AppendInt(to.BeginCell(), int64(current.serial), 10))
		to.AppendCells(row, d.lead+mjdColumn, d.lead+mjdColumn+measuredColumns)
		stamp.Time, _ = pipe.MJD.Parse(row.Cell(d.lead + mjdColumn)) // iod reports what cannot be read
		to.EndRow(stamp)
	}
	return nil
}

// trackletOf gives the tracklet of a row. That row is the latest that can have completed it, and the one before.
func (d *ecsdiodInput) trackletOf(row pipe.Row, stamp pipe.Stamp) *ecsdiodTracklet {
	note := func(t *ecsdiodTracklet) *ecsdiodTracklet {
		t.completed, t.lead = stamp, append(t.lead[:0], row.Cell(0)...)
		return t
	}
	if len(d.open) > 0 && !d.ended {
		if t := note(d.open[len(d.open)-1]); string(t.last.Cell(d.lead+idColumn)) == string(row.Cell(d.lead+idColumn)) {
			return t
		}
	}
	d.serial, d.ended = d.serial+1, false
	d.open = append(d.open, note(&ecsdiodTracklet{serial: d.serial}))
	return d.open[len(d.open)-1]
}

// Advance drops time marks, which need not be on the clock of the detections.
func (*ecsdiodInput) Advance(pipe.Mark, *pipe.Output) error { return nil }

func (d *ecsdiodInput) EndInput(*pipe.Input, *pipe.Output) error {
	d.ended = true
	return nil
}

func (d *ecsdiodInput) Checkpoint(c *pipe.Codec) {
	pipe.CodeInt(c, &d.serial)
	c.Bool(&d.ended)
	// Only the latest tracklet can still be open, as no task is running.
	latest := d.open[max(0, len(d.open)-1):]
	pipe.CodeSlice(c, &latest, func(t **ecsdiodTracklet) {
		if c.Decoding() {
			*t = &ecsdiodTracklet{serial: d.serial}
		}
		c.Row(&(*t).last)
		c.Stamp(&(*t).completed)
		c.Bytes(&(*t).lead)
		if c.Decoding() && c.Check((*t).last.Len() == len(d.schema.Columns)) {
			(*t).last = (*t).last.Clone()
		}
	})
	d.open = latest
}

// ecsdiodOutput puts iod's orbits into the signature.
type ecsdiodOutput struct {
	entry         *ecsdiodInput
	orbits, given pipe.Schema
}

func (s *ecsdiodOutput) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	in := s.entry.schema
	s.orbits, s.given = inputs[0], pipe.NewSchema(slices.Concat(in.Names()[:s.entry.lead+detectionWidth], stateColumns[:])...)
	if in.Relation {
		s.given.Relation, s.given.Clock = true, in.Clock
	}
	return []pipe.Schema{s.given}, nil
}

func (s *ecsdiodOutput) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	d := s.entry
	for i := range batch.Len() {
		cell := func(name string) []byte { return batch.Row(i).Cell(s.orbits.Index(name)) }
		for strconv.Itoa(d.open[0].serial) != string(cell("tracklet_id")) {
			d.open = d.open[1:]
		}
		t := d.open[0]
		if status := cell("status"); string(status) != "ok" {
			out.Warn(fmt.Sprintf("ecsdiod gives no row for tracklet %s, whose status is %s: %s",
				t.last.Cell(d.lead+idColumn), status, cell("reason")))
			continue
		}
		to := out.Next()
		if d.lead > 0 {
			to.Append(t.lead)
		}
		epoch, _ := pipe.ISO.Parse(cell("epoch")) // iod wrote it
		to.AppendCells(t.last, d.lead, d.lead+mjdColumn)
		to.AppendTime(pipe.MJD, epoch)
		to.AppendCells(t.last, d.lead+mjdColumn+1, d.lead+detectionWidth)
		for _, name := range stateColumns {
			to.Append(cell(name))
		}
		stamp := t.completed
		if column := s.given.TimeIndex(); column >= 0 && !s.given.Relation {
			stamp.Time, _ = s.given.Clock.Parse(to.Pending().Cell(column))
		}
		to.EndRow(stamp)
	}
	return nil
}

// Advance drops iod's time marks, which a row stamped with its epoch would not keep to.
func (*ecsdiodOutput) Advance(pipe.Mark, *pipe.Output) error { return nil }
