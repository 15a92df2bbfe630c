package orbitrow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// Reader reads the orbits of one stream. It is safe for concurrent use.
type Reader struct {
	earth *earth.Orientation
	names []string
	// Positions of columns: −1, or nil, where they are absent.
	epoch, frame, objectID, trackletID, station, status, reason int
	centre, timeSystem                                          int
	state, covariance                                           []int
	parameters                                                  []parameterColumns
}

// parameterColumns are the positions of one parameter's value and of its row of the covariance, or nil.
type parameterColumns struct{ value, covariance []int }

// NewReader finds the columns of orbits, and of a force model's parameters. Only the epoch and the state are required.
// The column time does not stand in for the epoch, since in the row of a fit it is another instant.
func NewReader(schema pipe.Schema, orientation *earth.Orientation, parameters ...parameter.Parameter) (*Reader, error) {
	for _, name := range append(components[:], "epoch") {
		if _, err := schema.Find(name); err != nil && name == "epoch" && schema.Index("time") >= 0 {
			return nil, errors.New(
				"an orbit needs an epoch: if the column time is that of the state, give --column epoch=time")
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
			columns = append(columns, find(name))
		}
		if slices.Contains(columns, -1) {
			return nil
		}
		return columns
	}
	r := &Reader{
		earth: orientation, names: schema.Names(),
		epoch: find("epoch"), frame: find("frame"), objectID: find("object_id"), trackletID: find("tracklet_id"),
		station: find("station"), status: find("status"), reason: find("reason"),
		centre: find("center_name"), timeSystem: find("time_system"),
		state: findAll(components[:]...), covariance: findAll(CovarianceColumns()...),
	}
	for i, p := range parameters {
		row := findAll(ParameterCovarianceColumns(parameters, i)...)
		r.parameters = append(r.parameters, parameterColumns{findAll(p.Name), row})
	}
	return r, nil
}

// HasCovariance tells whether the stream has all of CovarianceColumns.
func (r *Reader) HasCovariance() bool { return r.covariance != nil }

// HasParameter tells whether the stream has the column of the i-th parameter, and its row of the covariance.
func (r *Reader) HasParameter(i int) (value, covariance bool) {
	return r.parameters[i].value != nil, r.HasCovariance() && r.parameters[i].covariance != nil
}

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
	o.State.Epoch, err = pipe.ISO.Parse(row.Cell(r.epoch))
	if o.Status == Failed {
		return nil
	}
	if err != nil {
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
	for i, columns := range r.parameters {
		if !filled(row, columns.value) {
			continue
		}
		if fault := r.numbers(row, columns.value, values[:]); fault != nil {
			return fault
		}
		o.SetParameter(i, values[0])
	}
	if !filled(row, r.covariance) {
		return nil
	}
	o.Covariance = new(estimate.Covariance)
	return r.readCovariance(row, toGCRF, o.Covariance)
}

func (r *Reader) readCovariance(row pipe.Row, toGCRF earth.Transform, c *estimate.Covariance) *pipe.DataError {
	for i := range components {
		if fault := r.readCovarianceRow(row, r.covariance[i*(i+1)/2:][:i+1], c); fault != nil {
			return fault
		}
	}
	for i, columns := range r.parameters {
		if !filled(row, columns.covariance) {
			continue
		}
		if fault := r.readCovarianceRow(row, columns.covariance, c); fault != nil {
			return fault
		}
		*c.WithState(i) = vec.Join(toGCRF.State(c.WithState(i).Split()))
	}
	c.State = toGCRF.Covariance(c.State)
	return nil
}

// readCovarianceRow reads and checks one row of the lower triangle. Those above it must have been read.
func (r *Reader) readCovarianceRow(row pipe.Row, columns []int, c *estimate.Covariance) *pipe.DataError {
	var values estimate.Vector
	if fault := r.numbers(row, columns, values[:]); fault != nil {
		return fault
	}
	i := len(columns) - 1
	if values[i] < 0 {
		return r.fault(columns[i], errors.New("a variance cannot be negative"))
	}
	c.Set(i, i, values[i])
	for j, value := range values[:i] {
		const rounding = 1.001
		if math.Abs(value) > rounding*math.Sqrt(c.At(i, i)*c.At(j, j)) {
			return r.fault(columns[j], errors.New("the covariance is larger than its two variances allow"))
		}
		c.Set(i, j, value)
	}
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
