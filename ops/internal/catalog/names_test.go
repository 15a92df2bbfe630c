package catalog

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"orbpipe/ops/internal/astro/correlate"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/pipe"
)

func execute(t *testing.T, store *Store, statements string) {
	t.Helper()
	_, err := store.db.Exec(statements)
	must(t, err)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func TestKindsGoByName(t *testing.T) {
	onBoth(t, func(t *testing.T, target Flags) {
		k := newKeeper(t, target)
		// This is what a program with other kinds, in another order, would have made.
		execute(t, k.store, `DELETE FROM catalog_kinds;
			INSERT INTO catalog_kinds VALUES (0, 'range_rate', 'km/s'), (1, 'elevation', 'deg')`)
		d := measure.Detection{Time: 1675987200e9, Values: measure.Absent()}
		d.Values[measure.Range], d.Values[measure.Elevation], d.Values[measure.RangeRate] = 900, 1, -5
		station := measure.NewStation("radar", earth.Geodetic{})
		station.Sigma[measure.Azimuth], station.Sigma[measure.RangeRate], station.Bias[measure.Range] = 0, 0.002, 0.3
		records, err := k.Ingest([]Arrival{{"a", station, []measure.Detection{d}}})
		must(t, err)
		fit := &records[0].Fit
		fit.Used, fit.Kinds[measure.Range] = 1, correlate.Scatter{Count: 1, Mean: 2, RMS: 3}
		must(t, k.saveDecision(&records[0]))
		must(t, k.Commit())

		var packed []byte
		var kind string
		must(t, k.store.db.QueryRow(`SELECT packed, name FROM catalog_detections, catalog_residuals
			JOIN catalog_kinds k ON k.id = kind`).Scan(&packed, &kind))
		if want := appendNumber(appendNumber(appendNumber([]byte{0b111}, -5), 1), 900); !slices.Equal(packed[8:], want) {
			t.Errorf("the detection is stored as %x, not in the order of the ids", packed)
		}
		other := newKeeper(t, target)
		must(t, other.begin())
		read, err := other.readTracklets("t.id = 1")
		must(t, err)
		got := read[0]
		if !got.Detections[0].Equal(&d) || got.Station.Sigma != station.Sigma || got.Station.Bias != station.Bias {
			t.Errorf("got %v from %+v", got.Detections, got.Station)
		}
		stored, err := other.records("t.id = 1")
		must(t, err)
		if kind != "range" || stored[0].Fit != *fit {
			t.Errorf("the residuals are of %s, and read as %+v", kind, stored[0].Fit)
		}
		must(t, other.Rollback())

		for _, fault := range [][2]string{
			{fmt.Sprintf("INSERT INTO catalog_kinds VALUES (%d, 'made_up', 'deg')", measure.Kinds), `kind "made_up"`},
			{"UPDATE catalog_kinds SET unit = 'm' WHERE name = 'range'", "has range in m, but this program has it in km"},
		} {
			execute(t, k.store, fault[0])
			wantError(t, k.store.View(func(*View) error { return nil }), fault[1])
			_, err = ingest(other, "b")
			wantError(t, err, fault[1])
			must(t, other.Rollback())
		}
	})
}

func TestParametersGoByName(t *testing.T) {
	onBoth(t, func(t *testing.T, target Flags) {
		state := orbit.State{Epoch: 1675987200e9, Position: vec.V3{X: 7000}, Velocity: vec.V3{Y: 5, Z: 5.6}}
		seed := func(k *Keeper, id string, values parameter.Values) (o orbitrow.Orbit) {
			e, err := k.model.ElementSet(state, values, 0)
			must(t, err)
			_, err = k.Seed([]Seed{{ObjectID: id, Estimate: e}})
			must(t, err)
			must(t, k.Commit())
			must(t, o.SetEstimate(&e))
			return o
		}
		older, newer := newKeeper(t, target), newKeeper(t, target)
		older.model.Force.Parameters = older.model.Force.Parameters[:1]
		first := seed(older, "first", parameter.Values{0.02})

		// The newer program declares another parameter, before drag. It goes on with an arc that lacks it.
		added := parameter.Parameter{Name: "made_up", Unit: "m", Owner: parameter.Object, Sigma: 7}
		newer.model.Force.Parameters = parameter.List{added, newer.model.Force.Parameters[0]}
		second := seed(newer, "second", parameter.Values{5, 0.03})

		var got []*Object
		must(t, older.store.View(func(v *View) error {
			if names := v.Parameters().Names(); !slices.Equal(names, []string{"drag", "made_up"}) {
				t.Errorf("the parameters are %q", names)
			}
			return v.Objects(Selection{}, func(o *Object) error {
				got = append(got, o)
				return nil
			})
		}))
		if o := got[0]; o.Given != first.Given || o.Parameters != first.Parameters || *o.Covariance != *first.Covariance {
			t.Errorf("the older orbit is %+v", o)
		}
		c, want := got[1].Covariance, second.Covariance
		if got[1].Parameters != (parameter.Values{0.03, 5}) || c.State != want.State ||
			c.Variance(0) != want.Variance(1) || c.Variance(1) != 49 {
			t.Errorf("the newer orbit is %+v with %+v", got[1], c)
		}
		_, err := ingest(older, "a")
		wantError(t, err, `the parameter "made_up" in m`)
	})
}

func TestMigrationNamesTheStationsOfArcs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.db")
	file, err := exec.Command("gzip", "-dc", "../../../testdata/released/14c952c/catalog/sqlite.db.gz").Output()
	must(t, err)
	must(t, os.WriteFile(path, file, 0o600))
	k := newKeeper(t, Flags{path})
	must(t, k.change(func() error { return nil }))
	var count int
	must(t, k.tx.each(func(rows *sql.Rows) error {
		var object int64
		var epoch pipe.Time
		var station string
		must(t, rows.Scan(&object, &epoch, &station))
		for _, o := range k.objects[object].Arc.Observations() {
			if o.State.Epoch == epoch && o.Station == station {
				count++
			}
		}
		return nil
	}, "SELECT object, epoch, station FROM catalog_tracklets WHERE object IS NOT NULL"))
	var kept int
	for _, o := range k.objects {
		if o.Arc != nil {
			kept += len(o.Arc.Observations())
		}
	}
	if count == 0 || count != kept {
		t.Errorf("%d of %d observations have their station", count, kept)
	}
}

func FuzzUnpackDetections(f *testing.F) {
	n := allKinds()
	f.Add(n.packDetections([]measure.Detection{{Time: 1}, {Time: 2, Values: measure.Absent()}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		detections, err := n.unpackDetections(data)
		if err != nil {
			return
		}
		again, err := n.unpackDetections(n.packDetections(detections))
		if err != nil || !slices.EqualFunc(again, detections, sameDetection) {
			t.Fatalf("%v became %v: %v", detections, again, err)
		}
	})
}
