package catalog

import (
	"database/sql"
	"slices"
	"time"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/tuning"
	"orbpipe/ops/internal/orbitio/eventrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

// A new object is traced back when it is founded, and again when it has matured. Where it has left an older one, that
// is stored as a parting. Several partings from one parent at one time are a break-up.

// parting is when a piece left a parent.
type parting struct {
	piece, parent int64
	correlate.Span
}

// trace seeks the parent of a new object, and marks that as fragmented if it has gone.
func (k *Keeper) trace(piece *object, now pipe.Time) error {
	var first pipe.Time
	var traced int
	err := k.tx.each(into(&first, &traced), `SELECT (SELECT min(epoch) FROM catalog_decisions WHERE object = $1),
		(SELECT count(breakup) FROM catalog_pieces WHERE id = $1)`, piece.Key)
	if err != nil || traced > 0 {
		return err
	}
	parent, err := k.joinBreakup(piece.Key, first)
	if err == nil && parent == nil {
		parent, err = k.findBreakup(piece.Key, first)
	}
	if err != nil || parent == nil || parent.standing == Fragmented {
		return err
	}
	if err := k.fetchObjects([]int64{parent.Key}); err != nil || parent.Arc.Estimate.Epoch > first {
		return err
	}
	// The parent has not been seen through all the passes of this piece.
	k.catalog.Fragment(parent.Key)
	parent.standing, parent.Fragmented = Fragmented, true
	return k.recordEstimate(parent, &parent.Arc.Estimate, cause{time: now, event: Event(Fragmented)})
}

// joinBreakup adds a piece, first seen at a time, to the known break-up that it came from. It gives the parent, or nil.
func (k *Keeper) joinBreakup(piece int64, first pipe.Time) (*object, error) {
	const slack = time.Minute
	breakups, err := k.partings(`SELECT 0, object, start_time, end_time FROM catalog_events
		WHERE event = 'breakup' AND start_time BETWEEN $1 AND $2 ORDER BY start_time, object`,
		first.Add(-correlate.LongestGap), first)
	if err != nil {
		return nil, err
	}
	for _, b := range breakups {
		p := parting{piece, b.parent, correlate.Span{Start: b.Start.Add(-slack), End: b.End.Add(slack)}}
		if met, err := k.narrow(&p, p.Start); err != nil {
			return nil, err
		} else if met {
			return k.objects[b.parent], k.savePiece(p, &b.Start)
		}
	}
	return nil, nil
}

// findBreakup seeks the parent of a piece that was first seen at a time. It gives that if a break-up is now certain.
func (k *Keeper) findBreakup(piece int64, first pipe.Time) (*object, error) {
	const samePass = 20 * time.Minute
	for _, key := range k.catalog.Parents(piece, first) {
		during := correlate.Span{Start: first.Add(-correlate.Horizon), End: first}
		if !k.objects[key].Seeded {
			known := pipe.Forever
			err := k.tx.each(into(&known), "SELECT epoch FROM catalog_decisions WHERE object = $1 ORDER BY epoch LIMIT 1 OFFSET $2",
				key, correlate.Established-1)
			if err != nil {
				return nil, err
			}
			during.Start = max(during.Start, known)
		}
		p := parting{piece, key, during}
		if met, err := k.narrow(&p, first.Add(-samePass)); err != nil {
			return nil, err
		} else if met {
			return k.countPieces(p)
		}
	}
	return nil, nil
}

// narrow tells whether a piece met its parent within their span, and narrows that. It takes the parent's orbit as it was
// fitted up to a time, since later tracklets may be of pieces.
func (k *Keeper) narrow(p *parting, until pipe.Time) (met bool, err error) {
	if !k.objects[p.parent].standing.Exists() || p.End <= p.Start {
		return false, nil
	}
	var stored *orbitrow.Orbit
	err = k.tx.each(func(rows *sql.Rows) error {
		stored = new(orbitrow.Orbit)
		return k.names.scanOrbit(rows, stored)
	}, "SELECT "+k.names.orbitColumns()+` FROM catalog_changes h WHERE object = $1 AND (epoch <= $2 OR event = 'seeded')
		AND event NOT IN ('maintained', 'lost', 'decayed') ORDER BY id DESC LIMIT 1`, p.parent, until)
	if err != nil || stored == nil {
		return false, err
	}
	var values parameter.Values
	var ids, places []int
	for id, declared := range k.names.parameters {
		ids, places = append(ids, id), append(places, k.model.Force.Parameters.Index(declared.Name))
		values[places[id]] = stored.Parameters[id]
	}
	covariance, err := unpackCovariance(packCovariance(stored.Covariance, ids), places, stored.Covariance.NoiseLevel)
	if err != nil {
		return false, err
	}
	if before, unusable := k.model.Prior(stored.State, values, covariance); unusable == nil {
		p.Span, met = k.catalog.Parting(&before, p.piece, p.Span)
	}
	return met, nil
}

// countPieces stores a parting. If enough others share a time with it, it stores their break-up and gives the parent.
func (k *Keeper) countPieces(p parting) (*object, error) {
	if err := k.savePiece(p, nil); err != nil {
		return nil, err
	}
	all, err := k.partings(`SELECT p.id, parent, start_time, end_time FROM catalog_pieces p
		WHERE parent = $1 AND start_time <= $3 AND end_time >= $2 ORDER BY p.id`, p.parent, p.Start, p.End)
	all = slices.DeleteFunc(all, func(q parting) bool { return !k.objects[q.piece].standing.Exists() })
	pieces, shared := mostAtOnce(all)
	if err != nil || len(pieces) < tuning.FewestPieces {
		return nil, err
	}
	// Pieces pass their parent's orbit again with each revolution, so a break-up at about this time is the same one.
	const about = 12 * time.Hour
	start := pipe.NoTime
	err = k.tx.each(into(&start), `SELECT start_time FROM catalog_events
		WHERE object = $1 AND event = 'breakup' AND start_time <= $3 AND end_time >= $2`,
		p.parent, shared.Start.Add(-about), shared.End.Add(about))
	if err == nil && start == pipe.NoTime {
		e := eventrow.Between("", eventrow.Breakup, shared.Start, shared.End)
		start, err = e.Start, k.saveIncident(p.parent, e, Settled)
	}
	for i := 0; err == nil && i < len(pieces); i++ {
		err = k.savePiece(pieces[i], &start)
	}
	return k.objects[p.parent], err
}

// mostAtOnce gives the largest group of partings that share a time, and the span that they share.
func mostAtOnce(all []parting) (most []parting, shared correlate.Span) {
	for _, p := range all {
		group := slices.DeleteFunc(slices.Clone(all), func(q parting) bool { return q.Start > p.Start || q.End < p.Start })
		if len(group) > len(most) {
			most, shared = group, p.Span
		}
	}
	for _, p := range most {
		shared.End = min(shared.End, p.End)
	}
	return most, shared
}

// savePiece stores a parting, with the start of its break-up unless that is nil.
func (k *Keeper) savePiece(p parting, breakup *pipe.Time) error {
	return k.write(`INSERT INTO catalog_pieces VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET parent = $2, start_time = $3, end_time = $4, breakup = $5`,
		p.piece, p.parent, p.Start, p.End, breakup)
}

func (k *Keeper) partings(query string, args ...any) (found []parting, err error) {
	err = k.tx.each(func(rows *sql.Rows) error {
		var p parting
		err := rows.Scan(&p.piece, &p.parent, &p.Start, &p.End)
		found = append(found, p)
		return err
	}, query, args...)
	return found, err
}
