package spill

import (
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"orbpipe/pipe"
)

func BenchmarkSortOnDisk(b *testing.B) {
	var in, out pipe.Batch
	in.AppendStrings("1385112649", "4711", "TIRA", "1234.567890", "123.456789", "12.345678", "45.6")
	in.EndRow(pipe.Stamp{})
	for b.Loop() {
		s := Sorter{Memory: 64 << 20}
		var key [8]byte
		for i := range 2_000_000 {
			binary.BigEndian.PutUint64(key[:], uint64(i)*0x9e3779b97f4a7c15) // in no order
			if err := s.Add(in.Row(0), pipe.Stamp{Place: pipe.Place{File: "in.csv", Line: i}}, key[:]); err != nil {
				b.Fatal(err)
			}
		}
		sorted, err := s.Sorted()
		for ; err == nil; out.Reset() {
			err = sorted.Fill(&out)
		}
		if s.Close(); !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
}
