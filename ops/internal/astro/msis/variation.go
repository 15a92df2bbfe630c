package msis

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// conditions are the model's inputs that are the same all over the Earth.
type conditions struct {
	day float64 // of the year, from 1
	// flux is the F10.7 of the day before, and meanFlux its mean over the 81 days about this one, in solar flux units.
	flux, meanFlux float64
	// ap has the index now and 3, 6 and 9 hours ago, then its means from 12 to 33 and from 36 to 57 hours ago.
	ap [6]float64
}

// Radians in each unit of a phase.
const (
	perDay    = 2 * math.Pi / 365
	perHour   = 2 * math.Pi / 24
	perSecond = perHour / 3600
	perDegree = math.Pi / 180
)

// The variations are expanded about this flux and this ap.
const referenceFlux, referenceAp = 150, 4

func (c cycle) on(day float64) float64 { return math.Cos(c.PerYear * perDay * (day - c.Phase)) }

// season is the yearly cosine by which the seasonal terms are multiplied.
func (v *variation) season(day float64) float64 { return cycle{1, v.Seasonal}.on(day) }

// quiet gives the weights of the terms that do not depend on magnetic activity.
func (v *variation) quiet(c *conditions) (b basis) {
	f, season := &v.Flux, v.season(c.day)
	mean, excess := c.meanFlux-referenceFlux, c.flux-c.meanFlux
	daily := excess * (f.Daily + f.DailySquared*excess)

	b.addZonal(series{daily + mean*(f.Daily*f.DailyByMean*excess+f.Mean+f.MeanSquared*mean)}, 1)
	b.addZonal(f.Zonal, mean)
	b.addZonal(v.Zonal, 1)
	b.addZonal(v.Seasonal.Series, season*(1+daily+f.Seasonal*mean))
	for _, cycle := range v.Cycles {
		b.addZonal(cycle.Series, cycle.on(c.day))
	}
	for i, tide := range v.Tides {
		b.addHarmonic([...]int{diurnal, semidiurnal, terdiurnal}[i], tide, season, polynomial{1 + daily + f.Tidal*mean})
	}
	envelope := polynomial{1 + f.Longitude*mean}
	for _, cycle := range v.LongitudeCycles {
		envelope = envelope.plus(cycle.on(c.day), cycle.Series.polynomial(0))
	}
	b.addHarmonic(longitudinal, v.Longitude, season, envelope)
	envelope = polynomial{1, v.UniversalTilt}.times(polynomial{1, v.UniversalSeasonalTilt * season})
	b.addWave(universal, v.Universal, perSecond, envelope)
	b.addWave(mixed, v.Mixed, perSecond, polynomial{1})
	return b
}

// stormy gives the weights of the terms that the magnetic activity multiplies.
func (v *variation) stormy(day float64) (b basis) {
	s, season := &v.Storm, v.season(day)
	b.addZonal(s.Zonal, 1)
	b.addZonal(s.Seasonal, season)
	b.addWave(diurnal, s.Diurnal, perHour, polynomial{1})
	b.addWave(longitudinal, s.Longitude, perDegree, polynomial{1, s.LongitudeTilt})
	b.addWave(longitudinal, s.SeasonalLongitude, perDegree, polynomial{season})
	b.addWave(universal, s.Universal, perSecond, polynomial{1})
	return b
}

// activity is the fading mean of the effects of past ap, at a latitude in degrees (Hedin 1987, A24).
func (r *response) activity(ap *[6]float64, latitude float64) float64 {
	if r.Decay == 0 {
		return 0
	}
	const interval = 3 * 3600 // s
	kept := math.Exp(-interval * r.Decay / (1 + r.DecayByLatitude*(45-latitude)))
	kept4 := kept * kept * kept * kept
	kept12, wholeDay := kept4*kept4*kept4, (1-kept4*kept4)/(1-kept)
	sum := 0.0
	for i, weight := range [...]float64{1, kept, kept * kept, kept * kept * kept, kept4 * wholeDay, kept12 * wholeDay} {
		excess := ap[i] - referenceAp
		sum += weight * (r.Slope*excess + (r.Slope-1)*math.Expm1(-r.Saturation*excess)/r.Saturation)
	}
	return sum / (1 + math.Sqrt(kept)*(1-math.Pow(kept, 19))/(1-kept))
}

// parabola gives the activity as a quadratic in site.fromEquator, on which it depends only a little.
func (r *response) parabola(ap *[6]float64) [3]float64 {
	equator, middle, pole := r.activity(ap, 0), r.activity(ap, 45), r.activity(ap, 90)
	bend := (equator+pole)/2 - middle
	return [3]float64{equator, middle - equator - bend, bend}
}

// field is a variation over one interval of time, reduced to what depends on the site.
// Its global mean and its activity change linearly. The rest changes so slowly that it is held.
type field struct {
	quiet, stormy weights
	offset, drift float64       // are added everywhere: at the start, and by the end
	activity      [2][3]float64 // the parabolas at the start and the end
}

// weights are those of a basis, without the zeros at its ends.
type weights struct {
	start  int
	values []float64
}

func trimmed(b basis) weights {
	start, end := 0, len(b)
	for start < end && b[start] == 0 {
		start++
	}
	for start < end && b[end-1] == 0 {
		end--
	}
	return weights{start, b[start:end]}
}

func (w *weights) at(s *site) float64 { return floats.Dot(w.values, s.basis[w.start:][:len(w.values)]) }

func (v *variation) between(from, to *conditions) field {
	first, last := v.quiet(from), v.quiet(to)
	f := field{stormy: trimmed(v.stormy(from.day))}
	for power := 0; power < angles[zonal].powers; power += 2 {
		i := angles[zonal].start + power
		f.drift += (last[i] - first[i]) / float64(power+1) // the mean of that power over a sphere
	}
	for i := range first {
		first[i] = (first[i] + last[i]) / 2
	}
	f.quiet, f.offset = trimmed(first), -f.drift/2
	f.activity = [2][3]float64{v.Storm.Response.parabola(&from.ap), v.Storm.Response.parabola(&to.ap)}
	return f
}

// at gives the variation when a share of the interval has passed.
func (f *field) at(s *site, share float64) float64 {
	sum := f.quiet.at(s) + f.offset + share*f.drift
	if len(f.stormy.values) == 0 {
		return sum
	}
	x, a := s.fromEquator, &f.activity
	first, last := a[0][0]+x*(a[0][1]+x*a[0][2]), a[1][0]+x*(a[1][1]+x*a[1][2])
	return sum + (first+share*(last-first))*f.stormy.at(s)
}
