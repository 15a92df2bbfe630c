package jetstream

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// members is the workers of a group that this one has heard from lately. They need not agree: the
// servers hand out one message of a partition at a time, so sharing only decides who asks for it.
type members struct {
	conn          *nats.Conn
	subject, self string
	silence       time.Duration // after which a worker counts as dead

	mutex sync.Mutex
	heard map[string]time.Time
}

func join(c *client, group string, silence time.Duration) (*members, error) {
	m := &members{conn: c.conn, subject: "orbpipe-workers." + c.Stream + "." + group, self: rand.Text(), silence: silence, heard: map[string]time.Time{}}
	if _, err := c.conn.Subscribe(m.subject, m.hear); err != nil {
		return nil, err
	}
	m.say("here")
	return m, nil
}

func (m *members) say(word string) {
	_ = m.conn.Publish(m.subject, []byte(word+" "+m.self)) // silence does as well, if later
}

func (m *members) hear(message *nats.Msg) {
	word, worker, _ := strings.Cut(string(message.Data), " ")
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, known := m.heard[worker]
	switch {
	case worker == m.self:
	case word == "gone":
		delete(m.heard, worker)
	case word == "here":
		if m.heard[worker] = time.Now(); !known {
			m.say("here")
		}
	}
}

// alive lists the workers in the order of their names.
func (m *members) alive() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.heard[m.self] = time.Now()
	maps.DeleteFunc(m.heard, func(_ string, at time.Time) bool { return time.Since(at) > m.silence })
	return slices.Sorted(maps.Keys(m.heard))
}

// share gives each partition's worker. Shares differ by at most one, and few partitions move when a
// worker comes or goes: this is rendezvous hashing (Thaler and Ravishankar) with a bound on each load.
func share(partitions int, workers []string) []string {
	type bid struct {
		weight, worker string
		partition      int
	}
	var bids []bid
	for _, worker := range workers {
		for partition := range partitions {
			bids = append(bids, bid{digest(worker, strconv.Itoa(partition)), worker, partition})
		}
	}
	slices.SortFunc(bids, func(a, b bid) int { return cmp.Compare(a.weight, b.weight) })
	owners, loads := make([]string, partitions), map[string]int{}
	even, spare := partitions/len(workers), partitions%len(workers)
	for _, b := range bids {
		load := loads[b.worker]
		if owners[b.partition] != "" || load > even || load == even && spare == 0 {
			continue
		}
		if load == even {
			spare--
		}
		owners[b.partition], loads[b.worker] = b.worker, load+1
	}
	return owners
}
