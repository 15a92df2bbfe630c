package orbitrow

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

// Writer adds the cells of orbits to tuples. It is safe for concurrent use.
type Writer struct {
	Earth *earth.Orientation
	Frame earth.Frame
	// ObjectID, Drag and DragCovariance say which optional columns a whole row has.
	ObjectID, Drag, DragCovariance bool
}

// Columns gives the names of the cells that Append adds.
func (w *Writer) Columns() []string {
	names := []string{"time", "tracklet_id", "station"}
	if w.ObjectID {
		names = append(names, "object_id")
	}
	names = slices.Concat(names, []string{"status", "reason", "method"}, StateColumns(), []string{"detections", "used", "rms"}, CovarianceColumns())
	if w.Drag {
		names = append(names, "drag")
	}
	if w.DragCovariance {
		names = append(names, DragCovarianceColumns()...)
	}
	return names
}

// Append adds all the cells of a fitted orbit to the tuple being built.
func (w *Writer) Append(batch *pipe.Batch, o *Orbit, fit Fit) {
	batch.AppendTime(pipe.ISO, fit.Time)
	batch.AppendString(o.TrackletID)
	batch.AppendString(o.Station)
	if w.ObjectID {
		batch.AppendString(o.ObjectID)
	}
	batch.AppendString(string(o.Status))
	batch.AppendString(o.Reason)
	batch.AppendString(fit.Method)
	w.AppendState(batch, o)
	batch.AppendNumber(float64(fit.Detections))
	batch.AppendNumber(float64(fit.Used))
	batch.AppendNumber(detectionrow.Round(fit.RMS, 6))
	w.AppendCovariance(batch, o)
	if w.Drag {
		AppendDrag(batch, o)
	}
	if w.DragCovariance {
		w.AppendDragCovariance(batch, o)
	}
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
		appendNulls(batch, triangleSize)
		return
	}
	for i, row := range w.transform(o).Covariance(o.Covariance.State) {
		for _, value := range row[:i+1] {
			batch.AppendNumber(value)
		}
	}
}

// AppendDragCovariance adds the cells of DragCovarianceColumns.
func (w *Writer) AppendDragCovariance(batch *pipe.Batch, o *Orbit) {
	if o.Status == Failed || o.Covariance == nil || o.Covariance.Drag == 0 {
		appendNulls(batch, dragRowSize)
		return
	}
	position, velocity := w.transform(o).State(o.Covariance.StateDrag.Split())
	appendVectors(batch, position, velocity)
	batch.AppendNumber(o.Covariance.Drag)
}

// AppendDrag adds the cell of the drag column.
func AppendDrag(batch *pipe.Batch, o *Orbit) {
	if o.HasDrag {
		batch.AppendNumber(o.Drag)
	} else {
		batch.Append(nil)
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
