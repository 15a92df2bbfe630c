// Package released tests that the catalogues in testdata/released, which each release has made, open whole.
package released

import (
	"database/sql"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"orbpipe/ops"
	"orbpipe/ops/internal/catalog/postgrestest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"orbpipe": func() { os.Exit(ops.Main(ops.Commands())) }})
}

func TestSQLite(t *testing.T) {
	forEachRelease(t, func(r release) {
		r.run("gunzip", "sqlite.db.gz")
		r.keepsQueries("sqlite.db", r.sqlite)
		r.check("sqlite.db")
	})
}

// Were the forces other than the defaults, propagate would need flags for the catalogue's orbits.
func TestAMigratedCatalogueHasTheForcesOfANewOne(t *testing.T) {
	forEachRelease(t, func(r release) {
		r.run("gunzip", "sqlite.db.gz")
		if r.sqlite("SELECT version FROM catalog_meta") != "version=1\n" {
			r.Skip("later versions keep the forces that they have stored")
		}
		r.run("sh", "-c", "head -7 further.csv | orbpipe catalog ingest --db new.db --stations stations.csv")
		migrated := r.run("orbpipe", "catalog", "forces", "--db", "sqlite.db")
		if fresh := r.run("orbpipe", "catalog", "forces", "--db", "new.db"); migrated != fresh {
			r.Errorf("it has\n%s\nand a new one has\n%s", migrated, fresh)
		}
	})
}

func TestObjectsLostToALookAheadComeBack(t *testing.T) {
	forEachRelease(t, func(r release) {
		r.run("gunzip", "sqlite.db.gz")
		if r.sqlite("SELECT version FROM catalog_meta") != "version=1\n" {
			r.Skip("only version 1 stored a look ahead")
		}
		// This is what its `maintain` did with a time in 2026.
		r.sqlite(`INSERT INTO catalog_history SELECT h.id + 9000, object, 1790000000000000000, 'lost',
			NULL, NULL, epoch, 0, 0, 0, 0, 0, 0, drag, covariance
			FROM catalog_history h JOIN catalog_objects o ON h.id = last_change WHERE standing = 'active'`)
		r.sqlite(`UPDATE catalog_objects SET standing = 'lost', last_change = last_change + 9000
			WHERE standing = 'active'`)
		r.matches(r.run("orbpipe", "catalog", "list", "--all", "--db", "sqlite.db"), "stored-list.csv", asStored)
	})
}

func TestPostgres(t *testing.T) {
	forEachRelease(t, func(r release) {
		url := postgrestest.Start(r.T)
		r.run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "postgres.sql", url)
		psql := func(query string) string { return r.run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", query, url) }
		psql("CREATE ROLE reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
		reader := url + "&role=reader"
		if psql("SELECT version FROM catalog_meta") == "1\n" {
			r.refuses(reader, "run `catalog list` once as its owner")
			r.refuses(url+"&default_transaction_read_only=on", "run `catalog list` once as its owner")
			psql("CREATE VIEW mine AS SELECT range_mean FROM catalog_tracklets")
			r.refuses(url, "other objects depend on it")
			psql("DROP VIEW mine")
		}
		r.keepsQueries(url, psql)
		r.matches(r.run("orbpipe", "catalog", "list", "--all", "--db", reader), "stored-list.csv", asStored)
		r.check(url)
	})
}

// refuses checks the message of a migration that cannot be made.
func (r release) refuses(db, words string) {
	printed, err := exec.CommandContext(r.Context(), "orbpipe", "catalog", "list", "--db", db).CombinedOutput()
	if err == nil || !strings.Contains(string(printed), words) {
		r.Errorf("got %v, without %q: %s", err, words, printed)
	}
}

// keepsQueries checks that users' SQL gives the same rows before and after the migration, which may only add columns
// at the end of a table. A query gives a line for each row, with bars between its cells.
func (r release) keepsQueries(db string, query func(string) string) {
	all := func() (rows []string) {
		for _, table := range strings.Fields("objects history tracklets detections bars") {
			rows = slices.AppendSeq(rows, strings.Lines(query("SELECT * FROM catalog_"+table+" ORDER BY 1, 2")))
		}
		return rows
	}
	before := all()
	r.run("orbpipe", "catalog", "list", "--db", db)
	after := all()
	if len(after) != len(before) || !strings.Contains(strings.Join(before, ""), "correlated") {
		r.Fatalf("the tables held %d rows, and the migration leaves %d", len(before), len(after))
	}
	for i, row := range before {
		if after[i] != row && !strings.HasPrefix(after[i], strings.TrimSuffix(row, "\n")+"|") {
			r.Fatalf("a table held\n%.2000s\nand the migration leaves\n%.2000s", row, after[i])
		}
	}
}

// sqlite gives the result of a query as text.
func (r release) sqlite(query string) (text string) {
	const file = "sqlite.db"
	check := func(err error) {
		if err != nil {
			r.Fatal(query, err)
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(r.folder, file))
	check(err)
	rows, err := db.Query(query)
	check(err)
	columns, err := rows.Columns()
	check(err)
	cells, targets := make([]any, len(columns)), []any{}
	for i := range cells {
		targets = append(targets, &cells[i])
	}
	for rows.Next() {
		check(rows.Scan(targets...))
		named := make([]string, len(columns))
		for i, column := range columns {
			named[i] = fmt.Sprint(column, "=", cells[i])
		}
		text += strings.Join(named, "|") + "\n"
	}
	check(errors.Join(rows.Err(), rows.Close(), db.Close()))
	return text
}

// release is a private copy of one release's catalogues, and of what it gave from them.
type release struct {
	*testing.T
	folder string
}

func forEachRelease(t *testing.T, test func(release)) {
	folders, _ := filepath.Glob("../../../../testdata/released/*/catalog")
	if len(folders) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) {
			r := release{t, t.TempDir()}
			if err := os.CopyFS(r.folder, os.DirFS(folder)); err != nil {
				t.Fatal(err)
			}
			test(r)
		})
	}
}

