package catalog

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/pipe"
)

// Keeper changes a catalogue. Its first change locks out other writers, until Commit or Rollback. Between
// transactions it keeps in memory what it has read, and reads that again only if another writer has been at work.
// After an error, call Rollback.
type Keeper struct {
	store *Store
	model *correlate.Model
	tx    *transaction // nil between transactions
	*memory
	receipts receipts
}

// memory mirrors the catalogue as of one revision, with the changes of the open transaction.
type memory struct {
	revision int64
	names    names
	catalog  *correlate.Catalog
	objects  map[int64]*object
	byID     map[string]*object
	changed  map[int64]*object // those whose rows are out of date
	sites    map[int64]*measure.Station
	siteKeys map[*measure.Station]int64
	shelf    shelf
	watcher  watcher

	lastTracklet, lastChange int64
	lastNumber               int
	longest                  time.Duration // of any tracklet, which bounds the search for those that overlap one
	written                  bool          // the open transaction has changed something
}

// object is an object as the keeper holds it. Arc is nil once it has been merged or dissolved, and while it is shelved.
type object struct {
	correlate.Object
	id                     string
	standing               Standing
	mergedInto, lastChange int64
	arcChanged, shelved    bool
}

// NewKeeper gives a keeper of the store. The model must have the store's Forces.
func NewKeeper(store *Store, model *correlate.Model) *Keeper {
	return &Keeper{store: store, model: model, receipts: receipts{run: rand.Int64()}}
}

// change runs work inside the transaction, with the arcs of all objects in memory.
func (k *Keeper) change(work func() error) error {
	return k.changeSome(func() error {
		if err := k.fetchObjects(slices.Sorted(maps.Keys(k.objects))); err != nil {
			return err
		}
		return work()
	})
}

// changeSome runs work inside the transaction, which it begins if need be. Work must fetch the objects that it needs.
func (k *Keeper) changeSome(work func() error) error {
	if k.tx == nil {
		if err := k.begin(); err != nil {
			return k.store.fault(err)
		}
	}
	err := work()
	return k.store.fault(cmp.Or(k.shelf.err, err))
}

func (k *Keeper) begin() error {
	tx, err := k.store.lock()
	if err != nil {
		return err
	}
	k.tx = tx
	var version int
	var revision int64
	if err := tx.each(into(&version, &revision), "SELECT version, revision FROM catalog_meta"); err != nil {
		return err
	}
	if version != len(migrations()) {
		return fmt.Errorf("another program has brought the schema to version %d: %s", version, useNewer)
	}
	if k.memory != nil && k.revision == revision {
		return nil
	}
	return k.load(revision)
}

func (k *Keeper) load(revision int64) (err error) {
	k.memory = &memory{
		revision: revision, catalog: correlate.New(k.model), lastNumber: firstNumber - 1,
		objects: map[int64]*object{}, byID: map[string]*object{}, changed: map[int64]*object{},
		siteKeys: map[*measure.Station]int64{}, shelf: shelf{keeper: k, days: map[pipe.Time]*heldDay{}},
	}
	k.catalog.Shelf = &k.shelf
	if k.names, err = k.tx.names(); err != nil {
		return err
	}
	if err := k.addNames(); err != nil {
		return err
	}
	if k.sites, err = k.tx.sites(); err != nil {
		return err
	}
	err = k.tx.each(into(&k.longest, &k.lastTracklet, &k.lastChange), `SELECT longest,
		(SELECT coalesce(max(id), 0) FROM catalog_decisions), (SELECT coalesce(max(id), 0) FROM catalog_changes)
		FROM catalog_meta`)
	if err != nil {
		return err
	}
	if err := k.loadWatcher(); err != nil {
		return err
	}
	return k.shelveObjects()
}

// Commit makes all changes so far durable.
func (k *Keeper) Commit() error {
	if k.tx == nil {
		return nil
	}
	err := k.saveObjects()
	if err == nil {
		err = k.saveWatcher()
	}
	if err == nil && k.written {
		k.revision, k.written = k.revision+1, false
		err = k.tx.run("UPDATE catalog_meta SET revision = $1, longest = $2", k.revision, int64(k.longest))
	}
	if err != nil {
		return errors.Join(k.store.fault(err), k.Rollback())
	}
	err = k.tx.Commit()
	k.tx = nil
	if err != nil {
		k.memory = nil
	}
	return k.store.fault(err)
}

// Rollback drops all changes since the last Commit.
func (k *Keeper) Rollback() error {
	if k.tx == nil {
		return nil
	}
	err := k.tx.Rollback()
	k.tx, k.memory = nil, nil
	return k.store.fault(err)
}

// write runs a statement that changes the catalogue.
func (k *Keeper) write(query string, args ...any) error {
	k.written = true
	return k.tx.run(query, args...)
}

// saveObjects writes each changed object once, however many tracklets it has taken.
func (k *Keeper) saveObjects() error {
	if err := k.saveProspects(); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(k.changed)) {
		o := k.changed[key]
		err := k.write(`UPDATE catalog_objects SET standing = $2, merged_into = $3, last_change = $4, outline = $5,
			tracklets = (SELECT count(*) FROM catalog_decisions WHERE object = $1),
			last_tracklet = (SELECT id FROM catalog_decisions WHERE object = $1 ORDER BY epoch DESC, id DESC LIMIT 1)
			WHERE id = $1`, key, string(o.standing), orNull(o.mergedInto), o.lastChange, k.catalog.ObjectOutline(key))
		if err == nil && o.arcChanged {
			err = k.saveArc(o)
		}
		if err != nil {
			return err
		}
		o.arcChanged = false
	}
	clear(k.changed)
	return nil
}

func (k *Keeper) saveArc(o *object) error {
	if o.Arc == nil {
		return k.write("DELETE FROM catalog_arcs WHERE id = $1", o.Key)
	}
	return k.write("INSERT INTO catalog_arcs (id, arc) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET arc = excluded.arc",
		o.Key, o.Arc.Encode())
}

// orNull stores zero, which is no key, as NULL.
func orNull(key int64) sql.NullInt64 { return sql.NullInt64{Int64: key, Valid: key != 0} }

// onAllCores calls work for each number below count, and returns when all have ended.
func onAllCores(count int, work func(i int)) error {
	var next atomic.Int64
	var group sync.WaitGroup
	faults := make([]error, min(count, runtime.GOMAXPROCS(0)))
	for core := range faults {
		group.Go(func() {
			faults[core] = pipe.Guard(func() error {
				for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
					work(i)
				}
				return nil
			})
		})
	}
	group.Wait()
	return errors.Join(faults...)
}
