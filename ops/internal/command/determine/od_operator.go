package determine

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

// odOperator adds each tracklet that its assembler hands over to its object's track. The runner keeps the
// tracks, under the objects' ids.
type odOperator struct {
	*tracklet.Assembler
	model      estimate.Model
	solver     *iod.Solver
	earth      *earthflags.Earth
	writer     orbitrow.Writer
	priors     priors
	atmosphere string
	rough      ephemerisrow.PriorFlags
	// The ports of the side files are zero where those are not wanted.
	residualPort, eventPort int
}

// bindKnown finds the columns of detections that name their objects, and have any measurement.
func bindKnown(a *tracklet.Assembler, schema pipe.Schema) error {
	if err := a.Bind(schema, "object_id"); err != nil {
		return err
	}
	for kind := range measure.Kinds {
		if schema.Index(kind.String()) >= 0 {
			return nil
		}
	}
	return errors.New("detections need a column range, azimuth, elevation or one of their rates")
}

func (o *odOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := bindKnown(o.Assembler, inputs[0]); err != nil {
		return nil, err
	}
	outputs := []pipe.Schema{pipe.NewSchema(append(o.writer.Columns(), orbitrow.AtmosphereColumn)...)}
	if o.residualPort > 0 {
		outputs = append(outputs, pipe.NewSchema(
			"time", "tracklet_id", "station", "object_id", "measurement", "observed", "residual", "sigma", "used"))
	}
	if o.eventPort > 0 {
		outputs = append(outputs, pipe.NewSchema(eventrow.Columns()...))
	}
	return outputs, nil
}

func (o *odOperator) take(t *tracklet.Tracklet, out *pipe.Output) error {
	o.earth.Check(t.Last, out)
	out.Go(t.ObjectID, func(out *pipe.Output) error {
		initial := o.solver.Solve(iod.MethodFit, t.Station, t.Detections)
		orbit, fit, err := o.refine(t, &initial, out)
		if err != nil {
			return err
		}
		fit.Time, fit.Detections = t.Last, t.Count
		batch := out.Next()
		o.writer.Append(batch, &orbit, fit)
		batch.AppendString(o.atmosphere)
		batch.EndRow(pipe.Stamp{Time: t.Last, Place: t.Place})
		return nil
	})
	return nil
}

// track gives the object's track as it was last saved, or else as its prior begins it.
func (o *odOperator) track(t *tracklet.Tracklet, epoch pipe.Time, out *pipe.Output) (track estimate.Track, err error) {
	found, err := out.Load(t.ObjectID, func(saved []byte) (err error) {
		track, err = o.model.DecodeTrack(saved)
		return err
	})
	if found || err != nil {
		return track, err
	}
	prior, err := o.priors.estimate(&o.model, t, epoch, o.rough)
	if err != nil {
		out.Warn("--prior: " + err.Error())
	} else if prior != nil {
		track = estimate.Follow(prior)
	}
	return track, nil
}

// refine gives the object's orbit after a tracklet. Where there is none, it gives the one from iod, but never as ok.
func (o *odOperator) refine(
	t *tracklet.Tracklet, initial *iod.Result, out *pipe.Output,
) (orbitrow.Orbit, orbitrow.Fit, error) {
	alone := t.Orbit(initial)
	unrefined := func(reason string) (orbitrow.Orbit, orbitrow.Fit, error) {
		fit := orbitrow.Fit{Method: string(iod.MethodFit), Used: initial.UsedCount(), RMS: math.NaN()}
		alone.Reason = reason
		if alone.Status != orbitrow.Failed {
			alone.Status, fit.RMS = orbitrow.Poor, initial.RMS
		}
		return alone, fit, nil
	}
	if t.ObjectID == "" || t.OtherObjectID != "" {
		return unrefined(cmp.Or(alone.Reason, "no detection has an object_id"))
	}
	detections := estimate.Tracklet{Station: t.Station, Detections: t.Detections}
	track, err := o.track(t, detections.Epoch(), out)
	if err != nil {
		return alone, orbitrow.Fit{}, err
	}
	report := track.Add(&o.model, detections, initial)
	out.Save(t.ObjectID, track.Encode())
	o.writeResiduals(t, report.Residuals, out)
	for i := 0; o.eventPort > 0 && i < len(report.Manoeuvres); i++ {
		batch := out.NextOn(o.eventPort)
		eventrow.Append(batch, eventrow.OfManoeuvre(t.ObjectID, &report.Manoeuvres[i]))
		batch.EndRow(pipe.Stamp{Time: pipe.NoTime, Place: t.Place})
	}
	if report.Reason != "" {
		report.Reason += tracklet.Advice(initial.UnitFault)
	}
	if report.Estimate == nil {
		return unrefined(report.Reason)
	}
	orbit := orbitrow.Orbit{ObjectID: t.ObjectID, TrackletID: t.ID, Station: t.Station.Name}
	orbit.Status, orbit.Reason = orbitrow.OK, report.Reason
	if err := orbit.SetEstimate(report.Estimate); err != nil {
		return unrefined(err.Error())
	}
	if report.Reason != "" {
		orbit.Status = orbitrow.Poor
	} else if report.Repeat {
		orbit.Reason = "a repeat of an earlier tracklet: it counts once"
	}
	return orbit, orbitrow.Fit{Method: string(o.model.Method), Used: report.Used, RMS: report.RMS}, nil
}

func (o *odOperator) writeResiduals(t *tracklet.Tracklet, residuals []estimate.Residual, out *pipe.Output) {
	if o.residualPort == 0 {
		return
	}
	for _, r := range residuals {
		batch := out.NextOn(o.residualPort)
		batch.AppendTime(pipe.ISO, r.Time)
		for _, text := range [...]string{t.ID, t.Station.Name, t.ObjectID, r.Kind.String()} {
			batch.AppendString(text)
		}
		for _, value := range [...]float64{r.Observed, r.Value, r.Sigma} {
			// Nine decimals hide the rounding of degrees to radians and back.
			batch.AppendNumber(detectionrow.Round(value/r.Kind.ColumnUnit(), 9))
		}
		batch.AppendString(strconv.FormatBool(r.Used))
		batch.EndRow(pipe.Stamp{Time: r.Time, Place: t.Place})
	}
}

// Regroups implements pipe.Regrouper. An object's track has the earlier detections already.
func (*odOperator) Regroups() bool { return false }
