package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/debris"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/master"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Population draws random objects in low orbit, and clouds of pieces from break-ups.
var Population = stage.Command{
	Name:    "population",
	Summary: "Make a population of objects: at random in low orbit, or from a file of ESA's MASTER.",
	Help: "The rows are orbits with a size and a drag, for simulate. The same seed gives the same bytes, and a " +
		"larger count only adds objects. A MASTER file has eleven columns between spaces: id, weight, mass (kg), " +
		"diameter (m), mass over area (kg/m²), a (km), e, i, node, argument of perigee and mean anomaly (degrees). " +
		"Each line gives as many objects as its weight says.",
	Examples: []stage.Example{
		{About: "A thousand objects of 10 cm and more", Shell: "orbpipe population --epoch 2023-02-10 --count 1000"},
		{About: "The objects of 5 cm and more that a MASTER file stands for",
			Shell: "orbpipe population --epoch 2023-02-10 --min-size 0.05 testdata/examples/master.pop"},
		{About: "Forty pieces of an explosion five days ago, and nothing else",
			Shell: "orbpipe population --epoch 2023-02-10 --count 0 --breakups 1 --pieces 40 --age 5d"},
		{About: "What two arrays see of twenty objects",
			Shell: "orbpipe population --epoch 2023-02-10 --count 20 then simulate --sensors " +
				"testdata/examples/two-arrays.csv --from 2023-02-10 --for 6h"},
	},
	New: func() stage.Stage { return new(populationOptions) },
}

type populationOptions struct {
	File string `arg:"" optional:"" help:"A population file of MASTER, or - for standard input (default: random objects)."`

	Encoding string `placeholder:"NAME" help:"The file's encoding, such as windows-1252 (default: UTF-8)."`

	Epoch stage.Time `required:"" placeholder:"TIME" help:"The epoch of the orbits."`
	Count *int       `placeholder:"N" help:"How many random objects (default 1000)."`
	Seed  uint64     `default:"1" placeholder:"N" help:"The seed of all that is random (default 1)."`

	MinAltitude *float64 `placeholder:"KM" help:"The lowest perigee, but for pieces (default 400; in a file, any)."`
	MaxAltitude *float64 `placeholder:"KM" help:"The highest apogee, but for pieces (default 1600; in a file, any)."`
	MinSize     float64  `default:"0.1" placeholder:"M" help:"The smallest object or piece (default 0.1)."`

	Breakups int `placeholder:"N" group:"Break-ups" help:"How many clouds of pieces to add."`
	Pieces   int `default:"100" placeholder:"N" group:"Break-ups" help:"Pieces of each still in orbit (default 100)."`

	Age stage.Duration `default:"5d" placeholder:"D" group:"Break-ups" help:"Their age at the epoch (default 5d)."`

	Collision bool `group:"Break-ups" help:"Make them collisions, whose pieces fly faster, in place of explosions."`
}

func (o *populationOptions) Build(plan *stage.Plan) error {
	const most, oldest = master.MaxObjects, 366 * 24 * time.Hour
	source := &populationSource{populationOptions: o, count: *cmp.Or(o.Count, new(1000))}
	source.lowest, source.highest = *cmp.Or(o.MinAltitude, new(400.0)), *cmp.Or(o.MaxAltitude, new(1600.0))
	draws := o.File == "" || o.Breakups > 0 // a file alone can be cut at any altitudes and size
	switch {
	case o.File != "" && o.Count != nil:
		return pipe.Usagef("--count does not go with a file, whose weights say how many objects there are")
	case source.count < 0 || source.count > most || o.Breakups < 0 || o.Breakups > most || o.Pieces < 1 || o.Pieces > most:
		return pipe.Usagef("--count and --breakups must be from 0, and --pieces from 1, to %d", most)
	case draws && !(source.lowest >= 150 && source.highest >= source.lowest && source.highest <= 50000):
		return pipe.Usagef("--min-altitude and --max-altitude are in km, from 150 to 50000, in that order")
	case o.MinAltitude != nil && o.MaxAltitude != nil && !(*o.MinAltitude <= *o.MaxAltitude):
		return pipe.Usagef("--min-altitude must not be above --max-altitude")
	case !(o.MinSize >= 0):
		return pipe.Usagef("--min-size is in metres, from 0, not %g", o.MinSize)
	case draws && !(o.MinSize >= 0.001 && o.MinSize <= debris.LargestSize/2):
		return pipe.Usagef("--min-size is in metres, from 0.001 to %d, not %g", debris.LargestSize/2, o.MinSize)
	case o.Age.Duration < 0 || o.Age.Duration > oldest:
		return pipe.Usagef("--age must be from 0 to a year")
	}
	// A cloud is shaped by J2 and drag, so a cheap force model is enough.
	light := forceflags.Default()
	light.Gravity, light.Bodies, light.Radiation = new(4), []string{"none"}, new(0.0)
	light.Atmosphere, light.Tolerance = "harris-priester", 0.01
	orientation := earth.NewOrientation(earth.EmbeddedEOP())
	forces, err := light.Forces(orientation)
	if err != nil {
		return err
	}
	source.forces, source.writer = forces, orbitrow.Writer{Earth: orientation}
	if o.File != "" {
		source.count = 0
		if source.lines, err = o.readFile(); err != nil {
			return err
		}
	}
	return plan.Source(source, formats.ReadOptions{})
}

