package formats_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/formats"
	"orbpipe/pipe"
)

func drawTable(t *rapid.T, name, cell *rapid.Generator[string], leastRows int) *table {
	names := rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "names")
	return tableOf(names, rapid.SliceOfN(rapid.SliceOfN(cell, len(names), len(names)), leastRows, 5).Draw(t, "rows"))
}

var (
	awkward = rapid.StringOfN(rapid.RuneFrom([]rune("aA01.,;|-=\"'# \t\r\n{[`é\\")), 0, 5, -1)
	numbers = rapid.Map(rapid.Float64(), func(x float64) string { return string(pipe.AppendNumber(nil, x)) })
	wholes  = rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) })
	times   = rapid.Map(rapid.Int64Range(0, 2e18), func(n int64) string { return pipe.Time(n).String() })
	simple  = rapid.StringMatching(`[a-d]{1,3}`)
)

// Whatever a stage gives, the next command in a pipe must get. Only the first row is free to be
// unlike its column, since the header has gone by the time of the others.
func TestTheWireChangesNothing(t *testing.T) {
	names := rapid.OneOf(awkward.Filter(func(name string) bool { return !strings.Contains(name, "\r\n") }),
		rapid.SampledFrom([]string{"Time", "time", "MJD", "range", "range_m", "az", "azimuth", "elevation", "el",
			"a b", "1.5", "sep=;", "```"}))
	rapid.Check(t, func(t *rapid.T) {
		want := drawTable(t, names,
			rapid.OneOf(awkward, numbers,
				rapid.SampledFrom([]string{"NaN", "m", "03/04/2013", "1385112238", "3089500", "---"})), 0)
		if slices.ContainsFunc(want.schema.Names(),
			func(name string) bool { return name == "time" || name == "azimuth" || name == "elevation" }) &&
			want.rows.Len() > 1 {
			first := want.rows.Clone()
			want.rows.Reset()
			want.rows.AppendRows(first, 0, 1)
		}
		var wire bytes.Buffer
		writer := formats.NewWire(&wire, want.schema)
		if err := errors.Join(writer.Write(&want.rows), writer.Close()); err != nil {
			t.Fatal(err)
		}
		got, err := readTable(bytes.NewReader(wire.Bytes()), formats.Origin{Live: true})
		if err != nil || got.String() != want.String() {
			t.Fatalf("%q comes back as %q, error %v", &wire, got, err)
		}
	})
}

func TestFormatsGiveBackWhatTheyWereGiven(t *testing.T) {
	for _, format := range []string{"csv", "csv.gz", "jsonl", "json", "jsonl.zst", "parquet"} {
		rapid.Check(t, func(t *rapid.T) {
			// Parquet keeps the value of a number but not its spelling.
			text := awkward.Filter(func(cell string) bool {
				_, numeric := pipe.ParseNumber([]byte(cell))
				return !numeric || format != "parquet"
			})
			cell := rapid.SampledFrom([]*rapid.Generator[string]{text, numbers, wholes, times,
				rapid.OneOf(text, numbers, wholes, times, rapid.Just("00010"))}).Draw(t, "kind")
			want := drawTable(t, simple, rapid.OneOf(cell, cell, cell, rapid.Just("")), 1)
			saved, err := want.save(format)
			if err != nil {
				t.Fatal(err)
			}
			got, err := readTable(bytes.NewReader(saved), formats.Origin{})
			if err != nil || got.String() != want.String() {
				t.Fatalf("%s: %q comes back as %q, error %v", format, want, got, err)
			}
		})
	}
}

func TestTablesForPeopleCanBeReadBack(t *testing.T) {
	for _, format := range []string{"table", "tsv"} {
		rapid.Check(t, func(t *rapid.T) {
			cell := rapid.OneOf(numbers, times,
				rapid.SampledFrom([]string{"", "ok", "ISS (ZARYA)", "too few, é", "a  b", "#1"}))
			names := rapid.SliceOfNDistinct(simple, 2, 5, rapid.ID).Draw(t, "names")
			rows := rapid.SliceOfN(rapid.SliceOfN(cell, len(names), len(names)), 1, 5).Draw(t, "rows")
			for _, row := range rows {
				row[0] = "1" // a blank line is no row
			}
			want := tableOf(names, rows)
			saved, _ := want.save(format)
			got, err := readTable(bytes.NewReader(saved), formats.Origin{})
			if err != nil || got.String() != want.String() {
				t.Fatalf("\n%s comes back as %q, error %v", saved, got, err)
			}
		})
	}
}

func TestAppendedOutputReadsAsOneFile(t *testing.T) {
	part, _ := readTable(strings.NewReader(clean), formats.Origin{})
	for _, name := range []string{"a.csv", "a.tsv", "a.jsonl", "a.csv.gz", "a.jsonl.zst"} {
		var file bytes.Buffer
		for _, start := range []func(io.Writer, string, pipe.Schema, formats.WriteOptions) (formats.Writer,
			error){formats.NewWriter, formats.NewAppender} {
			writer, err := start(&file, name, part.schema, formats.WriteOptions{})
			if err != nil || errors.Join(writer.Write(&part.rows), writer.Close()) != nil {
				t.Fatal(name, err)
			}
		}
		got, err := readTable(&file, formats.Origin{})
		if err != nil || got.String() != clean+body {
			t.Errorf("%s: got %q, error %v", name, got, err)
		}
	}
	if formats.CheckAppender("a.parquet", formats.WriteOptions{}) == nil {
		t.Error("Parquet passes for a format that can be appended to")
	}
}

// quiet is a pipe that has brought all that it will for now.
type quiet struct{ t *testing.T }

func (q quiet) Read([]byte) (int, error) {
	q.t.Error("the reader waits for more")
	return 0, io.EOF
}

func TestLiveInputIsNotWaitedFor(t *testing.T) {
	for _, input := range []string{
		"a\n1\n", "a,b\nx,y\n", "a b\n1 2\n", "a;b\n1,5;2\n", "a,b\n1,2\n3,", "a,b\n#end x\n", "ts,b\n#time 5\n",
		"name\nISS (ZARYA)\n", "object name,b\nx y,z\n",
		"Title\n\nrange,az,el\nm,deg,deg\n1,2,3\n", "{\"a\":1}\n", "{\"a\":1}\n{\"a\"", "[{\"a\":1},\n",
		"\xff\xfea\x00\n\x001\x00\n\x00",
	} {
		t.Run(input, func(t *testing.T) {
			reader, err := formats.NewReader(io.MultiReader(strings.NewReader(input), quiet{t}),
				formats.Origin{Live: true})
			if err != nil {
				t.Fatal(err)
			}
			var batch pipe.Batch
			if mark, err := reader.Read(&batch); err != nil || (batch.Len() == 1) == (mark.Kind != pipe.NoMark) {
				t.Errorf("got %d rows, the mark %v and the error %v", batch.Len(), mark, err)
			}
		})
	}
}
