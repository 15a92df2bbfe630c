package predict

import (
	"slices"
	"time"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/pass"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Passes predicts when objects rise and set at each station, or where to point during each pass.
var Passes = stage.Command{
	Name:    "passes",
	Summary: "Predict when orbits or element sets are above a station's horizon.",
	Help: "Passes come in order of rise, once the input has ended. One that the interval cuts is marked clipped, " +
		"as is that of an object that never sets. One from an element set that is too old to trust has the status " +
		"poor, and a reason. With a sensor table, a pass is a stay within the sensor's field and range.",
	Examples: []stage.Example{
		{About: "A day's passes over one site",
			Shell: "orbpipe passes --stations testdata/examples/stations.csv --station TIRA --from 2013-11-22 --to " +
				"2013-11-23 testdata/examples/envisat.tle"},
		{About: "Those above 30 degrees, at every site",
			Shell: "orbpipe passes --stations testdata/examples/stations.csv --from 2013-11-22 --for 1d " +
				"--min-elevation 30 testdata/examples/envisat.tle"},
		{About: "Where to point every ten seconds",
			Shell: "orbpipe passes --stations testdata/examples/stations.csv --station TIRA --from 2013-11-22T09:00Z " +
				"--for 1h --step 10s testdata/examples/envisat.tle"},
	},
	New: func() stage.Stage { return new(passesOptions) },
}

type passesOptions struct {
	Stations string `required:"" placeholder:"FILE" help:"The sites: station, latitude, longitude and height_m."`
	Station  string `placeholder:"NAME" help:"The one site to predict for (default: all)."`

	Span         spanflags.Flags  `embed:""`
	MinElevation *float64         `placeholder:"DEGREES" help:"The elevation of rise and set (default 0, or the sensor's)."`
	WholeSky     bool             `help:"Ignore the field of view, lowest elevation and range that a sensor table gives."`
	Step         *stage.Duration  `placeholder:"D" help:"Give a pointing table: a row at each multiple of D in a pass."`
	Steps        spanflags.Steps  `embed:""`
	Latest       bool             `help:"Of the rows of one object_id, use only that with the latest epoch."`
	Earth        earthflags.Flags `embed:""`
	Force        forceflags.Flags `embed:""`
	stage.Input
}

func (o *passesOptions) Build(plan *stage.Plan) error {
	from, to, err := o.Span.Span("passes")
	if err != nil {
		return err
	}
	if e := o.MinElevation; e != nil && !(*e >= -90 && *e < 90) {
		return pipe.Usagef("--min-elevation is in degrees, from -90 to under 90, not %g", *e)
	}
	p := &passesOperator{latest: o.Latest, acrossFiles: len(o.Files) > 1, reach: o.Span.Reach, steps: o.Steps}
	if o.Step != nil {
		if p.step = o.Step.Duration; p.step < time.Millisecond {
			return pipe.Usagef("--step must be at least 1ms")
		}
	}
	if p.earth, err = o.Earth.Earth(); err != nil {
		return err
	}
	if p.forces, err = o.Force.Forces(p.earth.Orientation); err != nil {
		return err
	}
	sensors, err := o.sensors()
	if err != nil {
		return err
	}
	for _, sensor := range sensors {
		search := pass.Search{Station: sensor.Station, Orientation: p.earth.Orientation, From: from, To: to}
		if o.MinElevation != nil {
			search.MinElevation = max(*o.MinElevation*measure.Degree, sensor.MinElevation)
		} else if sensor.MinElevation > -1 { // radians; a station without a limit has −90°
			search.MinElevation = sensor.MinElevation
		}
		p.searches = append(p.searches, sensorSearch{search, sensor})
	}
	return plan.Then(o.Input, p)
}

// sensors gives the chosen stations, with their limits.
func (o *passesOptions) sensors() ([]*radar.Sensor, error) {
	table, sensors, err := stations.ReadLimits(o.Stations, o.WholeSky)
	if err != nil || o.Station == "" {
		return sensors, err
	}
	chosen, err := table.Find([]byte(o.Station))
	if err != nil {
		return nil, pipe.Usagef("--station: %w", err)
	}
	return []*radar.Sensor{sensors[slices.Index(table.All, chosen)]}, nil
}
