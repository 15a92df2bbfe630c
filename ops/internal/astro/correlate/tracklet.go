package correlate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/iod"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/astro/vec"
)

// Model holds the forces and the estimators of a catalogue. It is safe for concurrent use.
type Model struct {
	estimate.Model
	solver *iod.Solver
}

// window is how many of an object's latest tracklets are fitted again with each new one. Earlier ones form a prior.
const window = 6

// NewModel gives the estimators of a catalogue that has these forces.
func NewModel(forces force.Model) *Model {
	forces.Parameters = slices.Clone(forces.Parameters)
	forces.Parameters[forces.Parameters.Index(force.DragCoefficient)].Sigma = tuning.CatalogDragSigma
	fits := estimate.Model{
		Force: forces, Window: window, Gate: tuning.ConfirmedGate, StrangerGate: tuning.StrangerGate,
		Recent: new(estimate.RecentPaths),
	}
	return &Model{fits, iod.NewSolver(forces)}
}

// Tracklet is a tracklet as the catalogue works on it. Set the exported fields, and call Model.Prepare.
type Tracklet struct {
	// Key identifies the tracklet, and breaks ties.
	Key int64
	estimate.Tracklet
	// Barred holds the objects that it is known not to belong to.
	Barred []int64
	// Ambiguous says that it has fitted several objects. It then starts a new one only with others that rule out those.
	Ambiguous bool
	// Doubt is set by Prepare, where the tracklet gives no orbit by itself, and says why.
	Doubt string

	// observation and mean are nil where the tracklet gives no orbit by itself. It can then join an object that is
	// predicted well, but not start one.
	observation *estimate.Observation
	mean        *meanOrbit
	// position is in TEME at the epoch, and positionSigma in km. The sigma is zero where there is no position, or where
	// a good orbit makes it needless.
	position      vec.V3
	positionSigma float64
}

// Prepare finds the tracklet's initial orbit or, failing that, its position.
func (m *Model) Prepare(t *Tracklet) {
	first := m.solver.Solve(iod.MethodFit, t.Station, t.Detections)
	if c := &first.Covariance; usable(&first) && c[3][3]+c[4][4]+c[5][5] < square(tuning.MaxLinkVelocitySigma) {
		t.Used = first.Used
		var sigmas parameter.Values
		for i, p := range m.Force.Parameters {
			sigmas[i] = p.Sigma
		}
		covariance := *c
		covariance.Accumulate(1, &first.Consider)
		s := m.meanOrbitOf(first.State, &covariance, parameter.Values{}, sigmas)
		if o, err := m.Observe(t.Tracklet, first.State); err == nil && s != nil {
			t.observation, t.mean = o, s
		}
	}
	if t.mean == nil {
		t.Used, t.Doubt = nil, cmp.Or(first.Reason, "the arc is too short to give a bound orbit")
	}
	if t.mean == nil || first.Verdict != iod.Good {
		m.locate(t, &first)
	}
}

// usable accepts a good orbit, or a poor one whose detections are merely noisier than stated, as weak echoes are.
func usable(first *iod.Result) bool {
	return first.Verdict == iod.Good ||
		first.Verdict == iod.Poor && first.RMS < tuning.MaxCatalogScatter && first.UnitFault == iod.NoUnitFault &&
			3*first.UsedCount() >= 2*len(first.Used) && first.State.PerigeeRadius() > orbit.EarthRadius
}

// locate takes the position from the initial orbit if that fits most detections, or else from the middle detection.
func (m *Model) locate(t *Tracklet, first *iod.Result) {
	const fastest = 11 // km/s
	epoch := t.Epoch()
	located := slices.DeleteFunc(slices.Clone(t.Detections), func(d measure.Detection) bool { return !d.HasPosition() })
	if len(located) == 0 {
		return
	}
	d := &located[len(located)/2]
	received := t.Station.Reception(d.Time)
	from := t.Station.At(m.Force.Earth, received)
	position, _ := from.Locate(d)
	sigma := &t.Station.Sigma
	crossRange := math.Abs(d.Values[measure.Range]) * max(sigma[measure.Azimuth], sigma[measure.Elevation])
	t.positionSigma = tuning.MinPositionSigma + sigma[measure.Range] + crossRange
	if first.Verdict != iod.Failed && 2*first.UsedCount() > len(t.Detections) {
		position = first.State.Position
	} else {
		t.positionSigma += fastest * received.Sub(epoch).Abs().Seconds() / tuning.ScreeningSigmas
	}
	t.position = m.Force.Earth.TEMEToGCRF(epoch).ApplyTransposed(position)
}

// planeTolerance gives the angle, in rad, by which the position may lie off its orbit's mean plane of another time.
func (t *Tracklet) planeTolerance(apart time.Duration) float64 {
	return (&sighting{position: t.position, sigma: t.positionSigma}).planeTolerance(apart)
}

func (s *sighting) planeTolerance(apart time.Duration) float64 {
	const nodeRate, shortPeriod = 2.1e-6, 3e-3 // rad/s and rad, both from J2 in the lowest orbit
	return nodeRate*apart.Seconds() + shortPeriod + tuning.ScreeningSigmas*s.sigma/s.position.Norm()
}

// canInitiate tells whether the tracklet may be one of those that start a new object.
func (t *Tracklet) canInitiate() bool {
	return t.mean != nil && len(t.Barred) == 0 && !t.Station.Quarantined
}

func (t *Tracklet) barredFrom(o *Object) bool { return slices.Contains(t.Barred, o.Key) }

// Scatter sums up a tracklet's used residuals of one kind, in the units of package measure.
type Scatter struct {
	Count     int
	Mean, RMS float64
}

// Fit says how a tracklet lies on its object's orbit.
type Fit struct {
	// Used is how many detections went into the orbit, and RMS that of their residuals over their sigmas.
	Used  int
	RMS   float64
	Kinds [measure.Kinds]Scatter
}

func (m *Model) fitOf(t *estimate.Tracklet, state orbit.State) (fit Fit) {
	residuals, _ := m.Residuals(t, state) // there are none where the orbit cannot be followed through the tracklet
	var count float64
	for _, r := range residuals {
		if r.Used {
			s := &fit.Kinds[r.Kind]
			s.Count, s.Mean, s.RMS = s.Count+1, s.Mean+r.Value, s.RMS+square(r.Value)
			fit.RMS, count = fit.RMS+square(r.Value/r.Sigma), count+1
		}
	}
	for kind := range fit.Kinds {
		if s := &fit.Kinds[kind]; s.Count > 0 {
			s.Mean, s.RMS, fit.Used = s.Mean/float64(s.Count), math.Sqrt(s.RMS/float64(s.Count)), max(fit.Used, s.Count)
		}
	}
	fit.RMS = math.Sqrt(fit.RMS / max(count, 1))
	return fit
}
