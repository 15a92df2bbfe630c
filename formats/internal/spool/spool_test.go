package spool

import (
	"io"
	"testing"
)

func TestSectionsSpanDiskAndMemory(t *testing.T) {
	const text = "abcdefghijk"
	b := Buffer{Memory: 4}
	defer b.Reset()
	for i := range len(text) {
		if _, err := io.WriteString(&b, text[i:i+1]); err != nil {
			t.Fatal(err)
		}
	}
	for to := range b.Len() + 1 {
		for from := range to + 1 {
			if got, err := io.ReadAll(b.Section(from, to)); err != nil || string(got) != text[from:to] {
				t.Errorf("from %d to %d: got %q, %v", from, to, got, err)
			}
		}
	}
}
