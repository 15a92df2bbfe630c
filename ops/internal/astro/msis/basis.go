package msis

import "math"

// Every term of a variation is a polynomial in the sine of the latitude, times the cosine or sine of one of these
// angles. For an angle of order m it also has the m-th power of the cosine of the latitude.
// Terms that are often absent stand at the ends, where they can be trimmed off.
const (
	terdiurnal = iota
	semidiurnal
	zonal // no angle, and so no sine
	diurnal
	longitudinal
	universal
	mixed
	angleCount
)

// angles has each angle's order, how many powers of the sine it needs, and where in a basis they start.
// Those for its cosine come first.
var angles = [angleCount]struct{ order, powers, start int }{
	terdiurnal: {3, 4, 0}, semidiurnal: {2, 4, 8}, zonal: {0, 7, 16}, diurnal: {1, 5, 23},
	longitudinal: {1, 7, 33}, universal: {0, 8, 47}, mixed: {2, 6, 63},
}

// basis holds the values of all those functions at one place and time of day, or else a weight for each.
type basis [75]float64

// site is a place and a time of day, as the variations need them.
type site struct {
	basis
	sinLatitude float64
	fromEquator float64 // the size of the latitude, in units of 45°
}

// set takes the upward unit vector in the Earth-fixed frame, and universal time as an angle.
func (s *site) set(x, y, z, timeOfDay float64) {
	s.sinLatitude, s.fromEquator = z, math.Asin(min(math.Abs(z), 1))*(4/math.Pi)
	sin, cos := math.Sincos(timeOfDay)
	east, clock := complex(x, y), complex(cos, sin)
	local := east * clock
	twice := local * local
	turns := [angleCount]complex128{
		terdiurnal: twice * local, semidiurnal: twice, zonal: 1, diurnal: local,
		longitudinal: east, universal: clock, mixed: east * local,
	}
	for angle := range turns {
		// The next angle overwrites the sines that zonal does not have.
		a, cos, sin := &angles[angle], real(turns[angle]), imag(turns[angle])
		cosines, sines := s.basis[a.start:][:a.powers], s.basis[a.start+a.powers:][:a.powers]
		for i := range cosines {
			cosines[i], sines[i] = cos, sin
			cos, sin = cos*z, sin*z
		}
	}
}

// add adds a polynomial times cos·cos(angle) + sin·sin(angle) to the weights.
func (b *basis) add(angle int, p polynomial, cos, sin float64) {
	a := angles[angle]
	for i, c := range p[:a.powers] {
		b[a.start+i] += cos * c
		b[a.start+a.powers+i] += sin * c
	}
}

// addZonal adds a multiple of a series of order 0.
func (b *basis) addZonal(s series, scale float64) { b.add(zonal, s.polynomial(0), scale, 0) }

// addWave adds a wave times an envelope. unit is that of the wave's phase, in radians.
func (b *basis) addWave(angle int, w wave, unit float64, envelope polynomial) {
	sin, cos := math.Sincos(w.Phase * unit)
	b.add(angle, w.Series.polynomial(angles[angle].order).times(envelope), cos, sin)
}

// addHarmonic adds a harmonic times an envelope.
func (b *basis) addHarmonic(angle int, h harmonic, season float64, envelope polynomial) {
	shape := func(s series) polynomial { return s.polynomial(angles[angle].order).times(envelope) }
	b.add(angle, shape(h.Steady.Cos), 1, 0)
	b.add(angle, shape(h.Steady.Sin), 0, 1)
	b.add(angle, shape(h.Seasonal.Cos), season, 0)
	b.add(angle, shape(h.Seasonal.Sin), 0, season)
}

// polynomial is one in the sine of the latitude, the constant first.
type polynomial [8]float64

func (p polynomial) plus(scale float64, q polynomial) polynomial {
	for i := range p {
		p[i] += scale * q[i]
	}
	return p
}

// times multiplies. No product in the model has a higher power than a polynomial holds.
func (p polynomial) times(q polynomial) (product polynomial) {
	for i, c := range q {
		for j := 0; c != 0 && i+j < len(p); j++ {
			product[i+j] += c * p[j]
		}
	}
	return product
}

func (s series) polynomial(order int) (sum polynomial) {
	for i, amplitude := range s {
		sum = sum.plus(amplitude, legendre[order][order+i])
	}
	return sum
}

// legendre[m][n] is the m-th derivative of Legendre's polynomial of degree n. Times the m-th power of the cosine of
// the latitude, it is the associated function, not normalised.
var legendre = func() (table [4][len(polynomial{})]polynomial) {
	table[0][0], table[0][1] = polynomial{1}, polynomial{0, 1}
	for n := 2; n < len(table[0]); n++ {
		k := float64(n)
		table[0][n] = table[0][n-1].times(polynomial{0, (2*k - 1) / k}).plus((1-k)/k, table[0][n-2])
	}
	for m := 1; m < len(table); m++ {
		for n, p := range table[m-1] {
			for i := 1; i < len(p); i++ {
				table[m][n][i-1] = float64(i) * p[i]
			}
		}
	}
	return table
}()
