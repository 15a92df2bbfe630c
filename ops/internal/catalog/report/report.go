// Package report sums up a catalogue as tables and as one HTML page, and judges it against the truth where that is known.
package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/catalog"
	"orbpipe/pipe"
)

// Options say what to report on.
type Options struct {
	Name   string
	Forces force.Model
	// Truth may be nil.
	Truth *Truth
	// At is the report's time. With pipe.NoTime it is that of the newest tracklet or change.
	At pipe.Time
	// Live says that At is the present. A station's clock may be ahead of that, and the report then goes as far.
	Live bool
	// Since gives the start of the report's span from its end.
	Since func(end pipe.Time) pipe.Time
	// Silence is how long a station may go without a tracklet.
	Silence time.Duration
	Limits  catalog.Limits
}

// Report is what has been gathered from one catalogue.
type Report struct {
	Options
	first, last pipe.Time // the span; first is after last where the catalogue is empty
	objects     []*object // of any standing, the oldest first
	byID        map[string]*object
	tracklets   []tracklet
	stations    []*station // those with a fault first
	incidents   []*catalog.Incident
	// births and ends are when objects became active, and ceased to be.
	births, ends []pipe.Time
	judgement    *judgement // nil without the truth
	// Approaches is nil unless the caller sets it.
	Approaches *Approaches
}

type object struct {
	*catalog.Object
	first   pipe.Time // of its tracklets, or Forever
	founded pipe.Time
	ended   pipe.Time // when it last ceased to be active
	sigma   float64   // km, at the report's time, as catalog.View.Sigmas has it
	active  bool      // as far as the history has been read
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

// Read gathers a report. Any goroutine may call interrupted.
func Read(view *catalog.View, options Options, interrupted func() error) (*Report, error) {
	r := &Report{Options: options, first: pipe.Forever, last: pipe.NoTime, byID: map[string]*object{}}
	for _, read := range [...]func(*catalog.View, func() error) error{
		r.readObjects, r.readTracklets, r.readHistory, r.readPresent,
	} {
		if err := read(view, interrupted); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// Time gives the report's time, or pipe.NoTime for an empty catalogue.
func (r *Report) Time() pipe.Time { return r.last }

func (r *Report) readObjects(view *catalog.View, interrupted func() error) error {
	return view.Objects(catalog.Selection{}, func(record *catalog.Object) error {
		o := &object{Object: record, first: pipe.Forever, founded: pipe.Forever, byTrueObject: map[*trueObject]int{}}
		r.objects, r.byID[o.ObjectID] = append(r.objects, o), o
		return interrupted()
	})
}

// readTracklets also sets the report's time, from which the start of its span follows.
func (r *Report) readTracklets(view *catalog.View, interrupted func() error) error {
	healths, err := view.Stations(r.At, r.Silence)
	if err != nil {
		return err
	}
	stations := map[string]*station{}
	for _, health := range healths {
		stations[health.Name] = newStation(health)
		r.stations, r.last = append(r.stations, stations[health.Name]), max(r.last, health.Last)
	}
	slices.SortStableFunc(r.stations, func(a, b *station) int { return cmp.Compare(a.rank(), b.rank()) })
	if r.At != pipe.NoTime && r.At < r.last && !r.Live {
		return pipe.Usagef("--at cannot be before the newest tracklet, of %s", r.last)
	}
	r.last = max(r.last, r.At)
	if r.At == pipe.NoTime {
		// Maintenance may have gone past the data.
		changed, err := view.LastChange()
		if r.last = max(r.last, changed); err != nil {
			return err
		}
	}
	since := r.Since(r.last)
	if r.last != pipe.NoTime && since >= r.last {
		return pipe.Usagef("--since must be before the report's time, %s", r.last)
	}
	err = view.Tracklets(catalog.Selection{}, func(t *catalog.Tracklet) error {
		stations[t.Station.Name].add(t, since, r.Silence)
		r.addTracklet(t, r.Truth.find(t))
		return interrupted()
	})
	if err == nil && r.Truth != nil {
		r.judgement, err = judge(r)
	}
	return err
}

func (r *Report) readHistory(view *catalog.View, interrupted func() error) error {
	err := view.History(catalog.Selection{}, func(c *catalog.Change) error {
		r.addChange(c)
		return interrupted()
	})
	for _, o := range r.objects {
		slices.SortStableFunc(o.samples, func(a, b sample) int { return cmp.Compare(a.epoch, b.epoch) })
	}
	r.first = max(r.first, r.Since(r.last))
	return err
}

// readPresent takes the incidents that reach into the span, and each object's uncertainty at its end.
func (r *Report) readPresent(view *catalog.View, interrupted func() error) error {
	records := make([]*catalog.Object, len(r.objects))
	for i, o := range r.objects {
		records[i] = o.Object
	}
	sigmas, err := view.Sigmas(records, r.Forces, r.last, interrupted)
	if err != nil {
		return err
	}
	for i, o := range r.objects {
		o.sigma = sigmas[i]
	}
	return view.Incidents(catalog.Selection{}, func(e *catalog.Incident) error {
		if e.End >= r.first {
			r.incidents = append(r.incidents, e)
		}
		return nil
	})
}

func (r *Report) addTracklet(t *catalog.Tracklet, truth *trueTracklet) {
	record := tracklet{last: t.Last, decided: max(t.Decided, t.Last), truth: truth}
	if t.ObjectID != "" {
		record.object = r.byID[t.ObjectID]
		record.object.first = min(record.object.first, t.First)
	}
	r.tracklets = append(r.tracklets, record)
	r.first = min(r.first, t.First)
}

var inactive = []catalog.Standing{catalog.Lost, catalog.Decayed, catalog.Fragmented, catalog.Merged, catalog.Dissolved}

func (r *Report) addChange(c *catalog.Change) {
	o := r.byID[c.ObjectID]
	// Element sets can be weeks older than the first tracklet, which would leave the plots mostly empty.
	if c.Event != catalog.EventSeeded || len(r.tracklets) == 0 {
		r.first = min(r.first, c.Time)
	}
	o.founded = min(o.founded, c.Time)
	active := !slices.Contains(inactive, catalog.Standing(c.Event))
	switch {
	case active && !o.active:
		r.births = append(r.births, c.Time)
	case !active && o.active:
		r.ends, o.ended = append(r.ends, c.Time), c.Time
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

// recent gives an object's samples within the report's span.
func (r *Report) recent(o *object) []sample {
	byEpoch := func(s sample, t pipe.Time) int { return cmp.Compare(s.epoch, t) }
	first, _ := slices.BinarySearchFunc(o.samples, r.first, byEpoch)
	return o.samples[first:]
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
