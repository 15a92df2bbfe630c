package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"orbpipe/pipe"
)

// postQueue holds one stream's posts for one query.
type postQueue struct {
	stream *stream
	query  *query
	saved  position // in the query's checkpoint; under the journal's lock

	mutex sync.Mutex
	feed  *pipe.Feed // set once, by the driver
	queue []*delivery
	bytes int // of the posts that the query has yet to take, even if it has ended
}

// position is how far a query has read a stream: all posts with a lower number, and that many parts of this one.
type position struct {
	post uint64
	part int
}

// delivery is a post on its way to one query.
type delivery struct {
	post    *post
	arrival time.Time
	taken   context.Context // also done once the query has ended
	release context.CancelFunc
}

func (d *delivery) await(ctx context.Context) {
	select {
	case <-d.taken.Done():
	case <-ctx.Done():
	}
}

// offer queues a post without blocking, or returns nil if the query has ended. If the queue is full the query fails for
// good, since dropping the post would make its results wrong. The caller must hold the journal's lock.
func (in *postQueue) offer(p *post) *delivery {
	q := in.query
	if !q.overrun && in.queued()+p.bytes > q.MaxQueue {
		q.overrun = true
		q.fail(fmt.Errorf("the query fell more than %s behind the stream %s (--max-queue); "+
			"posts with ?wait go at its pace", formatBytes(q.MaxQueue), in.stream.Name))
	}
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.bytes += p.bytes
	if q.overrun {
		in.bytes = 0
	}
	if q.alive.Err() != nil {
		return nil
	}
	d := &delivery{post: p, arrival: time.Now()}
	d.taken, d.release = context.WithCancel(q.alive)
	in.queue = append(in.queue, d)
	in.measure()
	signal(q.wake)
	return d
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (in *postQueue) first() *delivery {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.queue) == 0 {
		return nil
	}
	return in.queue[0]
}

func (in *postQueue) pop() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	if len(in.queue) > 0 {
		in.queue[0], in.queue, in.bytes = nil, in.queue[1:], in.bytes-in.queue[0].post.bytes
	}
	in.measure()
}

func (in *postQueue) attach(feed *pipe.Feed) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.feed = feed
	in.measure()
}

func (in *postQueue) measure() {
	if in.feed != nil {
		in.feed.SetBacklog(len(in.queue))
	}
}

// releaseFirst answers the first few posts of a queue that waits for another stream. One client that posts to both
// by turns with ?wait would otherwise wait for itself.
func (in *postQueue) releaseFirst(partsTaken int) {
	const parts = 16
	in.mutex.Lock()
	defer in.mutex.Unlock()
	left := parts + partsTaken
	for _, d := range in.queue {
		if left -= len(d.post.parts); left < 0 {
			return
		}
		d.release()
	}
}

func (in *postQueue) queued() int {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return in.bytes
}

// discard frees the posts that a query that has ended will never read.
func (in *postQueue) discard() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.queue = nil
}
