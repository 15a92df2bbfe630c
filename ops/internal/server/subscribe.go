package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"orbpipe/formats"
	"orbpipe/pipe"
)

const (
	firstRowHeader = "Orbpipe-First-Row" // the number of a subscription's first row
	runHeader      = "Orbpipe-Run"       // the run of the query, as in its status
	endTrailer     = "Orbpipe-End"       // the reason for a normal end
)

var mediaTypes = map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}

// subscription is what a subscriber asks for.
type subscription struct {
	format      string
	from, limit int64
	follow      bool
	failure     bool // a failed query breaks the answer off after its last row
}

func readSubscription(given url.Values) (s subscription, err error) {
	s = subscription{format: cmp.Or(given.Get("format"), "csv"), from: fromNow, limit: math.MaxInt64}
	if mediaTypes[s.format] == "" {
		return s, errors.New("format must be csv or jsonl")
	}
	if s.follow, err = boolParameter(given, "follow", true); err != nil {
		return s, err
	}
	if s.failure, err = boolParameter(given, "failure", true); err != nil {
		return s, err
	}
	switch from := given.Get("from"); {
	case from == "oldest" || from == "" && !s.follow:
		s.from = fromOldest
	case from != "now" && from != "":
		if s.from, err = strconv.ParseInt(from, 10, 64); err != nil || s.from < 0 {
			return s, errors.New("from must be now, oldest or the number of a row, from 0")
		}
	}
	if given.Has("limit") {
		if s.limit, err = strconv.ParseInt(given.Get("limit"), 10, 64); err != nil || s.limit < 0 {
			return s, errors.New("limit must be a number of rows")
		}
	}
	return s, nil
}

func (a api) subscribe(w http.ResponseWriter, r *http.Request) error {
	wanted, err := readSubscription(r.URL.Query())
	if err != nil {
		return err
	}
	q, err := a.query(r.PathValue("name"))
	if err != nil {
		return err
	}
	s, rows, err := q.results.subscribe(wanted.from, r.RemoteAddr)
	if err != nil {
		return err
	}
	defer q.results.unsubscribe(s, "")
	until := s.next + min(wanted.limit, math.MaxInt64-s.next)
	if !wanted.follow {
		until = min(until, rows)
	}
	w.Header().Set("Content-Type", mediaTypes[wanted.format])
	w.Header().Set(firstRowHeader, strconv.FormatInt(s.next, 10))
	w.Header().Set(runHeader, q.run)
	w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold rows back
	if r.Method == http.MethodHead {
		return nil
	}
	w.Header().Set("Trailer", endTrailer)
	how, err := q.results.follow(r.Context(), w, s, until, wanted.format)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		q.results.unsubscribe(s, fmt.Sprintf("it read nothing for %s", stallTime))
	case err != nil:
	case !how.failed || !wanted.failure && s.next >= until:
		w.Header().Set(endTrailer, how.reason)
		return nil
	default:
		_ = send(w, failureLine(how.reason, wanted.format)) // the query's status has it too
	}
	// Abort the response, so that no client mistakes a part of the results for the whole.
	panic(http.ErrAbortHandler)
}

// follow sends a subscriber's rows as they come, until they end or the client goes.
func (r *results) follow(
	ctx context.Context, w http.ResponseWriter, s *subscriber, until int64, format string,
) (*ending, error) {
	var text bytes.Buffer
	writer, err := formats.NewWriter(&text, "", r.schema, formats.WriteOptions{Format: format})
	if err != nil {
		return nil, err
	}
	var batch pipe.Batch
	for {
		how := r.take(s, until, &batch)
		if batch.Len() > 0 {
			err = writer.Write(&batch)
		}
		if err = cmp.Or(err, writer.Flush(), send(w, text.Bytes())); err != nil || how != nil {
			return how, err
		}
		text.Reset()
		select {
		case <-s.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// failureLine returns the last line of a failed subscription. In CSV, it makes an orbpipe that reads it fail too.
func failureLine(reason, format string) []byte {
	if format == "csv" {
		return formats.AppendFailure(nil, errors.New(reason))
	}
	text, _ := json.Marshal(map[string]string{"#failed": reason}) // marshalling strings cannot fail
	return append(text, '\n')
}
