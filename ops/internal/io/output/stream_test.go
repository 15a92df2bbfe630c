package output

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"orbpipe/pipe"
)

func TestAPauseBeforeTheFirstRowDoesNotChangeTheWire(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "wire"))
	if err != nil {
		t.Fatal(err)
	}
	var batch pipe.Batch
	for _, cell := range []string{"3089500", "20", "1"} { // a reader would refuse this range as metres
		batch.AppendString(cell)
	}
	batch.EndRow(pipe.Stamp{Time: pipe.NoTime})
	wire := NewWire(file)
	err = errors.Join(wire.Open(pipe.NewSchema("range", "azimuth", "elevation")), wire.Flush(),
		wire.Write(&batch), wire.Close(nil), file.Close())
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(file.Name()); string(got) != "\"range\",azimuth,elevation\n3089500,20,1\n" {
		t.Errorf("the wire has %q", got)
	}
}
