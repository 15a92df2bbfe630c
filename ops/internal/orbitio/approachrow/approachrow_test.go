package approachrow

import (
	"reflect"
	"testing"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

func TestApproachSurvivesItsRow(t *testing.T) {
	const at = pipe.Time(7e17)
	covariance := new(vec.M6)
	covariance.AccumulateOuter(&vec.V6{1, 2, 3, 0.1, 0.2, 1.0 / 3})
	want := Approach{
		Time: at, Status: orbitrow.Poor, Reason: "old",
		Object: Object{ID: "1", Name: "A", State: orbit.State{Epoch: at, Position: vec.V3{Y: 7000}, Velocity: vec.V3{Z: 7}}},
		Other: Object{
			ID: "2", Size: 1.5, Covariance: covariance,
			State: orbit.State{Epoch: at, Position: vec.V3{X: 3, Y: 7001, Z: 2}, Velocity: vec.V3{X: 7}},
		},
	}
	if miss := want.Miss(); miss.Sub(vec.V3{X: 1, Y: 2, Z: 3}).Norm() > 1e-12 {
		t.Errorf("the miss is %v", miss)
	}
	var batch pipe.Batch
	Append(&batch, &want)
	batch.EndRow(pipe.Stamp{})
	reader, err := NewReader(pipe.NewSchema(Columns()...))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := reader.Read(batch.Row(0), pipe.Place{}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
