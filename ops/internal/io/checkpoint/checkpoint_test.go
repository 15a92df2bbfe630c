package checkpoint

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"orbpipe/pipe"
)

func TestValuesOfEverySizeOutlastTheRun(t *testing.T) {
	path, large := filepath.Join(t.TempDir(), "checkpoint"), bytes.Repeat([]byte("x"), 2*largeValue)
	for _, want := range [][]byte{[]byte("small"), large, []byte("small again"), large, nil} {
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := f.Apply([]pipe.Change{{Key: "a/1", Value: want}, {Key: "b", Value: []byte("b")}}); err != nil {
			t.Fatal(err)
		}
		if err := f.Close(); err != nil {
			t.Fatal(err)
		}
		if f, err = Open(path); err != nil {
			t.Fatal(err)
		}
		got, err := f.Get("a/1")
		keys, keysErr := f.Keys("a/")
		if err != nil || keysErr != nil || !bytes.Equal(got, want) || slices.Contains(keys, "a/1") != (want != nil) {
			t.Errorf("got %d bytes and the keys %q, want %d: %v, %v", len(got), keys, len(want), err, keysErr)
		}
		if err := f.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAnotherFileIsRefusedAndLeftAlone(t *testing.T) {
	path, content := filepath.Join(t.TempDir(), "notes"), bytes.Repeat([]byte("notes\n"), 5000)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Open(path)
	if after, _ := os.ReadFile(path); err == nil || !bytes.Equal(after, content) {
		t.Errorf("got %v, and %d bytes are left", err, len(after))
	}
}
