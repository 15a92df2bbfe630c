package catalog

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/catalog/postgrestest"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/pipe"
)

func impatient() error { return pipe.ErrInterrupted }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onBoth runs a test on a new SQLite file, and on a new PostgreSQL server.
func onBoth(t *testing.T, test func(*testing.T, Flags)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, Flags{filepath.Join(t.TempDir(), "a file? #1%.db")}) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, Flags{postgrestest.Start(t)}) })
}

func usualForces(t *testing.T) forceflags.Settings {
	t.Helper()
	forces, err := forceflags.Default().Settings()
	must(t, err)
	return forces
}

func newKeeper(t *testing.T, target Flags) *Keeper {
	t.Helper()
	store, err := target.Create(impatient, usualForces(t))
	must(t, err)
	stored, err := store.Forces()
	must(t, err)
	forces, err := stored.Forces(earth.NewOrientation(earth.EmbeddedEOP()), nil)
	must(t, err)
	model := correlate.NewModel(forces.Model)
	k := NewKeeper(store, model)
	t.Cleanup(func() { must(t, k.Rollback()); must(t, store.Close()) })
	return k
}

// ingest gives the decision on a tracklet of one detection, which depends on the id's first letter.
func ingest(k *Keeper, id string) (correlate.Decision, error) {
	d := measure.Detection{Time: 1675987200e9, Values: measure.Absent()}
	d.Values[measure.Range], d.Values[measure.Azimuth], d.Values[measure.Elevation] = 900+float64(id[0]), 1, 1
	records, err := k.Ingest([]Arrival{{id, measure.NewStation("radar", earth.Geodetic{}), []measure.Detection{d}}})
	return records[0].Decision, err
}

func wantIDs(t *testing.T, store *Store, want ...string) {
	t.Helper()
	var got []string
	must(t, store.View(func(v *View) error {
		return v.Tracklets(Selection{}, func(r *Tracklet) error {
			got = append(got, r.ID)
			return nil
		})
	}))
	if !slices.Equal(got, want) {
		t.Errorf("the catalogue has %q, not %q", got, want)
	}
}

func TestReceiptsAreGivenOnceAndDoNotPileUp(t *testing.T) {
	onBoth(t, func(t *testing.T, target Flags) {
		issue := func(k *Keeper, input string, decision, want correlate.Decision) {
			t.Helper()
			records := []Tracklet{{ID: "a", Station: measure.NewStation("radar", earth.Geodetic{}), Decision: decision}}
			must(t, k.Issue(input, records))
			must(t, k.Commit())
			if records[0].Decision != want {
				t.Errorf("input %q gives %s, not %s", input, records[0].Decision, want)
			}
		}
		dead, k := newKeeper(t, target), newKeeper(t, target)
		issue(dead, "", correlate.Linked, correlate.Linked)
		issue(dead, "", Duplicate, Duplicate)
		issue(dead, "file", correlate.Pending, correlate.Pending)
		issue(k, "other file", Duplicate, Duplicate)
		issue(k, "file", Duplicate, correlate.Pending)
		issue(k, "file", Duplicate, correlate.Pending)
		issue(k, "", Duplicate, correlate.Linked)
		must(t, k.Delivered())
		issue(newKeeper(t, target), "", Duplicate, Duplicate)

		const farOn = "INSERT INTO catalog_receipts VALUES (%d, 0, 0, 0, '', '', '', 0, 0)"
		execute(t, k.store, fmt.Sprintf(farOn, 2*keptReceipts))
		issue(k, "new file", Duplicate, Duplicate)
		var count int
		must(t, k.store.db.QueryRow("SELECT count(*) FROM catalog_receipts").Scan(&count))
		if count != 2 {
			t.Errorf("%d receipts are kept", count)
		}
	})
}

func TestWritersTakeTurnsAndSchemasMigrate(t *testing.T) {
	onBoth(t, func(t *testing.T, target Flags) {
		if _, err := target.Open(impatient); err == nil || !strings.Contains(err.Error(), "no catalogue") {
			t.Errorf("opening nothing: %v", err)
		}
		takeTurns(t, target)
		migrate(t, target)
	})
}

func takeTurns(t *testing.T, target Flags) {
	one, other := newKeeper(t, target), newKeeper(t, target)
	decide := func(k *Keeper, id string, want correlate.Decision) {
		t.Helper()
		if got, err := ingest(k, id); err != nil || got != want {
			t.Fatalf("%s is %s, not %s: %v", id, got, want, err)
		}
	}
	decide(one, "a", correlate.Pending)
	wantIDs(t, other.store)
	other.store.Waiting = one.Commit
	decide(other, "a", Duplicate)
	decide(other, "'; drop table catalog_meta; --", correlate.Pending)
	must(t, other.Commit())
	decide(one, "dropped", correlate.Pending)
	must(t, one.Rollback())
	decide(one, "c", correlate.Pending)
	must(t, one.Commit())
	wantIDs(t, other.store, "a", "'; drop table catalog_meta; --", "c")
}

func migrate(t *testing.T, target Flags) {
	older := newKeeper(t, target)
	step := func(tx *transaction) error {
		return tx.script(`ALTER TABLE catalog_decisions ADD COLUMN note TEXT;
			UPDATE catalog_decisions SET tracklet_id = 'b' WHERE id = 2`)
	}
	failing := func(tx *transaction) error { return tx.script("no SQL") }
	_, err := target.open(impatient, append(migrations(), step, failing), nil)
	wantError(t, err, "bringing the schema to version")
	// Nothing of the failed attempt is left, or its first step would now fail; and no step is taken twice.
	for range 2 {
		store, err := target.open(impatient, append(migrations(), step), nil)
		must(t, err)
		wantIDs(t, store, "a", "b", "c")
		must(t, store.Close())
	}
	_, opening := target.Open(impatient)
	_, writing := ingest(older, "d")
	for _, err := range []error{opening, writing} {
		if err == nil || !strings.Contains(err.Error(), "use a newer orbpipe") {
			t.Errorf("an older program: %v", err)
		}
	}
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "orbits.csv"), strings.Repeat("time,x,y,z\n", 100)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := (&Flags{path}).Create(impatient, usualForces(t))
	if after, _ := os.ReadFile(path); err == nil || !strings.HasPrefix(err.Error(), path) || string(after) != text {
		t.Errorf("got %v", err)
	}
}

func allKinds() (n names) {
	for kind := range measure.Kinds {
		n.kinds = append(n.kinds, kind)
	}
	return n
}

func sameDetection(a, b measure.Detection) bool { return a.Equal(&b) }

func TestDetectionsAreStoredExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := names{kinds: rapid.Permutation(allKinds().kinds).Draw(t, "kinds")}
		detections := make([]measure.Detection, rapid.IntRange(1, 4).Draw(t, "count"))
		for i := range detections {
			detections[i].Time, detections[i].Values = pipe.Time(rapid.Int64().Draw(t, "time")), measure.Absent()
			for kind := range measure.Kinds {
				detections[i].Values[kind] = rapid.OneOf(rapid.Just(math.NaN()), rapid.Float64()).Draw(t, "value")
			}
		}
		packed := n.packDetections(detections)
		got, err := n.unpackDetections(packed)
		if err != nil || !slices.EqualFunc(got, detections, sameDetection) {
			t.Fatalf("got %v, %v", got, err)
		}
		if _, err := n.unpackDetections(packed[:len(packed)-1]); err == nil {
			t.Fatal("a short record is accepted")
		}
	})
}
