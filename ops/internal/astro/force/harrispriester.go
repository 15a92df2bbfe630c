package force

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// HarrisPriester is the static atmosphere of Harris and Priester at mean solar activity, with exponent 4 and
// the day's bulge 30° east of the Sun. It is empty above 1,000 km; below 100 km its lowest layer runs on.
type HarrisPriester struct{}

// Density implements Atmosphere.
func (HarrisPriester) Density(at Place) (density, scaleHeight float64) {
	low, high := 0, len(harrisPriester)-1
	if at.Height > harrisPriester[high].height {
		return 0, math.Inf(1)
	}
	for high-low > 1 {
		if middle := (low + high) / 2; at.Height < harrisPriester[middle].height {
			high = middle
		} else {
			low = middle
		}
	}
	below, above := harrisPriester[low], harrisPriester[high]
	nightRate := math.Log(below.night/above.night) / (above.height - below.height)
	dayRate := math.Log(below.day/above.day) / (above.height - below.height)
	night := below.night * math.Exp(nightRate*(below.height-at.Height))
	day := below.day * math.Exp(dayRate*(below.height-at.Height))

	const sinLag, cosLag = 0.5, 0.8660254037844386
	bulge := vec.V3{X: cosLag*at.Sun.X - sinLag*at.Sun.Y, Y: sinLag*at.Sun.X + cosLag*at.Sun.Y, Z: at.Sun.Z}
	cosHalfSquared := (1 + bulge.Dot(at.Position)/math.Sqrt(bulge.Dot(bulge)*at.Position.Dot(at.Position))) / 2
	day *= cosHalfSquared * cosHalfSquared
	night *= 1 - cosHalfSquared*cosHalfSquared
	const kgPerCubicMetre = 1e-12 // in one g/km³
	return (night + day) * kgPerCubicMetre, (night + day) / (night*nightRate + day*dayRate)
}

// harrisPriester holds heights in km with the least and greatest density in g/km³, as published in
// Montenbruck and Gill, Satellite Orbits, section 3.5.2.
var harrisPriester = [...]struct{ height, night, day float64 }{
	{100, 497400, 497400}, {120, 24900, 24900}, {130, 8377, 8710}, {140, 3899, 4059}, {150, 2122, 2215},
	{160, 1263, 1344}, {170, 800.8, 875.8}, {180, 528.3, 601}, {190, 361.7, 429.7}, {200, 255.7, 316.2},
	{210, 183.9, 239.6}, {220, 134.1, 185.3}, {230, 99.49, 145.5}, {240, 74.88, 115.7}, {250, 57.09, 93.08},
	{260, 44.03, 75.55}, {270, 34.3, 61.82}, {280, 26.97, 50.95}, {290, 21.39, 42.26}, {300, 17.08, 35.26},
	{320, 10.99, 25.11}, {340, 7.214, 18.19}, {360, 4.824, 13.37}, {380, 3.274, 9.955}, {400, 2.249, 7.492},
	{420, 1.558, 5.684}, {440, 1.091, 4.355}, {460, 0.7701, 3.362}, {480, 0.5474, 2.612}, {500, 0.3916, 2.042},
	{520, 0.2819, 1.605}, {540, 0.2042, 1.267}, {560, 0.1488, 1.005}, {580, 0.1092, 0.7997}, {600, 0.0807, 0.639},
	{620, 0.06012, 0.5123}, {640, 0.04519, 0.4121}, {660, 0.0343, 0.3325}, {680, 0.02632, 0.2691}, {700, 0.02043, 0.2185},
	{720, 0.01607, 0.1779}, {740, 0.01281, 0.1452}, {760, 0.01036, 0.119}, {780, 0.008496, 0.09776}, {800, 0.007069, 0.08059},
	{840, 0.00468, 0.05741}, {880, 0.0032, 0.0421}, {920, 0.00221, 0.0313}, {960, 0.00156, 0.0236}, {1000, 0.00115, 0.0181},
}
