package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"orbpipe/formats"
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

// statusError is an error with its HTTP status. Any other error is answered with 400.
type statusError struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

func tooLarge(format string, args ...any) error {
	return refuse(http.StatusRequestEntityTooLarge, format, args...)
}

// handler is an HTTP handler that returns an error. The error is sent as plain text, so a query's caret stays in line.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := h(w, r); err != nil {
		answer := statusError{status: http.StatusBadRequest}
		errors.As(err, &answer)
		http.Error(w, err.Error(), answer.status)
	}
}

// semaphore is a semaphore that bounds how many requests of one kind are served at once.
type semaphore chan struct{}

func (s semaphore) limit(kind string, h handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		select {
		case s <- struct{}{}:
			defer func() { <-s }()
			return h(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			return refuse(http.StatusServiceUnavailable,
				"the server has its limit of %d %s at once; try again", cap(s), kind)
		}
	}
}

type api struct {
	*hub
	uploads semaphore
}

func newAPI(h *hub) http.Handler {
	a, routes := api{h, make(semaphore, maxUploads)}, http.NewServeMux()
	route := func(pattern string, serve handler, parameters ...string) {
		routes.Handle(pattern, handler(func(w http.ResponseWriter, r *http.Request) error {
			if err := checkParameters(r, parameters); err != nil {
				return err
			}
			return serve(w, r)
		}))
	}
	route("GET /streams", lister(h.streamStatuses))
	route("GET /streams/{name}", getter(h.stream, (*stream).status))
	route("PUT /streams/{name}", a.uploads.limit("uploads", advising(a.putStream)),
		append([]string{"time"}, readingParameters...)...)
	route("POST /streams/{name}", advising(a.postRows),
		append([]string{"sender", "wait", "id", "advance"}, readingParameters...)...)
	route("DELETE /streams/{name}", deleter(h.removeStream))
	route("GET /queries", lister(h.queryStatuses))
	route("GET /queries/{name}", getter(h.query, (*query).status))
	route("PUT /queries/{name}", a.putQuery, "every", "encoding")
	route("DELETE /queries/{name}", deleter(h.removeQuery))
	subscribe := make(semaphore, maxSubscribers).limit("subscribers", a.subscribe)
	route("GET /queries/{name}/results", subscribe, "format", "from", "limit", "follow", "failure")
	route("GET /metrics", func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", metrics.PrometheusType)
		_ = send(w, []byte(h.prometheus())) // a client that has gone needs no answer
		return nil
	})
	return routes
}

func checkParameters(r *http.Request, known []string) error {
	given, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fmt.Errorf("the URL's parameters: %w", err)
	}
	for name := range given {
		if len(known) == 0 {
			return fmt.Errorf("there is no parameter %q here, nor any other", name)
		} else if !slices.Contains(known, name) {
			return fmt.Errorf("there is no parameter %q here; choose from %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// boolParameter reads a URL parameter that is true or false. Without a value it is true.
func boolParameter(given url.Values, name string, byDefault bool) (bool, error) {
	if given.Get(name) == "" {
		return byDefault || given.Has(name), nil
	}
	on, err := strconv.ParseBool(given.Get(name))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", name)
	}
	return on, nil
}

// send writes and flushes. It fails if the client reads nothing for stallTime.
func send(w http.ResponseWriter, text []byte) error {
	control := http.NewResponseController(w)
	begun := control.SetWriteDeadline(time.Now().Add(stallTime))
	_, err := w.Write(text)
	return errors.Join(begun, err, control.Flush(), control.SetWriteDeadline(time.Time{}))
}

func reply[T any](w http.ResponseWriter, status int, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return statusError{http.StatusInternalServerError, err}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)+1))
	w.WriteHeader(status)
	_ = send(w, append(text, '\n')) // a client that has gone needs no answer
	return nil
}

func statusOfPut(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

func lister[S any](statuses func() []S) handler {
	return func(w http.ResponseWriter, _ *http.Request) error { return reply(w, http.StatusOK, statuses()) }
}

func getter[T, S any](find func(name string) (T, error), status func(T) S) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		found, err := find(r.PathValue("name"))
		if err != nil {
			return err
		}
		return reply(w, http.StatusOK, status(found))
	}
}

