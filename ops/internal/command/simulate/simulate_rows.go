package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/radar"
	"orbpipe/ops/internal/astro/survey"
	"orbpipe/ops/internal/astro/vec"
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
	tallies map[*radar.Sensor]*noiseTally
}

type noiseTally struct {
	detections float64
	noise      measure.Values // the sum of their sigmas
}

func appendInt(batch *pipe.Batch, n int) {
	batch.EndCell(strconv.AppendInt(batch.BeginCell(), int64(n), 10))
}

// falseObject stands in for the object of a false tracklet.
var falseObject = &survey.Object{Kind: "false"}

func (w *surveyWriter) Tracklet(t *survey.Tracklet) {
	if w.Truth == "" {
		return
	}
	batch, first := w.out.NextOn(truthPort), t.Detections[0].Time
	batch.AppendTime(pipe.ISO, first)
	appendInt(batch, t.ID)
	batch.AppendStrings(t.Sensor.Name, cmp.Or(t.Object, falseObject).ID, cmp.Or(t.Object, falseObject).Kind)
	appendInt(batch, len(t.Detections))
	batch.AppendTime(pipe.ISO, t.Truth.Epoch)
	for i, value := range vec.Join(t.Truth.Position, t.Truth.Velocity) {
		batch.AppendNumber(detectionrow.Round(value, [...]int{6, 6, 6, 9, 9, 9}[i]))
	}
	batch.EndRow(pipe.Stamp{Time: first})
}

func (w *surveyWriter) Detection(t *survey.Tracklet, index int) {
	batch, d := w.out.Next(), &t.Detections[index]
	batch.AppendTime(pipe.ISO, d.Time)
	appendInt(batch, t.ID)
	appendInt(batch, index+1)
	batch.AppendString(t.Sensor.Name)
	if w.ObjectIDs {
		batch.AppendString(cmp.Or(t.Object, falseObject).ID)
	}
	detectionrow.AppendValues(batch, &d.Values)
	batch.EndCell(strconv.AppendFloat(batch.BeginCell(), d.RCS, 'g', 4, 64))
	batch.AppendNumber(detectionrow.Round(10*math.Log10(d.SNR), 2))
	appendInt(batch, t.Sensor.Pulses)
	batch.AppendNumber(detectionrow.Round(d.Probability, 4))
	appendInt(batch, int(math.Round(100*d.Probability)))
	batch.EndRow(pipe.Stamp{Time: d.Time})

	tally := w.tallies[t.Sensor]
	if tally == nil {
		tally = new(noiseTally)
		w.tallies[t.Sensor] = tally
	}
	tally.detections++
	for kind, sigma := range d.Sigma {
		tally.noise[kind] += sigma
	}
}

// warn names the sensors that saw nothing, and those whose stated sigmas are well below the simulated noise, which
// would give a fit too small a covariance.
func (w *surveyWriter) warn(sensors []*radar.Sensor) {
	const tolerated = 1.25
	for _, sensor := range sensors {
		tally := w.tallies[sensor]
		if tally == nil {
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
