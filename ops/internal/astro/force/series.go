package force

import (
	"math"

	"orbpipe/ops/internal/astro/vec"
)

// series is a field's coefficients, laid out for the sum of Pines (AIAA Journal 11, 1973), whose direction cosines
// have no singularity at the poles.
//
// The orders are summed four at a time, one in each lane of a vector register. Such a band of orders has a row for
// each degree from its first order up, so a sum can stop at any degree.
type series struct {
	degree int
	rows   []row // by band, then degree
}

const bandWidth = 4

// lanes holds a number for each order of a band.
type lanes [bandWidth]float64

// row holds all that the sum needs of one degree n, for each order m of a band.
//
// The recursion gives the derived Legendre function of (n, m) over that of (m, m), times the ratio of the radii to the
// power of the rows before this one. The coefficients make up for the divisor.
type row struct {
	c, s           lanes // the coefficients
	polarC, polarS lanes // those of order m−1, times the factor that makes this function their derivative
	last, second   lanes // the weights of degrees n and n−1 in the function of degree n+1
}

// newSeries takes the harmonics by degree, then order. It leaves out degrees 0 and 1.
func newSeries(degree int, harmonics []Harmonic) *series {
	bands := degree/bandWidth + 1
	s := &series{degree: degree, rows: make([]row, bands*(degree+1)-bandWidth*bands*(bands-1)/2)}
	rest, sectoral := s.rows, math.Sqrt2 // order 0 is normalised with half the weight of the others
	for first := 0; first <= degree; first += bandWidth {
		band := rest[:degree+1-first]
		rest = rest[len(band):]
		for lane := range bandWidth {
			order, scale := first+lane, 1.0
			if order > 0 {
				sectoral *= math.Sqrt(float64(2*order+1) / float64(2*order))
				scale = sectoral
			}
			for i := range band {
				band[i].set(lane, first+i, order, scale, harmonics)
			}
		}
	}
	return s
}

func (r *row) set(lane, degree, order int, scale float64, harmonics []Harmonic) {
	if degree < order {
		r.second[lane] = -1 // until its order begins, a lane only gathers powers of the ratio
		return
	}
	n, m := float64(degree), float64(order)
	r.last[lane] = math.Sqrt((2*n + 3) * (2*n + 1) / ((n + 1 - m) * (n + 1 + m)))
	if degree > order {
		r.second[lane] = math.Sqrt((2*n + 3) * (n + m) * (n - m) / ((2*n - 1) * (n + 1 - m) * (n + 1 + m)))
	}
	if degree < 2 {
		return
	}
	own := harmonics[harmonicIndex(degree, order)]
	r.c[lane], r.s[lane] = scale*own.C, scale*own.S
	if order > 0 {
		lower := harmonics[harmonicIndex(degree, order-1)]
		factor := scale * math.Sqrt((n-m+1)*(n+m)*float64(min(order, 2))/2)
		r.polarC[lane], r.polarS[lane] = factor*lower.C, factor*lower.S
	}
}

// summation is one sum over a series. With w = x + iy of the unit vector, and ratio that of the radii, the powers are
// w^m and w^(m−1) for each order m of the band in hand, both times ratio to the band's first order.
type summation struct {
	powerRe, powerIm, lowerRe, lowerIm lanes
	order                              lanes
	x, y, z, radial                    lanes // the results, still to be added across the lanes

	up, ratioSquared, inverseRatio float64    // up is z times the ratio
	lastWeight                     float64    // of the highest degree
	beyond                         float64    // the highest degree plus 2
	toPower, toLower               complex128 // take one band's power to the next band's power and lower
}

// gradient gives the acceleration in units of that of the point mass. The ratio is the field's radius over the distance.
func (s *series) gradient(unit vec.V3, ratio, degree float64) vec.V3 {
	highest := math.Ceil(degree)
	part := degree - highest + 1
	w := complex(unit.X, unit.Y)
	w2 := w * w
	w3, squared := w2*w, ratio*ratio
	toLower := w3 * complex(squared*squared, 0)
	sum := summation{
		powerRe: lanes{1, real(w), real(w2), real(w3)}, powerIm: lanes{0, imag(w), imag(w2), imag(w3)},
		lowerRe: lanes{0, 1, real(w), real(w2)}, lowerIm: lanes{0, 0, imag(w), imag(w2)},
		up: unit.Z * ratio, ratioSquared: squared, inverseRatio: 1 / ratio, lastWeight: part * part * (3 - 2*part),
		order: lanes{0, 1, 2, 3}, beyond: highest + 2, toPower: toLower * w, toLower: toLower,
	}
	sum.add(s.rows, int(highest)+1, s.degree-int(highest))
	total := vec.V3{X: sum.x.total(), Y: sum.y.total(), Z: sum.z.total()}
	return total.AddScaled(-sum.radial.total()-total.Dot(unit), unit)
}

func (l *lanes) total() float64 { return l[0] + l[1] + (l[2] + l[3]) }

// addPortably sums count rows of the first band, and four fewer of each next one. It skips the rest of each band.
func (s *summation) addPortably(rows []row, count, skip int) {
	for ; count > 0; count -= bandWidth {
		for lane := range bandWidth {
			s.addLane(rows[:count], lane)
		}
		rows = rows[count+skip:]
	}
}

func (s *summation) addLane(band []row, lane int) {
	// The radial derivative weighs degree n by n+1. Sums of the running sums give that without more coefficients.
	var c, sn, runningC, runningS, polarC, polarS float64
	legendre, before := 1.0, s.inverseRatio
	for i := range band {
		r := &band[i]
		if i == len(band)-1 {
			legendre *= s.lastWeight
		}
		c += legendre * r.c[lane]
		sn += legendre * r.s[lane]
		runningC, runningS = runningC+c, runningS+sn
		polarC += legendre * r.polarC[lane]
		polarS += legendre * r.polarS[lane]
		legendre, before = r.last[lane]*s.up*legendre-r.second[lane]*s.ratioSquared*before, legendre
	}
	radialC, radialS := s.beyond*c-runningC, s.beyond*sn-runningS
	c, sn = s.order[lane]*c, s.order[lane]*sn
	s.order[lane] += bandWidth
	s.x[lane] += c*s.lowerRe[lane] + sn*s.lowerIm[lane]
	s.y[lane] += sn*s.lowerRe[lane] - c*s.lowerIm[lane]
	s.z[lane] += polarC*s.lowerRe[lane] + polarS*s.lowerIm[lane]
	s.radial[lane] += radialC*s.powerRe[lane] + radialS*s.powerIm[lane]
	power := complex(s.powerRe[lane], s.powerIm[lane])
	lower, power := power*s.toLower, power*s.toPower
	s.powerRe[lane], s.powerIm[lane], s.lowerRe[lane], s.lowerIm[lane] = real(power), imag(power), real(lower), imag(lower)
}