func deleter(remove func(name string) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := remove(r.PathValue("name"))
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
		}
		return err
	}
}

func formatBytes(n int) string { return humanize.IBytes(uint64(n)) }

func readBody(w http.ResponseWriter, r *http.Request, limit int, advice string) ([]byte, error) {
	overLimit := tooLarge("the request is over the limit of %s%s", formatBytes(limit), advice)
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return nil, errors.New("send the text as the body itself, as curl --data-binary does, and not in a form")
	}
	if r.ContentLength > int64(limit) {
		return nil, overLimit
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, int64(limit)))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, overLimit
	} else if err != nil {
		return nil, fmt.Errorf("the request was cut short, so none of it was taken: %w", err)
	}
	return body, http.NewResponseController(w).SetReadDeadline(time.Time{})
}

func readOptions(given url.Values) (formats.ReadOptions, error) {
	options := formats.ReadOptions{
		Time: given.Get("time"), TimeFormat: given.Get("time-format"), Column: given["column"],
		Decimal: given.Get("decimal"), Sheet: given.Get("sheet"), Encoding: given.Get("encoding"),
	}
	for _, units := range given["unit"] {
		options.Unit = append(options.Unit, strings.Split(units, ",")...)
	}
	var checksumErr, rangeErr error
	options.NoChecksum, checksumErr = boolParameter(given, "no-checksum", false)
	options.RoundTripRange, rangeErr = boolParameter(given, "round-trip-range", false)
	return options, errors.Join(checksumErr, rangeErr)
}

func (a api) putStream(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r, a.MaxPost, "; only a header is needed")
	if err != nil {
		return err
	}
	options, err := readOptions(r.URL.Query())
	if err != nil {
		return err
	}
	var s *stream
	if err := pipe.Guard(func() (err error) {
		s, err = newStream(r.PathValue("name"), body, options)
		return err
	}); err != nil {
		return err
	}
	s, created, err := a.addStream(s)
	if err != nil {
		return err
	}
	return reply(w, statusOfPut(created), s.status())
}

func (a api) postRows(w http.ResponseWriter, r *http.Request) error {
	given := r.URL.Query()
	wait, err := boolParameter(given, "wait", false)
	if err != nil {
		return err
	}
	if id := given.Get("id"); given.Has("id") && (id == "" || len(id) > maxIDBytes) {
		return fmt.Errorf("id must have from 1 to %d bytes", maxIDBytes)
	}
	s, err := a.stream(r.PathValue("name"))
	if err != nil {
		return err
	}
	options, err := readOptions(given)
	if err != nil {
		return err
	}
	var p *post
	// The slot is held only while the post is read, not while it waits for the queries.
	if err := a.uploads.limit("uploads", func(w http.ResponseWriter, r *http.Request) error {
		body, err := readBody(w, r, a.MaxPost, " (--max-post); send it in parts")
		if err != nil {
			return err
		}
		if given.Has("advance") {
			p, err = s.advance(body, given.Get("advance"))
			return err
		}
		return pipe.Guard(func() (err error) {
			p, err = s.read(body, options, given.Get("sender"), a.Settings)
			return err
		})
	})(w, r); err != nil {
		return err
	}
	p.id = given.Get("id")
	e := &entry{stream: s, post: p, encoded: pipe.Encode(nil, p.describe)}
	if err := a.submit(e, 0); err != nil {
		return err
	}
	e.encoded = nil
	if wait {
		for _, d := range e.deliveries {
			d.await(r.Context())
		}
	}
	return reply(w, http.StatusOK, e.receipt)
}

func (a api) putQuery(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r, maxQueryBytes, " for a query")
	if err != nil {
		return err
	}
	given := r.URL.Query()
	text, err := formats.Text(bytes.NewReader(body), given.Get("encoding"))
	if err == nil {
		body, err = io.ReadAll(text)
	}
	if err != nil {
		return errors.New(forClients(err.Error()))
	}
	typed := strings.TrimRightFunc(string(body), unicode.IsSpace)
	q, created, err := a.addQuery(queryRecord{r.PathValue("name"), strings.TrimSpace(typed), given.Get("every")}, typed)
	if err != nil {
		return err
	}
	return reply(w, statusOfPut(created), q.status())
}