type populationSource struct {
	*populationOptions
	count           int     // of random objects
	lowest, highest float64 // their altitudes, in km
	lines           []master.Line
	forces          forceflags.Forces
	writer          orbitrow.Writer

	feed    *pipe.Feed
	batch   *pipe.Batch
	written int
}

func (*populationSource) Traits() pipe.Traits { return pipe.Traits{} }

func (s *populationSource) Run(ctx context.Context, feed *pipe.Feed) error {
	columns := slices.Concat([]string{"object_id", "kind"}, orbitrow.StateColumns(), []string{"size", "drag"})
	if s.File != "" {
		columns = append(columns, "radiation", "mass", "master_id")
	}
	if err := feed.Open(pipe.NewSchema(columns...), pipe.Place{File: "population"}); err != nil {
		return err
	}
	s.feed, s.batch = feed, feed.Batch()
	if s.File != "" {
		if err := s.writeFile(); err != nil {
			return err
		}
	}
	background := s.stream(0)
	for range s.count {
		if err := s.write(background.Ordinary(s.Epoch.Time), "ordinary", nil); err != nil {
			return err
		}
	}
	for number := 1; number <= s.Breakups; number++ {
		if err := s.writeCloud(ctx, number); err != nil {
			return err
		}
	}
	return feed.Send(s.batch)
}

// stream gives the ordinary objects (0) and each cloud their own random numbers, so that one does not change with
// another's count.
func (s *populationSource) stream(number int) *debris.Source {
	return &debris.Source{Random: s.random(uint64(number)), Lowest: s.lowest, Highest: s.highest, MinSize: s.MinSize}
}

func (s *populationSource) random(stream uint64) *rand.Rand {
	mixer := rand.NewPCG(s.Seed, stream)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

func (s *populationSource) writeCloud(ctx context.Context, number int) error {
	const mostLostInARow = 200
	draw := s.stream(number)
	parent := draw.Ordinary(s.Epoch.Add(-s.Age.Duration))
	for kept, lost := 0, 0; kept < s.Pieces; {
		piece := draw.Piece(parent.State, s.Collision)
		e := ephemerisrow.OfOrbit(s.orbitOf(piece), s.forces, ephemerisrow.Options{Keep: 2})
		if err := e.Approach(piece.Epoch, s.Epoch.Time, ctx.Err); err != nil {
			return err
		}
		var err error
		piece.State, err = e.At(s.Epoch.Time)
		if err != nil || e.Doubt(s.Epoch.Time) != nil {
			lost++
			if lost == mostLostInARow {
				return fmt.Errorf("the pieces of break-up %d, at a height of %.0f km, have re-entered; "+
					"raise --min-altitude or lower --age", number, parent.Position.Norm()-orbit.EarthRadius)
			}
			continue
		}
		if err := s.write(piece, "breakup-"+strconv.Itoa(number), nil); err != nil {
			return err
		}
		kept, lost = kept+1, 0
	}
	return nil
}

func (s *populationSource) orbitOf(body debris.Body) orbitrow.Orbit {
	o := orbitrow.Orbit{Status: orbitrow.OK, State: body.State}
	o.SetParameter(s.forces.Parameters.Index(force.DragCoefficient), body.Drag)
	return o
}

// write adds a row. The line is nil for a body that is not from the file.
func (s *populationSource) write(body debris.Body, kind string, line *master.Line) error {
	s.written++
	o := s.orbitOf(body)
	s.batch.AppendStrings(strconv.Itoa(s.written), kind)
	s.writer.AppendState(s.batch, &o)
	s.appendRounded(body.Size, body.Drag)
	if s.File != "" {
		s.appendRounded(tuning.RadiationPerDrag * body.Drag)
		line = cmp.Or(line, &master.Line{Mass: math.NaN()})
		s.batch.AppendNumber(line.Mass)
		s.batch.AppendString(line.ID)
	}
	s.batch.EndRow(pipe.Stamp{Time: body.Epoch, Place: pipe.Place{File: "population", Line: s.written + 1}})
	if !s.batch.Full() {
		return nil
	}
	full := s.batch
	s.batch = s.feed.Batch()
	return s.feed.Send(full)
}

func (s *populationSource) appendRounded(values ...float64) {
	for _, value := range values {
		s.batch.EndCell(strconv.AppendFloat(s.batch.BeginCell(), value, 'g', 4, 64))
	}
}
