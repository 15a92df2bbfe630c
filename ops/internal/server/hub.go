package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/output"
)

// hub holds the server's streams and queries. Each change is saved to the state file before it takes effect.
type hub struct {
	Settings
	lock    *flock.Flock // on the state file, which one server at a time may use
	journal *journal

	changing sync.Mutex // held through a whole change, which may be slow
	mutex    sync.Mutex // held only briefly, as posts need it
	tables
	stopping bool
}

// tables are keyed by name in lower case. A change replaces the maps, under all three locks, so a reader may keep its copy.
type tables struct {
	streams map[string]*stream
	queries map[string]*query
}

var (
	errStopping = refuse(http.StatusServiceUnavailable, "the server is stopping")
	streamName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	queryName   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)
)

func conflict(format string, args ...any) error { return refuse(http.StatusConflict, format, args...) }

func key(name string) string { return strings.ToLower(name) }

// inOrder converts the values of a map, in order of their keys. The result is never nil, so that its JSON is a list.
func inOrder[T, U any](byName map[string]T, convert func(T) U) []U {
	values := []U{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, convert(byName[name]))
	}
	return values
}

// openHub locks the state file and starts its queries. A query that cannot start is kept, with the state "failed".
func openHub(settings Settings) (*hub, error) {
	h := &hub{Settings: settings, tables: tables{map[string]*stream{}, map[string]*query{}}}
	var err error
	if h.lock, err = output.LockState(h.State, "another server is using it; give each its own --state"); err != nil {
		return nil, err
	}
	output.Sweep(filepath.Dir(h.lock.Path()))
	records, err := h.openStreams()
	if err != nil {
		h.close()
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	backlog := h.openQueries(records)
	defer time.AfterFunc(catchUpTime, cancel).Stop()
	for _, d := range backlog {
		d.await(ctx)
	}
	return h, nil
}

// openStreams reads both files, and returns the queries to start.
func (h *hub) openStreams() ([]queryRecord, error) {
	stored, err := loadState(h.State)
	if err != nil {
		return nil, err
	}
	for _, record := range stored.Streams {
		if h.streams[key(record.Name)], err = record.stream(); err != nil {
			return nil, fmt.Errorf("%s is damaged: stream %q: %w", h.State, record.Name, err)
		}
	}
	path := strings.TrimSuffix(h.lock.Path(), ".lock") + ".checkpoint"
	h.journal, err = openJournal(path)
	for _, s := range h.streams {
		if err == nil {
			err = s.restore(h.journal)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; without %s, the queries would start empty", err, path)
	}
	return stored.Queries, nil
}

// openQueries starts each query from its checkpoint. It returns the last posts that they have to catch up on.
func (h *hub) openQueries(records []queryRecord) (backlog []*delivery) {
	defer h.journal.lock()() // so that no post is dropped before all its readers are known
	posts := map[uint64]*post{}
	for _, record := range records {
		if h.queries[key(record.Name)] != nil {
			continue
		}
		q := h.newQuery(record)
		h.queries[key(record.Name)] = q
		if err := q.start(h.streams, func() error {
			last, err := q.restore(posts)
			backlog = append(backlog, last...)
			return err
		}); err != nil {
			h.Log.Warn("query " + record.Name + " cannot start: " + err.Error())
		}
	}
	h.sweep("")
	return backlog
}

// sweep drops the keys under a prefix that belong to no stream and no query. If it fails, the next start does it.
func (h *hub) sweep(under prefix) {
	changes, err := h.journal.deletions(under, h.prefixes()...)
	if err = cmp.Or(err, h.journal.file.Apply(changes)); err != nil {
		h.Log.Warn(err.Error())
	}
}

func (t tables) prefixes() []prefix {
	return append(inOrder(t.streams, func(s *stream) prefix { return s.prefix }),
		inOrder(t.queries, func(q *query) prefix { return q.prefix })...)
}

func (h *hub) close() {
	if h.journal != nil {
		defer h.journal.lock()()
		_ = h.journal.file.Close() // all that it holds has been synced
	}
	_ = h.lock.Unlock() // the lock also ends with the process
}

func (h *hub) current() tables {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.tables
}

func (h *hub) stream(name string) (*stream, error) {
	if s := h.current().streams[key(name)]; s != nil {
		return s, nil
	}
	return nil, refuse(http.StatusNotFound, "there is no stream %q; PUT a header to register one", name)
}

func (h *hub) query(name string) (*query, error) {
	if q := h.current().queries[key(name)]; q != nil {
		return q, nil
	}
	return nil, refuse(http.StatusNotFound, "there is no query %q", name)
}

// change edits a copy of the tables, saves it and puts it into effect. The edit also clears the keys of what it adds,
// before the state file names it. The caller must hold h.changing.
func (h *hub) change(edit func(tables) error) error {
	defer h.journal.lock()()
	if h.stopping {
		return errStopping
	}
	before, next := h.prefixes(), tables{maps.Clone(h.streams), maps.Clone(h.queries)}
	err := edit(next)
	if err == nil {
		err = savedState{
			Streams: inOrder(next.streams, func(s *stream) streamRecord { return s.streamRecord }),
			Queries: inOrder(next.queries, func(q *query) queryRecord { return q.queryRecord }),
		}.save(h.State)
	}
	if err != nil {
		h.Log.Warn(err.Error())
		return errUnsaved
	}
	h.mutex.Lock()
	h.tables = next
	h.mutex.Unlock()
	after := next.prefixes()
	for _, gone := range before {
		if !slices.Contains(after, gone) {
			h.sweep(gone)
		}
	}
	return nil
}

// addStream registers a stream and returns it. If one with that name has the same columns, it returns that instead.
func (h *hub) addStream(s *stream) (registered *stream, created bool, err error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	switch old := h.streams[key(s.Name)]; {
	case old == nil && len(h.streams) >= maxStreams:
		return nil, false, conflict("the server has its limit of %d streams", maxStreams)
	case old == nil:
		created = true
	case old.schema.Equal(s.schema):
		return old, false, nil
	default:
		if err := h.checkUnread(old); err != nil {
			return nil, false, fmt.Errorf("the stream is registered with other columns, and %w", err)
		}
	}
	return s, created, h.change(func(t tables) error {
		t.streams[key(s.Name)] = s
		return h.journal.reset(s.prefix)
	})
}

func (h *hub) checkUnread(s *stream) error {
	var readers []string
	for _, q := range h.queries {
		if q.queueOf(s) != nil {
			readers = append(readers, q.Name)
		}
	}
	slices.Sort(readers)
	if len(readers) > 0 {
		return conflict("these queries read %s, so remove them first: %s", s.Name, strings.Join(readers, ", "))
	}
	return nil
}

func (h *hub) removeStream(name string) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	s, err := h.stream(name)
	if err != nil {
		return err
	}
	if err := h.checkUnread(s); err != nil {
		return err
	}
	return h.change(func(t tables) error {
		delete(t.streams, key(name))
		return nil
	})
}

// addQuery starts a query and returns it. If one with that name already runs the same text, it returns that instead.
// Errors are placed in the text as it was typed, which may begin with blank lines.
func (h *hub) addQuery(record queryRecord, typed string) (q *query, created bool, err error) {
	h.changing.Lock()
	defer h.changing.Unlock()
	old := h.queries[key(record.Name)]
	switch {
	case !queryName.MatchString(record.Name):
		return nil, false, errors.New("a query's name is up to 64 letters, digits, underscores and hyphens")
	case old == nil && len(h.queries) >= h.MaxQueries:
		return nil, false, conflict("the server has its limit of %d queries (--max-queries); remove one first",
			h.MaxQueries)
	case old != nil && old.CQL == record.CQL && old.Every == record.Every && old.alive.Err() == nil:
		return old, false, nil
	}
	q = h.newQuery(record)
	q.typed = typed
	if err := q.start(h.streams, func() error { return nil }); err != nil {
		return nil, false, err
	}
	if err := h.change(func(t tables) error {
		t.queries[key(record.Name)] = q
		return q.enrol()
	}); err != nil {
		q.end(ending{reason: err.Error()})
		return nil, false, err
	}
	if old != nil {
		old.end(ending{reason: "the query was replaced"})
	}
	h.Log.Info("query added", "name", record.Name)
	return q, old == nil, nil
}

func (h *hub) removeQuery(name string) error {
	h.changing.Lock()
	defer h.changing.Unlock()
	q, err := h.query(name)
	if err != nil {
		return err
	}
	if err := h.change(func(t tables) error {
		delete(t.queries, key(name))
		return nil
	}); err != nil {
		return err
	}
	q.end(ending{reason: "the query was removed"})
	h.Log.Info("query removed", "name", q.Name)
	return nil
}

// drain refuses all further posts and changes, and lets the queries take what they have and save it.
func (h *hub) drain() {
	h.changing.Lock()
	defer h.changing.Unlock()
	unlock := h.journal.lock()
	h.stopping = true
	unlock()
	for _, q := range h.queries {
		close(q.draining)
	}
	grace, cancel := context.WithTimeout(context.Background(), graceTime)
	defer cancel()
	for _, q := range h.queries {
		select {
		case <-q.alive.Done():
		case <-grace.Done():
			q.results.freeze()
			q.fail(errors.New("the server stopped before the query had caught up; it will at the next start"))
		}
	}
}
