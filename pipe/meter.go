package pipe

import (
	"slices"
	"sync"
	"time"
)

// Sizer is an operator that can report cheaply how many tuples or groups it holds.
type Sizer interface {
	Size() int
}

// Parallel is an operator that declares its use of Output.Go, so that its task queue is measured from the start.
type Parallel interface {
	UsesAllCores() bool
}

// Meter measures one run. Put it in the run's Options, and call Sample from any goroutine.
type Meter struct {
	// Label selects the results whose delay is measured, and may be nil. It is called with the output schema of each
	// operator, and returns nil or a function that names a result of Output.Go, or returns false to skip it.
	Label func(Schema) func(Row) (string, bool)

	mutex  sync.Mutex
	gauges []*gauge
	delays []Delay
	clock  func() Time
	// The times of the first tuple that a source has sent, and of the latest tuple or mark.
	oldest, newest Time
}

// Sample is the state of a run at one moment.
type Sample struct {
	Readings []Reading
	// Delays are those of the results given since the sample before.
	Delays []Delay
}

// Reading is the state of one step of a run.
type Reading struct {
	Step
	// In, Out and Dropped count tuples since the run began.
	In, Out, Dropped int64
	// QueueLoad is the fullest that the step's queue was since the sample before, from 0 to 1. It is
	// −1 for a step without a queue: only sources, steps with several inputs and users of Output.Go have one.
	QueueLoad float64
	// Lag is how far the step's last output is behind the current stream time: the source's own clock, or else the
	// latest time read. Until the step emits a tuple, it counts from the first tuple read. It is valid if HasLag.
	Lag    time.Duration
	HasLag bool
	// Size is what a Sizer holds, or −1.
	Size int
}

// Delay is the wall-clock time from the arrival of the input that completed a result to that result.
type Delay struct {
	Step  Step
	Label string
	Delay time.Duration
}

// gauge holds a node's figures, under the meter's lock. The methods of a nil gauge do nothing.
type gauge struct {
	meter   *Meter
	reading Reading
	last    Time
	fed     bool // a source lies upstream
	load    float64
	label   func(Row) (string, bool)
}

// Sample reads the figures, and starts the next interval.
func (m *Meter) Sample() Sample {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	now := m.newest
	if m.clock != nil {
		now = m.clock()
	}
	sample := Sample{Delays: m.delays}
	for _, g := range m.gauges {
		reading, last := g.reading, g.last
		if reading.Out == 0 && g.fed {
			last = m.oldest
		}
		if reading.HasLag = last != NoTime && now != NoTime; reading.HasLag {
			reading.Lag = max(0, now.Sub(last))
		}
		sample.Readings = append(sample.Readings, reading)
		g.reading.QueueLoad = g.load
	}
	m.delays = nil
	return sample
}

// attach gives a gauge to each named node that has none.
func (m *Meter) attach(graph *Graph) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.gauges == nil {
		m.oldest, m.newest = NoTime, NoTime
	}
	m.gauges = m.gauges[:0]
	for _, step := range graph.Steps() {
		n := graph.nodes[step.ID]
		if n.gauge == nil {
			n.gauge = &gauge{meter: m, last: NoTime, load: -1}
			if parallel, ok := n.operator.(Parallel); ok && parallel.UsesAllCores() || n.aligner != nil {
				n.gauge.load = 0
			}
			n.gauge.reading = Reading{QueueLoad: n.gauge.load, Size: -1}
		}
		n.gauge.fed = slices.ContainsFunc(n.inlets, func(in *inlet) bool { return len(in.origins) > 0 })
		n.gauge.reading.Step = step
		m.gauges = append(m.gauges, n.gauge)
	}
}

func (g *gauge) update(change func()) {
	if g != nil {
		g.meter.mutex.Lock()
		change()
		g.meter.mutex.Unlock()
	}
}

func (g *gauge) opened(outputs []Schema) {
	if g != nil && g.meter.Label != nil && len(outputs) > 0 {
		g.label = g.meter.Label(outputs[0])
	}
}

func (g *gauge) took(batch *Batch) {
	g.update(func() { g.reading.In += int64(batch.Len()) })
}

func (g *gauge) gave(batch *Batch) {
	g.update(func() {
		g.reading.Out += int64(batch.Len())
		g.last = batch.stamps[batch.Len()-1].Time
	})
}

func (g *gauge) holds(operator Operator) {
	if g == nil {
		return
	}
	if sizer, ok := operator.(Sizer); ok {
		size := sizer.Size()
		g.update(func() { g.reading.Size = size })
	}
}

func (g *gauge) queued(count, capacity int) {
	g.update(func() {
		g.load = min(1, float64(count)/float64(capacity))
		g.reading.QueueLoad = max(g.reading.QueueLoad, g.load)
	})
}

// read notes what a source is about to send.
func (g *gauge) read(e emission) {
	g.update(func() {
		if e.batch != nil {
			g.reading.In += int64(e.batch.Len())
			if g.meter.oldest == NoTime {
				g.meter.oldest = e.batch.stamps[0].Time
			}
			g.meter.newest = max(g.meter.newest, e.batch.stamps[e.batch.Len()-1].Time)
		} else if e.mark.Kind == TimeMark && e.mark.Time != Forever {
			g.meter.newest = max(g.meter.newest, e.mark.Time)
		}
	})
}

// delivered records the delay of each labelled result of a task.
func (g *gauge) delivered(e emission, arrival time.Time) {
	if g == nil || g.label == nil || e.batch == nil || e.port != 0 {
		return
	}
	for i := range e.batch.Len() {
		if label, wanted := g.label(e.batch.Row(i)); wanted {
			g.update(func() { g.meter.delays = append(g.meter.delays, Delay{g.reading.Step, label, time.Since(arrival)}) })
		}
	}
}
