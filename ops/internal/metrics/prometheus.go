package metrics

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// delayBuckets are upper bounds in seconds.
var delayBuckets = [...]float64{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30}

type histogram struct {
	within [len(delayBuckets)]int
	count  int
	sum    float64
}

// PrometheusType is the media type of the page that Prometheus returns.
const PrometheusType = "text/plain; version=0.0.4; charset=utf-8"

// Series is the latest sample of one graph, with a histogram of its delays so far. It is immutable, so safe to share.
type Series struct {
	// Query labels the graph, where there are several.
	Query string

	readings []pipe.Reading
	names    []string // of the readings
	figures  []Figure
	delays   map[string]histogram // by operator
}

// Next returns the series after one more sample.
func (s Series) Next(readings []pipe.Reading, figures []Figure, name func(pipe.Step) string) Series {
	next := Series{Query: s.Query, readings: readings, delays: map[string]histogram{}}
	maps.Copy(next.delays, s.delays)
	for _, r := range readings {
		next.names = append(next.names, name(r.Step))
	}
	for _, figure := range figures {
		if figure.Metric != IODDelay {
			next.figures = append(next.figures, figure)
			continue
		}
		h := next.delays[figure.Operator]
		h.count, h.sum = h.count+1, h.sum+figure.Value
		for i, bound := range delayBuckets {
			if figure.Value <= bound {
				h.within[i]++
			}
		}
		next.delays[figure.Operator] = h
	}
	return next
}

// Prometheus returns one page in Prometheus's text format for any number of graphs.
func Prometheus(graphs ...Series) string {
	var page Exposition
	counter := func(name, help string, value func(pipe.Reading) int64) {
		page.Family(name, "counter", help)
		for _, s := range graphs {
			for i, r := range s.readings {
				page.Value(name, float64(value(r)), "query", s.Query, "operator", s.names[i])
			}
		}
	}
	gauge := func(metric, name, help string) {
		page.Family(name, "gauge", help)
		for _, s := range graphs {
			for _, figure := range s.figures {
				if figure.Metric == metric {
					page.Value(name, figure.Value, "query", s.Query, "operator", figure.Operator)
				}
			}
		}
	}
	counter("tuples_in_total", "Tuples taken.", func(r pipe.Reading) int64 { return r.In })
	counter("tuples_out_total", "Tuples given.", func(r pipe.Reading) int64 { return r.Out })
	counter("tuples_dropped_total", "Tuples dropped by --overflow drop.", func(r pipe.Reading) int64 { return r.Dropped })
	gauge(QueueLoad, "queue_load_percent", "The fullest that the queue was in the last interval.")
	gauge(QueueMax, "q_max_percent", "The largest of the queue loads.")
	gauge(QueueMean, "q_mean_percent", "The mean of the queue loads.")
	gauge(Lag, "lag_seconds", "How far the last tuple given is behind the stream's present.")
	gauge(StateSize, "state_size", "Tuples or groups held.")
	page.Family(delayFamily, "histogram", "The delay from a tracklet's completion to its orbit.")
	for _, s := range graphs {
		s.writeDelays(&page)
	}
	return page.String()
}

const delayFamily = "l_iod_seconds"

func (s Series) writeDelays(page *Exposition) {
	for _, operator := range slices.Sorted(maps.Keys(s.delays)) {
		h := s.delays[operator]
		add := func(suffix string, value float64, bound string) {
			page.Value(delayFamily+suffix, value, "query", s.Query, "operator", operator, "le", bound)
		}
		for i, bound := range delayBuckets {
			add("_bucket", float64(h.within[i]), fmt.Sprint(bound))
		}
		add("_bucket", float64(h.count), "+Inf")
		add("_sum", h.sum, "")
		add("_count", float64(h.count), "")
	}
}

// Exposition is a page in Prometheus's text format.
type Exposition struct{ strings.Builder }

// Family writes the HELP and TYPE lines of a metric family.
func (e *Exposition) Family(name, kind, help string) {
	fmt.Fprintf(&e.Builder, "# HELP orbpipe_%[1]s %[2]s\n# TYPE orbpipe_%[1]s %[3]s\n", name, help, kind)
}

// Value writes one sample. Labels alternate names and values, and those with an empty value are left out.
func (e *Exposition) Value(name string, value float64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		if pair[1] != "" {
			pairs = append(pairs, pair[0]+`="`+strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(pair[1])+`"`)
		}
	}
	if len(pairs) > 0 {
		name += "{" + strings.Join(pairs, ",") + "}"
	}
	fmt.Fprintf(&e.Builder, "orbpipe_%s %s\n", name, pipe.AppendNumber(nil, value))
}
