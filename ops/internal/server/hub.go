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

	"github.com/gofrs/flock"

	"orbpipe/ops/internal/io/output"
)

// hub holds the server's streams and queries. Each change is saved to the state file before it takes effect.
type hub struct {
	Settings
	lock *flock.Flock // on the state file, which one server at a time may use

	changing sync.Mutex // held through a whole change, which may be slow
	mutex    sync.Mutex // held only briefly, as posts need it
	tables
	stopping bool
}

// tables are keyed by name in lower case. A change replaces the maps, under both locks, so a reader may keep its copy.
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
	stored, err := loadState(h.State)
	for _, record := range stored.Streams {
		s, fault := record.stream()
		h.streams[key(record.Name)] = s
		if fault != nil {
			err = cmp.Or(err, fmt.Errorf("%s is damaged: stream %q: %w", settings.State, record.Name, fault))
		}
	}
	if err != nil {
		h.close()
		return nil, err
	}
	for _, record := range stored.Queries {
		if h.queries[key(record.Name)] != nil {
			continue
		}
		q := newQuery(record, settings)
		if err := q.start(h.streams); err != nil {
			h.Log.Warn("query " + record.Name + " cannot start: " + err.Error())
		}
		h.queries[key(record.Name)] = q
	}
	return h, nil
}

func (h *hub) close() { _ = h.lock.Unlock() } // the lock also ends with the process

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

// change edits a copy of the tables, saves it and puts it into effect. The caller must hold h.changing.
func (h *hub) change(edit func(tables)) error {
	if h.stopping {
		return errStopping
	}
	next := tables{maps.Clone(h.streams), maps.Clone(h.queries)}
	edit(next)
	r := savedState{
		Streams: inOrder(next.streams, func(s *stream) streamRecord { return s.streamRecord }),
		Queries: inOrder(next.queries, func(q *query) queryRecord { return q.queryRecord }),
	}
	if err := r.save(h.State); err != nil {
		h.Log.Warn(err.Error())
		return refuse(http.StatusInternalServerError,
			"nothing was changed, as the state file cannot be written; the server's log says why")
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.tables = next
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
	return s, created, h.change(func(t tables) { t.streams[key(s.Name)] = s })
}

func (h *hub) checkUnread(s *stream) error {
	var readers []string
	for _, q := range h.queries {
		if q.queues[s] != nil {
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
	return h.change(func(t tables) { delete(t.streams, key(name)) })
}

// addQuery starts a query and returns it. If one with that name already runs the same text, it returns that instead.
func (h *hub) addQuery(record queryRecord) (q *query, created bool, err error) {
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
	q = newQuery(record, h.Settings)
	if err := q.start(h.streams); err != nil {
		return nil, false, err
	}
	if err := h.change(func(t tables) { t.queries[key(record.Name)] = q }); err != nil {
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
	if err := h.change(func(t tables) { delete(t.queries, key(name)) }); err != nil {
		return err
	}
	q.end(ending{reason: "the query was removed"})
	h.Log.Info("query removed", "name", q.Name)
	return nil
}

// receipt is the answer to a post.
type receipt struct {
	Rows     int      `json:"rows"`
	Late     int      `json:"late"`
	Queries  int      `json:"queries"`
	Warnings []string `json:"warnings,omitempty"`
}

// dispatch queues a post for every query that reads its stream, so that all see the posts in one order.
func (h *hub) dispatch(s *stream, p *post) (receipt, []*delivery, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	switch {
	case h.stopping:
		return receipt{}, nil, errStopping
	case h.streams[key(s.Name)] != s:
		return receipt{}, nil, conflict("the stream was removed or replaced during the post")
	}
	var deliveries []*delivery
	for _, q := range h.queries {
		if in := q.queues[s]; in != nil {
			deliveries = append(deliveries, in.offer(p))
		}
	}
	deliveries = slices.DeleteFunc(deliveries, func(d *delivery) bool { return d == nil }) // of queries that have ended
	return receipt{Rows: p.rows, Late: s.count(p), Queries: len(deliveries), Warnings: p.warnings}, deliveries, nil
}

// drain refuses all further posts and changes, and lets the queries finish what they have.
func (h *hub) drain() {
	h.changing.Lock()
	defer h.changing.Unlock()
	h.mutex.Lock()
	h.stopping = true
	h.mutex.Unlock()
	for _, q := range h.queries {
		close(q.draining)
	}
	grace, cancel := context.WithTimeout(context.Background(), graceTime)
	defer cancel()
	for _, q := range h.queries {
		select {
		case <-q.alive.Done():
		case <-grace.Done():
			q.fail(errors.New("the server stopped before the query had worked through what was posted"))
		}
	}
}
