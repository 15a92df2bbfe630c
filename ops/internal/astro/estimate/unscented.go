package estimate

import "math"

// regression is the affine map that fits a function best over the sigma points of a normal distribution.
// A Kalman filter that uses it is the unscented filter (Lefebvre, Bruyninckx and De Schutter, 2002).
type regression struct {
	mean  Vector
	slope Matrix
	// curvature is the root of the covariance that the map leaves unexplained.
	curvature Matrix
}

// regress takes two points for each component, all of equal weight. No weight is negative, so covariances stay sums of
// squares.
func regress(mean *Vector, root *Matrix, f func(*Vector) (Vector, error)) (r regression, err error) {
	size := root.size
	reach := math.Sqrt(float64(size))
	r.slope.size, r.curvature.size = size, size
	var middles, differences [maxSize]Vector
	for i := range size {
		var ends [2]Vector
		for side, k := range [...]float64{reach, -reach} {
			point := mean.plus(k, &root.row[i])
			if ends[side], err = f(&point); err != nil {
				return r, err
			}
		}
		for j := range size {
			middles[i][j], differences[j][i] = (ends[0][j]+ends[1][j])/2, (ends[0][j]-ends[1][j])/(2*reach)
		}
		r.mean = r.mean.plus(1/float64(size), &middles[i])
	}
	for i := range size {
		bend := middles[i].plus(-1, &r.mean)
		r.slope.row[i], r.curvature.row[i] = root.solve(differences[i]), bend.scaled(1/reach)
	}
	return r, nil
}

// unscentedLeg replaces a node's leg by the one that integrating the sigma points gives. It leaves the node as it is
// where they spread too far along the orbit for one normal distribution, or where one of them re-enters.
func (m *Model) unscentedLeg(n *node, from *Estimate) {
	const widest = 100 // km
	predicted := n.leg.predict(from, n.epoch(), from.Noise)
	if n.leg.span == 0 || !from.periodKnown() || predicted.AlongTrack() > widest {
		return
	}
	p := paths.Get().(*path)
	defer paths.Put(p)
	r, err := regress(&from.Mean, &from.Root, func(x *Vector) (Vector, error) {
		point := *from
		point.Mean = *x
		if err := p.start(m, &point, false, false); err != nil {
			return Vector{}, err
		}
		return p.at(n.epoch(), n.state[longitude])
	})
	if err == nil {
		n.leg.from, n.leg.to, n.leg.transition, n.curvature = from.Mean, r.mean, r.slope, &r.curvature
	}
}

// linearizeUnscented is linearize over the sigma points of the latest solution, which are too close to leave curvature.
func (o *Observation) linearizeUnscented(e *Estimate) (linearization, error) {
	r, err := regress(&e.Mean, &e.Root, func(x *Vector) (Vector, error) {
		v, err := o.linearize(x, e.Retrograde)
		return extend(v.offset), err
	})
	v := linearization{about: e.Mean, offset: *r.mean.six()}
	for i := range v.slope {
		v.slope[i] = *r.slope.row[i].six()
	}
	return v, err
}
