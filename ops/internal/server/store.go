package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/output"
)

const (
	storeFormat  = "orbpipe serve"
	storeVersion = 1
)

// registry is the content of the state file.
type registry struct {
	Format  string         `json:"format"`
	Version int            `json:"version"`
	Streams []streamRecord `json:"streams"`
	Queries []queryRecord  `json:"queries"`
}

type streamRecord struct {
	Name      string   `json:"name"`
	Columns   []string `json:"columns"`
	Timestamp string   `json:"timestamp"`
	Clock     string   `json:"clock"`
	Relation  bool     `json:"relation,omitempty"`
}

type queryRecord struct {
	Name  string `json:"name"`
	CQL   string `json:"cql"`
	Every string `json:"every,omitempty"`
}

// store is the state file, which one server at a time may use.
type store struct {
	path string
	lock *flock.Flock
}

func openStore(path string) (*store, error) {
	lock, err := output.LockState(path, "another server is using it; give each its own --state")
	if err != nil {
		return nil, err
	}
	output.Sweep(filepath.Dir(lock.Path()))
	return &store{path, lock}, nil
}

func (s *store) close() { _ = s.lock.Unlock() } // the end of the process unlocks it too

// load leaves a file that it cannot understand as it is.
func (s *store) load() (r registry, err error) {
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return r, s.save(r) // so that a folder that cannot be written shows now
	} else if err != nil {
		return r, err
	}
	switch err = json.Unmarshal(text, &r); {
	case r.Format == storeFormat && r.Version != storeVersion:
		return r, fmt.Errorf("%s is of version %d, and this orbpipe reads version %d", s.path, r.Version, storeVersion)
	case err != nil:
		return r, fmt.Errorf("%s is damaged, or is no state file of serve: %w", s.path, err)
	case r.Format != storeFormat:
		return r, fmt.Errorf("%s is no state file of serve", s.path)
	}
	return r, nil
}

func (s *store) save(r registry) error {
	r.Format, r.Version = storeFormat, storeVersion
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return output.ReplaceFile(s.path, append(text, '\n'))
}
