// Package metrics turns a run's measurements into a tuple stream, and serves them to Prometheus.
package metrics

import (
	"fmt"
	"math"
	"strings"
	"time"

	"orbpipe/pipe"
)

// The values of the metric column. Q_max, mean Q, L(O, τ) and L_IOD are the names in Müller,
// Kebschull and Stoll, "Evaluation of data stream management systems in the context of space
// surveillance and tracking", section 5.
const (
	QueueLoad = "queue_load"
	QueueMax  = "q_max"
	QueueMean = "q_mean"
	Lag       = "lag"
	RateIn    = "rate_in"
	RateOut   = "rate_out"
	StateSize = "state_size"
	Dropped   = "dropped"
	IODDelay  = "l_iod"
)

// Figure is one measurement. Operator is empty for those of the whole graph.
type Figure struct {
	Metric, Operator, Tracklet string
	Value                      float64
}

// finalOrbits is a pipe.Meter's Label. It selects each tracklet's final orbit, whose delay is L_IOD.
func finalOrbits(schema pipe.Schema) func(pipe.Row) (string, bool) {
	id, status := schema.Index("tracklet_id"), schema.Index("status")
	if id < 0 || status < 0 || schema.Index("used") < 0 {
		return nil
	}
	return func(row pipe.Row) (string, bool) {
		return string(row.Cell(id)), string(row.Cell(status)) != "provisional"
	}
}

// Sampler turns a meter's samples into figures.
type Sampler struct {
	// Meter goes in the options of the run to be measured.
	Meter *pipe.Meter

	taken  time.Time
	before map[int]pipe.Reading // by step
	names  map[int]string
	uses   map[string]int
}

// NewSampler starts the first interval.
func NewSampler() *Sampler {
	meter := &pipe.Meter{Label: finalOrbits}
	return &Sampler{meter, time.Now(), map[int]pipe.Reading{}, map[int]string{}, map[string]int{}}
}

// Name returns a step's name in the figures: the first word of its own, with a number if another step has that too.
func (s *Sampler) Name(step pipe.Step) string {
	if name, known := s.names[step.ID]; known {
		return name
	}
	oneWord := strings.NewReplacer("standard output", "stdout", "bad rows", "rejects")
	name, _, _ := strings.Cut(oneWord.Replace(step.Name), " ")
	name = strings.TrimLeft(name, "-") // a side file is named after its flag
	s.uses[name]++
	if s.uses[name] > 1 {
		name = fmt.Sprintf("%s-%d", name, s.uses[name])
	}
	s.names[step.ID] = name
	return name
}

// Sample returns the readings, and the figures of the interval that ends now.
func (s *Sampler) Sample(now time.Time) ([]pipe.Reading, []Figure) {
	sample, interval := s.Meter.Sample(), max(now.Sub(s.taken), time.Microsecond).Seconds()
	s.taken = now
	var figures []Figure
	var fullest, total, queues float64
	for _, r := range sample.Readings {
		add := func(metric string, value float64) {
			figures = append(figures, Figure{Metric: metric, Operator: s.Name(r.Step), Value: math.Round(value*1e6) / 1e6})
		}
		add(RateIn, math.Round(float64(r.In-s.before[r.ID].In)/interval*100)/100)
		add(RateOut, math.Round(float64(r.Out-s.before[r.ID].Out)/interval*100)/100)
		if r.QueueLoad >= 0 {
			add(QueueLoad, 100*r.QueueLoad)
			fullest, total, queues = max(fullest, r.QueueLoad), total+r.QueueLoad, queues+1
		}
		if r.HasLag {
			add(Lag, r.Lag.Seconds())
		}
		if r.Size >= 0 {
			add(StateSize, float64(r.Size))
		}
		if r.Dropped > 0 {
			add(Dropped, float64(r.Dropped))
		}
		s.before[r.ID] = r
	}
	figures = append(figures, Figure{Metric: QueueMax, Value: 100 * fullest},
		Figure{Metric: QueueMean, Value: math.Round(1e4*total/max(queues, 1)) / 100})
	for _, d := range sample.Delays {
		figures = append(figures, Figure{IODDelay, s.Name(d.Step), d.Label, float64(d.Delay.Microseconds()) / 1e6})
	}
	return sample.Readings, figures
}
