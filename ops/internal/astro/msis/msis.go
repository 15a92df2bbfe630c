// Package msis is the NRLMSISE-00 atmosphere: its total mass density for drag, with anomalous oxygen and the history
// of the 3-hourly ap. The equations are those of Hedin (JGR 92, 1987; JGR 96, 1991) and of Picone, Hedin, Drob and
// Aikin (JGR 107, 2002).
//
// The work is split three ways. What depends on the date and the indices is done once for each three hours
// (variation.go). A place and a time of day then give one list of functions, which all quantities share (basis.go).
// A height needs only the barometric law (column.go, density.go).
package msis

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/spaceweather"
	"orbpipe/pipe"
)

const (
	// topHeight is where the air ends, in km. There, drag moves a usual satellite by a decimetre in a day.
	topHeight = 2500
	// An interval runs from the middle of one 3-hourly ap to that of the next, so that the indices do not jump.
	intervalLength = pipe.Time(3 * time.Hour)
	// cachedIntervals cover 64 days, in 10 MB. It is a power of two.
	cachedIntervals = 512
)

// Atmosphere is NRLMSISE-00 under a table of indices. It implements force.Atmosphere.
type Atmosphere struct {
	indices *spaceweather.Table
	cache   [cachedIntervals]atomic.Pointer[datedInterval]
}

type datedInterval struct {
	*interval
	start     pipe.Time
	timeOfDay float64 // at the start, in radians
}

// sites recycles their memory, which the vector code of a dot product keeps off the stack.
var sites = sync.Pool{New: func() any { return new(site) }}

// New gives the atmosphere under these indices. It does no work until a density is asked for.
func New(indices *spaceweather.Table) *Atmosphere { return &Atmosphere{indices: indices} }

// Weather implements force.Atmosphere.
func (a *Atmosphere) Weather(t pipe.Time) force.Weather { return a.indices.Weather(t) }

// Density implements force.Atmosphere.
func (a *Atmosphere) Density(at force.Place) (density, scaleHeight float64) {
	if !(at.Height <= topHeight) {
		return 0, math.Inf(1)
	}
	in := a.intervalAt(at.Time)
	since, height := float64(at.Time-in.start), max(at.Height, floorHeight)
	// The ellipsoid's normal, to a second of arc.
	const eccentricitySquared = earth.Flattening * (2 - earth.Flattening)
	up := at.Position
	up.Z *= (earth.EquatorialRadius + height) / (earth.EquatorialRadius*(1-eccentricitySquared) + height)
	up = up.Unit()
	s := sites.Get().(*site)
	defer sites.Put(s)
	s.set(up.X, up.Y, up.Z, in.timeOfDay+since*(1e-9*perSecond))
	density, scaleHeight = in.density(s, height, since*(1/float64(intervalLength)))
	if at.Height < floorHeight {
		// Only the trial orbits of a fit come this low. One scale height leads to the density at the ground.
		scaleHeight = 7.3
		density *= math.Exp((floorHeight - max(at.Height, 0)) / scaleHeight)
	}
	return density, scaleHeight
}

func (a *Atmosphere) intervalAt(t pipe.Time) *datedInterval {
	start := t - ((t-intervalLength/2)%intervalLength+intervalLength)%intervalLength
	slot := &a.cache[(start-intervalLength/2)/intervalLength&(cachedIntervals-1)]
	in := slot.Load()
	if in == nil || in.start != start {
		from, to := conditionsAt(a.indices, start), conditionsAt(a.indices, start+intervalLength)
		in = &datedInterval{newInterval(&from, &to), start, 2 * math.Pi * shareOfDay(start.UTC())}
		slot.Store(in)
	}
	return in
}

func shareOfDay(utc time.Time) float64 { return utc.Sub(utc.Truncate(24*time.Hour)).Hours() / 24 }

// conditionsAt takes what is given for a whole day, the date too, to hold at its noon.
func conditionsAt(indices *spaceweather.Table, t pipe.Time) conditions {
	utc := t.UTC()
	c := conditions{day: float64(utc.YearDay()) + shareOfDay(utc) - 0.5}
	c.flux, _ = indices.Flux(t.Add(-24 * time.Hour))
	_, c.meanFlux = indices.Flux(t)
	// The model is a parabola in the daily flux, which turns down beyond this.
	const greatestExcess = 150
	c.flux = min(c.flux, c.meanFlux+greatestExcess)
	var history [20]float64
	indices.ApHistory(t, history[:])
	copy(c.ap[:4], history[:])
	for i, ap := range history[4:] {
		c.ap[4+i/8] += ap / 8
	}
	return c
}
