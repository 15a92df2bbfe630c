package estimate

import (
	"slices"
	"sync"

	"orbpipe/pipe"
)

// RecentPaths keeps the paths of a model's latest forecasts. In a train or a cloud, each object is predicted to all of
// its neighbours' tracklets, and this lets it be integrated once. No result depends on it. The zero value is ready.
type RecentPaths struct {
	mutex sync.Mutex
	idle  []*path // the one that was used last comes last
}

const (
	// recentPaths is more than the objects that a radar sees of several trains at a time.
	recentPaths = 160
	// recentSteps is how many of its last steps each keeps: about three revolutions, in 200 kB.
	recentSteps = 72
)

// origin is all that the path of a model depends on.
type origin struct {
	epoch              pipe.Time
	from               Vector
	retrograde, coarse bool
}

// take gives the path from an origin if it is kept, and else another whose memory may be used.
func (r *RecentPaths) take(wanted origin) (p *path, found bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at := slices.IndexFunc(r.idle, func(p *path) bool { return p.origin == wanted })
	if at < 0 && len(r.idle) < recentPaths {
		return new(path), false
	}
	found, at = at >= 0, max(at, 0)
	p = r.idle[at]
	r.idle = slices.Delete(r.idle, at, at+1)
	return p, found
}

func (r *RecentPaths) keep(p *path) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.idle = append(r.idle, p)
}
