// Package container holds the windows and materializations of a path network. They reuse their memory, so one that
// has reached its size allocates nothing.
package container

import (
	"bytes"
	"hash/maphash"
	"iter"

	"orbpipe/pipe"
)

// Container is a doubly linked list of items, with hash indexes.
type Container[T any] struct {
	// Copy makes a deep copy of from, reusing the buffers that to has.
	Copy func(to, from *T)

	first, last, spare *Slot[T]
	count              int
	indexes            []*Index[T]
	watchers           []func(sign int, s *Slot[T])
}

// Slot is the place of one item.
type Slot[T any] struct {
	Item T

	expiry     pipe.Time
	prev, next *Slot[T]
	links      []link[T] // one for each index
}

// Len gives the number of items.
func (c *Container[T]) Len() int { return c.count }

// First gives the slot of the first item, or nil.
func (c *Container[T]) First() *Slot[T] { return c.first }

// Last gives the slot of the last item, or nil.
func (c *Container[T]) Last() *Slot[T] { return c.last }

// Next gives the slot after s, or nil.
func (s *Slot[T]) Next() *Slot[T] { return s.next }

// All gives the items in order. The container must not change meanwhile.
func (c *Container[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for s := c.first; s != nil && yield(&s.Item); {
			s = s.next
		}
	}
}

// Watch calls a function for each item that enters (+1) or leaves (−1).
func (c *Container[T]) Watch(watcher func(sign int, s *Slot[T])) {
	c.watchers = append(c.watchers, watcher)
}

// Mirror gives a container that follows an empty one, with each item converted. A converted item may point into
// the original, as the two leave together.
func Mirror[T, From any](original *Container[From], convert func(to *T, from *From)) *Container[T] {
	mirror := &Container[T]{Copy: func(to, from *T) { *to = *from }}
	twins, converted := map[*Slot[From]]*Slot[T]{}, new(T)
	original.Watch(func(sign int, s *Slot[From]) {
		if sign < 0 {
			mirror.Take(twins[s])
			return
		}
		convert(converted, &s.Item)
		twins[s] = mirror.Insert(converted, twins[s.next])
	})
	return mirror
}

// Add puts a copy of an item last.
func (c *Container[T]) Add(item *T) { c.Insert(item, nil) }

// AddUntil is Add for an item that expires at a time.
func (c *Container[T]) AddUntil(item *T, expiry pipe.Time) { c.Insert(item, nil).expiry = expiry }

// nextExpiry gives the time at which the first item expires, or Forever.
func (c *Container[T]) nextExpiry() pipe.Time {
	if c.first == nil {
		return pipe.Forever
	}
	return c.first.expiry
}

// Insert puts a copy of an item before a slot, or last for nil, and gives its slot.
func (c *Container[T]) Insert(item *T, before *Slot[T]) *Slot[T] {
	s := c.spare
	if s != nil {
		c.spare = s.next
	} else {
		s = &Slot[T]{links: make([]link[T], len(c.indexes))}
	}
	c.Copy(&s.Item, item)
	s.expiry, s.prev, s.next = pipe.Forever, *c.before(before), before
	*c.after(s.prev), *c.before(s.next) = s, s
	c.count++
	for _, index := range c.indexes {
		index.enter(s)
	}
	for _, watcher := range c.watchers {
		watcher(1, s)
	}
	return s
}

// before and after give the pointers to a slot's neighbours. Nil stands for the place beyond both ends.
func (c *Container[T]) before(s *Slot[T]) **Slot[T] {
	if s == nil {
		return &c.last
	}
	return &s.prev
}

func (c *Container[T]) after(s *Slot[T]) **Slot[T] {
	if s == nil {
		return &c.first
	}
	return &s.next
}

// Take removes the item of a slot, and gives it. It is valid until the next is added.
func (c *Container[T]) Take(s *Slot[T]) *T {
	*c.after(s.prev), *c.before(s.next) = s.next, s.prev
	c.count--
	for _, index := range c.indexes {
		index.leave(s)
	}
	for _, watcher := range c.watchers {
		watcher(-1, s)
	}
	s.next, c.spare = c.spare, s
	return &s.Item
}

// Index is a hash table with chaining. It finds the items that have a key in the order of their arrival.
type Index[T any] struct {
	container   *Container[T]
	number      int // its position in each slot's links
	keyOf       func(key []byte, item *T) []byte
	seed        maphash.Seed
	buckets     []link[T] // next is the first slot of a chain, and prev the last
	key, wanted []byte
}

type link[T any] struct {
	hash       uint64
	prev, next *Slot[T]
}

// Index adds an index to a container that has never held an item. KeyOf appends an item's key.
func (c *Container[T]) Index(keyOf func(key []byte, item *T) []byte) *Index[T] {
	index := &Index[T]{container: c, number: len(c.indexes), keyOf: keyOf, seed: maphash.MakeSeed()}
	index.buckets = make([]link[T], 8)
	c.indexes = append(c.indexes, index)
	return index
}

// linkOf gives the link of a slot, or for nil the ends of the chain of a hash.
func (x *Index[T]) linkOf(s *Slot[T], hash uint64) *link[T] {
	if s == nil {
		return &x.buckets[hash&uint64(len(x.buckets)-1)]
	}
	return &s.links[x.number]
}

func (x *Index[T]) enter(s *Slot[T]) {
	x.key = x.keyOf(x.key[:0], &s.Item)
	s.links[x.number].hash = maphash.Bytes(x.seed, x.key)
	if x.container.count <= len(x.buckets) {
		x.chain(s)
		return
	}
	x.buckets = make([]link[T], 2*len(x.buckets))
	for each := x.container.first; each != nil; each = each.next {
		x.chain(each)
	}
}

func (x *Index[T]) chain(s *Slot[T]) {
	own := &s.links[x.number]
	ends := x.linkOf(nil, own.hash)
	own.prev, own.next = ends.prev, nil
	x.linkOf(own.prev, own.hash).next, ends.prev = s, s
}

func (x *Index[T]) leave(s *Slot[T]) {
	own := &s.links[x.number]
	x.linkOf(own.prev, own.hash).next, x.linkOf(own.next, own.hash).prev = own.next, own.prev
}

// Find gives the first slot whose key has the same hash as this one, or nil. The caller must compare the keys.
func (x *Index[T]) Find(key []byte) *Slot[T] { return x.following(nil, maphash.Bytes(x.seed, key)) }

// Next gives the next slot with the same hash as s, or nil.
func (x *Index[T]) Next(s *Slot[T]) *Slot[T] { return x.following(s, s.links[x.number].hash) }

func (x *Index[T]) following(s *Slot[T], hash uint64) *Slot[T] {
	s = x.linkOf(s, hash).next
	for s != nil && s.links[x.number].hash != hash {
		s = s.links[x.number].next
	}
	return s
}

// Change adds an item, or for a negative sign removes the oldest with the same key, if there is one.
func (x *Index[T]) Change(sign int, item *T) {
	if sign > 0 {
		x.container.Add(item)
		return
	}
	x.wanted = x.keyOf(x.wanted[:0], item)
	for s := x.Find(x.wanted); s != nil; s = x.Next(s) {
		x.key = x.keyOf(x.key[:0], &s.Item)
		if bytes.Equal(x.key, x.wanted) {
			x.container.Take(s)
			return
		}
	}
}
