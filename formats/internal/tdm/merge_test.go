package tdm

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

// However the records are stored, each comes out once, and the detections are in time order.
func TestMergeKeepsEveryRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stored store
		stored.bytes.Memory = 200 // most go to disk
		var pieces []*track
		var want, got []record
		for range rapid.IntRange(1, 6).Draw(t, "segments") {
			records := make([]record, rapid.IntRange(1, 12).Draw(t, "records"))
			for i := range records {
				records[i] = record{
					time: pipe.Time(rapid.IntRange(0, 5).Draw(t, "time")), value: float64(len(want) + i),
					kind: kind(rapid.IntRange(0, int(kinds)-1).Draw(t, "kind")),
				}
			}
			want = append(want, records...)
			for pass := range passes(records, false) {
				piece, err := stored.add(identity{track: rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "id")}, pass)
				if err != nil {
					t.Fatal(err)
				}
				pieces = append(pieces, piece)
			}
		}
		m := merge{store: &stored, waiting: tracklets(pieces)}
		for part, err := m.next(); !errors.Is(err, io.EOF); part, err = m.next() {
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range part {
				for k, value := range d.values {
					got = append(got, record{time: d.time, value: value, kind: kind(k)})
				}
			}
		}
		got = slices.DeleteFunc(got, func(r record) bool { return math.IsNaN(r.value) })
		ordered := slices.IsSortedFunc(got, byTime)
		slices.SortFunc(got, func(a, b record) int { return cmp.Compare(a.value, b.value) })
		if !ordered || !slices.Equal(got, want) || m.held != 0 {
			t.Fatalf("got %v, want %v; in order: %t; %d still held", got, want, ordered, m.held)
		}
	})
}
