package stations

import (
	"math"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/io/input"
)

// maxTimeBias, in s, lets a clock keep any time zone.
const maxTimeBias = 86400

// bias is one of a station's biases, and how to read it. Its sigma's column has "sigma_" before its own.
type bias struct {
	column       string
	unit         float64
	value, sigma *float64
}

func biasesOf(s *measure.Station) (biases []bias) {
	for kind := range measure.Kinds {
		biases = append(biases, bias{"bias_" + kind.String(), kind.ColumnUnit(), &s.Bias[kind], &s.BiasSigma[kind]})
	}
	return append(biases, bias{"bias_time", 1, &s.TimeBias, &s.TimeBiasSigma})
}

func biasColumns() (names []string) {
	for _, b := range biasesOf(new(measure.Station)) {
		names = append(names, b.column, "sigma_"+b.column)
	}
	return names
}

// readBiases sets a station's biases and their sigmas. One with no bias at all is uncalibrated, not perfect: it gets
// typical sigmas where the record has none.
func readBiases(s *measure.Station, record input.Record) error {
	biases := biasesOf(s)
	if !slices.ContainsFunc(biases, func(b bias) bool { return record.Cell(b.column) != "" }) {
		const angle = tuning.TypicalAngleBias * measure.Degree
		s.BiasSigma = measure.Values{measure.Range: tuning.TypicalRangeBias, measure.Azimuth: angle, measure.Elevation: angle}
		s.TimeBiasSigma = tuning.TypicalTimeBias
	}
	for _, b := range biases {
		if err := override(b.value, record, b.column, b.unit); err != nil {
			return err
		}
		if err := override(b.sigma, record, "sigma_"+b.column, b.unit); err != nil {
			return err
		}
		if *b.sigma < 0 {
			return record.Errorf("sigma_"+b.column, "a sigma cannot be negative")
		}
	}
	if math.Abs(s.TimeBias) > maxTimeBias {
		return record.Errorf("bias_time", "%s s is more than a day", record.Cell("bias_time"))
	}
	return nil
}
