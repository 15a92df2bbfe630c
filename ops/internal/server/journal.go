package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"orbpipe/ops/internal/io/checkpoint"
	"orbpipe/pipe"
)

// journalVersion covers all that this package keeps in the checkpoint file. The graphs' parts have their own.
const journalVersion, versionKey = "orbpipe serve 1", "version"

// journal is the checkpoint file. A post is written to it before it is answered, and stays until the checkpoint of
// every query that reads it has passed it. So an answer waits for one commit, and for no query.
type journal struct {
	file *checkpoint.File

	mutex   sync.Mutex
	waiting []*entry

	writing semaphore   // held through a commit, and through a change of the tables
	posts   uint64      // the number of the latest post
	failing atomic.Bool // the last commit failed
}

// entry is a post or a query's checkpoint that waits for the next commit.
type entry struct {
	stream     *stream
	post       *post
	encoded    []byte
	receipt    receipt
	deliveries []*delivery

	query     *query
	changes   []pipe.Change
	positions []position

	err  error
	done chan struct{}
}

// receipt is the answer to a post.
type receipt struct {
	Rows      int      `json:"rows"`
	Late      int      `json:"late"`
	Queries   int      `json:"queries"`
	Duplicate bool     `json:"duplicate,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

var errUnsaved = refuse(http.StatusInternalServerError,
	"nothing was changed, as the state file cannot be written; the server's log says why")

// prefix starts the keys of one stream or query. It follows from the definition, so no other can take up its state.
type prefix string

func prefixOf(definition ...any) prefix {
	text, _ := json.Marshal(definition) // marshalling strings cannot fail
	sum := sha256.Sum256(text)
	return prefix(fmt.Sprintf("%x/", sum[:12]))
}

func (p prefix) key(name string) string { return string(p) + name }

// numbered gives keys that sort as their numbers do.
func (p prefix) numbered(name string, n uint64) string { return fmt.Sprintf("%s%s/%016x", p, name, n) }

func openJournal(path string) (*journal, error) {
	file, err := checkpoint.Open(path)
	if err != nil {
		return nil, err
	}
	version, err := file.Get(versionKey)
	if err == nil && version == nil {
		err = file.Apply([]pipe.Change{{Key: versionKey, Value: []byte(journalVersion)}})
	} else if err == nil && string(version) != journalVersion {
		err = fmt.Errorf("%s is of version %q, and this orbpipe reads %q", path, version, journalVersion)
	}
	if err != nil {
		_ = file.Close() // the first error says more
		return nil, err
	}
	return &journal{file: file, writing: make(semaphore, 1)}, nil
}

// lock keeps commits out until unlock is called.
func (j *journal) lock() (unlock func()) {
	j.writing <- struct{}{}
	return func() { <-j.writing }
}

// read decodes the value of a key, and tells whether there was one.
func (j *journal) read(key string, describe func(*pipe.Codec)) (found bool, err error) {
	value, err := j.file.Get(key)
	if err != nil || value == nil {
		return false, err
	}
	return true, pipe.Decode(value, describe)
}

// need is read for a key that must have a value.
func (j *journal) need(key string, describe func(*pipe.Codec)) error {
	found, err := j.read(key, describe)
	if err == nil && !found {
		return pipe.ErrDamaged
	}
	return err
}

// numbers lists the numbers of the keys that prefix.numbered has made with a name.
func (j *journal) numbers(p prefix, name string) ([]uint64, error) {
	start := p.key(name + "/")
	keys, err := j.file.Keys(start)
	numbers := make([]uint64, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		numbers[i], err = strconv.ParseUint(keys[i][len(start):], 16, 64)
	}
	return numbers, err
}

// deletions gives the changes that remove all keys under a prefix, except under those to spare.
func (j *journal) deletions(p prefix, spare ...prefix) (changes []pipe.Change, err error) {
	keys, err := j.file.Keys(string(p))
	for _, key := range keys {
		if owner, _, owned := strings.Cut(key, "/"); owned && !slices.Contains(spare, prefix(owner+"/")) {
			changes = append(changes, pipe.Change{Key: key})
		}
	}
	return changes, err
}

// reset replaces all that is under a prefix.
func (j *journal) reset(p prefix, with ...pipe.Change) error {
	changes, err := j.deletions(p)
	if err != nil {
		return err
	}
	return j.file.Apply(append(changes, with...))
}

func encode(key string, describe func(*pipe.Codec)) pipe.Change {
	return pipe.Change{Key: key, Value: pipe.Encode(nil, describe)}
}

// submit returns once an entry is on disk, or has been refused. Entries that come during one commit share the next.
// One that can linger waits that long for another to start a commit.
func (h *hub) submit(e *entry, linger time.Duration) error {
	j := h.journal
	e.done = make(chan struct{})
	j.mutex.Lock()
	j.waiting = append(j.waiting, e)
	j.mutex.Unlock()
	if linger > 0 {
		select {
		case <-e.done:
			return e.err
		case <-time.After(linger):
		}
	}
	select {
	case <-e.done:
	case j.writing <- struct{}{}:
		defer func() { <-j.writing }()
		j.mutex.Lock()
		entries := j.waiting
		j.waiting = nil
		j.mutex.Unlock()
		h.commit(entries)
	}
	return e.err
}

// transaction is the changes of one commit, and what is to happen in memory once they are on disk.
type transaction struct {
	changes []pipe.Change
	effects []func()
	tallies map[*stream]tally
}

func (h *hub) commit(entries []*entry) {
	t := transaction{tallies: map[*stream]tally{}}
	for _, e := range entries {
		if e.post != nil {
			e.err = h.stagePost(&t, e)
		} else {
			e.err = h.stageCheckpoint(&t, e)
		}
	}
	var failure error
	if len(t.changes) > 0 || len(t.tallies) > 0 {
		failure = h.write(&t)
	}
	for _, e := range entries {
		e.err = cmp.Or(e.err, failure)
		close(e.done)
	}
}

func (h *hub) write(t *transaction) error {
	for s, next := range t.tallies {
		t.changes = append(t.changes, encode(s.prefix.key(tallyKey), next.describe))
		t.effects = append(t.effects, func() { s.tally.Store(&next) })
	}
	err := h.stageRemovals(t)
	if err == nil {
		err = h.journal.file.Apply(t.changes)
	}
	failedBefore := h.journal.failing.Swap(err != nil)
	if err != nil && !failedBefore {
		h.Log.Warn(err.Error())
	}
	if err != nil {
		return errUnsaved
	}
	for _, effect := range t.effects {
		effect()
	}
	return nil
}

// stagePost numbers a post, so that all queries see the posts in one order.
func (h *hub) stagePost(t *transaction, e *entry) error {
	s, p := e.stream, e.post
	next, staged := t.tallies[s]
	if !staged {
		next = *s.tally.Load()
	}
	switch {
	case h.stopping:
		return errStopping
	case h.streams[key(s.Name)] != s:
		return conflict("the stream was removed or replaced during the post")
	case p.id != "" && slices.Contains(next.ids, p.id):
		e.receipt.Duplicate = true
		return nil
	}
	if err := next.checkGaps(p, s.schema, h.MaxGap); err != nil {
		return err
	}
	h.journal.posts++
	p.number = h.journal.posts
	late, overtaken := next.add(p)
	e.receipt = receipt{Rows: p.rows, Late: late, Warnings: p.warnings}
	if overtaken > 0 {
		e.receipt.Warnings = append(slices.Clip(p.warnings), fmt.Sprintf(
			"the stream's time had been advanced past %d of the rows, so windows take them at that later time", overtaken))
	}
	t.tallies[s] = next
	if p.id != "" {
		t.changes = append(t.changes, pipe.Change{Key: s.idKey(next.idCount - 1), Value: []byte(p.id)})
	}
	readers := h.readers(s)
	if len(readers) == 0 {
		return nil
	}
	t.changes = append(t.changes, pipe.Change{Key: s.postKey(p.number), Value: e.encoded})
	t.effects = append(t.effects, func() {
		s.kept = append(s.kept, p.number)
		for _, in := range readers {
			if d := in.offer(p); d != nil {
				e.deliveries, e.receipt.Queries = append(e.deliveries, d), e.receipt.Queries+1
			}
		}
	})
	return nil
}

// readers lists the queues for which a stream's posts are kept. A failed query has them too: a restart may cure it.
func (h *hub) readers(s *stream) (readers []*postQueue) {
	for _, q := range h.queries {
		if in := q.queueOf(s); in != nil && !q.overrun {
			readers = append(readers, in)
		}
	}
	return readers
}

func (h *hub) stageCheckpoint(t *transaction, e *entry) error {
	q := e.query
	if h.queries[key(q.Name)] != q || q.overrun {
		return errUnsaved // the query has ended, and its keys are gone or are another's
	}
	t.changes = append(t.changes, e.changes...)
	t.effects = append(t.effects, func() {
		for i, in := range q.queues {
			in.saved = e.positions[i]
		}
	})
	return nil
}

// stageRemovals drops the posts that no query needs. A query that has been overrun loses its checkpoint in the same
// commit as its first post, so that it can never go on over a gap.
func (h *hub) stageRemovals(t *transaction) error {
	for _, q := range h.queries {
		if !q.overrun || q.dropped {
			continue
		}
		changes, err := h.journal.deletions(q.prefix)
		if err != nil {
			return err
		}
		t.changes = append(append(t.changes, changes...), pipe.Change{
			Key: q.prefix.key(failureKey), Value: []byte(q.status().Reason),
		})
		t.effects = append(t.effects, func() { q.dropped = true })
	}
	for _, s := range h.streams {
		done := len(s.kept)
		if done == 0 {
			continue
		}
		for _, in := range h.readers(s) {
			done, _ = slices.BinarySearch(s.kept[:done], in.saved.post)
		}
		for _, number := range s.kept[:done] {
			t.changes = append(t.changes, pipe.Change{Key: s.postKey(number)})
		}
		t.effects = append(t.effects, func() { s.kept = s.kept[done:] })
	}
	return nil
}
