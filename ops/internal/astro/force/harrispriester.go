package force

import (
	_ "embed"
	"math"
	"sort"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/pipe"
)

// HarrisPriester is the static atmosphere of Harris and Priester at mean solar activity, with exponent 4 and
// the day's bulge 30° east of the Sun. It is empty above 1,000 km; below 100 km its lowest layer runs on.
type HarrisPriester struct {
	// Indices answer Weather, and have no effect on the density. Without them, it is always calm.
	Indices *spaceweather.Table
}

// Weather implements Atmosphere.
func (h HarrisPriester) Weather(t pipe.Time) Weather {
	if h.Indices == nil {
		return Weather{}
	}
	return h.Indices.Weather(t)
}

// Density implements Atmosphere.
func (HarrisPriester) Density(at Place) (density, scaleHeight float64) {
	const height, least, greatest = 0, 1, 2 // the table's columns
	top := len(harrisPriester) - 1
	if at.Height > harrisPriester[top][height] {
		return 0, math.Inf(1)
	}
	layer := sort.Search(top-1, func(i int) bool { return at.Height < harrisPriester[i+1][height] })
	below, above := harrisPriester[layer], harrisPriester[layer+1]
	nightRate := math.Log(below[least]/above[least]) / (above[height] - below[height])
	dayRate := math.Log(below[greatest]/above[greatest]) / (above[height] - below[height])
	night := below[least] * math.Exp(nightRate*(below[height]-at.Height))
	day := below[greatest] * math.Exp(dayRate*(below[height]-at.Height))

	const sinLag, cosLag = 0.5, 0.8660254037844386
	bulge := vec.V3{X: cosLag*at.Sun.X - sinLag*at.Sun.Y, Y: sinLag*at.Sun.X + cosLag*at.Sun.Y, Z: at.Sun.Z}
	cosHalfSquared := (1 + bulge.Dot(at.Position)/math.Sqrt(bulge.Dot(bulge)*at.Position.Dot(at.Position))) / 2
	day *= cosHalfSquared * cosHalfSquared
	night *= 1 - cosHalfSquared*cosHalfSquared
	const kgPerCubicMetre = 1e-12 // in one g/km³
	return (night + day) * kgPerCubicMetre, (night + day) / (night*nightRate + day*dayRate)
}

// harrisPriesterTable has a row for each height. Its heading gives the source, the columns and the units.
//
//go:embed harrispriester.txt
var harrisPriesterTable string

var harrisPriester = numeric.Table(harrisPriesterTable)
