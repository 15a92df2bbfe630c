package catalog

import (
	_ "embed" // for the schema
	"errors"
	"fmt"
	"strings"

	"orbpipe/ops/internal/orbitio/forceflags"
)

// migration brings the schema from one version to the next.
type migration func(*transaction) error

// migrations gives the step to each version of the schema, from version 1. A step that has been released never
// changes: add another. A new force flag needs one too, to store the value that older catalogues were fitted with.
// Times are pipe.Time, and docs/catalog.md describes the columns.
func migrations() []migration { return []migration{toVersion1, toVersion2} }

//go:embed version1.sql
var version1 string

func toVersion1(tx *transaction) error { return tx.script(version1) }

// script runs statements that are written for both databases.
func (t *transaction) script(statements string) error {
	// In SQLite only a key that is declared INTEGER is the row's own number, which needs no index.
	dialect := strings.NewReplacer("id BIGINT PRIMARY KEY", "id INTEGER PRIMARY KEY")
	if t.postgres {
		dialect = strings.NewReplacer("BLOB", "BYTEA", " WITHOUT ROWID", "")
	}
	_, err := t.Exec(dialect.Replace(statements))
	return err
}

// migrate takes all the steps that the schema lacks, in one transaction. Where there is no catalogue it makes one
// with the given forces, unless those are nil.
func (s *Store) migrate(steps []migration, forces forceflags.Settings) error {
	var version int
	err := s.retryWhileBusy(func() error {
		return s.view(func(tx *transaction) (err error) {
			version, err = tx.version(len(steps))
			return err
		})
	})
	switch {
	case err != nil || version == len(steps):
		return err
	case version == 0 && forces == nil:
		return ErrNoCatalog
	case version == 0 && !s.postgres:
		// With a write-ahead log, readers go on while a tracklet is being ingested.
		err = s.retryWhileBusy(func() error {
			_, err := s.db.Exec("PRAGMA journal_mode = wal")
			return err
		})
	}
	if err == nil {
		err = s.takeSteps(steps, forces)
	}
	if version > 0 && forbidden(err) {
		return fmt.Errorf("the catalogue's schema has version %d, and must be brought to %d before it is read: "+
			"run `catalog list` once as its owner, or on a copy that you may write to (%w)", version, len(steps), err)
	}
	return err
}

func (s *Store) takeSteps(steps []migration, forces forceflags.Settings) error {
	tx, err := s.lock()
	if err != nil {
		return err
	}
	version, err := tx.version(len(steps)) // another program may have been quicker
	for i := version; err == nil && i < len(steps); i++ {
		if err = steps[i](tx); err != nil {
			err = fmt.Errorf("bringing the schema to version %d: %w", i+1, err)
		}
	}
	if err == nil && version == 0 {
		err = tx.setForces(forces)
	}
	if err == nil {
		err = tx.run("UPDATE catalog_meta SET version = $1, revision = revision + 1", len(steps))
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

// version gives 0 where there is no catalogue, and refuses one above the newest that this program knows.
func (t *transaction) version(newest int) (version int, err error) {
	exists := "SELECT count(*) FROM sqlite_master WHERE name = 'catalog_meta'"
	if t.postgres {
		exists = "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'catalog_meta'"
	}
	var tables int
	if err := t.each(into(&tables), exists); err != nil || tables == 0 {
		return 0, err
	}
	err = t.each(into(&version), "SELECT version FROM catalog_meta")
	switch {
	case err == nil && version < 1:
		return 0, errDamaged
	case version > newest:
		return 0, fmt.Errorf("the catalogue's schema has version %d, and this program knows only up to %d: %s",
			version, newest, useNewer)
	}
	return version, err
}
