package predict

import (
	"slices"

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

func (p *passesOperator) appendIdentity(v *visit, batch *pipe.Batch) {
	batch.AppendString(v.object.id)
	batch.AppendString(v.object.name)
	if p.tracklets {
		batch.AppendString(v.object.tracklet)
	}
	batch.AppendString(v.station.Name)
}

func (p *passesOperator) passSchema() pipe.Schema {
	return pipe.NewSchema(slices.Concat([]string{"rise", "culmination", "set"}, p.identityColumns(), []string{
		"max_elevation", "rise_azimuth", "culmination_azimuth", "set_azimuth", "min_range", "duration", "clipped", "status", "reason",
	})...)
}

func (p *passesOperator) writePass(v *visit, batch *pipe.Batch) {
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
	if v.RiseClipped || v.SetClipped {
		batch.AppendString("true")
	} else {
		batch.AppendString("false")
	}
	batch.AppendString(string(v.status))
	batch.AppendString(v.reason)
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime, Place: v.object.place})
}
