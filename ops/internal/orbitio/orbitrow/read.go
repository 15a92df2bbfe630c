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
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/pipe"
)

// Reader reads the orbits of one stream. It is safe for concurrent use.
type Reader struct {
	earth  *earth.Orientation
	schema pipe.Schema
	// Positions of columns: −1, or nil, where they are absent.
	epoch, frame, objectID, trackletID, station, status, reason int
	centre, timeSystem                                          int
	noise                                                       int
	state, covariance                                           []int
	parameters                                                  []parameterColumns

	velocityOptional bool
}

// parameterColumns are the positions of one parameter's value and of its row of the covariance.
type parameterColumns struct {
	value      int
	covariance []int // an absent column stands for zero
}

// NewReader finds the columns of orbits, and of a force model's parameters. Only the epoch and the state are required.
// The column time does not stand in for the epoch, since in the row of a fit it is another instant.
func NewReader(schema pipe.Schema, orientation *earth.Orientation, parameters ...parameter.Parameter) (*Reader, error) {
	return newReader(schema, orientation, parameters, len(components))
}

// NewPositionReader is NewReader for rows that may lack a velocity, which is then NaN.
func NewPositionReader(
	schema pipe.Schema, orientation *earth.Orientation, parameters ...parameter.Parameter,
) (*Reader, error) {
	return newReader(schema, orientation, parameters, len(components)/2)
}

func newReader(
	schema pipe.Schema, orientation *earth.Orientation, parameters parameter.List, required int,
) (*Reader, error) {
	for _, name := range slices.Concat(components[:required], []string{"epoch"}) {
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
		earth: orientation, schema: schema,
		epoch: find("epoch"), frame: find("frame"), objectID: find("object_id"), trackletID: find("tracklet_id"),
		station: find("station"), status: find("status"), reason: find("reason"),
		centre: find("center_name"), timeSystem: find("time_system"),
		state: findAll(components[:]...), covariance: findAll(CovarianceColumns()...), noise: find(NoiseColumn),
	}
	if r.velocityOptional = required < len(components); r.state == nil {
		r.state = findAll(components[:required]...)
	}
	for i, p := range parameters {
		var row []int
		for _, name := range ParameterCovarianceColumns(parameters, i) {
			row = append(row, find(name))
		}
		r.parameters = append(r.parameters, parameterColumns{find(p.Name), row})
	}
	return r, nil
}

// HasCovariance tells whether the stream has all of CovarianceColumns.
func (r *Reader) HasCovariance() bool { return r.covariance != nil }

// HasParameter tells whether the stream has the column of the i-th parameter.
func (r *Reader) HasParameter(i int) bool { return r.parameters[i].value >= 0 }

// Read gives a row's orbit. A failed row is no error. The error is a *pipe.DataError.
func (r *Reader) Read(row pipe.Row, place pipe.Place) (Orbit, error) {
	c := &cells.Reader{Schema: &r.schema, Row: row, Place: place}
	o := Orbit{
		ObjectID: c.Text(r.objectID), TrackletID: c.Text(r.trackletID), Station: c.Text(r.station),
		Status: cmp.Or(Status(strings.ToLower(c.Text(r.status))), OK), Reason: c.Text(r.reason),
	}
	o.State.Epoch = c.Time(r.epoch)
	if o.Status == Failed {
		return o, nil
	}
	if centre := c.Text(r.centre); centre != "" && !strings.EqualFold(centre, "EARTH") {
		c.Failf(r.centre, "the centre is %q, but only orbits about the Earth can be read", centre)
	}
	if system := c.Text(r.timeSystem); system != "" && !strings.EqualFold(system, "UTC") {
		c.Failf(r.timeSystem, "the epoch is in %q, but that of a row must be in UTC", system)
	}
	frame, err := earth.ParseFrame(cmp.Or(c.Text(r.frame), "GCRF"))
	if err != nil {
		c.Failf(r.frame, "%w", err)
	}
	state := r.readState(c)
	if c.Fault != nil {
		return o, c.Fault
	}
	toGCRF := r.earth.Transform(frame, earth.GCRF, o.State.Epoch)
	o.State.Position, o.State.Velocity = toGCRF.State(state.Split())
	for i, columns := range r.parameters {
		if c.Has(columns.value) {
			o.SetParameter(i, c.Number(columns.value))
		}
	}
	if slices.ContainsFunc(r.covariance, c.Has) {
		o.Covariance = r.readCovariance(c, toGCRF)
	}
	return o, c.Err()
}

func (r *Reader) readState(c *cells.Reader) vec.V6 {
	state, columns := vec.V6{3: math.NaN(), 4: math.NaN(), 5: math.NaN()}, r.state
	if !slices.ContainsFunc(columns[3:], c.Has) {
		columns = columns[:3]
	}
	for i, column := range columns {
		state[i] = c.Number(column)
	}
	if len(columns) == 3 && !r.velocityOptional {
		c.Failf(r.state[3], "the row has no velocity; propagate --ephemeris finds one from a series of positions")
	}
	return state
}

func (r *Reader) readCovariance(c *cells.Reader, toGCRF earth.Transform) *estimate.Covariance {
	cov := new(estimate.Covariance)
	for i := range components {
		readCovarianceRow(c, r.covariance[i*(i+1)/2:][:i+1], cov, func(int) bool { return true })
	}
	for i, columns := range r.parameters {
		if slices.ContainsFunc(columns.covariance, c.Has) {
			readCovarianceRow(c, columns.covariance, cov, c.Has)
			*cov.WithState(i) = vec.Join(toGCRF.State(cov.WithState(i).Split()))
		}
	}
	if c.Has(r.noise) {
		level, _ := slices.BinarySearch(tuning.ForceScale[:], c.Number(r.noise))
		if most := len(tuning.ForceScale) - 1; level > most {
			c.Failf(r.noise, "the process noise can be at most %g", tuning.ForceScale[most])
			level = most
		}
		cov.NoiseLevel = uint8(level)
	}
	cov.State = toGCRF.Covariance(cov.State)
	return cov
}

// readCovarianceRow reads and checks the wanted cells of one row of the lower triangle, after the rows above it.
func readCovarianceRow(c *cells.Reader, columns []int, cov *estimate.Covariance, wanted func(column int) bool) {
	const rounding = 1.001
	i := len(columns) - 1
	for j, column := range columns {
		if wanted(column) || j == i {
			cov.Set(i, j, c.Number(column))
		}
	}
	if cov.At(i, i) < 0 {
		c.Failf(columns[i], "a variance cannot be negative")
	}
	for j, column := range columns[:i] {
		if math.Abs(cov.At(i, j)) > rounding*math.Sqrt(cov.At(i, i)*cov.At(j, j)) {
			c.Failf(column, "the covariance is larger than its two variances allow")
		}
	}
}
