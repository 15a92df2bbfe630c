package simulate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/pipe"
)

const truthPort = 1

func detectionSchema(objectIDs bool) pipe.Schema {
	names := []string{"time", "tracklet_id", "detection_id", "station"}
	if objectIDs {
		names = append(names, "object_id")
	}
	echo := []string{"rcs", "snr", "integrations", "prob", "score"}
	return pipe.NewSchema(slices.Concat(names, detectionrow.ValueColumns(), echo)...)
}

func truthSchema() pipe.Schema {
	return pipe.NewSchema("time", "tracklet_id", "station", "object_id", "kind", "detections", "epoch", "x", "y", "z",
		"vx", "vy", "vz")
}

// surveyWriter turns a survey's results into rows, and tallies the noise in them.
type surveyWriter struct {
	*simulateOptions
	out     *pipe.Output
	sensors []*radar.Sensor
	tallies map[*radar.Sensor]*noiseTally
}

type noiseTally struct {
	detections float64
	noise      measure.Values // the sum of their sigmas
}

func newSurveyWriter(o *simulateOptions, s *survey.Survey, out *pipe.Output) *surveyWriter {
	w := &surveyWriter{simulateOptions: o, out: out, sensors: s.Sensors, tallies: map[*radar.Sensor]*noiseTally{}}
	for _, sensor := range s.Sensors {
		w.tallies[sensor] = new(noiseTally)
	}
	return w
}

func appendInt(batch *pipe.Batch, n int) {
	batch.EndCell(strconv.AppendInt(batch.BeginCell(), int64(n), 10))
}

func (w *surveyWriter) Tracklet(t *survey.Tracklet) {
	if w.Truth == "" {
		return
	}
	batch, first := w.out.NextOn(truthPort), t.Detections[0].Time
	batch.AppendTime(pipe.ISO, first)
	appendInt(batch, t.ID)
	batch.AppendString(t.Sensor.Name)
	id, kind, r, v := "", "false", t.Truth.Position, t.Truth.Velocity
	if t.Object != nil {
		id, kind = t.Object.ID, t.Object.Kind
	}
	batch.AppendString(id)
	batch.AppendString(kind)
	appendInt(batch, len(t.Detections))
	batch.AppendTime(pipe.ISO, t.Truth.Epoch)
	for _, km := range [...]float64{r.X, r.Y, r.Z} {
		batch.AppendNumber(detectionrow.Round(km, 6))
	}
	for _, speed := range [...]float64{v.X, v.Y, v.Z} {
		batch.AppendNumber(detectionrow.Round(speed, 9))
	}
	batch.EndRow(pipe.Stamp{Time: first})
}

func (w *surveyWriter) Detection(t *survey.Tracklet, index int) {
	batch, d := w.out.Next(), &t.Detections[index]
	batch.AppendTime(pipe.ISO, d.Time)
	appendInt(batch, t.ID)
	appendInt(batch, index+1)
	batch.AppendString(t.Sensor.Name)
	switch {
	case !w.ObjectIDs:
	case t.Object == nil:
		batch.Append(nil)
	default:
		batch.AppendString(t.Object.ID)
	}
	detectionrow.AppendValues(batch, &d.Values)
	batch.EndCell(strconv.AppendFloat(batch.BeginCell(), d.RCS, 'g', 4, 64))
	batch.AppendNumber(detectionrow.Round(10*math.Log10(d.SNR), 2))
	appendInt(batch, t.Sensor.Pulses)
	batch.AppendNumber(detectionrow.Round(d.Probability, 4))
	appendInt(batch, int(math.Round(100*d.Probability)))
	batch.EndRow(pipe.Stamp{Time: d.Time})

	tally := w.tallies[t.Sensor]
	tally.detections++
	for kind, sigma := range d.Sigma {
		tally.noise[kind] += sigma
	}
}

// warn names the sensors that saw nothing, and those whose stated sigmas are well below the simulated noise, which
// would give a fit too small a covariance.
func (w *surveyWriter) warn() {
	const tolerated = 1.25
	for _, sensor := range w.sensors {
		tally := w.tallies[sensor]
		if tally.detections == 0 {
			w.out.Warn(sensor.Name + " detected nothing")
			continue
		}
		for kind := range measure.Kinds {
			unit := kind.Definition().Scale
			stated, made := sensor.Sigma[kind]/unit, tally.noise[kind]/tally.detections/unit
			if stated > 0 && made > tolerated*stated {
				w.out.Warn(fmt.Sprintf("%s: weak echoes bring the noise in %s to %.3g, and its sigma is %.3g; fit "+
					"these detections with sigma_%[2]s %.3[3]g",
					sensor.Name, kind, made, stated))
			}
		}
	}
}
