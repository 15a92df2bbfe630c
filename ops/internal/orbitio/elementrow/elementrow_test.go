package elementrow

import (
	"strings"
	"testing"

	"orbpipe/pipe"
)

const sample = "2024-01-01T00:00:00.000Z,5,A,1958-002B,10.8,0.18,34.2,348.7,331.7,19.3,0.000028"

func read(t *testing.T, line string) (Set, error) {
	t.Helper()
	reader, err := NewReader(pipe.NewSchema(append(Columns(), "ephemeris_type")...))
	if err != nil {
		t.Fatal(err)
	}
	var batch pipe.Batch
	batch.AppendLine([]byte(line))
	return reader.Read(batch.Pending(), pipe.Place{File: "f", Line: 2})
}

func TestRoundTrip(t *testing.T) {
	set, err := read(t, sample+",0")
	var batch pipe.Batch
	set.Append(&batch)
	if got := string(batch.Pending().AppendCSV(nil)); err != nil || got != sample || set.RAAN != 348.7 {
		t.Errorf("got %s from %+v, error %v", got, set, err)
	}
}

func TestFaultsNameTheirCell(t *testing.T) {
	for line, want := range map[string]string{
		sample + ",4": "f:2: column ephemeris_type",
		strings.Replace(sample, "0.000028", ",", 1): "f:2: column bstar",
		"x" + sample + ",":                          "f:2: column epoch",
	} {
		if _, err := read(t, line); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
