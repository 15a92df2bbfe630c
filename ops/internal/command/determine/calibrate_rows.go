package determine

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"orbpipe/ops/internal/astro/calibrate"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/orbitio/detectionrow"
	"orbpipe/ops/internal/orbitio/stations"
	"orbpipe/pipe"
)

// calibratedSchema adds to the stations file the columns of each kind that some station fits, and of the clock.
func calibratedSchema(sites *stations.Table) pipe.Schema {
	var noises, biases, sigmas []string
	for kind := range measure.Kinds {
		if slices.ContainsFunc(sites.All, func(s *measure.Station) bool { return s.Sigma[kind] > 0 }) {
			noises, biases = append(noises, "sigma_"+kind.String()), append(biases, "bias_"+kind.String())
		}
	}
	biases = append(biases, "bias_time")
	for _, bias := range biases {
		sigmas = append(sigmas, "sigma_"+bias)
	}
	return sites.Schema(slices.Concat(noises, biases, sigmas)...)
}

// writeCalibrated gives the table, and warns of all that the data left open.
func writeCalibrated(sites *stations.Table, results []calibrate.Result, out *pipe.Output) {
	const usualShare = 0.8 // of a station's tracklets that fit
	schema := calibratedSchema(sites)
	for i, station := range sites.All {
		r, row := &results[i], calibratedRow{cells: map[string]float64{}}
		switch {
		case r.Tracklets == 0:
			out.Warn(station.Name + " has no tracklets, so its row stays as it was")
		case r.Used == 0:
			out.Warn(fmt.Sprintf("none of %s's %d tracklets fits an orbit, so its row stays as it was",
				station.Name, r.Tracklets))
		default:
			row.fill(station, r)
			if float64(r.Used) < usualShare*float64(r.Tracklets) {
				out.Warn(fmt.Sprintf("only %d of %s's %d tracklets fit an orbit", r.Used, station.Name, r.Tracklets))
			}
		}
		if len(row.unknown) > 0 {
			out.Warn(fmt.Sprintf("the data cannot show %s's %s", station.Name, strings.Join(row.unknown, ", ")))
		}
		if r.Biases[estimate.Clock].Knowledge == calibrate.Assumed {
			out.Warn(station.Name + "'s clock is taken as right, since no precise --reference shows it")
		}
		sites.AppendRow(out.Next(), schema, i, row.cells)
	}
}

// calibratedRow is the cells of one station that change, and the columns that the data cannot fill.
type calibratedRow struct {
	cells   map[string]float64
	unknown []string
}

func (row *calibratedRow) fill(station *measure.Station, r *calibrate.Result) {
	for kind := range measure.Kinds {
		bias, noise, unit := r.Biases[kind], r.Noise[kind], kind.ColumnUnit()
		row.setBias("bias_"+kind.String(), bias, station.Bias[kind], station.BiasSigma[kind], unit)
		if column := "sigma_" + kind.String(); noise > 0 {
			row.cells[column] = detectionrow.Round(noise/unit, decimalsFor(noise/unit)+1)
		} else if bias.Knowledge != calibrate.Unmeasured {
			row.unknown = append(row.unknown, column)
		}
	}
	row.setBias("bias_time", r.Biases[estimate.Clock], station.TimeBias, station.TimeBiasSigma, 1)
}

// setBias leaves a bias that was not found as it was. It writes out the sigma that this had, since a typical one is no
// longer implied once the station has any bias.
func (row *calibratedRow) setBias(column string, b calibrate.Bias, old, oldSigma, unit float64) {
	switch b.Knowledge {
	case calibrate.Found:
		decimals := decimalsFor(b.Sigma / unit)
		row.cells[column] = detectionrow.Round(b.Value/unit, decimals)
		row.cells["sigma_"+column] = detectionrow.Round(b.Sigma/unit, decimals)
	case calibrate.Assumed:
		row.cells[column], row.cells["sigma_"+column] = old/unit, 0
	default:
		if oldSigma > 0 {
			row.cells["sigma_"+column] = detectionrow.Round(oldSigma/unit, 12)
		}
		if b.Knowledge == calibrate.Unknown {
			row.unknown = append(row.unknown, column)
		}
	}
}

// decimalsFor gives as many as show two digits of a sigma.
func decimalsFor(sigma float64) int { return max(0, 1-int(math.Floor(math.Log10(sigma)))) }
