package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// query is one run of a continuous query. A query that is restarted gets a new one.
type query struct {
	queryRecord
	Settings
	typed   string        // its text before trimming
	run     string        // tells it from every other run, also of another start of the server
	window  time.Duration // the longest that it holds a row back for time to pass
	hub     *hub
	prefix  prefix
	queues  []*postQueue // fixed once it has been planned
	driver  driver
	results *results
	notes   notes

	alive    context.Context // done once it has ended
	cancel   context.CancelFunc
	draining chan struct{} // closed once no more posts will come
	enrolled chan struct{} // closed once the keys under its prefix are its own
	wake     chan struct{}
	once     sync.Once
	started  atomic.Bool

	// These are under the journal's lock.
	overrun bool // it has missed a post, so it can never go on
	dropped bool // and its checkpoint is gone

	stopwatch stopwatch
	sample    atomic.Pointer[sample]
}

// ending says why a query or a subscription has ended.
type ending struct {
	reason string
	failed bool
}

// sample is a query's latest measurement.
type sample struct {
	steps  []stepStatus
	series metrics.Series
}

func (h *hub) newQuery(record queryRecord) *query {
	q := &query{
		queryRecord: record, Settings: h.Settings, hub: h, typed: record.CQL, run: rand.Text(),
		prefix:   prefixOf("query", key(record.Name), record.CQL, record.Every),
		draining: make(chan struct{}), enrolled: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	q.driver = driver{query: q, done: make(chan struct{})}
	q.notes.redact = h.redact
	q.results = newResults(h.MaxBacklog, q.notes.add, q.wake)
	q.alive, q.cancel = context.WithCancel(context.Background())
	q.sample.Store(&sample{steps: []stepStatus{}, series: metrics.Series{Query: record.Name}})
	return q
}

func (q *query) queueOf(s *stream) *postQueue {
	if i := slices.IndexFunc(q.queues, func(in *postQueue) bool { return in.stream == s }); i >= 0 {
		return q.queues[i]
	}
	return nil
}

// start runs the query in the background. It returns once the query's columns have been checked, or it has failed.
// Prepare is called even if the plan is faulty, once the query's streams are known.
func (q *query) start(streams map[string]*stream, prepare func() error) error {
	var graph *pipe.Graph
	planErr := pipe.Guard(func() (err error) {
		graph, err = q.plan(streams)
		return err
	})
	if err := cmp.Or(prepare(), planErr); err != nil {
		q.fail(err)
	}
	if q.alive.Err() != nil {
		return errors.New(q.status().Reason)
	}
	sampler := metrics.NewSampler()
	go func() {
		const minWaiting = 4 << 20 // bytes; a few batches wait at a join even if the query has no state
		options := pipe.Options{Log: slog.New(&q.notes), Meter: sampler.Meter, MaxWaiting: max(q.MaxState, minWaiting)}
		if _, err := graph.Run(q.alive, options); err != nil {
			q.fail(err)
		}
		q.end(ending{reason: errStopping.Error()})
	}()
	select {
	case <-q.results.opened:
	case <-q.alive.Done():
		return errors.New(q.status().Reason)
	}
	q.started.Store(true)
	q.measure(sampler)
	go q.watch(sampler)
	return nil
}

func (q *query) fail(err error) { q.end(ending{err.Error(), true}) }

// end stops the query without waiting for its graph, which stops at its next batch. Only the first call counts.
func (q *query) end(how ending) {
	q.once.Do(func() {
		q.results.end(ending{otherAdvice.Replace(q.redact(how.reason)), how.failed})
		q.cancel()
		for _, in := range q.queues {
			in.discard()
		}
		if how.failed && q.started.Load() {
			q.Log.Warn("query " + q.Name + " has failed: " + how.reason)
		}
	})
}

// watch samples the query until it ends, and enforces the limits on work and on state that no Budget counts.
func (q *query) watch(sampler *metrics.Sampler) {
	const perItem = 128 // bytes, about those of a detection in an open tracklet
	ticker := time.NewTicker(min(q.SampleEvery, q.MaxWork))
	defer ticker.Stop()
	for q.alive.Err() == nil {
		select {
		case <-ticker.C:
		case <-q.alive.Done():
		}
		held := 0
		for _, reading := range q.measure(sampler) {
			held += max(reading.Size, 0) * perItem
		}
		if held > q.MaxState {
			q.fail(fmt.Errorf("the query holds too much: its state is over the limit of %s (--max-state)",
				formatBytes(q.MaxState)))
		}
		if q.stopwatch.elapsed() > q.MaxWork {
			q.fail(fmt.Errorf("the query worked on one batch of rows for more than %s (--max-work)", q.MaxWork))
		}
	}
}

func (q *query) measure(sampler *metrics.Sampler) []pipe.Reading {
	readings, figures := sampler.Sample(time.Now())
	// Hide the source of rejected rows, which is not part of the query.
	readings = slices.DeleteFunc(readings, func(r pipe.Reading) bool { return r.Name == "bad rows" })
	steps := stepStatuses(readings, figures, sampler.Name)
	for i := range steps {
		steps[i].Text = q.redact(steps[i].Text)
	}
	q.sample.Store(&sample{steps, q.sample.Load().series.Next(readings, figures, sampler.Name)})
	return readings
}

const maxNotes = 10

// notes keeps the latest warnings for a query's users. It is both the log handler of the query's graph and the operator
// that receives the graph's rejected rows.
type notes struct {
	redact   func(string) string
	setAside atomic.Int64
	mutex    sync.Mutex
	latest   []string
}

func (n *notes) add(note string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	note = fmt.Sprintf("%.500s", forClients(n.redact(note)))
	n.latest = append(slices.DeleteFunc(n.latest, func(old string) bool { return old == note }), note)
	n.latest = slices.Delete(n.latest, 0, max(0, len(n.latest)-maxNotes))
}

func (n *notes) list() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return append([]string{}, n.latest...)
}

func (*notes) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

// Push notes the first three rejected rows, and then those at powers of two, so that they leave room for other notes.
func (n *notes) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	const column, reason = 2, 3
	for i := range batch.Len() {
		count := n.setAside.Add(1)
		if count <= 3 || count&(count-1) == 0 && count >= 64 {
			row := batch.Row(i)
			cause := errors.New(string(row.Cell(reason)))
			fault := pipe.DataError{Place: batch.Stamp(i).Place, Column: string(row.Cell(column)), Cause: cause}
			n.add("a row was set aside: " + fault.Error())
		}
	}
	return nil
}

func (*notes) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (n *notes) Handle(_ context.Context, record slog.Record) error {
	n.add(record.Message)
	return nil
}

func (n *notes) WithAttrs([]slog.Attr) slog.Handler { return n }

func (n *notes) WithGroup(string) slog.Handler { return n }
