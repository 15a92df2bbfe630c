package cql_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"orbpipe/ops/internal/query/cql"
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
