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
	Tracklets int
	Right     int // on its genuine object
	Split     int // on a duplicate of that
	Wrong     int // on any other
	Pending   int
}

func (t *tally) add(other tally) {
	t.Tracklets, t.Right, t.Split = t.Tracklets+other.Tracklets, t.Right+other.Right, t.Split+other.Split
	t.Wrong, t.Pending = t.Wrong+other.Wrong, t.Pending+other.Pending
}

// kind sums up the true objects of one kind that the radars have seen.
type kind struct {
	Name string
	tally
	Seen, Catalogued int
	// Linkable counts those with enough tracklets to start an object, and linked those of them that are catalogued.
	Linkable, linked int
}

func (k *kind) count(o *trueObject) {
	k.add(o.tally)
	k.Seen++
	if o.catalogued != nil {
		k.Catalogued++
	}
	if o.Tracklets >= correlate.Fewest {
		k.Linkable++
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
	FalseTracklets tally // false tracklets
	unknown        int   // tracklets that the truth lacks
}

func judge(r *Report) (*judgement, error) {
	j := &judgement{all: kind{Name: "all kinds"}}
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
		name := cmp.Or(o.Kind, "ordinary")
		if kinds[name] == nil {
			kinds[name] = &kind{Name: name}
			j.kinds = append(j.kinds, kinds[name])
		}
		kinds[name].count(o)
		j.all.count(o)
	}
	slices.SortStableFunc(j.kinds, func(a, b *kind) int { return cmp.Compare(b.Seen, a.Seen) })
	return j, nil
}

// credit counts a tracklet for its true object, and for its object in the catalogue.
func (j *judgement) credit(t tracklet) {
	if t.truth == nil {
		j.unknown++
		return
	}
	if o := t.truth.object; o != nil {
		o.Tracklets++
		if o.Tracklets == 1 {
			j.seen = append(j.seen, o)
		}
		o.seen = min(o.seen, t.last)
	} else {
		j.FalseTracklets.Tracklets++
	}
	if o := t.object; o != nil {
		o.known++
		o.byTrueObject[t.truth.object]++
	}
}

// wrong gives how many of an object's known tracklets are not its owner's.
func (o *object) wrong() int {
	if o.owner == nil {
		return o.known
	}
	return o.known - o.byTrueObject[o.owner]
}

// findOwner finds the true object that has most of the object's tracklets.
func (o *object) findOwner() {
	if o.known > 0 {
		o.verdict = spurious
	}
	for claimant, n := range o.byTrueObject {
		if claimant == nil || 2*n <= o.known {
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
	counts, truth := &j.FalseTracklets, t.truth.object
	if truth != nil {
		counts = &truth.tally
	}
	switch {
	case t.object == nil:
		counts.Pending++
	case truth == nil || t.object.owner != truth:
		counts.Wrong++
	case t.object.verdict == genuine:
		counts.Right++
	default:
		counts.Split++
	}
}
