package catalog

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/watch"
	"orbpipe/ops/internal/catalog"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

type silenceFlag struct {
	SilentAfter stage.Duration `default:"1d" placeholder:"D" help:"A station without a tracklet so long is silent (default 1d)."`
}

func (f silenceFlag) check() error {
	if f.SilentAfter.Duration <= 0 {
		return pipe.Usagef("--silent-after must be longer than zero")
	}
	return nil
}

type stationsOptions struct {
	Target catalog.Flags `embed:""`
	At     *stage.Time   `placeholder:"TIME" help:"When to judge silence, which may be now (default: the newest tracklet)."`

	Silence silenceFlag `embed:""`

	Check bool `help:"Give no rows, and fail with the reasons unless every station is ok."`
}

func (o *stationsOptions) Build(plan *stage.Plan) error {
	if err := o.Silence.check(); err != nil {
		return err
	}
	return buildSource(plan, o.Target, o.run)
}

func (o *stationsOptions) run(store *catalog.Store, out *feeder) error {
	var stations []catalog.StationHealth
	err := store.View(func(v *catalog.View) (err error) {
		stations, err = v.Stations(timeOr(o.At, pipe.NoTime), o.Silence.SilentAfter.Duration)
		return err
	})
	if err == nil && o.Check {
		return checkStations(stations)
	}
	out.columns = stationColumns()
	for i := 0; err == nil && i < len(stations); i++ {
		err = out.station(&stations[i])
	}
	return err
}

func checkStations(stations []catalog.StationHealth) error {
	if len(stations) == 0 {
		return errors.New("no station has sent a tracklet")
	}
	var faults []string
	for i := range stations {
		if s := &stations[i]; s.Status != watch.OK {
			faults = append(faults, fmt.Sprintf("%s is %s: %s", s.Name, s.Status, s.Reason))
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults, "; "))
}

func timeOr(t *stage.Time, otherwise pipe.Time) pipe.Time {
	if t == nil {
		return otherwise
	}
	return t.Time
}

// stationColumns are also those of a stations file, so that the rows can serve as one.
func stationColumns() []string {
	names := []string{
		"station", "status", "reason", "last_tracklet", "tracklets", "pending_share", "stepped", "bias_time", "sigma_bias_time",
	}
	for kind := range measure.Kinds {
		name := kind.String()
		names = append(names, "bias_"+name, "sigma_bias_"+name, "noise_"+name, "sigma_"+name)
	}
	return append(names, "latitude", "longitude", "height_m", "refraction")
}

func (f *feeder) station(s *catalog.StationHealth) error {
	return f.row(func(batch *pipe.Batch) pipe.Time {
		batch.AppendStrings(s.Name, string(s.Status), s.Reason)
		batch.AppendTime(pipe.ISO, s.Last)
		batch.AppendNumber(float64(s.Tracklets))
		batch.AppendNumber(detectionrow.Round(s.PendingShare, 4))
		if s.Stepped == pipe.NoTime {
			batch.AppendStrings("")
		} else {
			batch.AppendTime(pipe.ISO, s.Stepped)
		}
		appendRounded(batch, s.TimeBias, true)
		appendRounded(batch, math.Hypot(s.TimeBiasSigma, s.SharedTimeSigma), true)
		for kind := range measure.Kinds {
			unit, fitted := kind.ColumnUnit(), s.Sigma[kind] > 0
			appendRounded(batch, s.Bias[kind]/unit, fitted)
			appendRounded(batch, s.BiasSigma[kind]/unit, fitted)
			appendRounded(batch, s.Noise[kind]/unit, s.Noise[kind] > 0)
			if fitted {
				batch.AppendNumber(detectionrow.Round(s.Sigma[kind]/unit, 12))
			} else {
				batch.AppendStrings("")
			}
		}
		place := s.Place()
		batch.AppendNumber(detectionrow.Round(place.Latitude/measure.Degree, 10))
		batch.AppendNumber(detectionrow.Round(place.Longitude/measure.Degree, 10))
		batch.AppendNumber(detectionrow.Round(1000*place.Height, 5))
		batch.AppendStrings(strconv.FormatBool(s.Refraction))
		return pipe.NoTime
	})
}
