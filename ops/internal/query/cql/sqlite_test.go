package cql_test

import (
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"orbpipe/ops/internal/query/cql"
	"orbpipe/pipe"
)

// draw is a random query with its tables.
type draw struct {
	text    string // in both dialects
	ordered bool   // the order of its rows is defined
	lines   [3][]string
	timed   [3]bool
	batch   int
	options cql.Options
}

func newDraw(seed int) draw {
	g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 14))}
	d := draw{batch: pick(g, 1, 3, 100)}
	for i := range d.lines {
		d.timed[i] = g.IntN(3) > 0
		now := 0
		for range pick(g, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9) {
			now += pick(g, 0, 1, 1, 2)
			x, y := pick(g, "0", "1", "1", "2", "3", ""), pick(g, "0", "1", "2", "2", "5", "10", "-1", "")
			d.lines[i] = append(d.lines[i], fmt.Sprint(now, ",", x, ",", y))
		}
	}
	if !d.timed[0] && g.IntN(2) == 0 {
		d.options.Tables = []string{"a"}
	}
	w := &writer{generator: g, timed: d.timed, leaves: 5}
	d.text, d.ordered = w.query(1+g.IntN(3)), g.IntN(4) == 0
	if d.ordered {
		d.text = "select x, y from (" + d.text + ") t" + w.ordering()
	}
	return d
}

// sqlite gives SQLite's rows.
func (d draw) sqlite(db *sql.DB) (rows []string, err error) {
	var fill strings.Builder
	for i, lines := range d.lines {
		fmt.Fprintf(&fill, "delete from %c;", 'a'+i)
		for _, line := range lines {
			values := strings.NewReplacer(",,", ",null,").Replace(line)
			if strings.HasSuffix(values, ",") {
				values += "null"
			}
			fmt.Fprintf(&fill, "insert into %c values (%s);", 'a'+i, values)
		}
	}
	if _, err := db.Exec(fill.String()); err != nil {
		return nil, err
	}
	result, err := db.Query(dialect(d.text, inSQLite))
	if err != nil {
		return nil, err
	}
	defer func() { _ = result.Close() }() // result.Err has any fault
	for result.Next() {
		var x, y sql.NullString
		if err := result.Scan(&x, &y); err != nil {
			return nil, err
		}
		rows = append(rows, x.String+","+y.String)
	}
	return rows, result.Err()
}

// engine gives the rows that are emitted, and what they add up to.
func (d draw) engine(final bool) (rows []string, held map[string]int, err error) {
	var sources []pipe.Source
	for i, lines := range d.lines {
		sources = append(sources, linesOf(map[bool]string{true: "ts,x,y", false: "n,x,y"}[d.timed[i]], lines, d.batch))
	}
	options, latest := d.options, pipe.NoTime
	options.Final, options.NoDrain, held = final, true, map[string]int{}
	var broken error
	err = run(dialect(d.text, inCQL), options, func(batch *pipe.Batch) {
		for i := range batch.Len() {
			row, stamp := batch.Row(i), batch.Stamp(i)
			text := string(row.Cell(row.Len()-2)) + "," + string(row.Cell(row.Len()-1))
			rows = append(rows, text)
			if held[text]++; stamp.Retract {
				held[text] -= 2
			}
			if held[text] < 0 || !final && stamp.Time < latest {
				broken = fmt.Errorf("%s at %d is out of order, or withdraws what was never given", text, stamp.Time)
			}
			latest = stamp.Time
		}
	}, sources...)
	maps.DeleteFunc(held, func(_ string, count int) bool { return count == 0 })
	if err == nil {
		err = broken
	}
	return rows, held, err
}

// hasChanges tells whether the query's changes must add up to its last state. They cannot if its streams are empty,
// which leaves no instant to emit at, nor if it takes row numbers as times.
func (d draw) hasChanges() bool {
	q, _ := cql.Parse(dialect(d.text, inCQL))
	streams, rows := 0, 0
	for i, name := range []string{"a", "b", "c"} {
		if !d.timed[i] && q.CountsRows(name) {
			return false
		} else if d.timed[i] && q.Reads(name) {
			streams, rows = streams+1, rows+len(d.lines[i])
		}
	}
	return streams == 0 || rows > 0
}

// needsFinal tells whether an error is one of those that --final lifts.
func needsFinal(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "one side has timestamps") ||
		strings.Contains(err.Error(), "--final"))
}

func (d draw) compare(db *sql.DB) (fruitful, incremental bool, err error) {
	want, err := d.sqlite(db)
	if err != nil {
		return false, false, fmt.Errorf("SQLite: %w", err)
	}
	got, last, err := d.engine(true)
	if !d.ordered {
		slices.Sort(want)
		slices.Sort(got)
	}
	if err != nil || !slices.Equal(got, want) {
		return false, false, fmt.Errorf("--final gives %q and error %w, and SQLite %q", got, err, want)
	}
	if !d.hasChanges() {
		return len(want) > 0, false, nil
	}
	_, sum, err := d.engine(false)
	if !needsFinal(err) && (err != nil || !maps.Equal(sum, last)) {
		return false, false, fmt.Errorf("the changes add up to %v with error %w, and SQLite gives %q", sum, err, want)
	}
	return len(want) > 0, err == nil, nil
}

// QUERY_DRAWS sets the number of draws.
func TestRandomQueriesMatchSQLite(t *testing.T) {
	draws, err := strconv.Atoi(os.Getenv("QUERY_DRAWS"))
	if err != nil {
		draws = 500
	}
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() }) // it holds nothing to keep
	db.SetMaxOpenConns(1)                // each connection would have a database of its own
	if _, err := db.Exec("create table a (ts, x, y); create table b (ts, x, y); create table c (ts, x, y)"); err != nil {
		t.Fatal(err)
	}
	var withRows, asChanges, failures int
	for seed := 0; seed < draws && failures < 5; seed++ {
		d := newDraw(seed)
		fruitful, incremental, err := d.compare(db)
		if err != nil {
			failures++
			t.Errorf("seed %d: %s\nSQLite: %s\ntables %q, timed %v, first %v\n%v", seed, dialect(d.text, inCQL),
				dialect(d.text, inSQLite), d.lines, d.timed, d.options.Tables, err)
		}
		if fruitful {
			withRows++
		}
		if incremental {
			asChanges++
		}
	}
	t.Logf("%d draws: %d gave rows, and %d were also followed change by change", draws, withRows, asChanges)
	if !t.Failed() && min(withRows, asChanges) < draws/2 {
		t.Error("too few draws test anything")
	}
}
