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
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/internal/orbitio/tracklet"
	"orbpipe/pipe"
)

const residualPort = 1

// odOperator adds each tracklet that its assembler hands over to its object's track.
type odOperator struct {
	*tracklet.Assembler
	model     estimate.Model
	solver    *iod.Solver
	earth     *earthflags.Earth
	writer    orbitrow.Writer
	priors    priors
	residuals bool
	objects   map[string]*object
}

// object belongs to the work that runs under its id.
type object struct {
	track estimate.Track
	begun bool
}

func (o *odOperator) Open(inputs []pipe.Schema) ([]pipe.Schema, error) {
	if err := o.Bind(inputs[0], "object_id"); err != nil {
		return nil, err
	}
	measured := false
	for kind := range measure.Kinds {
		measured = measured || inputs[0].Index(kind.String()) >= 0
	}
	if !measured {
		return nil, errors.New("detections need a column range, azimuth, elevation or one of their rates")
	}
	outputs := []pipe.Schema{pipe.NewSchema(o.writer.Columns()...)}
	if o.residuals {
		outputs = append(outputs, pipe.NewSchema("time", "tracklet_id", "station", "object_id", "measurement", "observed", "residual", "sigma", "used"))
	}
	return outputs, nil
}

func (o *odOperator) take(t *tracklet.Tracklet, out *pipe.Output) error {
	o.earth.Check(t.Last, out)
	known := o.objects[t.ObjectID]
	if known == nil {
		known = new(object)
		o.objects[t.ObjectID] = known
	}
	out.Go(t.ObjectID, func(out *pipe.Output) error {
		initial := o.solver.Solve(iod.MethodFit, t.Station, t.Detections)
		orbit, fit := o.refine(known, t, &initial, out)
		fit.Time, fit.Detections = t.Last, t.Count
		batch := out.Next()
		o.writer.Append(batch, &orbit, fit)
		batch.EndRow(pipe.Stamp{Time: t.Last, Place: t.Place})
		return nil
	})
	return nil
}

// refine gives the object's orbit after a tracklet. Where there is none, the row is the tracklet's from iod, but never ok.
func (o *odOperator) refine(known *object, t *tracklet.Tracklet, initial *iod.Result, out *pipe.Output) (orbitrow.Orbit, orbitrow.Fit) {
	alone := t.Orbit(initial)
	if t.ObjectID == "" || t.OtherObjectID != "" {
		return unrefined(alone, initial, cmp.Or(alone.Reason, "no detection has an object_id"))
	}
	detections := estimate.Tracklet{Station: t.Station, Detections: t.Detections}
	if !known.begun {
		known.begun = true
		if prior, err := o.priors.estimate(&o.model, t, detections.Epoch()); err != nil {
			out.Warn("--prior: " + err.Error())
		} else if prior != nil {
			known.track = estimate.Follow(prior)
		}
	}
	report := known.track.Add(&o.model, detections, initial)
	o.writeResiduals(t, report.Residuals, out)
	if report.Reason != "" {
		report.Reason += tracklet.Advice(initial.UnitFault)
	}
	if report.Estimate == nil {
		return unrefined(alone, initial, report.Reason)
	}
	orbit := orbitrow.Orbit{ObjectID: t.ObjectID, TrackletID: t.ID, Station: t.Station.Name, Status: orbitrow.OK, Reason: report.Reason}
	if err := orbit.SetEstimate(report.Estimate); err != nil {
		return unrefined(alone, initial, err.Error())
	}
	if report.Reason != "" {
		orbit.Status = orbitrow.Poor
	} else if report.Repeat {
		orbit.Reason = "a repeat of an earlier tracklet: it counts once"
	}
	return orbit, orbitrow.Fit{Method: string(o.model.Method), Used: report.Used, RMS: report.RMS}
}

func unrefined(alone orbitrow.Orbit, initial *iod.Result, reason string) (orbitrow.Orbit, orbitrow.Fit) {
	fit := orbitrow.Fit{Method: string(iod.MethodFit), Used: initial.UsedCount(), RMS: math.NaN()}
	if alone.Reason = reason; alone.Status != orbitrow.Failed {
		alone.Status, fit.RMS = orbitrow.Poor, initial.RMS
	}
	return alone, fit
}

func (o *odOperator) writeResiduals(t *tracklet.Tracklet, residuals []estimate.Residual, out *pipe.Output) {
	if !o.residuals {
		return
	}
	for _, r := range residuals {
		batch := out.NextOn(residualPort)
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
