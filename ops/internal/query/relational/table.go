package relational

import (
	"bytes"
	"hash/maphash"

	"orbpipe/pipe"
)

// table is a hash table with byte-string keys. Unlike a map, it reuses the memory of removed entries and lists its
// entries in order of insertion. The zero value is empty.
type table[V any] struct {
	buckets     []*entry[V]
	seed        maphash.Seed
	count       int
	first, last *entry[V]
	spare       *entry[V]
}

type entry[V any] struct {
	key        []byte
	hash       uint64
	chain      *entry[V] // the next in its bucket, or in the free list
	prev, next *entry[V]
	value      V
}

// find returns the entry of a key, or nil.
func (t *table[V]) find(key []byte) *entry[V] {
	if t.count == 0 {
		return nil
	}
	return t.findHashed(key, maphash.Bytes(t.seed, key))
}

func (t *table[V]) findHashed(key []byte, hash uint64) *entry[V] {
	e := *t.bucket(hash)
	for e != nil && (e.hash != hash || !bytes.Equal(e.key, key)) {
		e = e.chain
	}
	return e
}

func (t *table[V]) bucket(hash uint64) **entry[V] { return &t.buckets[hash&uint64(len(t.buckets)-1)] }

// obtain returns the entry of a key, and adds it if need be. A new entry may still hold the value of a removed one.
func (t *table[V]) obtain(key []byte) (e *entry[V], added bool) {
	if t.count == len(t.buckets) {
		t.grow()
	}
	hash := maphash.Bytes(t.seed, key)
	if e = t.findHashed(key, hash); e != nil {
		return e, false
	}
	if e = t.spare; e != nil {
		t.spare = e.chain
	} else {
		e = new(entry[V])
	}
	bucket := t.bucket(hash)
	e.key, e.hash, e.chain, e.prev, e.next = append(e.key[:0], key...), hash, *bucket, t.last, nil
	if t.last != nil {
		t.last.next = e
	} else {
		t.first = e
	}
	*bucket, t.last = e, e
	t.count++
	return e, true
}

func (t *table[V]) grow() {
	if t.buckets == nil {
		t.seed = maphash.MakeSeed()
	}
	t.buckets = make([]*entry[V], max(8, 2*len(t.buckets)))
	for e := t.first; e != nil; e = e.next {
		bucket := t.bucket(e.hash)
		e.chain, *bucket = *bucket, e
	}
}

func (t *table[V]) remove(e *entry[V]) {
	link := t.bucket(e.hash)
	for *link != e {
		link = &(*link).chain
	}
	*link = e.chain
	if e.prev != nil {
		e.prev.next = e.next
	} else {
		t.first = e.next
	}
	if e.next != nil {
		e.next.prev = e.prev
	} else {
		t.last = e.prev
	}
	e.chain, t.spare = t.spare, e
	t.count--
}

// checkpoint codes the keys in order, and calls describe for each entry's value.
func (t *table[V]) checkpoint(c *pipe.Codec, describe func(*entry[V])) {
	n := c.Count(t.count)
	if !c.Decoding() {
		for e := t.first; e != nil; e = e.next {
			c.Bytes(&e.key)
			describe(e)
		}
		return
	}
	*t = table[V]{}
	var key []byte
	for range n {
		c.Bytes(&key)
		e, added := t.obtain(key)
		if !c.Check(added) {
			return
		}
		describe(e)
	}
}
