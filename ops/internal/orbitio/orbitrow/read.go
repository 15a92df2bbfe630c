package orbitrow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// The numbers of cells in the covariance of a state, and in the row that drag adds to it.
const triangleSize, dragRowSize = 21, 7

// Reader reads the orbits of one stream. It is safe for concurrent use.
type Reader struct {
	earth *earth.Orientation
	names []string
	// Positions of columns: −1, or nil, where they are absent.
	epoch, frame, objectID, trackletID, station, status, reason int
	centre, timeSystem                                          int
	state, drag, covariance, dragCovariance                     []int
}

// NewReader finds the columns of orbits. Only the epoch and the state are required: `time` does not stand
// in for the epoch, since in the row of a fit it is another instant.
func NewReader(schema pipe.Schema, orientation *earth.Orientation) (*Reader, error) {
	for _, name := range append(components[:], "epoch") {
		if _, err := schema.Find(name); err != nil && name == "epoch" && schema.Index("time") >= 0 {
			return nil, errors.New("an orbit needs an epoch: if the column time is that of the state, give --column epoch=time")
		} else if err != nil {
			return nil, fmt.Errorf("an orbit needs epoch, x, y, z, vx, vy and vz: %w", err)
		}
	}
	find := func(name string) int {
		i, _ := schema.Find(name) // −1 where absent
		return i
	}
	findAll := func(names ...string) (columns []int) {
		for _, name := range names {
			if columns = append(columns, find(name)); slices.Contains(columns, -1) {
				return nil
			}
		}
		return columns
	}
	return &Reader{
		earth: orientation, names: schema.Names(),
		epoch: find("epoch"), frame: find("frame"), objectID: find("object_id"), trackletID: find("tracklet_id"),
		station: find("station"), status: find("status"), reason: find("reason"),
		centre: find("center_name"), timeSystem: find("time_system"),
		state: findAll(components[:]...), drag: findAll("drag"),
		covariance: findAll(CovarianceColumns()...), dragCovariance: findAll(DragCovarianceColumns()...),
	}, nil
}

// HasCovariance tells whether the stream has all of CovarianceColumns.
func (r *Reader) HasCovariance() bool { return r.covariance != nil }

// HasDragCovariance tells whether it has all of DragCovarianceColumns too.
func (r *Reader) HasDragCovariance() bool { return r.covariance != nil && r.dragCovariance != nil }

// HasDrag tells whether the stream has a drag column.
func (r *Reader) HasDrag() bool { return r.drag != nil }

// Read gives a row's orbit. A failed row is no error. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (Orbit, error) {
	o := Orbit{
		ObjectID: text(row, r.objectID), TrackletID: text(row, r.trackletID), Station: text(row, r.station),
		Status: cmp.Or(Status(strings.ToLower(text(row, r.status))), OK), Reason: text(row, r.reason),
	}
	if fault := r.readMotion(row, &o); fault != nil {
		fault.Place = place
		return o, fault
	}
	return o, nil
}

func (r *Reader) readMotion(row pipe.Row, o *Orbit) *pipe.DataError {
	var err error
	if o.State.Epoch, err = pipe.ISO.Parse(row.Cell(r.epoch)); o.Status == Failed {
		return nil
	} else if err != nil {
		return r.fault(r.epoch, fmt.Errorf("%q: %w", row.Cell(r.epoch), err))
	}
	if centre := text(row, r.centre); centre != "" && !strings.EqualFold(centre, "EARTH") {
		return r.fault(r.centre, fmt.Errorf("the centre is %q, but only orbits about the Earth can be read", centre))
	}
	if system := text(row, r.timeSystem); system != "" && !strings.EqualFold(system, "UTC") {
		return r.fault(r.timeSystem, fmt.Errorf("the epoch is in %q, but that of a row must be in UTC", system))
	}
	frame, err := earth.ParseFrame(cmp.Or(text(row, r.frame), "GCRF"))
	if err != nil {
		return r.fault(r.frame, err)
	}
	var values vec.V6
	if fault := r.numbers(row, r.state, values[:]); fault != nil {
		return fault
	}
	toGCRF := r.earth.Transform(frame, earth.GCRF, o.State.Epoch)
	o.State.Position, o.State.Velocity = toGCRF.State(values.Split())
	if o.HasDrag = filled(row, r.drag); o.HasDrag {
		if fault := r.numbers(row, r.drag, values[:]); fault != nil {
			return fault
		}
		o.Drag = values[0]
	}
	if !filled(row, r.covariance) {
		return nil
	}
	o.Covariance = new(Covariance)
	return r.readCovariance(row, toGCRF, o.Covariance)
}

func (r *Reader) readCovariance(row pipe.Row, toGCRF earth.Transform, c *Covariance) *pipe.DataError {
	columns := r.covariance
	if filled(row, r.dragCovariance) {
		columns = slices.Concat(columns, r.dragCovariance)
	}
	var triangle [triangleSize + dragRowSize]float64
	if fault := r.numbers(row, columns, triangle[:]); fault != nil {
		return fault
	}
	at := func(i, j int) int { return i*(i+1)/2 + j }
	for i := range dragRowSize {
		if triangle[at(i, i)] < 0 {
			return r.fault(columns[at(i, i)], errors.New("a variance cannot be negative"))
		}
		for j := range i {
			const rounding = 1.001
			if math.Abs(triangle[at(i, j)]) > rounding*math.Sqrt(triangle[at(i, i)]*triangle[at(j, j)]) {
				return r.fault(columns[at(i, j)], errors.New("the covariance is larger than its two variances allow"))
			}
		}
	}
	for i := range c.State {
		for j := range c.State {
			c.State[i][j] = triangle[at(max(i, j), min(i, j))]
		}
	}
	c.State = toGCRF.Covariance(c.State)
	stateDrag := vec.V6(triangle[triangleSize:])
	c.StateDrag, c.Drag = vec.Join(toGCRF.State(stateDrag.Split())), triangle[len(triangle)-1]
	return nil
}

func (r *Reader) numbers(row pipe.Row, columns []int, values []float64) *pipe.DataError {
	for i, column := range columns {
		var ok bool
		if values[i], ok = pipe.ParseNumber(row.Cell(column)); !ok {
			return r.fault(column, fmt.Errorf("%q is not a number", row.Cell(column)))
		}
	}
	return nil
}

func (r *Reader) fault(column int, cause error) *pipe.DataError {
	return &pipe.DataError{Column: r.names[column], Cause: cause}
}

// filled tells whether any of the cells is not null.
func filled(row pipe.Row, columns []int) bool {
	return slices.ContainsFunc(columns, func(column int) bool { return len(row.Cell(column)) > 0 })
}

func text(row pipe.Row, column int) string {
	if column < 0 {
		return ""
	}
	return string(row.Cell(column))
}
