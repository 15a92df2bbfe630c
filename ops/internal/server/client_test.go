package server

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"orbpipe/ops/stage"
)

// client talks to a server of its own, on a free port of loopback.
type client struct {
	t          testing.TB
	url, token string
	state      string
	web        *http.Client
	stop       func()
}

func start(t testing.TB, adjust ...func(*Settings, *Endpoint)) client {
	t.Helper()
	endpoint := Endpoint{Address: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	settings := Settings{
		Env: stage.Env{Log: slog.New(slog.DiscardHandler)}, State: filepath.Join(t.TempDir(), "state"),
		Patience: time.Hour, MaxGap: 366 * 24 * time.Hour, SampleEvery: 10 * time.Millisecond,
		MaxQueries: 16, MaxPost: 1 << 20, MaxState: 64 << 20, MaxQueue: 64 << 20, MaxBacklog: 64 << 20, MaxWork: time.Hour,
	}
	for _, change := range adjust {
		change(&settings, &endpoint)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan string, 1), make(chan error, 1)
	go func() { done <- Run(ctx, endpoint, settings, func(url string) { ready <- url }) }()
	c := client{t: t, token: endpoint.Token, state: settings.State, web: http.DefaultClient, stop: sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		if cancel(); <-done != nil {
			t.Error("the server did not stop cleanly")
		}
	})}
	select {
	case c.url = <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	t.Cleanup(c.stop)
	return c
}

// restart stops the server, and starts another on its state.
func (c client) restart(adjust ...func(*Settings, *Endpoint)) client {
	c.t.Helper()
	c.stop()
	return start(c.t, append(adjust, func(s *Settings, _ *Endpoint) { s.State = c.state })...)
}

// open sends a request such as "GET /queries". Headers are names and values by turns.
func (c client) open(line string, body io.Reader, headers ...string) *http.Response {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, body)
	if err != nil {
		c.t.Fatal(err)
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+c.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := c.web.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// want checks an answer's status and a part of its text, and gives the whole.
func (c client) want(line, body string, status int, part string, headers ...string) string {
	c.t.Helper()
	response := c.open(line, strings.NewReader(body), headers...)
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status || !strings.Contains(string(text), part) {
		c.t.Errorf("%s %.80q: got %d %.500q (%v), want %d %q", line, body, response.StatusCode, text, err, status, part)
	}
	return string(text)
}

func (c client) stream(name, header string) {
	c.t.Helper()
	c.want("PUT /streams/"+name, header, http.StatusCreated, "")
}

func (c client) query(name, cql string) {
	c.t.Helper()
	c.want("PUT /queries/"+name, cql, http.StatusCreated, `"state":"running"`)
}

func (c client) post(stream, rows string) {
	c.t.Helper()
	c.want("POST /streams/"+stream, rows, http.StatusOK, "")
}

// results waits for a query's first rows, and compares them.
func (c client) results(name, want string) {
	c.t.Helper()
	line := fmt.Sprintf("GET /queries/%s/results?from=0&limit=%d", name, strings.Count(want, "\n")-1)
	if got := c.want(line, "", http.StatusOK, ""); got != want {
		c.t.Errorf("%s gave\n%.500s\nwant\n%.500s", name, got, want)
	}
}

func (c client) status(name string) (status queryStatus) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.want("GET /queries/"+name, "", http.StatusOK, "")), &status); err != nil {
		c.t.Fatal(err)
	}
	return status
}

func (c client) await(name string, condition func(queryStatus) bool) queryStatus {
	c.t.Helper()
	for deadline, poll := time.Now().Add(30*time.Second), time.Tick(5*time.Millisecond); ; <-poll {
		if status := c.status(name); condition(status) {
			return status
		} else if time.Now().After(deadline) {
			c.t.Fatalf("still waiting for %+v", status)
		}
	}
}

func (c client) awaitFailure(name, reason string) {
	c.t.Helper()
	status := c.await(name, func(s queryStatus) bool { return s.State == "failed" })
	if !strings.Contains(status.Reason, reason) {
		c.t.Errorf("%s failed with %q, want %q", name, status.Reason, reason)
	}
}

func wantLines(t *testing.T, lines *bufio.Scanner, want ...string) {
	t.Helper()
	for _, line := range want {
		if !lines.Scan() || lines.Text() != line {
			t.Fatalf("got %q (%v), want %q", lines.Text(), lines.Err(), line)
		}
	}
}

// numbers gives a header and the rows from first up to end, whose ts and x are their number.
func numbers(first, end int) string {
	text := []byte("ts,x\n")
	for i := first; i < end; i++ {
		text = fmt.Appendf(text, "%d,%[1]d\n", i)
	}
	return string(text)
}
