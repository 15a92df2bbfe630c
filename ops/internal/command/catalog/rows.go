package catalog

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// decisionColumns names the cells of appendDecision. The column time is one end of the tracklet, and otherEnd names
// the column of the other.
func decisionColumns(otherEnd string) []string {
	return []string{
		"time", "tracklet_id", "station", "object_id", "decision", "reason", otherEnd, "detections", "used", "rms",
	}
}

func appendDecision(batch *pipe.Batch, t *catalog.Tracklet, timestamp, otherEnd pipe.Time) {
	batch.AppendTime(pipe.ISO, timestamp)
	batch.AppendStrings(t.ID, t.Station.Name, t.ObjectID, string(t.Decision), t.Reason)
	batch.AppendTime(pipe.ISO, otherEnd)
	batch.AppendNumber(float64(t.Detections))
	appendRounded(batch, float64(t.Fit.Used), t.Fit.Used > 0)
	appendRounded(batch, t.Fit.RMS, t.Fit.Used > 0)
}

func appendRounded(batch *pipe.Batch, value float64, known bool) {
	if !known {
		value = math.NaN()
	}
	batch.AppendNumber(detectionrow.Round(value, 7))
}

func trackletColumns() []string {
	names := decisionColumns("end")
	for kind := range measure.Kinds {
		names = append(names, kind.String()+"_mean", kind.String()+"_rms")
	}
	return names
}

func (f *feeder) tracklet(t *catalog.Tracklet) error {
	return f.row(func(batch *pipe.Batch) pipe.Time {
		appendDecision(batch, t, t.First, t.Last)
		for kind := range measure.Kinds {
			s := t.Fit.Kinds[kind]
			appendRounded(batch, s.Mean/kind.ColumnUnit(), s.Count > 0)
			appendRounded(batch, s.RMS/kind.ColumnUnit(), s.Count > 0)
		}
		return t.First
	})
}

// orbitWriter writes the rows of objects and of their changes, with columns for the catalogue's own parameters.
type orbitWriter struct{ orbitrow.Writer }

func newOrbitWriter(earth *earthflags.Earth, v *catalog.View) orbitWriter {
	return orbitWriter{orbitrow.Writer{Earth: earth.Orientation, ObjectID: true, Parameters: v.Parameters()}}
}

func (w *orbitWriter) objectColumns() []string {
	return append(w.Columns(), "object_name", "standing", "tracklets", "position_sigma")
}

func (w *orbitWriter) object(out *feeder, o *catalog.Object) error {
	return out.row(func(batch *pipe.Batch) pipe.Time {
		fit := orbitrow.Fit{Time: o.State.Epoch, Method: "seed", RMS: math.NaN()}
		if t := o.Last; t != nil {
			fit = orbitrow.Fit{
				Time: t.Last, Method: string(estimate.WLS), Detections: t.Detections, Used: t.Fit.Used, RMS: t.Fit.RMS,
			}
		}
		w.Append(batch, &o.Orbit, fit)
		batch.AppendStrings(o.Name, string(o.Standing))
		batch.AppendNumber(float64(o.Tracklets))
		w.AppendPositionSigma(batch, &o.Orbit)
		return fit.Time
	})
}

func (w *orbitWriter) changeColumns() []string {
	return slices.Concat(
		[]string{"time", "object_id", "event", "tracklet_id", "station", "other_object_id", "position_sigma"},
		orbitrow.StateColumns(), orbitrow.CovarianceColumns(), orbitrow.ParameterColumns(w.Parameters))
}

func (w *orbitWriter) change(out *feeder, c *catalog.Change) error {
	return out.row(func(batch *pipe.Batch) pipe.Time {
		batch.AppendTime(pipe.ISO, c.Time)
		batch.AppendStrings(c.ObjectID, string(c.Event), c.TrackletID, c.Station, c.Other)
		w.AppendPositionSigma(batch, &c.Orbit)
		w.AppendState(batch, &c.Orbit)
		w.AppendCovariance(batch, &c.Orbit)
		w.AppendParameters(batch, &c.Orbit)
		return c.Time
	})
}
