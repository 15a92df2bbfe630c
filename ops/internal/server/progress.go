package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"orbpipe/pipe"
)

// These follow a query's prefix. A query that has failed for good has only failureKey.
const progressKey, graphKey, rowsKey, failureKey = "progress", "graph/", "rows", "failure"

// progress is the part of a query's checkpoint that its graph does not know.
type progress struct {
	streams   []streamProgress
	firstRow  int64 // of the results that are saved
	rows      int64
	setAside  int64
	lastNotes []string
}

// streamProgress is how far a query has come in one stream.
type streamProgress struct {
	position
	hasRows bool
	reached pipe.Time     // by rows and heartbeats
	span    time.Duration // of the last delivery
}

func (p *progress) describe(c *pipe.Codec) {
	pipe.CodeSlice(c, &p.streams, func(s *streamProgress) {
		pipe.CodeInt(c, &s.post)
		pipe.CodeInt(c, &s.part)
		c.Bool(&s.hasRows)
		pipe.CodeInt(c, &s.reached)
		pipe.CodeInt(c, &s.span)
	})
	pipe.CodeInt(c, &p.firstRow, &p.rows, &p.setAside)
	pipe.CodeSlice(c, &p.lastNotes, func(note *string) { c.String(note) })
}

// graphStore is the pipe.Store of a query's graph.
type graphStore struct{ query *query }

func (s graphStore) Get(key string) ([]byte, error) {
	select {
	case <-s.query.enrolled:
		return s.query.hub.journal.file.Get(s.query.prefix.key(graphKey + key))
	default:
		return nil, nil // the keys are still those of a query that it replaces
	}
}

// checkpoint adds the query's progress and results to the changes of its graph. It also gives the end of those results.
func (d *driver) checkpoint(changes []pipe.Change) (entry, offset) {
	e := entry{query: d.query, changes: changes}
	for i := range changes {
		changes[i].Key = d.prefix.key(graphKey + changes[i].Key)
	}
	p := progress{setAside: d.notes.setAside.Load(), lastNotes: d.notes.list()}
	for _, s := range d.sources {
		p.streams, e.positions = append(p.streams, s.streamProgress), append(e.positions, s.position)
	}
	rows, end := d.results.changes(d.prefix, &p)
	e.changes = append(e.changes, rows...)
	e.changes = append(e.changes, encode(d.prefix.key(progressKey), p.describe))
	return e, end
}

// enrol gives a query an empty checkpoint, from which it reads the posts still to come. The caller must hold the
// journal's lock.
func (q *query) enrol() error {
	var p progress
	for _, s := range q.driver.sources {
		s.position = position{post: q.hub.journal.posts + 1}
		s.saved, p.streams = s.position, append(p.streams, s.streamProgress)
	}
	if err := q.hub.journal.reset(q.prefix, encode(q.prefix.key(progressKey), p.describe)); err != nil {
		return err
	}
	close(q.enrolled)
	return nil
}

// restore reads a query's progress and results, and queues the posts that came after its checkpoint. Queries share
// those through the map. It returns the last delivery of each stream.
func (q *query) restore(posts map[uint64]*post) (last []*delivery, err error) {
	j := q.hub.journal
	failure, err := j.file.Get(q.prefix.key(failureKey))
	if err != nil {
		return nil, err
	} else if failure != nil {
		q.overrun, q.dropped = true, true
		return nil, errors.New(string(failure))
	}
	var p progress
	found, err := j.read(q.prefix.key(progressKey), p.describe)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, q.enrol()
	case len(p.streams) != len(q.queues):
		return nil, pipe.ErrDamaged
	}
	close(q.enrolled)
	q.notes.setAside.Store(p.setAside)
	q.notes.latest = p.lastNotes
	for i, s := range q.driver.sources {
		s.streamProgress, s.saved = p.streams[i], p.streams[i].position
		j.posts = max(j.posts, s.post)
		d, err := s.requeue(posts)
		if err != nil {
			return nil, fmt.Errorf("a post to %s: %w", s.stream.Name, err)
		} else if d != nil {
			last = append(last, d)
		}
	}
	return last, q.results.restore(j, q.prefix, p)
}

func (in *postQueue) requeue(posts map[uint64]*post) (last *delivery, err error) {
	s := in.stream
	first, _ := slices.BinarySearch(s.kept, in.saved.post)
	for _, number := range s.kept[first:] {
		p := posts[number]
		if p == nil {
			p = &post{number: number}
			if err := in.query.hub.journal.need(s.postKey(number), p.describe); err != nil {
				return nil, err
			}
			posts[number] = p
		}
		if number == in.saved.post && (in.saved.part < 0 || in.saved.part >= len(p.parts)) {
			return nil, pipe.ErrDamaged
		}
		last = in.offer(p)
	}
	return last, nil
}

// changes gives what the journal lacks of the results up to the graph's last commit, and notes their range.
func (r *results) changes(keys prefix, p *progress) (changes []pipe.Change, end offset) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	p.firstRow, p.rows = r.committed.rows, r.committed.rows
	first, found := slices.BinarySearchFunc(r.chunks, r.committed.bytes-keptBytes, func(c chunk, bytes int64) int {
		return cmp.Compare(c.bytes, bytes)
	})
	if !found {
		first = max(0, first-1)
	}
	if first < len(r.chunks) {
		p.firstRow = min(p.rows, r.chunks[first].rows)
	}
	for ; len(r.stored) > 0 && r.stored[0] < p.firstRow; r.stored = r.stored[1:] {
		changes = append(changes, pipe.Change{Key: keys.numbered(rowsKey, uint64(r.stored[0]))})
	}
	if len(r.stored) > 0 {
		first = r.chunkOf(r.stored[len(r.stored)-1]) + 1
	}
	for _, c := range r.chunks[first:] {
		if c.rows < p.rows {
			r.stored = append(r.stored, c.rows)
			changes = append(changes, encode(keys.numbered(rowsKey, uint64(c.rows)), func(codec *pipe.Codec) {
				codec.Batch(c.batch)
			}))
		}
	}
	return changes, r.committed
}

func (r *results) restore(j *journal, keys prefix, p progress) error {
	for r.rows = p.firstRow; r.rows < p.rows; {
		batch := new(pipe.Batch)
		if err := j.need(keys.numbered(rowsKey, uint64(r.rows)), func(c *pipe.Codec) {
			c.Batch(batch)
			c.Check(batch.Len() > 0)
		}); err != nil {
			return err
		}
		r.stored = append(r.stored, r.rows)
		r.add(batch)
	}
	r.sent = r.offset
	return nil
}
