package estimate

import (
	"cmp"
	"math"

	"orbpipe/ops/internal/astro/tuning"
)

// suspicion is an arc with a burn, which is followed beside the one without until later tracklets decide. One tracklet
// cannot, since a stranger's or a faulty one looks the same. The zero value suspects nothing.
type suspicion struct {
	arc *Arc
	// evidence is 2 ln of the odds on the burn.
	evidence float64
	// age is how many tracklets have come since the first.
	age int
}

// likely tells whether the burn is the better guess so far.
func (s *suspicion) likely() bool { return s.arc != nil && s.evidence >= 0 }

// confirmed tells whether the burn is beyond doubt.
func (s *suspicion) confirmed() bool { return s.age > 0 && s.evidence > tuning.AssociationMargin }

// weigh takes an observation, with the arc before it and that after it without a burn, which is nil if it did not fit.
func (s *suspicion) weigh(m *Model, o *Observation, before, plain *Arc) {
	plainCost := math.Inf(1)
	if plain != nil {
		plainCost = plain.Cost
	}
	if s.arc != nil {
		if next := m.extendOrBridge(s.arc, o); next != nil {
			s.arc, s.evidence, s.age = next, s.evidence+plainCost-next.Cost, s.age+1
			if s.confirmed() || s.evidence > -tuning.AssociationMargin && s.age < bridgeNodes {
				return
			}
		}
		*s = suspicion{}
	}
	if !before.Established() || plain != nil && plain.NIS < tuning.SuspicionGate {
		return
	}
	bridged, err := m.Bridge(before, o)
	if err == nil && plainCost-bridged.Cost > -tuning.AssociationMargin {
		// A stranger is taken to be as likely as a burn, which caps the evidence of one tracklet.
		*s = suspicion{arc: bridged, evidence: min(plainCost-bridged.Cost, tuning.AssociationMargin)}
	}
}

// extendOrBridge gives the likelier of the arcs with and without a further burn, or nil if neither fits.
func (m *Model) extendOrBridge(a *Arc, o *Observation) *Arc {
	plain, err := m.Extend(a, o)
	if err == nil && plain.NIS < tuning.SuspicionGate {
		return plain
	}
	if bridged, err := m.Bridge(a, o); err == nil && (plain == nil || bridged.Cost < plain.Cost) {
		return bridged
	}
	return plain
}

// Step is an arc just after an observation, with the manoeuvres that this has settled.
type Step struct {
	Arc   *Arc
	Ended []Manoeuvre
}

// Trial is what some observations say of a manoeuvre between an arc and the first of them.
type Trial struct {
	// Steps has the arc with the manoeuvre after each. It is nil if they give no sign of one, or rule it out.
	Steps []Step
	// Likely says that the manoeuvre is the better guess. Confirmed says that it is to be accepted, and that the last
	// observation needs no further one.
	Likely, Confirmed bool
	// Coasts says that the first observation also fits without it.
	Coasts bool
}

// TryManoeuvre weighs later observations, in time order, as a Track would.
func (m *Model) TryManoeuvre(a *Arc, later []*Observation) (t Trial) {
	var s suspicion
	for i, o := range later {
		plain, _ := m.Extend(a, o) // a misfit leaves it nil
		if plain != nil && plain.NIS > tuning.TrackGate {
			plain = nil
		}
		t.Coasts = t.Coasts || i == 0 && plain != nil
		s.weigh(m, o, a, plain)
		if s.arc == nil || s.age != i {
			return Trial{Coasts: t.Coasts}
		}
		fits := s.arc.NIS <= tuning.AssociationGate && !s.arc.endsBridged()
		var ended []Manoeuvre
		ended, s.arc = m.Manoeuvres(s.arc)
		// Once the manoeuvre has been sized, later observations say little more of it, and the better guess stands.
		sized := s.arc.log.read >= later[0].State.Epoch
		if sized && !s.likely() {
			return Trial{Coasts: t.Coasts}
		}
		t.Likely, t.Confirmed = s.likely(), fits && (sized || s.confirmed())
		t.Steps, a = append(t.Steps, Step{s.arc, ended}), cmp.Or(plain, a)
	}
	return t
}

func (a *Arc) endsBridged() bool { return len(a.nodes) > 0 && bridged(a.nodes[len(a.nodes)-1]) }
