package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	js "github.com/nats-io/nats.go/jetstream"

	"orbpipe/pipe"
)

// stateVersion is the first byte of a head, and covers its packs too.
const stateVersion = 1

// mergeRatio is how many times its own live bytes must follow a pack before it is merged with them.
const mergeRatio = 3

// store is one partition's state, as a log-structured merge tree. A commit writes what has changed as a new pack, and
// then replaces the head by compare-and-set. That one step publishes the changes with the progress, and fails for a
// worker whose state is out of date.
type store struct {
	bucket *bucket
	group  string
	prefix string // of its keys
	recent atomic.Pointer[chunk]

	mutex sync.RWMutex
	head
	revision uint64            // of the head, or zero if there is none
	index    map[string]*entry // the latest of each key
	swept    bool
}

// head says what a partition's state consists of.
type head struct {
	chain     string
	holdsData bool      // and not only the columns
	latest    pipe.Time // of the rows and marks so far
	done      uint64    // the sequence number of the last message that the state covers
	packs     []*pack   // the oldest first
}

func (h *head) describe(c *pipe.Codec) {
	c.String(&h.chain)
	c.Bool(&h.holdsData)
	pipe.CodeInt(c, &h.latest)
	pipe.CodeInt(c, &h.done)
	pipe.CodeSlice(c, &h.packs, func(p **pack) {
		if c.Decoding() {
			*p = new(pack)
		}
		(*p).describe(c)
	})
}

// openStore reads a partition's head. The store has no values until loadIndex.
func (b *bucket) openStore(ctx context.Context, group string, partition int) (*store, error) {
	s := &store{bucket: b, group: group, prefix: fmt.Sprintf("%s.%d.", group, partition), index: map[string]*entry{}}
	value, revision, err := b.get(ctx, s.headKey())
	s.revision, s.latest = revision, pipe.NoTime
	switch {
	case revision == 0:
		return s, err
	case len(value) == 0:
		return nil, s.unusable(pipe.ErrDamaged)
	case value[0] != stateVersion:
		return nil, fmt.Errorf("the state of the group %s has version %d, but this orbpipe reads only version %d; "+
			"use a later one", group, value[0], stateVersion)
	}
	return s, s.unusable(pipe.Decode(value[1:], s.describe))
}

func (s *store) headKey() string { return s.prefix + "head" }

// unusable adds the ways to start afresh to an error, unless that is nil.
func (s *store) unusable(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the group %s of %s: %w. Take a new --group to handle the stream again from its start. "+
		"Or, to go on with a state that is rebuilt from the messages that are left, stop the workers and run: "+
		"nats stream purge KV_%s --subject '%s'",
		s.group, s.bucket.client.Address, cause, s.bucket.name, s.bucket.subject(s.group+".>"))
}

// adopt refuses a state that holds another chain's data, and drops one that has only its columns.
func (s *store) adopt(chain string) error {
	switch {
	case s.chain == chain:
	case s.holdsData:
		return pipe.Usagef("%v\n  was: %s\n  is:  %s",
			s.unusable(errors.New("its state was made by another chain")), s.chain, chain)
	default:
		s.head = head{chain: chain, latest: pipe.NoTime, done: s.done}
	}
	return nil
}

func (s *store) loadIndex(ctx context.Context) error {
	for _, p := range s.packs {
		encoded, err := s.read(ctx, p, p.indexAt, p.size-p.indexAt)
		if err != nil {
			return err
		}
		if err := pipe.Decode(encoded, p.describeIndex); err != nil {
			return s.unusable(err)
		}
		s.addToIndex(p)
	}
	return nil
}

func (s *store) addToIndex(p *pack) {
	for i := range p.entries {
		e := &p.entries[i]
		s.unindex(e.key)
		s.index[e.key], p.live = e, p.live+e.weight()
	}
}

