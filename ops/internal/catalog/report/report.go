// Package report sums up a catalogue as tables and as one HTML page, and judges it against the truth where that is known.
package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/catalog"
	"orbpipe/pipe"
)

// Report is what has been gathered from one catalogue.
type Report struct {
	name        string
	first, last pipe.Time // of the tracklets and changes; first is after last where there are none
	objects     []*object // of any standing, the oldest first
	byID        map[string]*object
	tracklets   []tracklet
	stations    []*station
	// births and ends are when objects became active, and ceased to be.
	births, ends []pipe.Time
	judgement    *judgement // nil without the truth
}

type object struct {
	*catalog.Object
	first   pipe.Time // of its tracklets, or Forever
	founded pipe.Time
	active  bool // as far as the history has been read
	samples []sample

	// The rest is known only with the truth.
	byTrueObject map[*trueObject]int // its tracklets by their true object; nil is the key of false ones
	known        int                 // how many of its tracklets the truth has
	owner        *trueObject         // the true object of most of them
	verdict      verdict
}

// sample is an object's orbit after one change. Without a true state near it, all but the sigma are NaN.
type sample struct {
	epoch                        pipe.Time
	sigma                        float64 // km
	positionError, velocityError float64 // km, km/s
	chiSquare                    float64 // of the whole state
}

type tracklet struct {
	last, decided pipe.Time
	object        *object       // nil while pending
	truth         *trueTracklet // nil where the truth lacks it
}

type station struct {
	*measure.Station // as its latest tracklet defined it
	Tracklets        int
	Pending          int
	residuals        [measure.Kinds][]residual
}

// residual sums up one tracklet's residuals of one kind, in the unit of the kind's column.
type residual struct {
	time             pipe.Time
	count, mean, rms float64
}

// Read gathers a report. Truth may be nil.
func Read(name string, view *catalog.View, truth *Truth, interrupted func() error) (*Report, error) {
	r := &Report{name: name, first: pipe.Forever, last: pipe.NoTime, byID: map[string]*object{}}
	everything := catalog.Selection{}
	err := view.Objects(everything, func(record *catalog.Object) error {
		o := &object{Object: record, first: pipe.Forever, founded: pipe.Forever, byTrueObject: map[*trueObject]int{}}
		r.objects, r.byID[o.ObjectID] = append(r.objects, o), o
		return interrupted()
	})
	if err != nil {
		return nil, err
	}
	stations := map[string]*station{}
	err = view.Tracklets(everything, func(t *catalog.Tracklet) error {
		if stations[t.Station.Name] == nil {
			stations[t.Station.Name] = new(station)
			r.stations = append(r.stations, stations[t.Station.Name])
		}
		stations[t.Station.Name].add(t)
		r.addTracklet(t, truth.find(t))
		return interrupted()
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.stations, func(a, b *station) int { return cmp.Compare(a.Name, b.Name) })
	if truth != nil {
		if r.judgement, err = judge(r); err != nil {
			return nil, err
		}
	}
	err = view.History(everything, func(c *catalog.Change) error {
		r.addChange(c)
		return interrupted()
	})
	for _, o := range r.objects {
		slices.SortStableFunc(o.samples, func(a, b sample) int { return cmp.Compare(a.epoch, b.epoch) })
	}
	return r, err
}

func (s *station) add(t *catalog.Tracklet) {
	s.Station = t.Station
	s.Tracklets++
	if t.ObjectID == "" {
		s.Pending++
	}
	for kind := range measure.Kinds {
		if k, unit := t.Fit.Kinds[kind], kind.ColumnUnit(); k.Count > 0 {
			s.residuals[kind] = append(s.residuals[kind],
				residual{t.First, float64(k.Count), k.Mean / unit, k.RMS / unit})
		}
	}
}

// pool gives the mean and RMS of all the residuals of some tracklets.
func pool(residuals []residual) (mean, rms float64) {
	var count, sum, squares float64
	for _, r := range residuals {
		count, sum, squares = count+r.count, sum+r.count*r.mean, squares+r.count*r.rms*r.rms
	}
	return sum / count, math.Sqrt(squares / count)
}

func (r *Report) addTracklet(t *catalog.Tracklet, truth *trueTracklet) {
	record := tracklet{last: t.Last, decided: max(t.Decided, t.Last), truth: truth}
	if t.ObjectID != "" {
		record.object = r.byID[t.ObjectID]
		record.object.first = min(record.object.first, t.First)
	}
	r.tracklets = append(r.tracklets, record)
	r.first, r.last = min(r.first, t.First), max(r.last, t.Last)
}

var inactive = []catalog.Standing{catalog.Lost, catalog.Decayed, catalog.Fragmented, catalog.Merged, catalog.Dissolved}

func (r *Report) addChange(c *catalog.Change) {
	o := r.byID[c.ObjectID]
	// Element sets can be weeks older than the first tracklet, which would leave the plots mostly empty.
	if c.Event != catalog.EventSeeded || len(r.tracklets) == 0 {
		r.first, r.last = min(r.first, c.Time), max(r.last, c.Time)
	}
	o.founded = min(o.founded, c.Time)
	active := !slices.Contains(inactive, catalog.Standing(c.Event))
	switch {
	case active && !o.active:
		r.births = append(r.births, c.Time)
	case !active && o.active:
		r.ends = append(r.ends, c.Time)
	}
	o.active = active
	if !active || !o.Standing.Exists() {
		return
	}
	s := sample{c.State.Epoch, c.Covariance.PositionSigma(), math.NaN(), math.NaN(), math.NaN()}
	if o.owner != nil && c.Event != catalog.EventSeeded { // a seed is not the catalogue's work
		s.measure(o.owner, &c.Orbit)
	}
	// Several tracklets that are taken at once give several orbits of one epoch, of which the last is kept.
	if n := len(o.samples); n > 0 && o.samples[n-1].epoch == s.epoch {
		o.samples = o.samples[:n-1]
	}
	o.samples = append(o.samples, s)
}

// existing gives the objects that have not been merged or dissolved.
func (r *Report) existing() []*object {
	return slices.DeleteFunc(slices.Clone(r.objects), func(o *object) bool { return !o.Standing.Exists() })
}

// judged gives an object's latest orbit whose error is known, or one of NaNs.
func (o *object) judged() sample {
	for _, s := range slices.Backward(o.samples) {
		if !math.IsNaN(s.positionError) {
			return s
		}
	}
	return sample{pipe.NoTime, math.NaN(), math.NaN(), math.NaN(), math.NaN()}
}

// spread is a set of values, sorted and without NaNs.
type spread []float64

func spreadOf(values []float64) spread {
	values = slices.DeleteFunc(values, math.IsNaN)
	slices.Sort(values)
	return values
}

func (s spread) quantile(p float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return stat.Quantile(p, stat.Empirical, s, nil)
}
