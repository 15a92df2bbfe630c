package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// The sorter must agree with the standard library's stable sort whether its runs are in memory or on disk, and
// however many passes their merge takes.
func TestSorterIsStableAtAnySize(t *testing.T) {
	type row struct{ ts, line int }
	random := rand.New(rand.NewPCG(1, 2))
	text, want := []byte("ts,note\n"), make([]row, 30_000)
	note := func(line int) string { return fmt.Sprint(line, ",", strings.Repeat("x", line%400)) }
	for i := range want {
		want[i] = row{random.IntN(500) - 100, i + 2}
		text = fmt.Appendf(text, "%d,%q\n", want[i].ts, note(i+2))
	}
	slices.SortStableFunc(want, func(a, b row) int { return cmp.Compare(a.ts, b.ts) })
	for _, limit := range []int{50 << 10, 1 << 20, sortBytes} {
		reader, err := formats.NewReader(strings.NewReader(string(text)), formats.Origin{Name: "in.csv"})
		if err != nil {
			t.Fatal(err)
		}
		sorter := NewSorter(reader.Schema(), func(_ []byte, fault *pipe.DataError) error { return fault })
		sorter.rows.Memory = limit
		if err := sorter.Add(reader); err != nil {
			t.Fatal(err)
		}
		var got []row
		for sorted := sorter.Sorted(); err == nil; {
			var batch pipe.Batch
			_, err = sorted.Read(&batch)
			for i := range batch.Len() {
				stamp := batch.Stamp(i)
				if string(batch.Row(i).Cell(1)) != note(stamp.Place.Line) || stamp.Place.File != "in.csv" {
					t.Fatalf("limit %d: the row of %v is %q", limit, stamp.Place, batch.Row(i).Cell(1))
				}
				got = append(got, row{int(stamp.Time / pipe.Time(time.Second)), stamp.Place.Line})
			}
		}
		if sorter.Close(); !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
			t.Errorf("limit %d: %d rows, %v", limit, len(got), err)
		}
	}
}
