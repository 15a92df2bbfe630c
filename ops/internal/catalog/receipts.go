package catalog

import (
	"errors"
	"fmt"
	"hash/fnv"
)

// keptReceipts bounds the table. It is far above what is ingested between a run's death and its restart.
const keptReceipts = 1_000_000

// A receipt is the decision that was given for an arrival. The catalogue commits before its output is safe, so a run
// that dies in between leaves tracklets whose decisions nobody has seen. The run that repeats it gives their receipts.
//
// An input with an ID is known by that. For other inputs, the run deletes its receipts once their rows are safe.
type receipts struct {
	run   int64 // tells this keeper's receipts from others'
	first int64 // the lowest id of those that Delivered is to delete, or zero
}

// Issue stores receipts for what Ingest gave, which must be the whole input if that has an ID. A duplicate that has a
// receipt from an earlier reading of the input is first set to the decision of that time.
func (k *Keeper) Issue(input string, records []Tracklet) error {
	return k.changeSome(func() error {
		var last int64
		if err := k.tx.each(into(&last), "SELECT coalesce(max(id), 0) FROM catalog_receipts"); err != nil {
			return err
		}
		var run int64 // zero for an input with an ID
		if input == "" {
			run = k.receipts.run
			if k.receipts.first == 0 || last < k.receipts.first {
				k.receipts.first = last + 1
			}
		}
		for i := range records {
			r, hash := &records[i], fnv.New64a()
			hash.Write(fmt.Appendf(nil, "%q %q %q %d %d", input, r.Station.Name, r.ID, int64(r.Last), r.Detections))
			digest := int64(hash.Sum64())
			if err := k.redeem(r, digest, last); err != nil {
				return err
			}
			err := k.tx.run("INSERT INTO catalog_receipts VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
				last+1+int64(i), run, r.First, digest, r.ObjectID, string(r.Decision), r.Reason, r.Fit.Used, r.Fit.RMS)
			if err != nil {
				return err
			}
		}
		return k.tx.run("DELETE FROM catalog_receipts WHERE id <= $1", last-keptReceipts)
	})
}

// redeem sets a duplicate to its oldest receipt up to an id, if it has one, and deletes that.
func (k *Keeper) redeem(r *Tracklet, digest, last int64) error {
	if r.Decision != Duplicate {
		return nil
	}
	var id int64
	err := k.tx.each(into(&id, &r.ObjectID, &r.Decision, &r.Reason, &r.Fit.Used, &r.Fit.RMS),
		`SELECT id, object_id, decision, reason, used, rms FROM catalog_receipts
		WHERE first_time = $1 AND digest = $2 AND id <= $3 AND run <> $4 ORDER BY id LIMIT 1`,
		r.First, digest, last, k.receipts.run)
	if err != nil || id == 0 {
		return err
	}
	return k.tx.run("DELETE FROM catalog_receipts WHERE id = $1", id)
}

// Delivered says that the rows of all that was issued are safe, so that the same tracklets are duplicates from here on.
// It must follow a Commit or a Rollback.
func (k *Keeper) Delivered() error {
	if k.receipts.first == 0 || k.tx != nil {
		return nil
	}
	tx, err := k.store.lock()
	if err != nil {
		return k.store.fault(err)
	}
	err = tx.run("DELETE FROM catalog_receipts WHERE id >= $1 AND run = $2", k.receipts.first, k.receipts.run)
	if err != nil {
		return k.store.fault(errors.Join(err, tx.Rollback()))
	}
	k.receipts.first = 0
	return k.store.fault(tx.Commit())
}