func (s *store) unindex(key string) {
	if old := s.index[key]; old != nil {
		old.pack.live -= old.weight()
		delete(s.index, key)
	}
}

// storeReader is a pipe.Store.
type storeReader struct {
	ctx context.Context
	*store
}

func (s storeReader) Get(key string) ([]byte, error) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	e := s.index[key]
	if e == nil || e.deleted {
		return nil, nil
	}
	return s.read(s.ctx, e.pack, e.offset, e.length)
}

// update is what a message does to a state.
type update struct {
	changes []pipe.Change
	latest  pipe.Time
}

func (s *store) unchanged() update { return update{latest: s.latest} }

// commit saves the update of a message. After an error the store must be opened again.
func (s *store) commit(ctx context.Context, done uint64, u update) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	next, changes := head{chain: s.chain, latest: u.latest, done: done, packs: s.packs}, u.changes
	var merged []*pack
	if len(changes) > 0 {
		first, moved := s.planMerge(changes)
		next.packs, merged = slices.Clone(s.packs[:first]), s.packs[first:]
		if first == 0 { // no older pack is left for a deletion to hide
			moved = slices.DeleteFunc(moved, func(e *entry) bool { return e.deleted })
			changes = slices.DeleteFunc(slices.Clone(changes), func(c pipe.Change) bool { return c.Value == nil })
			clear(s.index)
		}
		if len(moved)+len(changes) > 0 {
			p, err := s.writePack(ctx, moved, changes)
			if err != nil {
				return err
			}
			next.packs = append(next.packs, p)
			s.addToIndex(p)
		}
	}
	for key, e := range s.index {
		if !e.deleted && pipe.HoldsData(key) {
			next.holdsData = true
			break
		}
	}
	encoded := pipe.Encode([]byte{stateVersion}, next.describe)
	revision, err := s.bucket.put(ctx, s.headKey(), encoded, js.WithExpectLastSequencePerSubject(s.revision))
	if err != nil {
		return err
	}
	s.head, s.revision = next, revision
	if !s.swept {
		return s.sweep(ctx)
	}
	for _, p := range merged {
		if err := s.bucket.purge(ctx, s.packPrefix(p.name)); err != nil {
			return err
		}
	}
	return nil
}

// planMerge drops the changed keys from the index, and chooses the packs, from first on, whose live entries move into
// the next. So the packs number about the logarithm of the state's size, and about half their bytes at most are dead.
func (s *store) planMerge(changes []pipe.Change) (first int, moved []*entry) {
	live, dead := 0, 0
	for _, change := range changes {
		live += (&entry{key: change.Key, length: len(change.Value)}).weight()
		s.unindex(change.Key)
	}
	first = len(s.packs)
	for i, p := range slices.Backward(s.packs) {
		dead += max(0, p.size-p.live)
		if p.live*mergeRatio <= live || dead >= live+p.live {
			first = i
		}
		live += p.live
	}
	for _, p := range s.packs[first:] {
		for i := range p.entries {
			if e := &p.entries[i]; s.index[e.key] == e {
				moved = append(moved, e)
			}
		}
	}
	return first, moved
}

// sweep deletes the packs that workers left behind when they died or lost the partition. It spares those written to
// replace this head or a later one, which a commit may be about to publish.
func (s *store) sweep(ctx context.Context) error {
	keys, err := s.bucket.keys(ctx, s.prefix+"pack.")
	if err != nil {
		return err
	}
	settled := map[string]bool{}
	for _, p := range s.packs {
		settled[p.name] = true
	}
	for _, key := range keys {
		name, _, _ := strings.Cut(key, ".")
		number, _, _ := strings.Cut(name, "-")
		replaces, _ := strconv.ParseUint(number, 10, 64)
		if settled[name] || replaces >= s.revision {
			continue
		}
		settled[name] = true
		if err := s.bucket.purge(ctx, s.packPrefix(name)); err != nil {
			return err
		}
	}
	s.swept = true
	return nil
}
