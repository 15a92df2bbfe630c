package cql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/io/spill"
	"orbpipe/ops/internal/query/cql"
	"orbpipe/ops/internal/query/relational"
	"orbpipe/pipe"
)

// readings is a source of n tuples a second apart: one of 100 keys, and a value with one decimal.
func readings(n int, seed uint64) feed {
	random := rand.New(rand.NewPCG(seed, 0))
	var lines [][]byte
	for range 1 << 12 {
		lines = append(lines, fmt.Appendf(nil, "0,%d,%.1f", random.IntN(100), 100*random.Float64()))
	}
	sent := 0
	return feed{pipe.NewSchema("ts", "k", "v"), func(batch *pipe.Batch) bool {
		for ; sent < n && !batch.Full(); sent++ {
			batch.AppendLine(lines[sent%len(lines)])
			batch.EndRow(pipe.Stamp{Time: pipe.Time(sent) * pipe.Time(time.Second)})
		}
		return sent < n
	}}
}

// BenchmarkQuery gives the cost of one input tuple. Pairs that differ in the window show that the cost does not grow
// with it.
func BenchmarkQuery(b *testing.B) {
	for _, job := range []struct{ name, text string }{
		{"filter", "select k, v from a where v > 50"},
		{"group", "select k, avg(v), max(v) from a group by k"},
		{"average/60", "istream(select avg(v) from a [range 60])"},
		{"average/60000", "istream(select avg(v) from a [range 60000])"},
		{"max/60", "istream(select max(v) from a [range 60])"},
		{"max/60000", "istream(select max(v) from a [range 60000])"},
		{"median/60", "istream(select median(v) from a [range 60])"},
		{"median/60000", "istream(select median(v) from a [range 60000])"},
		{"stddev", "istream(select stddev(v) from a [range 60])"},
		{"distinct", "select distinct k from a [range 60]"},
		{"partition", "select k, sum(v) from a [partition by k rows 5] group by k"},
		{"join", "select a.v, b.v from a [range 60], b [range 60] where a.k = b.k"},
		{"join/istream", "istream(select a.v, b.v from a [range 60], b [range 60] where a.k = b.k)"},
		{"left", "select a.v, b.v from a [range 60] left join b [range 60] on a.k = b.k"},
		{"asof", "select a.v, b.v from a asof join b on a.k = b.k"},
		{"lag", "select v - lag(v) over (partition by k) from a"},
		{"top/60", "select k, v from a [range 60] order by v limit 10"},
		{"top/60000", "select k, v from a [range 60000] order by v limit 10"},
	} {
		b.Run(job.name, func(b *testing.B) {
			q, _ := cql.Parse(job.text)
			sources := []pipe.Source{readings(b.N, 1)}
			if q.Reads("b") {
				sources = []pipe.Source{readings(b.N/2, 1), readings(b.N/2, 2)}
			}
			b.ReportAllocs()
			b.ResetTimer()
			if err := run(job.text, cql.Options{Final: job.name == "group"}, func(*pipe.Batch) {}, sources...); err != nil {
				b.Fatal(err)
			}
		})
	}
}

// BenchmarkSmallInputs gives the memory that is allocated where a few tuples make very many.
func BenchmarkSmallInputs(b *testing.B) {
	options := cql.Options{Overflow: func() relational.Overflow { return new(spill.Rows) }}
	for _, job := range []struct {
		name, text string
		tuples     int
	}{
		{"union", "select k from a" + strings.Repeat(" union select k from a", 2999), 800},
		{"istream", "istream(select x.v, y.v from a [range 1 day slide 1 day] x, a [range 1 day slide 1 day] y)", 5000},
	} {
		b.Run(job.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := run(job.text, options, ignore, readings(job.tuples, 1)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
