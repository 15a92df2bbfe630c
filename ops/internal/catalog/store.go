// Package catalog keeps a catalogue in SQLite or PostgreSQL. A View reads it, and a Keeper changes it.
package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	DB string `name:"db" required:"" placeholder:"TARGET" help:"The catalogue: a SQLite file, or a postgres:// URL."`
}

// Store is an open catalogue.
type Store struct {
	// Name may be printed, as it holds no password.
	Name string
	// Waiting is called about once a second while another writer holds the catalogue. Its error ends the wait.
	Waiting func() error

	db       *sql.DB
	postgres bool
}

// Check refuses a target that is neither a file's name nor a PostgreSQL URL. It opens nothing.
// It passes a file's name to keep, so that the caller can protect the file from being overwritten.
func (f *Flags) Check(keep func(path string)) error {
	config, err := f.postgres()
	if err == nil && config == nil {
		keep(f.DB)
	}
	return err
}

// postgres gives nil for a file. Its errors never quote the target, which may hold a password.
func (f *Flags) postgres() (*pgx.ConnConfig, error) {
	switch scheme, _, isURL := strings.Cut(f.DB, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		config, err := pgx.ParseConfig(f.DB)
		// An @ or a / in a password would make part of it the name of a host or a database, which errors print.
		if err != nil || strings.Contains(config.Database, "@") || strings.Contains(config.Host, "@") {
			return nil, pipe.Usagef("--db is not a URL of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE; " +
				"percent-encode any @ / ? # or %% in the password")
		}
		return config, nil
	case isURL || f.DB == "" || strings.Contains(f.DB, "password="),
		strings.HasPrefix(f.DB, "postgres:") || strings.HasPrefix(f.DB, "postgresql:"):
		return nil, pipe.Usagef("--db must be a file's name or a postgres:// URL")
	}
	return nil, nil
}

// Open opens a catalogue that exists, and brings its schema up to date.
func (f *Flags) Open(waiting func() error) (*Store, error) {
	return f.open(waiting, migrations(), nil)
}

// Create is Open, but makes an empty catalogue with these forces where there is none.
func (f *Flags) Create(waiting func() error, forces forceflags.Settings) (*Store, error) {
	return f.open(waiting, migrations(), forces)
}

// ErrNoCatalog says that the file does not exist, or that the database has no catalogue.
var ErrNoCatalog = errors.New("there is no catalogue here; `catalog ingest` makes one")

func (f *Flags) open(waiting func() error, steps []migration, forces forceflags.Settings) (*Store, error) {
	config, err := f.postgres()
	if err != nil {
		return nil, err
	}
	s := &Store{Name: f.DB, Waiting: waiting, postgres: config != nil}
	if s.postgres {
		if config.ConnectTimeout == 0 {
			config.ConnectTimeout = 30 * time.Second
		}
		s.Name = fmt.Sprintf("database %s at %s:%d", config.Database, config.Host, config.Port)
		s.db = stdlib.OpenDB(*config)
	} else {
		s.db, err = openFile(f.DB, forces != nil)
	}
	if err != nil {
		return nil, s.fault(err)
	}
	if err := s.migrate(steps, forces); err != nil {
		return nil, s.fault(errors.Join(err, s.db.Close()))
	}
	return s, nil
}

func openFile(path string, create bool) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !create:
		return nil, ErrNoCatalog
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder")
	}
	const options = "_txlock=immediate&_pragma=busy_timeout(1000)&_pragma=synchronous(full)" +
		"&_pragma=cache_size(-32000)&_pragma=journal_size_limit(67108864)"
	target := url.URL{Scheme: "file", Path: path, RawQuery: options}
	return sql.Open("sqlite", target.String())
}

// Close closes the catalogue.
func (s *Store) Close() error { return s.fault(s.db.Close()) }

// namedError is an error whose text already names the catalogue.
type namedError struct{ error }

func (e namedError) Unwrap() error { return e.error }

