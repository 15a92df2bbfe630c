package jetstream

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"

	"orbpipe/pipe"
)

// testBucket is on a server of its own. With a small payload, short values take several chunks.
func testBucket(tb testing.TB, maxPayload int32) *bucket {
	tb.Helper()
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, NoSigs: true, NoLog: true,
		StoreDir: tb.TempDir(), MaxPayload: maxPayload,
	})
	check(tb, err)
	s.Start()
	tb.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		tb.Fatal("the server did not start")
	}
	address, err := ParseAddress(s.ClientURL() + "/s")
	check(tb, err)
	c, err := connect(tb.Context(), Link{Address: address, Patience: time.Minute, Log: slog.New(slog.DiscardHandler)})
	check(tb, err)
	tb.Cleanup(c.conn.Close)
	check(tb, c.findOrCreate(tb.Context(), Layout{}))
	b, err := c.findOrCreateBucket(tb.Context(), "g")
	check(tb, err)
	return b
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTestStore(t rapid.TB, b *bucket, partition int) storeReader {
	t.Helper()
	ctx := context.Background()
	s, err := b.openStore(ctx, "g", partition)
	check(t, err)
	check(t, s.loadIndex(ctx))
	return storeReader{ctx, s}
}

// checkNoGarbage wants the bucket to hold the chunks of the head's packs, and no others.
func checkNoGarbage(t rapid.TB, s storeReader) {
	t.Helper()
	keys, err := s.bucket.keys(s.ctx, s.prefix+"pack.")
	check(t, err)
	want := 0
	for _, p := range s.packs {
		want += (p.size + p.chunkSize - 1) / p.chunkSize
	}
	if len(keys) != want {
		t.Fatalf("want %d chunks, and got %v", want, keys)
	}
}

func TestStoreIsAMapAcrossOwnersAndCrashes(t *testing.T) {
	b, partition := testBucket(t, 4096), 0
	rapid.Check(t, func(t *rapid.T) {
		partition++
		s, model := openTestStore(t, b, partition), map[string][]byte{}
		keys := strings.Split("abcdef", "")
		for step := range rapid.IntRange(1, 6).Draw(t, "commits") {
			var changes []pipe.Change
			for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom(keys), rapid.ID).Draw(t, "keys") {
				model[key] = nil
				if size := rapid.SampledFrom([]int{-1, 0, 1, 100, 2048, 5000}).Draw(t, "size"); size >= 0 {
					model[key] = bytes.Repeat([]byte(key+strconv.Itoa(step)+"-"), size)[:size]
				}
				changes = append(changes, pipe.Change{Key: key, Value: model[key]})
			}
			if rapid.Bool().Draw(t, "crash") {
				_, err := s.writePack(s.ctx, nil, changes)
				check(t, err)
				s = openTestStore(t, b, partition)
			}
			check(t, s.commit(s.ctx, uint64(step), update{changes: changes}))
			for _, key := range keys {
				got, err := s.Get(key)
				if want := model[key]; err != nil || !bytes.Equal(got, want) || (got == nil) != (want == nil) {
					t.Fatalf("%s is %q, %v; want %q", key, got, err, want)
				}
			}
		}
		checkNoGarbage(t, s)
	})
}

func TestStoreFencesAFormerOwner(t *testing.T) {
	b := testBucket(t, 4096)
	set := func(s storeReader, done uint64, value string) error {
		return s.commit(s.ctx, done, update{changes: []pipe.Change{{Key: "k", Value: []byte(strings.Repeat(value, 3000))}}})
	}
	former := openTestStore(t, b, 0)
	check(t, set(former, 1, "a"))
	owner := openTestStore(t, b, 0)
	check(t, set(owner, 2, "b"))
	if _, err := former.Get("k"); !errors.Is(err, errSuperseded) {
		t.Errorf("reading gives %v", err)
	}
	if err := set(former, 2, "c"); !errors.Is(err, errSuperseded) {
		t.Errorf("writing gives %v", err)
	}
	check(t, former.sweep(t.Context()))
	next := openTestStore(t, b, 0)
	if got, err := next.Get("k"); err != nil || got[0] != 'b' || next.done != 2 {
		t.Errorf("got %.5q, %v, after message %d", got, err, next.done)
	}
	check(t, next.sweep(t.Context()))
	checkNoGarbage(t, next)

	check(t, b.purge(t.Context(), "g.0.pack."))
	if _, err := next.Get("k"); !errors.Is(err, pipe.ErrDamaged) {
		t.Errorf("a lost chunk gives %v", err)
	}
}

func tracks(from, count, size int) (changes []pipe.Change) {
	for i := range count {
		changes = append(changes, pipe.Change{Key: "track/" + strconv.Itoa(from+i), Value: make([]byte, size)})
	}
	return changes
}

func TestStoreWritesWhatChangedAndStaysSmall(t *testing.T) {
	const held, size, perCommit = 1000, 500, 10
	s := openTestStore(t, testBucket(t, 0), 0)
	check(t, s.commit(s.ctx, 1, update{changes: tracks(0, held, size)}))
	before := s.bucket.client.conn.Stats().OutBytes
	for i := range 2 * held / perCommit {
		check(t, s.commit(s.ctx, 1, update{changes: tracks(i*perCommit%held, perCommit, size)}))
		stored := 0
		for _, p := range s.packs {
			stored += p.size
		}
		if len(s.packs) > 16 || stored > 5*held*size/2 {
			t.Fatalf("%d packs hold %d bytes", len(s.packs), stored)
		}
	}
	if written := s.bucket.client.conn.Stats().OutBytes - before; written > 8*2*held*size {
		t.Errorf("changes of %d bytes wrote %d", 2*held*size, written)
	}
}

func FuzzHeadAndIndex(f *testing.F) {
	p := &pack{name: "0-a", chunkSize: 8, indexAt: 3, size: 9, entries: []entry{{key: "k", length: 3}}}
	f.Add(pipe.Encode(nil, (&head{chain: "c", done: 1, packs: []*pack{p}}).describe), pipe.Encode(nil, p.describeIndex))
	f.Fuzz(func(t *testing.T, encodedHead, encodedIndex []byte) {
		var h head
		if pipe.Decode(encodedHead, h.describe) != nil || len(h.packs) == 0 {
			return
		}
		if p := h.packs[0]; pipe.Decode(encodedIndex, p.describeIndex) == nil {
			for _, e := range p.entries {
				if e.offset < 0 || e.length < 0 || e.offset+e.length > p.size {
					t.Errorf("%+v lies outside its pack", e)
				}
			}
		}
	})
}

// BenchmarkStore changes one of 25,000 values beside a snapshot of 30 MB, and restores them as a new owner does.
func BenchmarkStore(b *testing.B) {
	s := openTestStore(b, testBucket(b, 0), 0)
	held := append(tracks(0, 25_000, 2000), pipe.Change{Key: "snapshot", Value: make([]byte, 30<<20)})
	check(b, s.commit(s.ctx, 1, update{changes: held}))
	b.Run("commit", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			changes := tracks(i*997%25_000, 1, 2000)
			_, err := s.Get(changes[0].Key)
			check(b, errors.Join(err, s.commit(s.ctx, 1, update{changes: changes})))
		}
	})
	b.Run("restore", func(b *testing.B) {
		for b.Loop() {
			_, err := openTestStore(b, s.bucket, 0).Get("snapshot")
			check(b, err)
		}
	})
}
