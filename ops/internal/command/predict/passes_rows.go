package predict

import (
	"slices"
	"strconv"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

// identityColumns names the cells of appendIdentity.
func (p *passesOperator) identityColumns() []string {
	if p.tracklets {
		return []string{"object_id", "object_name", "tracklet_id", "station"}
	}
	return []string{"object_id", "object_name", "station"}
}

func (p *passesOperator) appendIdentity(v *stationPass, batch *pipe.Batch) {
	batch.AppendStrings(v.object.id, v.object.name)
	if p.tracklets {
		batch.AppendString(v.object.tracklet)
	}
	batch.AppendString(v.station.Name)
}

func (p *passesOperator) passSchema() pipe.Schema {
	return pipe.NewSchema(slices.Concat([]string{"rise", "culmination", "set"}, p.identityColumns(), []string{
		"max_elevation", "rise_azimuth", "culmination_azimuth", "set_azimuth", "min_range", "duration", "clipped",
		"status", "reason",
	})...)
}

func (p *passesOperator) writePass(v *stationPass, batch *pipe.Batch) {
	const decimals = 3
	for _, t := range [...]pipe.Time{v.Rise.Time, v.Culmination.Time, v.Set.Time} {
		batch.AppendTime(pipe.ISO, t)
	}
	p.appendIdentity(v, batch)
	batch.AppendNumber(detectionrow.Round(v.Culmination.Elevation/measure.Degree, decimals))
	for _, azimuth := range [...]float64{v.Rise.Azimuth, v.Culmination.Azimuth, v.Set.Azimuth} {
		batch.AppendNumber(detectionrow.Compass(azimuth, decimals))
	}
	batch.AppendNumber(detectionrow.Round(v.Nearest.Range, decimals))
	batch.AppendNumber(detectionrow.Round(v.Set.Time.Sub(v.Rise.Time).Seconds(), decimals))
	batch.AppendStrings(strconv.FormatBool(v.RiseClipped || v.SetClipped), string(v.status), v.reason)
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime, Place: v.object.place})
}

// pointingTrack is a pass in progress in the pointing table.
type pointingTrack struct {
	*stationPass
	azimuth float64 // the last one written, in radians, not wrapped at north
	begun   bool
}

func (p *passesOperator) pointingSchema() pipe.Schema {
	last := []string{"azimuth_unwrapped", "rise", "status", "reason"}
	return pipe.NewSchema(slices.Concat([]string{"time"}, p.identityColumns(), detectionrow.ValueColumns(), last)...)
}

// writePointing writes a row for each pass in progress at each multiple of the step. The passes are in order of rise.
func (p *passesOperator) writePointing(passes []*stationPass, out *pipe.Output) error {
	var tracks []*pointingTrack
	for t := pipe.NoTime; len(passes) > 0 || len(tracks) > 0; t++ {
		if len(tracks) == 0 {
			t = max(t, passes[0].Rise.Time)
		}
		t = pipe.ISO.Ceil(t, p.step)
		for ; len(passes) > 0 && passes[0].Rise.Time <= t; passes = passes[1:] {
			tracks = append(tracks, &pointingTrack{stationPass: passes[0]})
		}
		tracks = slices.DeleteFunc(tracks, func(k *pointingTrack) bool { return k.Set.Time < t })
		for _, k := range tracks {
			p.writePointingRow(k, t, out)
		}
		if err := out.Err(); err != nil {
			return err
		}
	}
	return nil
}

// writePointingRow gives what the radar would measure as its clock shows t, by the model that the estimators use.
func (p *passesOperator) writePointingRow(k *pointingTrack, t pipe.Time, out *pipe.Output) {
	const decimals = 6
	received := k.station.Reception(t)
	state, err := k.object.At(received)
	if err != nil {
		out.Warn(k.object.label() + " has a gap in its pointing table: " + err.Error())
		return
	}
	from := k.station.At(p.earth.Orientation, received)
	values := from.Measure(state.Position, state.Velocity)
	if k.begun {
		k.azimuth += measure.Azimuth.Definition().Residual(values[measure.Azimuth], k.azimuth)
	} else {
		k.azimuth, k.begun = values[measure.Azimuth], true
	}

	batch := out.Next()
	batch.AppendTime(pipe.ISO, t)
	p.appendIdentity(k.stationPass, batch)
	detectionrow.AppendValues(batch, &values)
	batch.AppendNumber(detectionrow.Round(k.azimuth/measure.Degree, decimals))
	batch.AppendTime(pipe.ISO, k.Rise.Time)
	batch.AppendStrings(string(k.status), k.reason)
	batch.EndRow(pipe.Stamp{Time: t, Place: k.object.place})
}
