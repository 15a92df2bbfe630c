package inspect

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/propagator"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// The pass is that of testdata/examples/envisat.csv.
const (
	passSeconds  = 822
	stationTable = "station,latitude,longitude,height_m,sigma_range,sigma_azimuth,sigma_elevation,sigma_range_rate\n" +
		"TIRA,50.6166,7.1296,293,0.010,0.01,0.01,0.001\n"
)

// envisat gives the true trajectory in GCRF, and the time at which the pass starts.
func envisat(orientation *earth.Orientation) (*propagator.Propagator, pipe.Time, error) {
	middle := orbit.State{
		Epoch:    pipe.FromUTC(time.Date(2013, 11, 22, 9, 30, 49, 0, time.UTC)),
		Position: vec.V3{X: -3503.301562, Y: -3074.648519, Z: 5409.358585},
		Velocity: vec.V3{X: -5.259259019, Y: -2.375538833, Z: -4.744948722},
	}
	field, err := force.EGM2008(20)
	if err != nil {
		return nil, 0, err
	}
	path := propagator.New(force.Model{Gravity: field, Earth: orientation}, middle, propagator.Options{})
	return path, middle.Epoch.Add(-passSeconds / 2 * time.Second), nil
}

// writePass writes the pass with a number of detections a second, and the noise of its station.
func writePass(path, stationsPath string, rate int) (err error) {
	sites, err := stations.Read(stationsPath)
	if err != nil {
		return err
	}
	station, orientation := sites.All[0], earth.NewOrientation(earth.EmbeddedEOP())
	truth, start, err := envisat(orientation)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, noise := bufio.NewWriter(file), rand.New(rand.NewPCG(1, uint64(rate)))
	defer func() { err = errors.Join(err, out.Flush(), file.Close()) }()
	line := []byte("time,tracklet_id,station,range,azimuth,elevation,range_rate\n")
	for i := range passSeconds * rate {
		t := start.Add((time.Duration(i) * time.Second / time.Duration(rate)).Round(time.Microsecond))
		state, err := truth.At(t)
		if err != nil {
			return err
		}
		from := station.At(orientation, t)
		look := from.Measure(state.Position, state.Velocity)
		line = append(pipe.ISO.Append(line, t), ",1,TIRA"...)
		for kind := range measure.RangeRate + 1 {
			value := look[kind] + noise.NormFloat64()*station.Sigma[kind]
			line = strconv.AppendFloat(append(line, ','), value/kind.ColumnUnit(), 'f', 6, 64)
		}
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
		line = line[:0]
	}
	return nil
}
