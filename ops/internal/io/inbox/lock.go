package inbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

const lockedMessage = "another run is already using it, so this one does nothing"

// lockState takes the lock of the state. Without --state that is a hidden file in the folder, and if another run has
// it, a watcher or a drain waits and any other run gets no lock.
func (r *run) lockState(ctx context.Context) (lock *flock.Flock, err error) {
	if r.State != "" {
		return output.LockState(r.State, lockedMessage)
	}
	if r.State, err = r.defaultState(); err != nil {
		return nil, err
	}
	lock = flock.New(r.State+".lock", flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err == nil && !locked && (r.Watch || r.Drain) {
		r.feed.Warn("waiting for another run of this chain on " + r.Path + "; to run both, give each its own --state")
		locked, err = lock.TryLockContext(ctx, tick)
	}
	switch {
	case locked:
		return lock, nil
	case err == nil || errors.Is(err, context.Canceled):
		r.feed.Log().Info("another run is at work", "folder", r.Path)
		return nil, nil
	default:
		return nil, fmt.Errorf("cannot keep a state in %s: %w; name a file elsewhere with --state", r.Path, err)
	}
}

// defaultState names the state of a run without --state. Runs that take the same files away share one, so that they
// take turns. Others have one for each chain.
func (r *run) defaultState() (string, error) {
	hash := func(parts ...any) string { return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", parts))) }
	selection := slices.Sorted(slices.Values(r.Glob))
	if r.Done != "" {
		return r.folder.Join(".orbpipe-" + hash(selection) + ".state"), nil
	}
	var outputs []string
	for _, path := range r.chain.Outputs {
		if !strings.Contains(path, "://") {
			path, _ = filepath.Rel(r.folder.Real, input.RealPath(path)) // both are absolute
		}
		outputs = append(outputs, path)
	}
	family := ".orbpipe-" + hash(selection, outputs) + "-"
	own := r.folder.Join(family + hash(r.chain.Text) + ".state")
	if len(outputs) == 0 || !isGone(own) {
		return own, nil
	}
	entries, err := os.ReadDir(r.Path)
	for _, entry := range entries {
		if other := r.folder.Join(entry.Name()); strings.HasPrefix(entry.Name(), family) &&
			strings.HasSuffix(other, ".state") && other != own {
			return "", pipe.Usagef("another chain has written these files' results to %s; to go on from it, "+
				"add --state %s, or to read them all again, name a new file with --state", r.chain.Outputs[0], other)
		}
	}
	return own, err
}
