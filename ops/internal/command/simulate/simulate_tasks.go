package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// tasking is what --tasks and --task-orbits hold.
type tasking struct {
	table   *stations.Table
	sensors []*radar.Sensor
	forces  forceflags.Forces
	beyond  func(*ephemerisrow.Row) error // refuses an orbit that is too far from the interval

	byPasses   bool
	passes     []listedPass
	orbits     []*ephemerisrow.Row
	orbitsFile string // of the orbits that the passes name, or empty for the population
}

// listedPass is a row that the command passes wrote.
type listedPass struct {
	survey.Pass
	object    string
	place     pipe.Place
	elevation float64 // degrees at culmination, or NaN
}

// load reads the file of --tasks, and that of --task-orbits if there is one.
func (t *tasking) load(path string) error {
	if !slices.ContainsFunc(t.sensors, func(s *radar.Sensor) bool { return s.Mode == radar.Track }) {
		return pipe.Usagef("--tasks needs a sensor whose mode is track")
	}
	if err := t.read(path, true); err != nil || t.orbitsFile == "" {
		return err
	}
	if len(t.orbits) > 0 {
		return pipe.Usagef("--task-orbits goes with a list of passes, and %s holds orbits", path)
	}
	return t.read(t.orbitsFile, false)
}

// read takes a file of orbits or, if allowed, of passes.
func (t *tasking) read(path string, mayBePasses bool) error {
	var schema pipe.Schema
	var reader *ephemerisrow.Reader
	open := func(header pipe.Schema) (err error) {
		schema = header
		if !mayBePasses || header.Index("rise") < 0 {
			reader, err = ephemerisrow.NewReader(header, t.forces, ephemerisrow.Options{Keep: keptSteps})
			return err
		}
		t.byPasses = true
		for _, name := range [...]string{"set", "object_id", "station"} {
			if _, err := header.Find(name); err != nil {
				return err
			}
		}
		return nil
	}
	return input.EachRow(path, formats.Origin{}, open, func(row pipe.Row, stamp pipe.Stamp) error {
		if reader == nil {
			return t.addPass(&cells.Reader{Schema: &schema, Row: row, Place: stamp.Place})
		}
		e, err := reader.Read(row, stamp.Place)
		if err != nil {
			return err
		}
		if err := t.beyond(e); err != nil {
			return &pipe.DataError{Place: stamp.Place, Cause: err}
		}
		t.orbits = append(t.orbits, e)
		return nil
	})
}

// addPass leaves out a pass over a sensor that does not track, so that one list can serve them all.
func (t *tasking) addPass(c *cells.Reader) error {
	column := func(name string) int {
		i, _ := c.Schema.Find(name) // −1 where absent
		return i
	}
	p := listedPass{place: c.Place, elevation: math.NaN()}
	p.Rise, p.Set = c.Time(column("rise")), c.Time(column("set"))
	p.object = orbitName(c.Text(column("object_id")), c.Text(column("tracklet_id")))
	p.Best = p.Rise.Add(p.Set.Sub(p.Rise) / 2)
	if c.Has(column("culmination")) {
		p.Best = c.Time(column("culmination"))
		if elevation, ok := pipe.ParseNumber([]byte(c.Text(column("max_elevation")))); ok {
			p.elevation = elevation
		}
	}
	station, err := t.table.Find(c.Row.Cell(column("station")))
	if err != nil {
		c.Failf(column("station"), "%w", err)
	} else if p.Set < p.Rise {
		c.Failf(column("set"), "the pass sets before it rises")
	}
	for _, sensor := range t.sensors {
		if sensor.Station == station && sensor.Mode == radar.Track {
			p.Sensor = sensor
			t.passes = append(t.passes, p)
		}
	}
	return c.Err()
}

// tasks gives what the tracking radars follow. With no tasking, that is the whole population.
func (t *tasking) tasks(s *survey.Survey, out *pipe.Output) (tasks []*survey.Task, err error) {
	switch {
	case t == nil:
		for _, o := range s.Objects {
			tasks = append(tasks, &survey.Task{Motion: o.Motion})
		}
	case t.byPasses:
		return t.passTasks(s, out)
	default:
		for _, e := range t.orbits {
			tasks = append(tasks, &survey.Task{Motion: e})
		}
	}
	return tasks, nil
}

// orbitName falls back on the tracklet, which is all that names an orbit from one pass.
func orbitName(objectID, trackletID string) string {
	if objectID == "" && trackletID != "" {
		return "of tracklet " + trackletID
	}
	return objectID
}

// motions gives the orbits that passes can name.
func (t *tasking) motions(population []*survey.Object) map[string]ephemeris.Ephemeris {
	motions := map[string]ephemeris.Ephemeris{}
	if t.orbitsFile == "" {
		for _, o := range population {
			motions[o.ID] = o.Motion
		}
	}
	var newest ephemerisrow.Newest[*ephemerisrow.Row]
	for _, e := range t.orbits {
		newest.Add(orbitName(e.Initial.ObjectID, e.Initial.TrackletID), e)
	}
	for _, e := range newest.Rows {
		motions[orbitName(e.Initial.ObjectID, e.Initial.TrackletID)] = e
	}
	return motions
}

func (t *tasking) passTasks(s *survey.Survey, out *pipe.Output) (tasks []*survey.Task, err error) {
	motions, byObject := t.motions(s.Objects), map[string]*survey.Task{}
	for _, p := range t.passes {
		if p.Set <= s.From || p.Rise >= s.To {
			continue
		}
		task := byObject[p.object]
		if task == nil {
			task = &survey.Task{Motion: motions[p.object]}
			if err := t.check(p, task.Motion, s); err != nil {
				return nil, &pipe.DataError{Place: p.place, Column: "object_id", Cause: err}
			}
			byObject[p.object], tasks = task, append(tasks, task)
		}
		task.Passes = append(task.Passes, p.Pass)
	}
	for _, task := range tasks {
		slices.SortStableFunc(task.Passes, func(a, b survey.Pass) int { return cmp.Compare(a.Rise, b.Rise) })
	}
	if len(tasks) == 0 {
		out.Warn("--tasks has no pass over a tracking radar within the interval")
	}
	return tasks, nil
}

// check makes sure that a pass was predicted from this orbit, since a catalogue and the population may use one id for
// different objects.
func (t *tasking) check(p listedPass, motion ephemeris.Ephemeris, s *survey.Survey) error {
	const tolerance = 5 // degrees
	const advice = "give the orbits that the passes were predicted from as --task-orbits"
	source := cmp.Or(t.orbitsFile, "the population")
	if motion == nil {
		return fmt.Errorf("%s has no object %q; %s", source, p.object, advice)
	}
	if state, err := motion.At(p.Best); err == nil {
		from := p.Sensor.At(s.Earth, p.Best)
		elevation := from.Measure(state.Position, state.Velocity)[measure.Elevation] / measure.Degree
		if math.Abs(elevation-p.elevation) > tolerance {
			return fmt.Errorf("object %q of %s is at an elevation of %.1f° as this pass culminates at %.1f°; %s",
				p.object, source, elevation, p.elevation, advice)
		}
	}
	return nil
}
