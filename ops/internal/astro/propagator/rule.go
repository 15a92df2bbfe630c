package propagator

import (
	"math"
	"sync"

	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/vec"
)

// nodes is the number of points in a step at which the equation of motion holds exactly. The ends of a step
// are then of order 2·nodes−2.
const nodes = 12

// samples holds a vector at each node; weights, a linear function of such samples.
type (
	samples [nodes]vec.V3
	weights [nodes]float64
)

func (w *weights) apply(s *samples) vec.V3 {
	var even, odd vec.V3 // two sums, so that neither waits for the other
	for i := 0; i < nodes; i += 2 {
		even, odd = even.AddScaled(w[i], s[i]), odd.AddScaled(w[i+1], s[i+1])
	}
	return even.Add(odd)
}

// rule is Gauss-Lobatto collocation on x from −1 to 1. Each member acts on the polynomial through the samples.
type rule struct {
	x           [nodes]float64
	once, twice [nodes]weights     // its first and second integral from −1 to each node
	power       [nodes]weights     // its coefficient of each power of x
	curve       [nodes + 2]weights // those of its second integral from −1
	tail        [2]weights         // its two highest Legendre coefficients
}

var lobatto = sync.OnceValue(func() *rule {
	r := new(rule)
	var legendre [nodes][nodes + 2]float64 // by node, then degree
	for i := range r.x {
		r.x[i] = lobattoNode(i)
		legendre[i] = legendreValues(r.x[i])
	}
	powers := legendrePowers()
	for j := range nodes {
		basis := lagrangeBasis(&legendre[j])
		once := integrate(basis)
		twice := integrate(once)
		r.tail[0][j], r.tail[1][j] = basis[nodes-2], basis[nodes-1]
		for degree := range basis {
			for i := range nodes {
				r.once[i][j] += once[degree] * legendre[i][degree]
				r.twice[i][j] += twice[degree] * legendre[i][degree]
				r.power[i][j] += basis[degree] * powers[degree][i]
			}
			for i := range r.curve {
				r.curve[i][j] += twice[degree] * powers[degree][i]
			}
		}
	}
	return r
})

// lobattoNode finds by Newton's method the i-th root of (1−x²) times the slope of the Legendre polynomial of
// degree nodes−1.
func lobattoNode(i int) float64 {
	x := -math.Cos(math.Pi * float64(i) / (nodes - 1))
	for range 8 {
		p := legendreValues(x)
		x -= (x*p[nodes-1] - p[nodes-2]) / (nodes * p[nodes-1])
	}
	return x
}

func legendreValues(x float64) (p [nodes + 2]float64) {
	p[0], p[1] = 1, x
	for n := 2; n < len(p); n++ {
		p[n] = (float64(2*n-1)*x*p[n-1] - float64(n-1)*p[n-2]) / float64(n)
	}
	return p
}

// legendrePowers gives each Legendre polynomial's coefficient of each power.
func legendrePowers() (p [nodes + 2][nodes + 2]float64) {
	p[0][0], p[1][1] = 1, 1
	for n := 2; n < len(p); n++ {
		p[n][0] = -float64(n-1) * p[n-2][0] / float64(n)
		for k := 1; k <= n; k++ {
			p[n][k] = (float64(2*n-1)*p[n-1][k-1] - float64(n-1)*p[n-2][k]) / float64(n)
		}
	}
	return p
}

// lagrangeBasis gives the Legendre series that is 1 at the node with these Legendre values and 0 at the others.
func lagrangeBasis(p *[nodes + 2]float64) (series [nodes + 2]float64) {
	weight := 2 / (nodes * (nodes - 1) * p[nodes-1] * p[nodes-1])
	for n := range nodes - 1 {
		series[n] = weight * p[n] * float64(2*n+1) / 2
	}
	series[nodes-1] = weight * p[nodes-1] * (nodes - 1) / 2
	return series
}

// integrate gives the integral from −1 of a Legendre series whose last coefficient is zero.
func integrate(series [nodes + 2]float64) (integral [nodes + 2]float64) {
	integral[0], integral[1] = series[0], series[0]
	for n := 1; n < len(series)-1; n++ {
		integral[n+1] += series[n] / float64(2*n+1)
		integral[n-1] -= series[n] / float64(2*n+1)
	}
	return integral
}

// motion is a position and its rate per second.
type motion struct{ position, velocity vec.V3 }

// positionAt gives the position at node i of a step that lasts twice half seconds.
func (r *rule) positionAt(i int, start motion, half float64, acceleration *samples) vec.V3 {
	return start.position.Add(start.velocity.Scale((r.x[i]+1)*half).AddScaled(half*half, r.twice[i].apply(acceleration)))
}

func (r *rule) velocityAt(i int, start motion, half float64, acceleration *samples) vec.V3 {
	return start.velocity.AddScaled(half, r.once[i].apply(acceleration))
}

// curve is a position as a polynomial in x, lowest power first.
type curve [nodes + 2]vec.V3

// fit sets c to the path with these accelerations, and gives the motion at its end.
func (r *rule) fit(c *curve, start motion, half float64, acceleration *samples) motion {
	for k := range c {
		c[k] = r.curve[k].apply(acceleration).Scale(half * half)
	}
	c[0] = c[0].AddScaled(half, start.velocity).Add(start.position)
	c[1] = c[1].AddScaled(half, start.velocity)
	return motion{r.positionAt(nodes-1, start, half, acceleration), r.velocityAt(nodes-1, start, half, acceleration)}
}

// at evaluates the terms up to a degree; rate is that of x per second.
func (c *curve) at(x, rate float64, degree int) motion {
	var position, slope vec.V3
	terms := c[:degree+1]
	for k := len(terms) - 1; k >= 0; k-- {
		slope = position.AddScaled(x, slope)
		position = terms[k].AddScaled(x, position)
	}
	return motion{position, slope.Scale(rate)}
}

// firstFall finds the first x past from at which the polynomial through the values goes below zero, or,
// with eitherWay, changes sign.
func (r *rule) firstFall(values *weights, from float64, eitherWay bool) (x float64, found bool) {
	var powers weights
	for k := range powers {
		for j, value := range values {
			powers[k] += r.power[k][j] * value
		}
	}
	negative := func(x float64) bool { return numeric.Polynomial(x, powers[:]...) < 0 }
	const scan, halvings = 48, 32
	before, width := eitherWay && negative(from), (1-from)/scan
	for i := 1; i <= scan; i++ {
		if x = from + float64(i)*width; negative(x) == before {
			continue
		}
		for range halvings {
			if width /= 2; negative(x-width) != before {
				x -= width
			}
		}
		return x, true
	}
	return 1, false
}
