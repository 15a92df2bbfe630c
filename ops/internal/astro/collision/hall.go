package collision

import (
	"cmp"
	"math"
)

// Hall gives the probability as the expected number of collisions, by the method of D. T. Hall, "Expected collision
// rates for tracked satellites", Journal of Spacecraft and Rockets, 2021. The errors are Gaussian in equinoctial elements,
// the motion is two-body, and the rate at which the objects touch is integrated over the approach.
//
// The probability is given with any doubt but ErrUnbound.
func (e *Encounter) Hall() (probability float64, doubt error) {
	p, err := e.inElements()
	if err != nil {
		return 0, err
	}
	s := e.span(&p)
	basins, start, lost := p.basins(s)
	least := square(farthest)
	for i := range basins {
		least = min(least, basins[i].peak.chiSquare)
	}
	var (
		sum, largest float64 // expected collisions in all the basins, and in the worst one
		atEnds       float64 // those that the span's ends cut off
		atLeast      float64 // the probability of touching at one instant, which the whole cannot be less than
		curved       bool
	)
	for i := range basins {
		if basins[i].peak.chiSquare > least+negligible {
			continue
		}
		f := flux{pair: &p, basin: &basins[i], straight: p.straight(&basins[i].peak)}
		count, unfinished := f.integrate(s)
		sum, largest, atEnds = sum+count, max(largest, count), atEnds+unfinished
		if f.unresolved {
			doubt = ErrUnresolved
		}
		if !f.straight {
			curved, atLeast = true, max(atLeast, p.inside(&basins[i].peak))
		}
	}
	already := 0.0 // the probability that they touch when the span starts
	if start.chiSquare < least+negligible {
		already = p.inside(&start)
	}
	const tolerance = 0.03 // of the probability
	probability = min(max(sum+already, atLeast), 1)
	switch {
	case p.vast():
		doubt = ErrVast
	case math.IsNaN(probability):
		return 0, ErrUnresolved
	case probability < leastDoubted && lost > -2*math.Log(leastDoubted):
		doubt = nil
	case already+atEnds > tolerance*probability:
		doubt = ErrEndless
	case lost < least+negligible/4 || atLeast > (1+tolerance)*(sum+already):
		doubt = ErrUnresolved
	case curved && sum-largest > tolerance*sum || sum > 1+tolerance:
		doubt = cmp.Or(doubt, ErrRepeated)
	}
	return probability, doubt
}

const (
	// negligible is a rise in chi-square after which the rate adds nothing.
	negligible = 36
	// leastDoubted is the probability below which its exact value is of no use to anyone.
	leastDoubted = 1e-20
)

// basin is a time for which the clouds draw together and then part.
type basin struct {
	first, last float64
	peak        overlap
}

// basins finds every minimum of the overlap's chi-square. That is smooth even where the rate is a narrow spike.
// It also gives the overlap at the start, and the least chi-square at which the search for an overlap failed.
func (p *pair) basins(s span) (basins []basin, start overlap, lost float64) {
	lost = math.Inf(1)
	at := func(t float64) overlap {
		o := p.overlap(t, sigmas{})
		if !o.settled {
			lost = min(lost, o.chiSquare)
		}
		return o
	}
	start = at(s.first)
	open := basin{first: s.first, peak: start}
	before := start
	for step := 1; step <= s.steps; step++ {
		now := at(s.time(step))
		if before.slope > 0 && now.slope <= 0 {
			open.last = before.time + (now.time-before.time)*before.slope/(before.slope-now.slope)
			basins = append(basins, open)
			open = basin{first: open.last, peak: now}
		}
		open.offer(&now)
		if before.slope <= 0 && now.slope > 0 {
			b := bracket{before.time, now.time, before.slope, now.slope}
			b.narrow(func(t float64) (float64, bool) {
				o := at(t)
				open.offer(&o)
				return o.slope, math.Abs(o.slope)*(b.high-b.low) < 0.1
			})
		}
		before = now
	}
	open.last = s.last
	return append(basins, open), start, lost
}

func (b *basin) offer(o *overlap) {
	if o.settled && (o.chiSquare < b.peak.chiSquare || !b.peak.settled) {
		b.peak = *o
	}
}

// flux integrates the rate of collisions over one basin.
type flux struct {
	*pair
	*basin
	straight, unresolved bool
}

func (f *flux) rate(o *overlap) float64 {
	switch {
	case !o.settled:
		f.unresolved = f.unresolved || o.chiSquare < f.peak.chiSquare+negligible/4
		return 0
	case f.straight:
		return f.discRate(o)
	}
	rate, resolved := f.sphereRate(o)
	f.unresolved = f.unresolved || !resolved
	return rate
}

// integrate gives the expected number of collisions, and a measure of those that the span's ends cut off.
func (f *flux) integrate(s span) (count, unfinished float64) {
	const tolerance, mostSteps = 3e-3, 256
	first, atFirst := f.reach(f.first)
	last, atLast := f.reach(f.last)
	if first == s.first {
		unfinished += atFirst * (last - first) / 8
	}
	if last == s.last {
		unfinished += atLast * (last - first) / 8
	}
	leastSteps := 16.0
	if !f.straight { // the cloud may enter the sphere in much less time than it takes to cross it
		v := f.peak.velocity
		leastSteps = max(32, (last-first)*v.Dot(v)/math.Sqrt(v.Dot(f.peak.positionCovariance(0).Apply(v))+1e-300))
	}
	sum := (atFirst + atLast) / 2
	for steps := 2; steps <= mostSteps; steps *= 2 {
		step := (last - first) / float64(steps)
		for i := 1; i < steps; i += 2 {
			sum += f.rate(new(f.overlap(first+float64(i)*step, f.peak.peak)))
		}
		previous := count
		if count = sum * step; float64(steps) >= leastSteps && math.Abs(count-previous) <= tolerance*count {
			return count, unfinished
		}
	}
	f.unresolved = true
	return count, unfinished
}

// reach walks from the peak towards a limit, until the rate has died away. It gives that time and the rate there.
func (f *flux) reach(limit float64) (t, rate float64) {
	const mostTries = 200
	v, room := f.peak.velocity, limit-f.peak.time
	width := 1 / math.Sqrt(v.Dot(f.peak.positionRoot(f.blur()).solve(v)))
	distance, atPeak := min(1.05*math.Sqrt(negligible)*width, math.Abs(room)), f.rate(&f.peak)
	shrinking := true
	for range mostTries {
		if t = f.peak.time + math.Copysign(distance, room); distance >= math.Abs(room) {
			t = limit
		}
		o := f.overlap(t, f.peak.peak)
		rise := o.chiSquare - f.peak.chiSquare
		if shrinking = shrinking && rise > 3*negligible; shrinking {
			distance *= 0.6
			continue
		}
		if rate = f.rate(&o); t == limit || rise > negligible && rate <= 1e-5*atPeak {
			return t, rate
		}
		distance *= 1.3
	}
	f.unresolved = true
	return t, rate
}
