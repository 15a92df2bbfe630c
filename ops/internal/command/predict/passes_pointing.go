package predict

import (
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

// track is a visit that is being followed.
type track struct {
	*visit
	azimuth float64 // the last one written, in radians, counted on through north
	begun   bool
}

func (p *passesOperator) pointingSchema() pipe.Schema {
	return pipe.NewSchema(slices.Concat([]string{"time"}, p.identityColumns(), detectionrow.ValueColumns(), []string{"azimuth_unwrapped", "rise", "status", "reason"})...)
}

// writePointing sweeps through the ticks of the step. The visits are in order of rise.
func (p *passesOperator) writePointing(visits []*visit, out *pipe.Output) error {
	var tracks []*track
	for t := pipe.NoTime; len(visits) > 0 || len(tracks) > 0; t++ {
		if len(tracks) == 0 {
			t = max(t, visits[0].Rise.Time)
		}
		t = pipe.ISO.Ceil(t, p.step)
		for ; len(visits) > 0 && visits[0].Rise.Time <= t; visits = visits[1:] {
			tracks = append(tracks, &track{visit: visits[0]})
		}
		tracks = slices.DeleteFunc(tracks, func(k *track) bool { return k.Set.Time < t })
		for _, k := range tracks {
			p.writeAim(k, t, out)
		}
		if err := out.Err(); err != nil {
			return err
		}
	}
	return nil
}

// writeAim gives what the radar would measure at t, by the model that the estimators use.
func (p *passesOperator) writeAim(k *track, t pipe.Time, out *pipe.Output) {
	const decimals = 6
	state, err := k.object.At(t)
	if err != nil {
		out.Warn(k.object.label() + " has a gap in its pointing table: " + err.Error())
		return
	}
	from := k.station.At(p.earth.Orientation, t)
	values := from.Measure(state.Position, state.Velocity)
	if k.begun {
		k.azimuth += measure.Azimuth.Definition().Residual(values[measure.Azimuth], k.azimuth)
	} else {
		k.azimuth, k.begun = values[measure.Azimuth], true
	}

	batch := out.Next()
	batch.AppendTime(pipe.ISO, t)
	p.appendIdentity(k.visit, batch)
	detectionrow.AppendValues(batch, &values)
	batch.AppendNumber(detectionrow.Round(k.azimuth/measure.Degree, decimals))
	batch.AppendTime(pipe.ISO, k.Rise.Time)
	batch.AppendString(string(k.status))
	batch.AppendString(k.reason)
	batch.EndRow(pipe.Stamp{Time: t, Place: k.object.place})
}
