package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/collision"
	"orbpipe/ops/internal/chart"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/riskrow"
	"orbpipe/pipe"
)

// encounterView draws the encounter plane of the riskiest approach.
type encounterView struct {
	figure *chart.Figure
	reader *riskrow.Reader

	rows   int
	best   approachrow.Approach
	radius float64
	risk   riskrow.Risk
}

func (o *encounterView) open(schema pipe.Schema) error {
	earth, err := new(earthflags.Flags).Earth()
	if err != nil {
		return err
	}
	if o.reader, err = riskrow.NewReader(schema, earth.Orientation); err != nil {
		return fmt.Errorf("--view encounter: %w", err)
	}
	return nil
}

func (o *encounterView) push(batch *pipe.Batch, out *pipe.Output) error {
	for i := range batch.Len() {
		if batch.Stamp(i).Retract {
			continue
		}
		a, radius, err := o.reader.Read(batch.Row(i), batch.Stamp(i).Place)
		if fault, ok := errors.AsType[*pipe.DataError](err); ok {
			if err := out.Reject(batch.Row(i), fault); err != nil {
				return err
			}
			continue
		}
		risk := riskrow.Assess(&a, radius, riskrow.Options{})
		if o.rows++; o.rows == 1 || cmp.Or(risk.Compare(&o.risk), cmp.Compare(o.best.Miss().Norm(), a.Miss().Norm())) > 0 {
			o.best, o.radius, o.risk = a, radius, risk
		}
	}
	return out.Err()
}

// finish puts the first object at the origin, and the combined error round the other. Lengths are in metres.
func (o *encounterView) finish(out *pipe.Output) {
	if o.rows == 0 {
		return
	}
	if o.rows > 1 {
		out.Warn(fmt.Sprintf("the picture shows the riskiest of %d approaches; filter chooses another", o.rows))
	}
	a, f := &o.best, o.figure
	e, _ := riskrow.Encounter(a, o.radius)
	plane := e.Plane()
	first, other := cmp.Or(a.Object.Name, a.Object.ID, "the object"), cmp.Or(a.Other.Name, a.Other.ID, "the other")
	f.Title = cmp.Or(f.Title, fmt.Sprintf("%s and %s at %s, %s", first, other,
		a.Time.UTC().Format("2006-01-02 15:04:05 UTC"), o.verdict()))
	f.X = chart.Axis{Label: "encounter plane, along the longest error (m)"}
	panel := f.AddPanel(chart.Axis{Label: "along the shortest error (m)"})
	if e.Objects[0].Error == (collision.Root{}) || e.Objects[1].Error == (collision.Root{}) {
		plane.X, plane.Y, plane.SigmaX, plane.SigmaY = plane.Miss(), 0, 0, 0
		f.X.Label, panel.Y.Label = "encounter plane, along the miss (m)", "across the miss (m)"
	}
	// A needle of an ellipse would be a line at its true scale.
	const mostSlender = 15
	if panel.ToScale = 3*plane.SigmaX <= mostSlender*(3*plane.SigmaY+math.Abs(plane.Y)); !panel.ToScale {
		panel.Y.Label = "along the shortest error (m, stretched)"
	}
	ellipse := func(name string, x, y, halfWidth, halfHeight float64) {
		const sides = 64
		outline := panel.AddSeries(name, chart.Line)
		for i := range sides + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / sides)
			outline.Add(1000*(x+halfWidth*cos), 1000*(y+halfHeight*sin))
		}
	}
	if math.IsNaN(e.Radius) {
		panel.AddSeries(first, chart.Dots).Add(0, 0)
	} else {
		ellipse(fmt.Sprintf("%s: hard body of %.4g m", first, 1000*e.Radius), 0, 0, e.Radius, e.Radius)
	}
	panel.AddSeries(fmt.Sprintf("%s misses by %.0f m", other, 1000*plane.Miss()), chart.Dots).Add(1000*plane.X, 1000*plane.Y)
	if plane.SigmaX > 0 {
		for _, k := range [...]float64{1, 3} {
			ellipse(fmt.Sprintf("%gσ", k), plane.X, plane.Y, k*plane.SigmaX, k*plane.SigmaY)
		}
	}
}

func (o *encounterView) verdict() string {
	switch r := &o.risk; {
	case r.Status == orbitrow.Poor:
		return fmt.Sprintf("probability %.1e (poor)", r.Probability)
	case r.Diluted:
		return fmt.Sprintf("probability %.1e (diluted)", r.Probability)
	case !math.IsNaN(r.Probability):
		return fmt.Sprintf("probability %.1e", r.Probability)
	case !math.IsNaN(r.Greatest):
		return fmt.Sprintf("probability at most %.1e", r.Greatest)
	}
	return "no probability"
}
