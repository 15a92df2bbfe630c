package riskrow

import (
	"os"
	"testing"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/orbitio/approachrow"
	"orbpipe/pipe"
)

// BenchmarkRisk times the example's row as screen would write it: assessed alone, and also read and written.
func BenchmarkRisk(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	file, err := os.Open("../../../../testdata/examples/approach.cdm")
	must(err)
	defer func() { must(file.Close()) }()
	message, err := formats.NewReader(file, formats.Origin{})
	must(err)
	var in, out pipe.Batch
	_, _ = message.Read(&in) // it gives io.EOF with the row
	reader, err := NewReader(message.Schema(), earth.NewOrientation(earth.EmbeddedEOP()))
	must(err)
	a, radius, err := reader.Read(in.Row(0), pipe.Place{})
	must(err)
	in = pipe.Batch{}
	approachrow.Append(&in, &a)
	in.EndRow(pipe.Stamp{})
	reader, err = NewReader(pipe.NewSchema(approachrow.Columns()...), nil)
	must(err)
	for _, method := range []Method{Foster, Hall} {
		b.Run(string(method), func(b *testing.B) {
			for b.Loop() {
				Assess(&a, radius, Options{Method: method})
			}
		})
	}
	b.Run("Row", func(b *testing.B) {
		for b.Loop() {
			a, _, err := reader.Read(in.Row(0), pipe.Place{})
			must(err)
			risk := Assess(&a, radius, Options{Method: Foster})
			out.Reset()
			risk.Append(&out)
			out.EndRow(pipe.Stamp{})
		}
	})
}
