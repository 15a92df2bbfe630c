package watch

import (
	"math"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/tuning"
)

// When the predictions miss at every station, the forces are at fault, as with a coarse gravity field or objects that
// were simulated by SGP4. That error comes and goes within a revolution, and the objects over one station share much of
// it. It would pass for burns and for steps of the clocks, so each pass is given a slack that covers it.

// judgeForces takes a radar's probe into its Overdispersion, and sets the slack by that of all radars.
func (n *Network) judgeForces(h *hearing, p *probe) {
	// A gross miss is a manoeuvre, a wrong object or a station's fault.
	const capped, gross = 10, 3 * tuning.MisfitGate
	chiSquare := p.chiSquare(estimate.Lasting{})
	if !(chiSquare < gross) {
		return
	}
	// Only the part that a shift along the track or in range explains counts. Weak echoes add to the rest.
	shifted := []int{clock, int(measure.Range)}
	shift, _ := fitStep([]probe{*p}, shifted)
	chiSquare -= p.chiSquare(shift)
	const fewest = 8 // probes that the mean is taken over, so that it is known before a step can be
	memory := float64(max(len(h.Probes), fewest))
	h.Overdispersion += (min(chiSquare, capped)/float64(len(shifted)) - 1 - h.Overdispersion) / memory
	least, most := h.Overdispersion, h.Overdispersion
	for _, other := range n.active(h.Timely.Sampled) {
		least, most = min(least, other.Overdispersion), max(most, other.Overdispersion)
	}
	switch {
	case least > tuning.Overdispersed:
		n.setSlack(min(max(2*n.Slack, tuning.FirstSlack), tuning.MostSlack))
	case most < tuning.Underdispersed && n.Slack > tuning.LeastSlack:
		n.setSlack(n.Slack / math.Sqrt2)
	case most < tuning.Underdispersed && n.Slack > 0:
		n.setSlack(0)
	}
}

func (n *Network) setSlack(slack float64) {
	n.Slack = slack
	for _, r := range n.Radars {
		r.Overdispersion = 0
		for i := range r.Spells {
			r.Spells[i].Slack, r.Spells[i].station = slack, nil
		}
	}
}

// slackPerKm has the sigmas that stand for a slack of 1 km. That lies along the track, and a quarter as much across it,
// seen from 1,000 km.
var slackPerKm = estimate.Lasting{measure.Range: 0.25, measure.Azimuth: 2.5e-4, measure.Elevation: 2.5e-4, clock: 1 / 7.5}

// sigma gives that of a bias in one pass.
func (s *Spell) sigma(bias int) float64 {
	return math.Hypot(math.Hypot(s.Sigmas[bias], s.Jitter[bias]), s.Slack*slackPerKm[bias])
}
