package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const iodStage = "iod --stations testdata/examples/stations.csv"

// rig is NATS servers of a test's own, on loopback, and a folder to run commands in.
type rig struct {
	t       *testing.T
	folder  string
	servers []*server.Server
	url     string // without the stream; $N in a line of shell
	conn    *nats.Conn
	api     jetstream.JetStream
}

func startServer(tb testing.TB, options *server.Options) *server.Server {
	tb.Helper()
	options.Host, options.Port = "127.0.0.1", cmp.Or(options.Port, server.RANDOM_PORT)
	options.JetStream, options.NoSigs, options.NoLog = true, true, true
	if options.StoreDir == "" {
		options.StoreDir = tb.TempDir()
	}
	s, err := server.NewServer(options)
	if err != nil {
		tb.Fatal(err)
	}
	s.Start()
	tb.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(time.Minute) {
		tb.Fatal("the server did not start")
	}
	return s
}

// startCluster starts three servers, and gives them once they have a leader that knows them all.
func startCluster(tb testing.TB) (servers []*server.Server) {
	tb.Helper()
	// The first server needs a route too. It gets a port that is held for the purpose, and the others find it.
	nobody, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = nobody.Close() })
	routes := []*url.URL{{Scheme: "nats", Host: nobody.Addr().String()}}
	for i := range 3 {
		s := startServer(tb, &server.Options{
			ServerName: "n" + strconv.Itoa(i), Routes: slices.Clone(routes),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
		})
		if i == 0 {
			routes = nil
		}
		servers, routes = append(servers, s), append(routes, &url.URL{Scheme: "nats", Host: s.ClusterAddr().String()})
	}
	until(tb, "the cluster has a leader", func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == len(servers) })
	})
	return servers
}

func clusterURL(servers []*server.Server) string {
	var hosts []string
	for _, s := range servers {
		hosts = append(hosts, s.Addr().String())
	}
	return "nats://" + strings.Join(hosts, ",")
}

func newRig(t *testing.T, servers []*server.Server, options ...nats.Option) *rig {
	t.Helper()
	r := &rig{t: t, folder: workspace(t), servers: servers, url: clusterURL(servers)}
	var err error
	r.conn, err = nats.Connect(r.url, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))...)
	r.must(err)
	t.Cleanup(r.conn.Close)
	r.api, err = jetstream.New(r.conn, jetstream.WithDefaultTimeout(time.Minute))
	r.must(err)
	return r
}

// oneServer is the rig of most tests, which run side by side.
func oneServer(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newRig(t, []*server.Server{startServer(t, new(server.Options))})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func until(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	ticker := time.NewTicker(20 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); <-ticker.C {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) write(name, text string) {
	r.t.Helper()
	path := filepath.Join(r.folder, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o777))
	r.must(os.WriteFile(path, []byte(text), 0o666))
}

// run gives what a line of shell prints, and checks its exit status.
func (r *rig) run(status int, line string) string {
	r.t.Helper()
	printed, _ := runShell(r.t, r.folder, fmt.Sprintf("N=%s; (%s); echo \" $?\"", r.url, line))
	printed, matches := strings.CutSuffix(printed, fmt.Sprintf(" %d\n", status))
	if !matches {
		r.t.Fatalf("%s\nwant exit status %d; the output and the status are\n%.3000s", line, status, printed)
	}
	return printed
}

// prints checks that a line of shell prints each of some texts.
func (r *rig) prints(status int, line string, texts ...string) string {
	r.t.Helper()
	printed := r.run(status, line)
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			r.t.Errorf("%s\nprints no %q:\n%.3000s", line, text, printed)
		}
	}
	return printed
}

// rows gives what a stream holds, without marks.
func (r *rig) rows(stream string) string {
	r.t.Helper()
	return r.run(0, "orbpipe source $N/"+stream+" --once then sink")
}

