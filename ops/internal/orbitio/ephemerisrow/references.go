package ephemerisrow

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/ephemeris"
	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// How far from its epoch a lone orbit and an element set still serve as a reference.
const orbitReach, setReach = 3 * 24 * time.Hour, 14 * 24 * time.Hour

// References holds what some files know of objects' orbits, in any form: ephemerides, lone orbits and element sets.
// It is safe for concurrent use.
type References struct {
	forces  forceflags.Forces
	objects map[string]*reference
}

// reference is one object's. Its orbits and sets are in time order.
type reference struct {
	mutex  sync.Mutex // its ephemerides remember their last call
	table  *ephemeris.Table
	orbits []orbitrow.Orbit
	sets   []*Row
}

// Key is the same for the ids of one object, such as 00005 and 5.
func Key(id string) string { return strings.TrimLeft(id, "0") }

// ReadReferences reads files of orbit rows or element sets.
func ReadReferences(paths []string, forces forceflags.Forces, warn func(message string)) (*References, error) {
	r := &References{forces: forces, objects: map[string]*reference{}}
	var trajectories Trajectories
	var rows *Reader
	var samples *orbitrow.Reader
	open := func(schema pipe.Schema) (err error) {
		if rows = nil; schema.Index("mean_motion") >= 0 {
			rows, err = NewReader(schema, forces, Options{})
		} else {
			samples, err = NewSampleReader(schema, forces.Earth, forces.Parameters...)
		}
		return err
	}
	each := func(row pipe.Row, stamp pipe.Stamp) (err error) {
		read := new(Row)
		if rows != nil {
			read, err = rows.Read(row, stamp.Place)
		} else {
			read.Initial, err = samples.Read(row, stamp.Place)
		}
		if err == nil {
			r.add(read, &trajectories)
		}
		return err
	}
	for _, path := range paths {
		if err := input.EachRow(path, formats.Origin{Warn: warn}, open, each); err != nil {
			return nil, err
		}
	}
	if len(r.objects) == 0 {
		return nil, errors.New(paths[0] + " has no orbit")
	}
	for id, o := range r.objects {
		if t := trajectories.Find(Name{ObjectID: id}); t != nil {
			o.table = t.Table(warn)
		}
		slices.SortStableFunc(o.orbits, func(a, b orbitrow.Orbit) int { return cmp.Compare(a.State.Epoch, b.State.Epoch) })
		slices.SortStableFunc(o.sets, func(a, b *Row) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	return r, nil
}

func (r *References) add(row *Row, trajectories *Trajectories) {
	o := row.Initial
	if o.Status == orbitrow.Failed {
		return
	}
	o.ObjectID, o.TrackletID = Key(o.ObjectID), ""
	own := r.objects[o.ObjectID]
	if own == nil {
		own = new(reference)
		r.objects[o.ObjectID] = own
	}
	if row.Set != nil {
		own.sets = append(own.sets, row)
		return
	}
	trajectories.Add(&o, 0)
	if o.Status == orbitrow.OK && !math.IsNaN(o.State.Velocity.X) {
		own.orbits = append(own.orbits, o)
	}
}

// Only gives the id of the one object, if there is just one.
func (r *References) Only() (id string, ok bool) {
	for id := range r.objects {
		return id, len(r.objects) == 1
	}
	return "", false
}

// A Lookup gives an object's state at a time, with a covariance that is zero where none is stated.
type Lookup func(t pipe.Time) (state orbit.State, covariance vec.M6, ok bool)

// Use lends an object's lookup to a function, if there is such an object.
func (r *References) Use(id string, use func(Lookup)) {
	if own := r.objects[Key(id)]; own != nil {
		own.mutex.Lock()
		defer own.mutex.Unlock()
		use(r.lookup(own))
	}
}

// lookup interpolates where it can. Otherwise it propagates the nearest orbit, or else the nearest element set.
func (r *References) lookup(own *reference) Lookup {
	var propagated *Row // the latest orbit that served, whose integration goes on
	return func(t pipe.Time) (orbit.State, vec.M6, bool) {
		if own.table != nil {
			if state, covariance, ok := trusted(own.table, t); ok {
				return state, covariance, true
			}
		}
		if i := nearest(own.orbits, t, orbitReach, func(o orbitrow.Orbit) pipe.Time { return o.State.Epoch }); i >= 0 {
			if o := own.orbits[i]; propagated == nil || propagated.Initial.State.Epoch != o.State.Epoch {
				// One without a covariance may be exact at its epoch, but the forces are not.
				o.Covariance = cmp.Or(o.Covariance, nearlyExact())
				propagated = OfOrbit(o, r.forces, Options{Covariance: true})
			}
			return trusted(propagated, t)
		}
		if i := nearest(own.sets, t, setReach, (*Row).rank); i >= 0 {
			return r.ofSet(own.sets[i], t)
		}
		return orbit.State{}, vec.M6{}, false
	}
}

// nearlyExact gives a covariance of a millimetre and a micrometre a second.
func nearlyExact() *estimate.Covariance {
	c := new(estimate.Covariance)
	for i := range 3 {
		c.State[i][i], c.State[3+i][3+i] = 1e-12, 1e-18
	}
	return c
}

func trusted(e ephemeris.Ephemeris, t pipe.Time) (state orbit.State, covariance vec.M6, ok bool) {
	state, err := e.At(t)
	if err != nil || e.Doubt(t) != nil {
		return state, covariance, false
	}
	if c := e.Covariance(t); c != nil {
		covariance = c.State
	}
	return state, covariance, true
}

func (r *References) ofSet(set *Row, t pipe.Time) (state orbit.State, covariance vec.M6, ok bool) {
	prior, err := set.Prior(&estimate.Model{Force: r.forces.Model}, t, PriorFlags{})
	if err != nil {
		return state, covariance, false
	}
	state, err = prior.State()
	c, singular := prior.Covariance()
	return state, c.State, cmp.Or(err, singular) == nil
}

// nearest gives the place of the row whose time is nearest to t, or −1 if none is within reach.
func nearest[T any](rows []T, t pipe.Time, reach time.Duration, timeOf func(T) pipe.Time) int {
	i, _ := slices.BinarySearchFunc(rows, t, func(row T, t pipe.Time) int { return cmp.Compare(timeOf(row), t) })
	if i == len(rows) || i > 0 && t.Sub(timeOf(rows[i-1])) < timeOf(rows[i]).Sub(t) {
		i--
	}
	if i < 0 || t.Sub(timeOf(rows[i])).Abs() > reach {
		return -1
	}
	return i
}
