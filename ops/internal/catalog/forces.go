package catalog

import (
	"database/sql"

	"orbpipe/ops/internal/orbitio/forceflags"
)

// Forces gives those that the catalogue was made with. They never change.
func (s *Store) Forces() (forces forceflags.Settings, err error) {
	err = s.view(func(tx *transaction) error {
		return tx.each(func(rows *sql.Rows) error {
			var f forceflags.Setting
			err := rows.Scan(&f.Flag, &f.Value, &f.Content)
			forces = append(forces, f)
			return err
		}, "SELECT flag, value, coalesce(content, '') FROM catalog_forces ORDER BY id")
	})
	return forces, s.fault(err)
}

func (t *transaction) setForces(forces forceflags.Settings) error {
	err := t.run("DELETE FROM catalog_forces")
	for i := 0; err == nil && i < len(forces); i++ {
		f := forces[i]
		err = t.run("INSERT INTO catalog_forces VALUES ($1, $2, $3, $4)", i, f.Flag, f.Value, []byte(f.Content))
	}
	return err
}
