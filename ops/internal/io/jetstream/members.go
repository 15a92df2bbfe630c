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

// members tracks the workers of a group by their heartbeats. Workers need not agree on the list: the servers hand out
// one message of a partition at a time, so the list only decides who asks for it.
type members struct {
	conn          *nats.Conn
	subject, self string
	timeout       time.Duration // after which a worker counts as dead

	mutex    sync.Mutex
	lastSeen map[string]time.Time
}

func join(c *client, group string, silence time.Duration) (*members, error) {
	subject := "orbpipe-workers." + c.Stream + "." + group
	m := &members{conn: c.conn, subject: subject, self: rand.Text(), timeout: silence, lastSeen: map[string]time.Time{}}
	if _, err := c.conn.Subscribe(m.subject, m.receive); err != nil {
		return nil, err
	}
	m.announce("here")
	return m, nil
}

func (m *members) announce(word string) {
	_ = m.conn.Publish(m.subject, []byte(word+" "+m.self)) // if it is lost, the others find out by the heartbeats
}

func (m *members) receive(message *nats.Msg) {
	word, worker, _ := strings.Cut(string(message.Data), " ")
	m.mutex.Lock()
	defer m.mutex.Unlock()
	_, known := m.lastSeen[worker]
	switch {
	case worker == m.self:
	case word == "gone":
		delete(m.lastSeen, worker)
	case word == "here":
		m.lastSeen[worker] = time.Now()
		if !known {
			m.announce("here")
		}
	}
}

// alive lists the workers in the order of their names.
func (m *members) alive() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.lastSeen[m.self] = time.Now()
	maps.DeleteFunc(m.lastSeen, func(_ string, at time.Time) bool { return time.Since(at) > m.timeout })
	return slices.Sorted(maps.Keys(m.lastSeen))
}

// assignPartitions gives each partition's worker. Shares differ by at most one, and few partitions move when a
// worker comes or goes: this is rendezvous hashing (Thaler and Ravishankar) with a bound on each load.
func assignPartitions(partitions int, workers []string) []string {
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
