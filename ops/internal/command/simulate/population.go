package simulate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/debris"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Population draws random objects in low orbit, and clouds of pieces from break-ups.
var Population = stage.Command{
	Name:    "population",
	Summary: "Make a synthetic population of objects in low orbit.",
	Help: "The rows are orbits with a size and a drag, for simulate. The same seed gives the same bytes, and a " +
		"larger count only adds objects.",
	Examples: []stage.Example{
		{About: "A thousand objects of 10 cm and more", Shell: "orbpipe population --epoch 2023-02-10 --count 1000"},
		{About: "Forty pieces of an explosion five days ago, and nothing else",
			Shell: "orbpipe population --epoch 2023-02-10 --count 0 --breakups 1 --pieces 40 --age 5d"},
		{About: "What two arrays see of twenty objects",
			Shell: "orbpipe population --epoch 2023-02-10 --count 20 then simulate --sensors " +
				"testdata/examples/two-arrays.csv --from 2023-02-10 --for 6h"},
	},
	New: func() stage.Stage { return new(populationOptions) },
}

type populationOptions struct {
	Epoch stage.Time `required:"" placeholder:"TIME" help:"The epoch of the orbits."`
	Count int        `default:"1000" placeholder:"N" help:"How many ordinary objects (default 1000)."`
	Seed  uint64     `default:"1" placeholder:"N" help:"The seed of all that is random (default 1)."`

	MinAltitude float64 `default:"400" placeholder:"KM" help:"The lowest perigee, but for pieces (default 400)."`
	MaxAltitude float64 `default:"1600" placeholder:"KM" help:"The highest apogee, but for pieces (default 1600)."`
	MinSize     float64 `default:"0.1" placeholder:"M" help:"The smallest object or piece (default 0.1)."`

	Breakups int `placeholder:"N" group:"Break-ups" help:"How many clouds of pieces to add."`
	Pieces   int `default:"100" placeholder:"N" group:"Break-ups" help:"Pieces of each still in orbit (default 100)."`

	Age stage.Duration `default:"5d" placeholder:"D" group:"Break-ups" help:"Their age at the epoch (default 5d)."`

	Collision bool `group:"Break-ups" help:"Make them collisions, whose pieces fly faster, in place of explosions."`
}

func (o *populationOptions) Build(plan *stage.Plan) error {
	const most, oldest = 100_000_000, 366 * 24 * time.Hour
	switch {
	case o.Count < 0 || o.Count > most || o.Breakups < 0 || o.Breakups > most || o.Pieces < 1 || o.Pieces > most:
		return pipe.Usagef("--count and --breakups must be from 0, and --pieces from 1, to %d", most)
	case !(o.MinAltitude >= 150 && o.MaxAltitude >= o.MinAltitude && o.MaxAltitude <= 50000):
		return pipe.Usagef("--min-altitude and --max-altitude are in km, from 150 to 50000, in that order")
	case !(o.MinSize >= 0.001 && o.MinSize <= debris.LargestSize/2):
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
	source := &populationSource{populationOptions: o, forces: forces, writer: orbitrow.Writer{Earth: orientation}}
	return plan.Source(source, formats.ReadOptions{})
}

type populationSource struct {
	*populationOptions
	forces forceflags.Forces
	writer orbitrow.Writer

	feed    *pipe.Feed
	batch   *pipe.Batch
	written int
}

func (*populationSource) Traits() pipe.Traits { return pipe.Traits{} }

func (s *populationSource) Run(ctx context.Context, feed *pipe.Feed) error {
	columns := slices.Concat([]string{"object_id", "kind"}, orbitrow.StateColumns(), []string{"size", "drag"})
	if err := feed.Open(pipe.NewSchema(columns...), pipe.Place{File: "population"}); err != nil {
		return err
	}
	s.feed, s.batch = feed, feed.Batch()
	background := s.stream(0)
	for range s.Count {
		if err := s.write(background.Ordinary(s.Epoch.Time), "ordinary"); err != nil {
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
	mixer := rand.NewPCG(s.Seed, uint64(number))
	random := rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
	return &debris.Source{Random: random, Lowest: s.MinAltitude, Highest: s.MaxAltitude, MinSize: s.MinSize}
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
		if err := s.write(piece, "breakup-"+strconv.Itoa(number)); err != nil {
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

func (s *populationSource) write(body debris.Body, kind string) error {
	s.written++
	o := s.orbitOf(body)
	s.batch.AppendStrings(strconv.Itoa(s.written), kind)
	s.writer.AppendState(s.batch, &o)
	for _, value := range [...]float64{body.Size, body.Drag} {
		s.batch.EndCell(strconv.AppendFloat(s.batch.BeginCell(), value, 'g', 4, 64))
	}
	s.batch.EndRow(pipe.Stamp{Time: body.Epoch, Place: pipe.Place{File: "population", Line: s.written + 1}})
	if !s.batch.Full() {
		return nil
	}
	full := s.batch
	s.batch = s.feed.Batch()
	return s.feed.Send(full)
}
