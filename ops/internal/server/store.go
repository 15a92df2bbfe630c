package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"orbpipe/ops/internal/io/output"
)

const (
	storeFormat  = "orbpipe serve"
	storeVersion = 1
)

// savedState is the content of the state file.
type savedState struct {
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

// loadState reads the state file, or creates it. A file that it cannot understand is an error, and is left as it is.
func loadState(path string) (r savedState, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return r, r.save(path) // so that an unwritable folder is reported at the start
	} else if err != nil {
		return r, err
	}
	err = json.Unmarshal(text, &r)
	switch {
	case r.Format == storeFormat && r.Version != storeVersion:
		return r, fmt.Errorf("%s is of version %d, and this orbpipe reads version %d", path, r.Version, storeVersion)
	case err != nil:
		return r, fmt.Errorf("%s is damaged, or is no state file of serve: %w", path, err)
	case r.Format != storeFormat:
		return r, fmt.Errorf("%s is no state file of serve", path)
	}
	return r, nil
}

func (r savedState) save(path string) error {
	r.Format, r.Version = storeFormat, storeVersion
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return output.ReplaceFile(path, append(text, '\n'))
}