// fault names the catalogue in an error, once.
func (s *Store) fault(err error) error {
	var usage *pipe.UsageError
	if err == nil || errors.As(err, &usage) || errors.As(err, new(namedError)) || errors.Is(err, pipe.ErrInterrupted) {
		return err
	}
	return namedError{fmt.Errorf("%s: %w", s.Name, err)}
}

// hasCode tells whether an error is SQLite's with one code, or PostgreSQL's with one of some SQLSTATEs.
func hasCode(err error, code int, states ...string) bool {
	var file *sqlite.Error
	var server *pgconn.PgError
	return errors.As(err, &file) && file.Code()&0xff == code ||
		errors.As(err, &server) && slices.Contains(states, server.Code)
}

// forbidden tells whether a statement failed because the user may only read.
func forbidden(err error) bool {
	const insufficientPrivilege, readOnlyTransaction = "42501", "25006"
	return hasCode(err, sqlitecodes.SQLITE_READONLY, insufficientPrivilege, readOnlyTransaction)
}

// retryWhileBusy repeats what fails only because another writer holds the catalogue.
func (s *Store) retryWhileBusy(try func() error) error {
	const lockNotAvailable = "55P03"
	for {
		err := try()
		if !hasCode(err, sqlitecodes.SQLITE_BUSY, lockNotAvailable) {
			return err
		}
		if err := s.Waiting(); err != nil {
			return err
		}
	}
}

// lock begins the one transaction that may write.
func (s *Store) lock() (t *transaction, err error) {
	err = s.retryWhileBusy(func() error {
		tx, err := s.db.Begin()
		if err == nil && s.postgres {
			// The lock is of the schema in use, so that catalogues in other schemas do not wait for this one.
			_, err = tx.Exec(`SET LOCAL lock_timeout = '1s';
				SELECT pg_advisory_xact_lock(hashtext('orbpipe ' || current_schema())); SET LOCAL lock_timeout = 0`)
			if err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
		t = &transaction{Tx: tx, postgres: s.postgres}
		return err
	})
	return t, err
}

// View calls read with the catalogue as it stands at one moment. Writers do not wait for it, nor it for them.
// An error from read is returned unchanged.
func (s *Store) View(read func(*View) error) error {
	return s.view(func(tx *transaction) error {
		names, err := tx.names()
		if err != nil {
			return s.fault(err)
		}
		return read(&View{tx, s, names})
	})
}

func (s *Store) view(read func(*transaction) error) error {
	options := sql.TxOptions{ReadOnly: true}
	if s.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := s.db.BeginTx(context.Background(), &options)
	if err != nil {
		return s.fault(err)
	}
	err = read(&transaction{Tx: tx, postgres: s.postgres})
	return cmp.Or(err, s.fault(tx.Rollback()))
}

// transaction prepares each statement once.
type transaction struct {
	*sql.Tx
	postgres bool
	prepared map[string]*sql.Stmt
}

func (t *transaction) statement(query string) (s *sql.Stmt, err error) {
	if s := t.prepared[query]; s != nil {
		return s, nil
	}
	if s, err = t.Prepare(query); err != nil {
		return nil, err
	}
	if t.prepared == nil {
		t.prepared = map[string]*sql.Stmt{}
	}
	t.prepared[query] = s
	return s, nil
}

func (t *transaction) run(query string, args ...any) error {
	s, err := t.statement(query)
	if err == nil {
		_, err = s.Exec(args...)
	}
	return err
}

// each calls scan for every row of a query. Scan must not use the transaction.
func (t *transaction) each(scan func(*sql.Rows) error, query string, args ...any) error {
	s, err := t.statement(query)
	if err != nil {
		return err
	}
	rows, err := s.Query(args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	return cmp.Or(err, errors.Join(rows.Err(), rows.Close()))
}

// into scans a query's one row, and leaves the targets alone if there is none.
func into(targets ...any) func(*sql.Rows) error {
	return func(rows *sql.Rows) error { return rows.Scan(targets...) }
}
