package correlate

import (
	"maps"
	"slices"
	"testing"
)

// cupboard is a Shelf with what an earlier run has left.
type cupboard struct {
	run     *ledger
	objects map[int64]*Object
	pending map[int64]*Tracklet
	fetched int
}

func (c *cupboard) FetchObjects(keys []int64) {
	for _, key := range keys {
		c.run.Put(Object{Key: key, Arc: c.objects[key].Arc})
	}
	c.fetched += len(keys)
}

func (c *cupboard) FetchPending(keys []int64) {
	for _, key := range keys {
		c.run.Hold(c.pending[key])
	}
	c.fetched += len(keys)
}

// restart shelves all that the last run knew.
func (c *cupboard) restart(s *scene) {
	last := c.run
	c.run = &ledger{New(s.Model), last.owners}
	c.run.Shelf, c.run.LastKey = c, last.LastKey
	maps.Copy(c.objects, last.objects)
	maps.Copy(c.pending, last.pending)
	for key := range c.objects {
		c.run.ShelveObject(key, last.ObjectOutline(key))
	}
	for key, t := range c.pending {
		if last.owners[key] == 0 {
			c.run.ShelvePending(key, t.Outline())
		}
	}
}

func TestARunFetchesOnlyWhatIsNearItsTracklet(t *testing.T) {
	s := newScene(t)
	const objects = 8
	var tracklets []*Tracklet
	for i := range objects {
		path := s.path(s.circling(900, 0.002, float64(30+20*i)), 0.02)
		tracklets = append(append(tracklets, s.see(path, hours(0.8), 1)), s.tracklets(path, 0, 1.7, 3.5, 5.2)...)
	}
	slices.SortFunc(tracklets, byEpoch)
	split := cupboard{run: s.ledger(), objects: map[int64]*Object{}, pending: map[int64]*Tracklet{}}
	whole := s.ledger()
	for _, t := range tracklets {
		whole.add(new(*t))
		split.restart(s)
		split.run.add(t)
	}
	if len(whole.pending) > 0 || len(whole.objects) != objects || !maps.Equal(split.run.owners, whole.owners) {
		t.Errorf("the owners are %v in one run, and %v in many", whole.owners, split.run.owners)
	}
	if split.fetched > 2*len(tracklets) {
		t.Errorf("%d runs have fetched %d times", len(tracklets), split.fetched)
	}
}
