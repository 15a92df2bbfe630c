package server

import (
	"orbpipe/ops/internal/metrics"
	"orbpipe/pipe"
)

type streamStatus struct {
	streamRecord
	Rows    int64  `json:"rows"`
	Latest  string `json:"latest,omitempty"`
	Reached string `json:"reached,omitempty"`
}

func (s *stream) status() streamStatus {
	t := s.tally.Load()
	clock := s.schema.Clock.Exact()
	return streamStatus{s.streamRecord, t.rows, string(clock.Append(nil, t.latest)), string(clock.Append(nil, t.reached))}
}

type queryStatus struct {
	queryRecord
	State       string       `json:"state"`
	Reason      string       `json:"reason,omitempty"`
	Rows        int64        `json:"rows"`
	SetAside    int64        `json:"set_aside"`
	Queued      int          `json:"queued_bytes"`
	Subscribers int          `json:"subscribers"`
	CutOff      int          `json:"cut_off"`
	Notes       []string     `json:"notes"`
	Run         string       `json:"run"`
	Streams     []string     `json:"streams"`
	Window      float64      `json:"window_seconds"`
	Plan        []stepStatus `json:"plan"`
}

const running = "running"

func (q *query) status() queryStatus {
	status := queryStatus{
		queryRecord: q.queryRecord, State: running, SetAside: q.notes.setAside.Load(),
		Notes: q.notes.list(), Plan: q.sample.Load().steps,
		Run: q.run, Streams: []string{}, Window: q.window.Seconds(),
	}
	for _, in := range q.queues {
		status.Queued += in.queued()
		status.Streams = append(status.Streams, in.stream.Name)
	}
	r := q.results
	r.mutex.Lock()
	defer r.mutex.Unlock()
	status.Rows, status.Subscribers, status.CutOff = r.rows, len(r.subscribers), r.cutOff
	if r.ending != nil {
		status.State, status.Reason = "stopped", r.ending.reason
		if r.ending.failed {
			status.State = "failed"
		}
	}
	return status
}

// stepStatus describes one operator. Its name is the one in /metrics, and its figures are named as in --metrics.
type stepStatus struct {
	Operator string             `json:"operator"`
	Text     string             `json:"text"`
	Inputs   []string           `json:"inputs"`
	In       int64              `json:"in"`
	Out      int64              `json:"out"`
	Figures  map[string]float64 `json:"metrics"`
}

func stepStatuses(readings []pipe.Reading, figures []metrics.Figure, name func(pipe.Step) string) []stepStatus {
	steps, names := []stepStatus{}, map[int]string{}
	for _, r := range readings {
		step := stepStatus{name(r.Step), r.Name, []string{}, r.In, r.Out, map[string]float64{}}
		names[r.ID] = step.Operator
		for _, id := range r.Inputs {
			step.Inputs = append(step.Inputs, names[id])
		}
		for _, figure := range figures {
			if figure.Operator == step.Operator {
				step.Figures[figure.Metric] = max(step.Figures[figure.Metric], figure.Value) // of several delays
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func (h *hub) streamStatuses() []streamStatus { return inOrder(h.current().streams, (*stream).status) }

func (h *hub) queryStatuses() []queryStatus { return inOrder(h.current().queries, (*query).status) }

func (h *hub) prometheus() string {
	var page metrics.Exposition
	page.Family("stream_rows_total", "counter", "Rows posted.")
	for _, s := range h.streamStatuses() {
		page.Value("stream_rows_total", float64(s.Rows), "stream", s.Name)
	}
	queries := h.queryStatuses()
	family := func(name, kind, help string, value func(queryStatus) int) {
		page.Family(name, kind, help)
		for _, q := range queries {
			page.Value(name, float64(value(q)), "query", q.Name)
		}
	}
	family("query_up", "gauge", "1 while the query runs.", func(q queryStatus) int {
		if q.State == running {
			return 1
		}
		return 0
	})
	family("query_queued_bytes", "gauge", "Posts that wait for the query.", func(q queryStatus) int { return q.Queued })
	family("query_set_aside_total", "counter", "Rows that the query refused.",
		func(q queryStatus) int { return int(q.SetAside) })
	family("query_subscribers", "gauge", "Subscribers.", func(q queryStatus) int { return q.Subscribers })
	family("query_cut_off_total", "counter", "Subscribers cut off as too slow.",
		func(q queryStatus) int { return q.CutOff })
	series := inOrder(h.current().queries, func(q *query) metrics.Series { return q.sample.Load().series })
	return page.String() + metrics.Prometheus(series...)
}
