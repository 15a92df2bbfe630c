package determine

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// orbits keeps what it is given.
type orbits struct {
	reader *orbitrow.Reader
	all    []orbitrow.Orbit
}

func (o *orbits) Open(inputs []pipe.Schema) (_ []pipe.Schema, err error) {
	o.reader, err = orbitrow.NewReader(inputs[0], earth.NewOrientation(earth.EmbeddedEOP()))
	return nil, err
}

func (o *orbits) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for i := range batch.Len() {
		orbit, err := o.reader.Read(batch.Row(i), batch.Stamp(i).Place)
		if err != nil {
			return err
		}
		o.all = append(o.all, orbit)
	}
	return nil
}

// solveRadar runs the command on one of the real radar files.
func solveRadar(tb testing.TB, name string) []orbitrow.Orbit {
	tb.Helper()
	folder := filepath.Join("..", "..", "..", "..", "..", "shared", "data", "radar")
	if _, err := os.Stat(folder); err != nil {
		tb.Skip("the real radar passes are in ../shared/data, which is absent")
	}
	o := iodOptions{Forces: *forceflags.Default(), Method: iod.MethodFit}
	o.Sites.Stations, o.Completion.Gap.Duration = filepath.Join(folder, "stations.csv"), 10*time.Minute
	op, err := o.operator()
	if err != nil {
		tb.Fatal(err)
	}
	var graph pipe.Graph
	var found orbits
	graph.Operator("keep", &found, graph.Operator("iod", op,
		graph.Source("source", &input.Files{Paths: []string{filepath.Join(folder, name)}})))
	if _, err := graph.Run(context.Background(), pipe.Options{}); err != nil {
		tb.Fatal(err)
	}
	return found.all
}

// Vallado, Fundamentals of Astrodynamics and Applications, example 10-4.
func TestFirstPassOfGEOS3(t *testing.T) {
	field, err := force.EGM2008(8)
	if err != nil {
		t.Fatal(err)
	}
	model := force.Model{Gravity: field, Earth: earth.NewOrientation(earth.EmbeddedEOP())}
	path := propagator.New(model, solveRadar(t, "geos3.csv")[0].State, propagator.Options{})
	got, err := path.At(pipe.FromUTC(time.Date(1995, 1, 29, 2, 38, 37, 0, time.UTC)))
	if err != nil {
		t.Fatal(err)
	}
	position := got.Position.Sub(vec.V3{X: 5748.607, Y: 2679.932, Z: 3442.790}).Norm()
	velocity := got.Velocity.Sub(vec.V3{X: 4.330460, Y: -1.922874, Z: -5.726562}).Norm()
	if position > 0.5 || velocity > 0.005 {
		t.Errorf("off by %.3f km and %.4f km/s", position, velocity)
	}
}

// BenchmarkObjectA reads and solves 264 real passes on one core, so its seconds are CPU seconds.
func BenchmarkObjectA(b *testing.B) {
	const detections = 31473
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for b.Loop() {
		solveRadar(b, "object-a.csv")
	}
	b.ReportMetric(detections*float64(b.N)/b.Elapsed().Seconds(), "detections/s")
}
