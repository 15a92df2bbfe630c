package report

import (
	"cmp"
	"fmt"
	"slices"

	"orbpipe/ops/internal/astro/correlate"
)

// verdict is what an object of the catalogue is, in truth. It is empty where the truth has none of its tracklets.
type verdict string

const (
	genuine   verdict = "genuine"   // most of its tracklets are one true object's
	duplicate verdict = "duplicate" // the same, but another object has more of them
	spurious  verdict = "false"     // no true object has most of them
)

// tally counts a true object's tracklets by where they are.
type tally struct {
	tracklets int
	right     int // on its genuine object
	split     int // on a duplicate of that
	wrong     int // on any other
	pending   int
}

func (t *tally) add(other tally) {
	t.tracklets, t.right, t.split = t.tracklets+other.tracklets, t.right+other.right, t.split+other.split
	t.wrong, t.pending = t.wrong+other.wrong, t.pending+other.pending
}

// kind sums up the true objects of one kind that the radars have seen.
type kind struct {
	name string
	tally
	seen, catalogued int
	// linkable counts those with enough tracklets to start an object, and linked those of them that are catalogued.
	linkable, linked int
}

func (k *kind) count(o *trueObject) {
	k.add(o.tally)
	k.seen++
	if o.catalogued != nil {
		k.catalogued++
	}
	if o.tracklets >= correlate.Fewest {
		k.linkable++
		if o.catalogued != nil {
			k.linked++
		}
	}
}

// judgement is how a catalogue compares with the truth.
type judgement struct {
	seen           []*trueObject // in the order in which they were first seen
	kinds          []*kind
	all            kind
	falseTracklets tally // false tracklets
	unknown        int   // tracklets that the truth lacks
}

func judge(r *Report) (*judgement, error) {
	j := new(judgement)
	for _, t := range r.tracklets {
		j.credit(t)
	}
	if j.unknown > 0 && j.unknown == len(r.tracklets) {
		return nil, fmt.Errorf("--truth has none of the catalogue's %d tracklets, by tracklet_id, station and time",
			j.unknown)
	}
	for _, o := range r.objects {
		o.findOwner()
	}
	for _, o := range r.objects {
		if o.owner != nil && o.owner.catalogued == o {
			o.verdict = genuine
		}
	}
	for _, t := range r.tracklets {
		j.place(t)
	}
	kinds := map[string]*kind{}
	for _, o := range j.seen {
		name := cmp.Or(o.kind, "ordinary")
		if kinds[name] == nil {
			kinds[name] = &kind{name: name}
			j.kinds = append(j.kinds, kinds[name])
		}
		kinds[name].count(o)
		j.all.count(o)
	}
	slices.SortStableFunc(j.kinds, func(a, b *kind) int { return cmp.Compare(b.seen, a.seen) })
	return j, nil
}

// credit counts a tracklet for its true object, and for its object in the catalogue.
func (j *judgement) credit(t tracklet) {
	if t.truth == nil {
		j.unknown++
		return
	}
	if o := t.truth.object; o != nil {
		o.tracklets++
		if o.tracklets == 1 {
			j.seen = append(j.seen, o)
		}
		o.seen = min(o.seen, t.last)
	} else {
		j.falseTracklets.tracklets++
	}
	if o := t.object; o != nil {
		if o.byTrueObject == nil {
			o.byTrueObject = map[*trueObject]int{}
		}
		o.byTrueObject[t.truth.object]++
	}
}

// known gives how many of an object's tracklets the truth has.
func (o *object) known() (count int) {
	for _, n := range o.byTrueObject {
		count += n
	}
	return count
}

// wrong gives how many of those are not its owner's.
func (o *object) wrong() int {
	if o.owner == nil {
		return o.known()
	}
	return o.known() - o.byTrueObject[o.owner]
}

// findOwner finds the true object that has most of the object's tracklets.
func (o *object) findOwner() {
	known := o.known()
	if known > 0 {
		o.verdict = spurious
	}
	for claimant, n := range o.byTrueObject {
		if claimant == nil || 2*n <= known {
			continue
		}
		o.owner, o.verdict = claimant, duplicate
		if rival := claimant.catalogued; rival == nil || n > rival.byTrueObject[claimant] {
			claimant.catalogued = o
		}
	}
}

// place tallies a tracklet by where the catalogue has put it.
func (j *judgement) place(t tracklet) {
	if t.truth == nil {
		return
	}
	counts, truth := &j.falseTracklets, t.truth.object
	if truth != nil {
		counts = &truth.tally
	}
	switch {
	case t.object == nil:
		counts.pending++
	case truth == nil || t.object.owner != truth:
		counts.wrong++
	case t.object.verdict == genuine:
		counts.right++
	default:
		counts.split++
	}
}
