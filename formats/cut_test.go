package formats_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"orbpipe/formats"
	"orbpipe/pipe"
)

func TestALineThatASenderCutsShortIsNoRow(t *testing.T) {
	const oem = "CCSDS_OEM_VERS = 2.0\nMETA_START\nOBJECT_ID = 1\nCENTER_NAME = EARTH\nREF_FRAME = GCRF\n" +
		"TIME_SYSTEM = UTC\nMETA_STOP\n2020-01-01T00:00:00 7000 0 0 0 7 1234\n2020-01-01T00:01:00 7000 0 0 0 7 99"
	for _, text := range []string{
		"ts,v\n1,1234\n2,99", "ts\tv\n1\t1234\n2\t99", "ts,v\n2,99", `{"ts":1,"v":1234}` + "\n" + `{"ts":2,"v":99`, oem,
	} {
		faults := 0
		reader, err := formats.NewReader(strings.NewReader(text), formats.Origin{
			Live: true, EndsLines: true, Reject: func([]byte, *pipe.DataError) error { faults++; return nil },
		})
		var batch pipe.Batch
		for err == nil {
			var read pipe.Batch
			_, err = reader.Read(&read)
			batch.AppendRows(&read, 0, read.Len())
		}
		if !errors.Is(err, io.EOF) {
			faults++
		}
		if faults != 1 {
			t.Errorf("%q: got %d faults, and %v", text, faults, err)
		}
		for i := range batch.Len() {
			if row := string(batch.Row(i).AppendCSV(nil)); !strings.Contains(row, "1234") {
				t.Errorf("%q: got the row %s", text, row)
			}
		}
	}
}