// run gives the standard output of a program, which must succeed.
func (r release) run(program string, args ...string) string {
	r.Helper()
	var log strings.Builder
	command := exec.CommandContext(r.Context(), program, args...)
	command.Dir, command.Stderr = r.folder, &log
	printed, err := command.Output()
	if err != nil {
		r.Fatalf("%s %s: %v\n%s", program, args, err, &log)
	}
	return string(printed)
}

// check repeats the steps that scripts/make-release-fixtures.sh took after it had saved the catalogue.
func (r release) check(db string) {
	catalog := func(words string) string {
		return r.run("orbpipe", append(strings.Fields("catalog "+words), "--db", db)...)
	}
	listings := func(step string, within tolerance) {
		r.matches(catalog("list --all"), step+"-list.csv", within)
		r.matches(catalog("tracklets"), step+"-tracklets.csv", within)
	}
	listings("stored", asStored)
	catalog("stations --check")
	r.matches(catalog("history"), "stored-history.csv", asStored)

	r.matches(catalog("ingest --stations stations.csv further.csv"), "further-decisions.csv", asRefitted)
	listings("further", asRefitted)

	// The object is fitted anew from the detections and stations that the release has stored.
	tracklet := strings.Split(r.run("sed", "-n", "2p", "unlink-decisions.csv"), ",")[1]
	r.matches(catalog("unlink --tracklet "+tracklet), "unlink-decisions.csv", asRefitted)
	listings("unlink", asRefitted)
}

// tolerance gives how far a number in a column may lie from the release's.
type tolerance func(column string, want float64) float64

// asStored allows only for rounding. Covariances are printed in full, and other figures to six decimals or more.
func asStored(column string, want float64) float64 {
	if strings.HasPrefix(column, "cov_") {
		return 1e-9 * math.Abs(want)
	}
	return 2e-6
}

// asRefitted allows for better forces and a better estimator, which move an orbit by about its own uncertainty.
// A lost bias, measurement or prior moves these columns further.
func asRefitted(column string, want float64) float64 {
	switch column {
	case "x", "y", "z":
		return 0.03 // km
	case "range_mean":
		return 0.015 // km
	case "vx", "vy", "vz":
		return 3e-5 // km/s
	case "rms":
		return 0.1 * want
	case "position_sigma", "drag":
		return math.Abs(want)
	case "tracklet_id", "object_id", "tracklets", "detections", "used":
		return 0
	}
	return math.Inf(1)
}

// matches compares a table with the release's, in a file. Later builds may add columns.
func (r release) matches(text, name string, within tolerance) {
	r.Helper()
	want, err := csv.NewReader(strings.NewReader(r.run("cat", name))).ReadAll()
	if err != nil {
		r.Fatal(err)
	}
	got, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(got) != len(want) || len(want) < 2 {
		r.Fatalf("%s has %d rows, and this build gives %d (%v):\n%.2000s", name, len(want), len(got), err, text)
	}
	for i, column := range want[0] {
		at := slices.Index(got[0], column)
		if at < 0 {
			r.Fatalf("%s has the column %s, which this build does not give", name, column)
		}
		for row := range want {
			wantNumber, wantErr := strconv.ParseFloat(want[row][i], 64)
			gotNumber, gotErr := strconv.ParseFloat(got[row][at], 64)
			near := wantErr == nil && gotErr == nil && math.Abs(gotNumber-wantNumber) <= within(column, wantNumber)
			near = near || column == "reason" && want[row][i] == "" // later builds may give more reasons
			if !near && got[row][at] != want[row][i] {
				r.Errorf("%s:%d: %s is %q, want %q", name, row+1, column, got[row][at], want[row][i])
				break
			}
		}
	}
}
