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
	// State is the file that keeps streams and queries.
	State string
	// Processing names its stations by an absolute path, which cannot be mistaken for other text.
	Processing plan.Flags
	// Patience is how long a query waits for a stream that has sent nothing while another has.
	Patience    time.Duration
	SampleEvery time.Duration // 1 s if zero

	MaxQueries, MaxPost, MaxState, MaxQueue, MaxBacklog int
	MaxWork                                             time.Duration
}

// public makes a text fit for clients, who are not to learn the server's folders.
func (s Settings) public(text string) string {
	if path := s.Processing.Stations; filepath.IsAbs(path) {
		return strings.ReplaceAll(text, path, filepath.Base(path))
	}
	return text
}

// Limits far above real use.
const (
	mostStreams     = 256
	mostQueryBytes  = 16 << 10
	mostSteps       = 128
	mostUploads     = 64
	mostSubscribers = 1000
)

const (
	// stallTime is how long a client may take to send a request, or to read a part of an answer.
	stallTime = time.Minute
	// graceTime is how long queries have to finish what was posted, and then subscribers to read it.
	graceTime = 5 * time.Second
)

// Door is how clients come in.
type Door struct {
	Address *net.TCPAddr
	// Token, if there is one, is demanded of every request but those for the page.
	Token string
	TLS   *tls.Config
}

// Run serves until the context is done. It calls ready with its URL once the stored queries run.
func Run(ctx context.Context, door Door, settings Settings, ready func(url string)) error {
	settings.SampleEvery = max(cmp.Or(settings.SampleEvery, time.Second), time.Millisecond)
	h, err := openHub(settings)
	if err != nil {
		return err
	}
	defer h.store.close()
	listener, err := net.ListenTCP("tcp", door.Address)
	if err != nil {
		h.drain()
		return err
	}
	web := &http.Server{
		Handler: door.guard(newAPI(h)), TLSConfig: door.TLS, ErrorLog: slog.NewLogLogger(settings.Log.Handler(), slog.LevelInfo),
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: stallTime, MaxHeaderBytes: 32 << 10,
	}
	scheme, serve := "http://", web.Serve
	if door.TLS != nil {
		scheme, serve = "https://", func(l net.Listener) error { return web.ServeTLS(l, "", "") }
	} else if !door.Address.IP.IsLoopback() {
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
