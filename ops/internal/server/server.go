// Package server runs continuous queries for the clients of an HTTP API. Each query is a graph of
// its own, with a queue before it and a log of results after it, so that none waits for another.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"orbpipe/ops/internal/query/plan"
	"orbpipe/ops/stage"
)

// Settings are what the operator of the server chooses. Sizes are in bytes.
type Settings struct {
	stage.Env
	// State is the file that keeps streams and queries. The checkpoint file stands beside it.
	State string
	// Processing has the stations file as an absolute path, so that redact can find it in messages.
	Processing plan.Flags
	// Patience is how long a query waits for a stream that has sent nothing while another has.
	Patience time.Duration
	// MaxGap is how far after a stream's latest time a row may lie.
	MaxGap      time.Duration
	SampleEvery time.Duration // 1 s if zero

	MaxQueries, MaxPost, MaxState, MaxQueue, MaxBacklog int
	MaxWork                                             time.Duration
}

// redact removes the server's folder names from a text that is meant for clients.
func (s Settings) redact(text string) string {
	if path := s.Processing.Stations; filepath.IsAbs(path) {
		return strings.ReplaceAll(text, path, filepath.Base(path))
	}
	return text
}

// Fixed limits, far above any real use.
const (
	maxStreams     = 256
	maxQueryBytes  = 16 << 10
	maxIDBytes     = 256
	maxSteps       = 128
	maxUploads     = 64
	maxSubscribers = 1000
)

const (
	// stallTime is how long a client may take to send a request, or to read a part of an answer.
	stallTime = time.Minute
	// graceTime is how long queries have to finish what was posted, and then subscribers to read it.
	graceTime = 5 * time.Second
	// catchUpTime is how long a start waits for queries to take the posts that came after their checkpoints.
	catchUpTime = time.Second
)

// Endpoint is where the server listens, and how it authenticates clients.
type Endpoint struct {
	Address *net.TCPAddr
	// Token, if not empty, is required of every request except those for the static page.
	Token string
	TLS   *tls.Config
}

// Run serves until the context is done. It calls ready with its URL once the stored queries run.
func Run(ctx context.Context, endpoint Endpoint, settings Settings, ready func(url string)) error {
	settings.SampleEvery = max(cmp.Or(settings.SampleEvery, time.Second), time.Millisecond)
	h, err := openHub(settings)
	if err != nil {
		return err
	}
	defer h.close()
	listener, err := net.ListenTCP("tcp", endpoint.Address)
	if err != nil {
		h.drain()
		return err
	}
	web := &http.Server{
		Handler: endpoint.guard(newAPI(h)), TLSConfig: endpoint.TLS,
		ErrorLog:          slog.NewLogLogger(settings.Log.Handler(), slog.LevelInfo),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: stallTime, MaxHeaderBytes: 32 << 10,
	}
	scheme, serve := "http://", web.Serve
	if endpoint.TLS != nil {
		scheme, serve = "https://", func(l net.Listener) error { return web.ServeTLS(l, "", "") }
	} else if !endpoint.Address.IP.IsLoopback() {
		settings.Log.Warn("without --tls-cert, the token and the data cross the network as plain text")
	}
	failed := make(chan error, 1)
	go func() { failed <- serve(listener) }()
	ready(scheme + listener.Addr().String())
	select {
	case <-ctx.Done():
	case err = <-failed:
	}
	h.drain()
	grace, cancel := context.WithTimeout(context.Background(), graceTime)
	defer cancel()
	if web.Shutdown(grace) != nil {
		_ = web.Close() // only stalled clients are left
	}
	return err
}
