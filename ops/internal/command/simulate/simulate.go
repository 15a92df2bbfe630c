package simulate

import (
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Simulate makes the detections that radars would have of a population, and the truth behind them.
var Simulate = stage.Command{
	Name:    "simulate",
	Summary: "Make the detections that radars would have of a population.",
	Help: "The input is element sets or orbits, with an optional rcs (m²) or size (m). Detections come in time " +
		"order, and the same seed gives the same bytes. The sensor table is a stations file with a mode, power_kw, " +
		"gain_db, wavelength_m, pulse_ms and more, and also serves as the --stations file of other commands. " +
		"Without --tasks or --task-orbits, the population takes their place.",
	Examples: []stage.Example{
		{About: "A day of Envisat, seen by a tracking reflector and a phased array",
			Shell: "orbpipe simulate --sensors testdata/examples/sensors.csv --from 2013-11-22 --for 1d " +
				"testdata/examples/envisat.tle"},
		{About: "The orbits that those tracklets give",
			Shell: "orbpipe simulate --sensors testdata/examples/sensors.csv --from 2013-11-22 --for 1d " +
				"testdata/examples/envisat.tle then iod --stations testdata/examples/sensors.csv"},
	},
	New: func() stage.Stage { return new(simulateOptions) },
}

type simulateOptions struct {
	Sensors string          `required:"" placeholder:"FILE" help:"The table of radars."`
	Station []string        `placeholder:"NAME" help:"The sensors to use (default: all)."`
	Span    spanflags.Flags `embed:""`

	Seed       uint64  `default:"1" placeholder:"N" help:"The seed of all that is random (default 1)."`
	Truth      string  `placeholder:"FILE" help:"Write each tracklet's object and true state to this file."`
	ObjectIDs  bool    `name:"object-ids" help:"Name each detection's object, which a real survey cannot."`
	RCS        float64 `default:"1" placeholder:"M2" help:"The cross-section if no rcs or size is given (default 1)."`
	Swerling   int     `default:"1" placeholder:"0|1|3" help:"How cross-sections fluctuate; 0 is steady (default 1)."`
	NoNoise    bool    `help:"Leave out noise, fluctuation and false tracklets."`
	Numerical  bool    `help:"Integrate element sets from --from, with the drag of their B*, in place of SGP4."`
	Tasks      string  `placeholder:"FILE" help:"What tracking radars follow: passes, or orbits, most wanted first."`
	TaskOrbits string  `placeholder:"FILE" help:"The orbits that the passes of --tasks were predicted from."`
	Events     string  `placeholder:"FILE" help:"Burns and thrust, in the table that od --events writes."`
	Faults     string  `placeholder:"FILE" help:"The radars' faults: station, start, end, bias_* and silent."`

	Earth earthflags.Flags `embed:""`
	Force forceflags.Flags `embed:""`
	stage.Input
}

func (o *simulateOptions) Build(plan *stage.Plan) error {
	if plan.Unattended {
		return pipe.Usagef("simulate needs the whole population before it can begin, so it cannot follow a source " +
			"that watches or keeps a state")
	}
	op, err := o.operator()
	if err != nil {
		return err
	}
	population, err := plan.Input(o.Input)
	if err != nil {
		return err
	}
	detections := plan.Graph.Operator(plan.Name(), op, population)
	plan.Output(detections)
	if o.Truth == "" {
		return nil
	}
	return plan.SideFile("--truth", o.Truth, formats.WriteOptions{}, detections.Output(truthPort))
}

func (o *simulateOptions) operator() (*simulateOperator, error) {
	s := survey.Survey{Seed: o.Seed, Swerling: radar.Swerling(o.Swerling), Exact: o.NoNoise}
	var err error
	s.From, s.To, err = o.Span.Span("simulate")
	switch {
	case err != nil:
		return nil, err
	case !(o.RCS > 0 && o.RCS <= largestRCS):
		return nil, pipe.Usagef("--rcs is in m², above 0 and up to %g, not %g", largestRCS, o.RCS)
	case s.Swerling != radar.Steady && s.Swerling != radar.ManyAlike && s.Swerling != radar.OneDominates:
		return nil, pipe.Usagef("--swerling is 0, 1 or 3, not %d", o.Swerling)
	case o.TaskOrbits != "" && o.Tasks == "":
		return nil, pipe.Usagef("--task-orbits goes with the passes of --tasks; to follow the orbits themselves, " +
			"give them as --tasks")
	}
	p := &simulateOperator{simulateOptions: o}
	if p.earth, err = o.Earth.Earth(); err != nil {
		return nil, err
	}
	if p.forces, err = o.Force.Forces(p.earth.Orientation); err != nil {
		return nil, err
	}
	table, sensors, err := stations.ReadSensors(o.Sensors)
	if err != nil {
		return nil, err
	}
	if s.Sensors, err = o.choose(table, sensors); err != nil {
		return nil, err
	}
	if o.Faults != "" {
		if s.Faults, err = table.ReadFaults(o.Faults); err != nil {
			return nil, err
		}
	}
	if o.Events != "" {
		if p.events, err = readEvents(o.Events); err != nil {
			return nil, err
		}
	}
	s.Earth = p.earth.Orientation
	p.survey = s
	if o.Tasks != "" {
		p.tasking = &tasking{table: table, sensors: s.Sensors, forces: p.forces, orbitsFile: o.TaskOrbits}
		p.tasking.beyond = func(e *ephemerisrow.Row) error { return o.Span.Beyond(e, s.From, s.To) }
		err = p.tasking.load(o.Tasks)
	}
	return p, err
}

// choose applies --station.
func (o *simulateOptions) choose(table *stations.Table, sensors []*radar.Sensor) ([]*radar.Sensor, error) {
	if len(o.Station) == 0 {
		return sensors, nil
	}
	chosen := map[string]bool{}
	for _, name := range o.Station {
		station, err := table.Find([]byte(name))
		if err != nil {
			return nil, pipe.Usagef("--station: %w", err)
		}
		chosen[station.Name] = true
	}
	return slices.DeleteFunc(sensors, func(s *radar.Sensor) bool { return !chosen[s.Name] }), nil
}
