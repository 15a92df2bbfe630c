package pipe_test

import (
	"encoding/csv"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

func cells(row pipe.Row) []string {
	texts := make([]string, row.Len())
	for i := range texts {
		texts[i] = string(row.Cell(i))
	}
	return texts
}

func TestCellsSurviveCopyingAndCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.RuneFrom([]rune("aaaa1,\"\n #")), 0, 3, -1)
		want := rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 1, 4).Draw(t, "rows")
		var built, copied pipe.Batch
		for i, row := range want {
			built.AppendString("taken back")
			built.DropPending()
			for _, text := range row {
				built.AppendString(text)
			}
			built.EndRow(pipe.Stamp{})
			copied.AppendCells(built.Row(i), 0, 1)
			copied.AppendCells(built.Row(i).Clone(), 1, 3)
			copied.EndRow(pipe.Stamp{})
		}
		var text []byte
		for i := range copied.Len() {
			text = append(copied.Row(i).AppendCSV(text), '\n')
		}
		if got, err := csv.NewReader(strings.NewReader(string(text))).ReadAll(); err != nil ||
			!slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q reads as %q, %v", text, got, err)
		}
		if plain, ok := copied.PlainCSV(); ok && string(plain) != string(text) {
			t.Fatalf("the plain form is %q", plain)
		}
	})
}

func TestUnknownColumnGetsNearestNames(t *testing.T) {
	_, err := pipe.NewSchema("time", "range", "azimuth", "elevation", "snr").Find("elevaton")
	if err == nil || !strings.Contains(err.Error(), "nearest: elevation") {
		t.Errorf("got %v", err)
	}
}

func TestAppendColumnsIsAppendingCellByCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var from, got, want pipe.Batch
		positions := rapid.SliceOfN(rapid.IntRange(0, 2), 1, 4).Draw(t, "positions")
		for line := range rapid.IntRange(1, 9).Draw(t, "rows") {
			for range 3 {
				from.AppendString(strings.Repeat(string(rune('a'+line)), rapid.IntRange(1, 40).Draw(t, "size")))
			}
			from.EndRow(pipe.Stamp{Time: pipe.Time(line)})
		}
		for range 2 {
			got.AppendColumns(&from, positions)
			for i := range from.Len() {
				for _, position := range positions {
					want.Append(from.Row(i).Cell(position))
				}
				want.EndRow(from.Stamp(i))
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
