package orbitrow

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

// Writer adds the cells of orbits to tuples. It is safe for concurrent use.
type Writer struct {
	Earth *earth.Orientation
	Frame earth.Frame
	// ObjectID says that a whole row has that column.
	ObjectID bool
	// Parameters are those of the force model that a whole row has columns for.
	Parameters parameter.List
}

// Columns gives the names of the cells that Append adds.
func (w *Writer) Columns() []string {
	names := []string{"time", "tracklet_id", "station"}
	if w.ObjectID {
		names = append(names, "object_id")
	}
	return slices.Concat(names, []string{"status", "reason", "method"}, StateColumns(),
		[]string{"detections", "used", "rms"}, CovarianceColumns(), ParameterColumns(w.Parameters))
}

// Append adds all the cells of a fitted orbit to the tuple being built.
func (w *Writer) Append(batch *pipe.Batch, o *Orbit, fit Fit) {
	batch.AppendTime(pipe.ISO, fit.Time)
	batch.AppendStrings(o.TrackletID, o.Station)
	if w.ObjectID {
		batch.AppendString(o.ObjectID)
	}
	batch.AppendStrings(string(o.Status), o.Reason, fit.Method)
	w.AppendState(batch, o)
	batch.AppendNumber(float64(fit.Detections))
	batch.AppendNumber(float64(fit.Used))
	batch.AppendNumber(detectionrow.Round(fit.RMS, 6))
	w.AppendCovariance(batch, o)
	w.AppendParameters(batch, o)
}

// AppendState adds the cells of StateColumns. The state keeps every digit, so that a pipe loses nothing.
// Speed and elements are those in the writer's frame or, where that turns with the Earth, in GCRF.
func (w *Writer) AppendState(batch *pipe.Batch, o *Orbit) {
	s := o.State
	batch.AppendTime(pipe.ISO, s.Epoch)
	if o.Status == Failed {
		appendNulls(batch, len(StateColumns())-1)
		return
	}
	altitude := earth.GeodeticOf(w.Earth.ITRFToGCRF(s.Epoch).ApplyTransposed(s.Position)).Height
	position, velocity := w.transform(o).State(s.Position, s.Velocity)
	batch.AppendString(w.Frame.String())
	appendVectors(batch, position, velocity)
	if w.Frame != earth.ITRF {
		s = orbit.State{Position: position, Velocity: velocity}
	}
	k := s.Keplerian()
	batch.AppendNumber(detectionrow.Round(altitude, 6))
	batch.AppendNumber(detectionrow.Round(s.Velocity.Norm(), 9))
	batch.AppendNumber(detectionrow.Round(k.SemiMajorAxis, 6))
	batch.AppendNumber(detectionrow.Round(k.Eccentricity, 10))
	for _, angle := range [...]float64{k.Inclination, k.RAAN, k.ArgPerigee, k.TrueAnomaly} {
		batch.AppendNumber(math.Mod(detectionrow.Round(angle*180/math.Pi, 8), 360))
	}
}

// AppendCovariance adds the cells of CovarianceColumns.
func (w *Writer) AppendCovariance(batch *pipe.Batch, o *Orbit) {
	if o.Status == Failed || o.Covariance == nil {
		appendNulls(batch, len(components)*(len(components)+1)/2)
		return
	}
	for i, row := range w.transform(o).Covariance(o.Covariance.State) {
		for _, value := range row[:i+1] {
			batch.AppendNumber(value)
		}
	}
}

// AppendParameters adds the cells of ParameterColumns.
func (w *Writer) AppendParameters(batch *pipe.Batch, o *Orbit) {
	for i := range w.Parameters {
		AppendParameter(batch, o, i)
		w.AppendParameterCovariance(batch, o, i)
	}
	if len(w.Parameters) > 0 {
		w.AppendNoise(batch, o)
	}
}

// AppendNoise adds the cell of NoiseColumn.
func (*Writer) AppendNoise(batch *pipe.Batch, o *Orbit) {
	if o.Status == Failed || o.Covariance == nil {
		batch.Append(nil)
	} else {
		batch.AppendNumber(tuning.ForceScale[o.Covariance.NoiseLevel])
	}
}

// AppendPositionSigma adds the root of the sum of the three variances of position.
func (*Writer) AppendPositionSigma(batch *pipe.Batch, o *Orbit) {
	if o.Status == Failed || o.Covariance == nil {
		batch.Append(nil)
	} else {
		batch.AppendNumber(detectionrow.Round(o.Covariance.PositionSigma(), 7))
	}
}

// AppendParameter adds the value of the i-th parameter.
func AppendParameter(batch *pipe.Batch, o *Orbit, i int) {
	if o.Given[i] {
		batch.AppendNumber(o.Parameters[i])
	} else {
		batch.Append(nil)
	}
}

// AppendParameterCovariance adds the cells of ParameterCovarianceColumns. They are null for a known parameter.
func (w *Writer) AppendParameterCovariance(batch *pipe.Batch, o *Orbit, i int) {
	row := len(components) + i
	if o.Status == Failed || o.Covariance == nil || o.Covariance.Variance(i) == 0 {
		appendNulls(batch, row+1)
		return
	}
	position, velocity := w.transform(o).State(o.Covariance.WithState(i).Split())
	appendVectors(batch, position, velocity)
	for column := len(components); column <= row; column++ {
		batch.AppendNumber(o.Covariance.At(row, column))
	}
}

func (w *Writer) transform(o *Orbit) earth.Transform {
	return w.Earth.Transform(earth.GCRF, w.Frame, o.State.Epoch)
}

func appendVectors(batch *pipe.Batch, position, velocity vec.V3) {
	for _, value := range vec.Join(position, velocity) {
		batch.AppendNumber(value)
	}
}

func appendNulls(batch *pipe.Batch, count int) {
	for range count {
		batch.Append(nil)
	}
}
