package estimate

import (
	"errors"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/tuning"
)

// bridge is the process noise of a manoeuvre on one leg: an impulse at any time and in any direction, and a step in the
// steady thrust. So the orbit after it keeps all that the manoeuvre cannot have changed, and two burns in one leg need
// no other model.
type bridge struct {
	open bool // the leg may have a manoeuvre
	// burn and thrust are the sigmas of the two, in km/s and km/s².
	burn, thrust float64
	// across is that of a further impulse across the track, which turns the plane and shows least.
	across float64
}

func bridged(n node) bool { return n.leg.bridge.open }

// bridgeNodes is for how many nodes any method keeps a bridged one, so that the manoeuvre can be confirmed and sized.
const bridgeNodes = 6

// sizeStep is the factor between the sigmas that are tried.
const sizeStep = 4

var errNoManoeuvre = errors.New("no manoeuvre since the last tracklet explains it")

// Bridge is Extend for a later observation, with a manoeuvre of the likeliest size since the arc's epoch.
func (m *Model) Bridge(a *Arc, o *Observation) (*Arc, error) {
	const margin = 9 // in −2 ln of the odds
	span := o.State.Epoch.Sub(a.Estimate.Epoch).Seconds()
	if span <= 0 {
		return nil, errNoManoeuvre
	}
	f := m.Forecast(&a.Estimate)
	defer f.Close()
	var best *hypothesis
	least := math.Inf(1)
	for burn := tuning.LeastBurn; burn < tuning.LargestBurn; burn *= sizeStep {
		// One tracklet cannot tell a burn from thrust, and may not show a turn of the plane, so all are allowed for.
		f.bridge = bridge{open: true, burn: burn, thrust: min(2*burn/span, tuning.LargestThrust)}
		f.bridge.across = min(tuning.AcrossRatio*burn, tuning.UsualAcross)
		found, _ := f.hypotheses(o) // without any, the next size is tried
		// A late burn has had no time to show its size, so the largest that is about as likely is taken.
		if len(found) > 0 && found[0].ChiSquare < tuning.TrackGate && found[0].Cost < least+margin {
			best, least = &found[0], min(least, found[0].Cost)
		}
	}
	if best == nil {
		return nil, errNoManoeuvre
	}
	longer, err := m.join(a, len(a.nodes), o, best)
	if err != nil || longer.NIS > tuning.TrackGate {
		return nil, errNoManoeuvre
	}
	longer.Cost += tuning.ManoeuvreCost + least - best.Cost
	return longer, nil
}

// Established tells whether the arc is so sure that a tracklet off it points to a manoeuvre, and not to a bad start.
func (a *Arc) Established() bool {
	const fewest, precise = 4, 1e-5 // tracklets; share of the mean motion
	return a.Count >= fewest || !a.diffuse && a.Estimate.sigma(motion) < precise*a.Estimate.Mean[motion]
}

// likeliestBridges fits the sigmas of each manoeuvre, once later tracklets show them.
func (s *smoother) likeliestBridges(noise Noise) {
	nodes := s.arc.nodes
	if !slices.ContainsFunc(nodes, bridged) {
		return
	}
	for i := range nodes {
		if b := &nodes[i].leg.bridge; b.open && s.arc.settled(i) {
			s.likeliestSigma(&b.thrust, tuning.LeastThrust, tuning.LargestThrust, tuning.ThrustCost, noise)
			s.likeliestSigma(&b.across, tuning.LeastBurn, tuning.LargestBurn, 0, noise)
			s.likeliestSigma(&b.burn, tuning.LeastBurn, tuning.LargestBurn, 0, noise)
		}
	}
	s.forward(noise)
}

// likeliestSigma sets a sigma to zero or, if that is likelier by more than a cost, to the best of a range.
func (s *smoother) likeliestSigma(sigma *float64, least, largest, cost float64, noise Noise) {
	*sigma = 0
	best, lowest := 0.0, s.forward(noise).cost-cost
	for *sigma = least; *sigma < largest; *sigma *= sizeStep {
		if tried := s.forward(noise).cost; tried < lowest {
			best, lowest = *sigma, tried
		}
	}
	*sigma = best
}

// settled tells whether enough has been seen after a node to show the period there, and whether that still changes.
func (a *Arc) settled(i int) bool {
	later := len(a.nodes) - 1 - i
	revolutions := a.nodes[len(a.nodes)-1].epoch().Sub(a.nodes[i].epoch()).Seconds() * a.nodes[i].state[motion] / (2 * math.Pi)
	return later >= 3 && revolutions > 1.5 || later >= bridgeNodes-1
}
