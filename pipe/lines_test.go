package pipe_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"orbpipe/pipe"
)

const oddRunes = "' ¬\x00\r"

func TestAppendLineSplitsAtCommas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := strings.Repeat("1,", rapid.IntRange(0, 70).Draw(t, "lead")) +
			rapid.StringOf(rapid.RuneFrom([]rune(",,,111-+a("+oddRunes))).Draw(t, "line")
		var batch pipe.Batch
		for range 2 {
			count, plain := batch.AppendLine([]byte(line))
			if got, want := cells(batch.Pending()), strings.Split(line, ","); count != len(want) ||
				!slices.Equal(got, want) || plain == strings.ContainsAny(line, oddRunes) {
				t.Fatalf("got %q, plain %v", got, plain)
			}
			batch.EndRow(pipe.Stamp{})
		}
	})
}

func TestAppendLinesTakesAllOrNone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 70).Draw(t, "width")
		kinds := []string{"", "1", "-1.5", "56618.39164351852", "NaN"}
		cell := rapid.SampledFrom(kinds[:rapid.IntRange(1, 5).Draw(t, "kinds")])
		var text []byte
		for _, row := range rapid.SliceOfN(rapid.SliceOfN(cell, width, width), 1, 6).Draw(t, "rows") {
			text = append(append(text, strings.Join(row, ",")...), '\n')
		}
		for range rapid.IntRange(0, 2).Draw(t, "faults") {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(",\n1"+oddRunes)).Draw(t, "byte")
		}
		lines, ended := strings.CutSuffix(string(text), "\n")
		want := [][]string{make([]string, width)}
		sound, numeric := ended && strings.Trim(lines, ",\n0123456789.-Na") == "", true
		for line := range strings.SplitSeq(lines, "\n") {
			row := strings.Split(line, ",")
			want, sound = append(want, row), sound && len(row) == width
			numeric = numeric && !slices.ContainsFunc(row, func(cell string) bool {
				return strings.TrimRight(cell, "-.Na") != cell
			})
		}
		refused := rapid.IntRange(1, 20).Draw(t, "refused")
		if sound = sound && refused >= len(want); !sound {
			want = want[:1]
		}

		var batch pipe.Batch
		batch.AppendLine([]byte(strings.Join(want[0], ",")))
		batch.EndRow(pipe.Stamp{})
		checked := 0
		took := batch.AppendLines(text, width, pipe.Place{Line: 1}, func(_ pipe.Row, said bool) (pipe.Time, bool) {
			if checked++; sound && said != numeric {
				t.Errorf("numeric is %v", said)
			}
			return pipe.Time(checked), checked != refused
		})
		if took != sound || batch.Len() != len(want) || batch.Pending().Len() != 0 {
			t.Fatalf("%q: took is %v, with %d tuples", text, took, batch.Len())
		}
		for i, row := range want {
			if got, stamp := cells(batch.Row(i)), batch.Stamp(i); !slices.Equal(got, row) ||
				stamp != (pipe.Stamp{Time: pipe.Time(i), Place: pipe.Place{Line: i}}) {
				t.Fatalf("%q: tuple %d is %q, %v", text, i, got, stamp)
			}
		}
	})
}