// sameRows compares lines in any order, and wants at least some.
func (r *rig) sameRows(got, want string, least int) {
	r.t.Helper()
	gotLines, wantLines := slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))
	if len(wantLines) <= least {
		r.t.Fatalf("the local run gives only\n%s", want)
	}
	for i := range max(len(gotLines), len(wantLines)) {
		if i >= min(len(gotLines), len(wantLines)) || gotLines[i] != wantLines[i] {
			r.t.Fatalf("got %d lines and want %d; sorted, they first differ in\n%s\n%s",
				len(gotLines), len(wantLines), gotLines[i:min(i+1, len(gotLines))], wantLines[i:min(i+1, len(wantLines))])
		}
	}
}

// consumers gives the state of a stream's consumers, or nothing while the servers cannot tell.
func (r *rig) consumers(name string) (found []*jetstream.ConsumerInfo) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Second)
	defer cancel()
	if stream, err := r.api.Stream(ctx, name); err == nil {
		for info := range stream.ListConsumers(ctx).Info() {
			if info.Cluster == nil || info.Cluster.Leader != "" {
				found = append(found, info)
			}
		}
	}
	return found
}

func (r *rig) isDrained(stream string, partitions int) bool {
	found := r.consumers(stream)
	return len(found) == partitions && !slices.ContainsFunc(found, func(c *jetstream.ConsumerInfo) bool { return c.NumPending > 0 || c.NumAckPending > 0 })
}

func (r *rig) awaitDrained(stream string, partitions int) {
	r.t.Helper()
	until(r.t, "the group has finished "+stream, func() bool { return r.isDrained(stream, partitions) })
}

func (r *rig) info(name string) *jetstream.StreamInfo {
	r.t.Helper()
	stream, err := r.api.Stream(r.t.Context(), name)
	r.must(err)
	return stream.CachedInfo()
}

// process is an orbpipe in the background whose log is read as it comes.
type process struct {
	*background
	mutex  sync.Mutex
	logged strings.Builder
}

// start takes words parted by spaces.
func (r *rig) start(words string) *process {
	r.t.Helper()
	words = strings.NewReplacer("$N", r.url, "testdata/", r.folder+"/testdata/", "./", r.folder+"/").Replace(words)
	p := &process{background: startBackground(r.t, strings.Fields(words)...)}
	go func() {
		for p.log.Scan() {
			p.mutex.Lock()
			p.logged.WriteString(p.log.Text() + "\n")
			p.mutex.Unlock()
		}
	}()
	r.t.Cleanup(func() {
		if r.t.Failed() {
			log := p.text()
			r.t.Logf("the log of %s ends\n%s", words, log[max(0, len(log)-2000):])
		}
	})
	return p
}

func (p *process) text() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.logged.String()
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	until(p.t, "the log has "+text, func() bool { return strings.Contains(p.text(), text) })
}

func (p *process) kill() {
	p.t.Helper()
	if err := p.command.Process.Kill(); err != nil {
		p.t.Fatal(err)
	}
	_ = p.command.Wait() // it was killed
}

// crowd multiplies the example's two objects. It gives a header and the rows of each pass, in which the
// copies' tracklets are interleaved, and have the same ids as in every other pass.
func crowd(tb testing.TB, copies int) (header string, passes []string) {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "testdata", "examples", "two-objects.csv"))
	if err != nil {
		tb.Fatal(err)
	}
	header, rows, _ := strings.Cut(string(text), "\n")
	var pass strings.Builder
	var last time.Time
	for row := range strings.FieldsSeq(rows) {
		const id, distance, object = 1, 3, 7
		cells := strings.Split(row, ",")
		at, err := time.Parse(time.RFC3339, cells[0])
		if err != nil {
			tb.Fatal(err)
		}
		if at.Sub(last) > time.Hour && pass.Len() > 0 {
			passes = append(passes, pass.String())
			pass.Reset()
		}
		last = at
		name, measured := cells[object], cells[distance]
		for i := range copies {
			cells[id], cells[object], cells[distance] = fmt.Sprintf("t%s-%d", name, i), fmt.Sprintf("%s-%d", name, i), fmt.Sprintf("%s%04d1", measured, i)
			pass.WriteString(strings.Join(cells, ",") + "\n")
		}
	}
	return header + "\n", append(passes, pass.String())
}
