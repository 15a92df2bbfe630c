package jetstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"orbpipe/pipe"
)

const (
	// maxChunkBytes is small, so that reading one of od's tracks fetches little else.
	maxChunkBytes = 64 << 10
	chunksAtOnce  = 16
)

// pack is an immutable run of values, followed by their index. It is stored in chunks, each under a key of its own.
type pack struct {
	// name starts with the revision of the head that the pack was written to replace.
	name                     string
	chunkSize, indexAt, size int

	entries []entry
	live    int // the weight of those that no later entry replaces
}

// entry is the place of a value in a pack.
type entry struct {
	key            string
	pack           *pack
	offset, length int
	deleted        bool
}

// weight is about the bytes that an entry takes, with its part of the index.
func (e *entry) weight() int { return e.length + len(e.key) + 4 }

func (p *pack) describe(c *pipe.Codec) {
	c.String(&p.name)
	pipe.CodeInt(c, &p.chunkSize, &p.indexAt, &p.size)
	c.Check(validName.MatchString(p.name) && p.chunkSize > 0 && p.indexAt >= 0 && p.indexAt < p.size)
}

func (p *pack) describeIndex(c *pipe.Codec) {
	offset := 0
	pipe.CodeSlice(c, &p.entries, func(e *entry) {
		c.String(&e.key)
		c.Bool(&e.deleted)
		pipe.CodeInt(c, &e.length)
		c.Check(e.length >= 0 && e.length <= p.indexAt-offset)
		e.pack, e.offset, offset = p, offset, offset+e.length
	})
}

// chunk is the one that a store read last. A merge reads neighbouring values one after another.
type chunk struct {
	key   string
	bytes []byte
}

func (s *store) packPrefix(name string) string { return s.prefix + "pack." + name + "." }

// read gives a range of a pack.
func (s *store) read(ctx context.Context, p *pack, offset, length int) ([]byte, error) {
	value := make([]byte, length)
	var reading errgroup.Group
	reading.SetLimit(chunksAtOnce)
	recent := s.recent.Load()
	for at := offset; at < offset+length; at += p.chunkSize - at%p.chunkSize {
		reading.Go(func() (err error) {
			number := at / p.chunkSize
			c := &chunk{key: s.packPrefix(p.name) + strconv.Itoa(number)}
			if recent != nil && recent.key == c.key {
				c = recent
			} else if c.bytes, _, err = s.bucket.get(ctx, c.key); err != nil {
				return err
			}
			if len(c.bytes) != min(p.chunkSize, p.size-number*p.chunkSize) {
				return s.explainMissing(ctx, c.key)
			}
			if copy(value[at-offset:], c.bytes[at%p.chunkSize:]) == offset+length-at {
				s.recent.Store(c)
			}
			return nil
		})
	}
	return value, reading.Wait()
}

// explainMissing tells a chunk that a later owner has collected from one that is lost.
func (s *store) explainMissing(ctx context.Context, key string) error {
	_, revision, err := s.bucket.get(ctx, s.headKey())
	switch {
	case err != nil:
		return err
	case revision != s.revision:
		return errSuperseded
	default:
		return s.unusable(fmt.Errorf("%w: %s is missing or cut short", pipe.ErrDamaged, key))
	}
}

// writePack stores the values of some entries of other packs, and then some changes.
func (s *store) writePack(ctx context.Context, moved []*entry, changes []pipe.Change) (*pack, error) {
	p := &pack{
		name:      fmt.Sprintf("%d-%.12s", s.revision, rand.Text()),
		chunkSize: min(maxChunkBytes, s.bucket.client.maxBodyBytes()),
	}
	writing, ctx := errgroup.WithContext(ctx)
	writing.SetLimit(chunksAtOnce)
	var open []byte
	flush := func() {
		key, full := s.packPrefix(p.name)+strconv.Itoa((p.size-1)/p.chunkSize), open
		open = nil
		writing.Go(func() error {
			_, err := s.bucket.put(ctx, key, full)
			return err
		})
	}
	write := func(rest []byte) {
		for len(rest) > 0 {
			if len(open) == p.chunkSize {
				flush()
			}
			n := min(len(rest), p.chunkSize-len(open))
			open, rest, p.size = append(open, rest[:n]...), rest[n:], p.size+n
		}
	}
	add := func(key string, value []byte, deleted bool) {
		p.entries = append(p.entries, entry{key: key, length: len(value), deleted: deleted})
		write(value)
	}
	for _, e := range moved {
		value, err := s.read(ctx, e.pack, e.offset, e.length)
		if err != nil {
			return nil, cmp.Or(writing.Wait(), err)
		}
		add(e.key, value, e.deleted)
	}
	for _, change := range changes {
		add(change.Key, change.Value, change.Value == nil)
	}
	p.indexAt = p.size
	write(pipe.Encode(nil, p.describeIndex))
	flush()
	return p, writing.Wait()
}
