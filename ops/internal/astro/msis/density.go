package msis

import "math"

const (
	// mixedMass is the mean molar mass of the air below the turbopause, in g/mol.
	mixedMass = 28.95
	// kgPerCubicMetre is the mass density of one particle in a cm³, with a molar mass of 1.
	kgPerCubicMetre = 1.66e-21
	// No gas is mixed above mixingTop, and above nodesTop the nodes keep their mean temperatures. Both are in km.
	mixingTop, nodesTop = 450, 300
	// A gas is left out where, at its mean, it is so many factors of e rarer than another.
	negligible = 13
)

// interval is the whole model between two sets of conditions. It never changes once made.
type interval struct {
	*coefficients
	exosphere, base, baseGradient, floorGradient, hotOxygen field

	nodes [len(nodeHeights)]field
	// gases include the logarithm of the mean density.
	gases [gasCount]field

	meanFlux       float64 // less referenceFlux
	turbopauseTilt float64
}

func newInterval(from, to *conditions) *interval {
	c := published()
	in := &interval{
		coefficients: c, exosphere: c.Exosphere.between(from, to), base: c.Base.between(from, to),
		baseGradient: c.BaseGradient.between(from, to), floorGradient: c.FloorGradient.between(from, to),
		hotOxygen: c.HotOxygen.between(from, to),
		meanFlux:  (from.meanFlux+to.meanFlux)/2 - referenceFlux,

		turbopauseTilt: c.TurbopauseSeasonal * c.Exosphere.season(from.day),
	}
	for i := range in.nodes {
		in.nodes[i] = c.Nodes[i].between(from, to)
	}
	for i := range in.gases {
		in.gases[i] = c.Gases[i].Density.between(from, to)
		in.gases[i].offset += math.Log(c.Gases[i].Density.Mean)
	}
	return in
}

// density gives kg/m³ and the scale height in km, at a height from floorHeight up, when a share of the interval has
// passed. The scale height leaves out the slopes of the corrections.
func (in *interval) density(s *site, height, share float64) (density, scaleHeight float64) {
	var c column
	in.setColumn(&c, s, height, share)
	here := c.at(height)
	perMass := c.weight / here.temperature
	var mixedNitrogen, falloff float64
	densest := math.Inf(-1)
	for i := range in.Gases {
		g := &in.Gases[i]
		thinning := here.thinning(g.Mass, g.ThermalDiffusion)
		if in.gases[i].offset-thinning < densest-negligible {
			continue
		}
		atBase := in.gases[i].at(s, share)
		logDensity, mass := atBase-thinning, g.Mass
		if i == 0 && height <= mixingTop {
			mixedNitrogen = g.mixedAtBase(&c, atBase, g.Turbopause*(1+in.turbopauseTilt*s.sinLatitude))
		}
		if height <= g.MixedBelow {
			mixed := mixedNitrogen
			if i > 0 {
				mixed = g.mixedAtBase(&c, atBase, g.Turbopause)
			}
			logDensity, mass = g.blend(logDensity, mixed-here.thinning(mixedMass, 0))
			if r := g.GroundRatio; r != nil {
				logDensity += (math.Log(r.Size) + mixedNitrogen - mixed) * r.share(height)
			}
		}
		for j := range g.Corrections {
			if t := &g.Corrections[j]; height <= t.Below {
				logDensity += t.Size * (1 + t.ByFlux*in.meanFlux) * t.share(height)
			}
		}
		if logDensity > densest {
			densest = logDensity
		}
		part := g.Mass * exp(logDensity)
		density += part
		falloff += part * (mass*perMass + (1+g.ThermalDiffusion)*here.lapse)
	}
	hot, hotFalloff := in.hotOxygenAt(&c, s, height, share)
	density += hot
	const leastFalloff = 1e-5 // 1/km; in the greatest storms the model has layers that are denser than those below
	return density * kgPerCubicMetre, 1 / max((falloff*c.gravity(height)+hot*hotFalloff)/density, leastFalloff)
}

// setColumn sets as much of the temperature's profile as the density at a height needs.
func (in *interval) setColumn(c *column, s *site, height, share float64) {
	c.setGravity(s.sinLatitude)
	c.base, c.exosphere = in.Base.Mean*(1+in.base.at(s, share)), in.Exosphere.Mean
	if height > joinHeight {
		// Indices that the Sun has never given could make the top colder than the base.
		c.exosphere = max(c.exosphere*(1+in.exosphere.at(s, share)), c.base+1)
	}
	c.rate = in.BaseGradient.Mean * (1 + in.baseGradient.at(s, share)) / (c.exosphere - c.base)
	if height > mixingTop {
		return
	}
	var inverse [len(nodeHeights)]float64
	for i := range inverse {
		inverse[i] = 1 / in.Nodes[i].Mean
	}
	floor := inverse[len(inverse)-1]
	floorSlope := -in.FloorGradient.Mean * floor * floor
	if height < nodesTop {
		for i := range inverse {
			inverse[i] *= 1 - in.nodes[i].at(s, share)
		}
		floorSlope *= 1 + in.floorGradient.at(s, share)
	}
	c.setNodes(&inverse, floorSlope)
}

// mixedAtBase gives the density at baseHeight of the fully mixed profile that meets the diffusive one at the
// turbopause. Densities are logarithms.
func (g *gas) mixedAtBase(c *column, diffusive, turbopause float64) float64 {
	l := c.at(turbopause)
	return diffusive - l.thinning(g.Mass, g.ThermalDiffusion) + l.thinning(mixedMass, 0)
}

// blend passes from the mixed profile to the diffusive one, as a root of the sum of their powers. It also gives the
// molar mass by which the result falls with height. Densities are logarithms.
func (g *gas) blend(diffusive, mixed float64) (logDensity, mass float64) {
	const sharpness, decided = 28, 10
	power := sharpness / (mixedMass - g.Mass)
	lead := power * (mixed - diffusive)
	switch {
	case lead < -decided:
		return diffusive, g.Mass
	case lead > decided:
		return mixed, mixedMass
	}
	odds := exp(lead)
	return diffusive + math.Log(1+odds)/power, (g.Mass + odds*mixedMass) / (1 + odds)
}

// share gives how much of a transition applies at a height.
func (t *transition) share(height float64) float64 {
	sum := 0.0
	for _, scale := range t.Scales {
		sum += exp((height - t.Height) / scale)
	}
	count := float64(len(t.Scales))
	return count / (count + sum)
}

// hotOxygenAt gives the anomalous oxygen's number density times its molar mass, and its inverse scale height in 1/km.
// It is an isothermal layer that is cut off below its peak (Picone et al. 2002).
func (in *interval) hotOxygenAt(c *column, s *site, height, share float64) (density, falloff float64) {
	const mass, temperature = 16, 4000 // g/mol, K
	const peak, width = 550, 76        // km
	rate := c.weight * (mass / float64(temperature))
	atPeak, cut := rate*c.gravity(peak), exp((peak-height)*(1.0/width))
	exponent := in.hotOxygen.at(s, share) - rate*c.geopotential(height) - width*atPeak*(cut-1)
	return mass * in.HotOxygen.Mean * exp(exponent), rate*c.gravity(height) - atPeak*cut
}
