package orbitrow

import (
	"math"
	"slices"
	"strings"
	"testing"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

var orientation = earth.NewOrientation(earth.EmbeddedEOP())

var parameters = parameter.List{{Name: "drag"}, {Name: "lift"}}

func sample() Orbit {
	epoch, _ := pipe.Date(2013, 11, 22, 9, 30, 0, 0)
	o := Orbit{
		ObjectID: "00010", TrackletID: "7", Station: "TIRA", Status: Poor, Reason: "a, b",
		State: orbit.State{Epoch: epoch, Position: vec.V3{X: 120.9, Y: 2152.2, Z: 6810.1},
			Velocity: vec.V3{X: 3.26, Y: -6.42, Z: 1.97}},
		Covariance: new(estimate.Covariance),
	}
	o.SetParameter(0, 0.02)
	o.SetParameter(1, -3)
	o.Covariance.Set(6, 6, 1e-4)
	o.Covariance.Set(7, 6, 0.002)
	o.Covariance.Set(7, 7, 4)
	sigmas := vec.V6{1, 2, 3, 0.001, 0.002, 0.003}
	for i := range sigmas {
		o.Covariance.Set(6, i, 0.001*sigmas[i])
		o.Covariance.Set(7, i, -0.3*sigmas[i])
		for j := range sigmas {
			o.Covariance.State[i][j] = sigmas[i] * sigmas[j] * math.Pow(0.5, math.Abs(float64(i-j)))
		}
	}
	return o
}

// through writes an orbit, changes some cells and reads it again.
func through(t *testing.T, o Orbit, frame earth.Frame, changes map[string]string) (Orbit, error) {
	t.Helper()
	w := Writer{Earth: orientation, Frame: frame, ObjectID: true, Parameters: parameters}
	var written, changed pipe.Batch
	w.Append(&written, &o, Fit{Time: o.State.Epoch, Method: "fit", RMS: math.NaN()})
	if got, want := written.Pending().Len(), len(w.Columns()); got != want {
		t.Fatalf("%d cells for %d columns", got, want)
	}
	for i, name := range w.Columns() {
		if cell, ok := changes[name]; ok {
			changed.AppendString(cell)
		} else {
			changed.Append(written.Pending().Cell(i))
		}
	}
	reader, err := NewReader(pipe.NewSchema(w.Columns()...), orientation, parameters...)
	if err != nil {
		t.Fatal(err)
	}
	return reader.Read(changed.Pending(), pipe.Place{File: "f", Line: 2})
}

func numbers(o Orbit) []float64 {
	state := vec.Join(o.State.Position, o.State.Velocity)
	all := state[:]
	for i := range 6 + len(parameters) {
		for j := range i + 1 {
			all = append(all, o.Covariance.At(i, j))
		}
	}
	return all
}

func TestOrbitSurvivesEveryFrame(t *testing.T) {
	for _, frame := range []earth.Frame{earth.GCRF, earth.EME2000, earth.TEME, earth.ITRF} {
		want := sample()
		got, err := through(t, want, frame, nil)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(numbers(got), numbers(want), func(a, b float64) bool {
			return a == b || frame != earth.GCRF && math.Abs(a-b) < 1e-7*math.Abs(b)
		}) {
			t.Errorf("%s: got %v, want %v", frame, numbers(got), numbers(want))
		}
		if got.State.Position, got.State.Velocity, got.Covariance = want.State.Position, want.State.Velocity,
			want.Covariance; got != want {
			t.Errorf("%s: got %+v, want %+v", frame, got, want)
		}
	}
}

func TestFailedRowHasNoState(t *testing.T) {
	o := sample()
	o.Status, o.State.Epoch = Failed, pipe.NoTime
	got, err := through(t, o, earth.ITRF, nil)
	if err != nil || got.Status != Failed || got.Reason != o.Reason ||
		got.State != (orbit.State{Epoch: pipe.NoTime}) || got.Covariance != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFaultsNameTheirCell(t *testing.T) {
	for column, cell := range map[string]string{
		"epoch": "", "frame": "RTN", "vy": "", "z": "NaN", "drag": "some",
		"cov_z_y": "", "cov_y_y": "-1", "cov_y_x": "2.1", "cov_drag_x": "1", "cov_drag_drag": "",
	} {
		_, err := through(t, sample(), earth.GCRF, map[string]string{column: cell})
		if want := "f:2: column " + column + ": "; err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
