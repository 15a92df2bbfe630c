package output

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/input"
)

// LockState makes the folder of a --state file, and takes the lock beside it. If another process holds the lock, the
// error ends with the text busy.
func LockState(path, busy string) (*flock.Flock, error) {
	resolved := input.RealPath(path)
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--state: %s is not a file", path)
	}
	if err := MakeFolder(filepath.Dir(resolved)); err != nil {
		return nil, err
	}
	lock := flock.New(resolved+".lock", flock.SetPermissions(0o666))
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	case !locked:
		return nil, fmt.Errorf("%s is locked: %s", path, busy)
	}
	return lock, nil
}
