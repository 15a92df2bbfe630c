package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Monitor samples a run until it is stopped.
type Monitor struct {
	// Meter goes in the run's options. It is nil if nothing is to be measured.
	Meter *pipe.Meter

	file    *streamFile
	server  http.Server
	page    atomic.Pointer[string] // the latest sample for Prometheus, or nil if none is served
	stop    chan struct{}
	stopped chan error
}

// Start writes metrics to a file and serves them at an address, either of which may be empty. It samples at the given
// interval, or each second if that is zero.
func Start(file, address string, every time.Duration, log *slog.Logger) (*Monitor, error) {
	if file == "" && address == "" {
		return new(Monitor), nil
	}
	if every = cmp.Or(every, time.Second); every < time.Millisecond {
		return nil, pipe.Usagef("--metrics-every must be at least 1ms")
	}
	sampler := NewSampler()
	m := &Monitor{Meter: sampler.Meter, stop: make(chan struct{}), stopped: make(chan error, 1)}
	if address != "" {
		if err := m.serve(address, log); err != nil {
			return nil, fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	if file != "" {
		var err error
		if m.file, err = createStreamFile(file); err != nil {
			return nil, fmt.Errorf("--metrics: %w", cmp.Or(err, m.server.Close()))
		}
	}
	go m.run(sampler, every, log)
	return m, nil
}

func (m *Monitor) serve(address string, log *slog.Logger) error {
	if !strings.Contains(address, ":") {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	m.page.Store(new(string))
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", PrometheusType)
		_, _ = fmt.Fprint(w, *m.page.Load()) // a scraper that has gone needs no answer
	})
	const timeout = 10 * time.Second
	m.server = http.Server{Handler: routes, ReadTimeout: timeout, WriteTimeout: timeout}
	go func() { _ = m.server.Serve(listener) }() // it ends when the server is closed
	return nil
}

// Stop takes a last sample, and closes the file and the address.
func (m *Monitor) Stop() error {
	if m.Meter == nil {
		return nil
	}
	close(m.stop)
	return <-m.stopped
}

// run samples until Stop. A failure to write the file is logged, and returned by Stop, but does not end the run.
func (m *Monitor) run(sampler *Sampler, every time.Duration, log *slog.Logger) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	var failure error
	var series Series
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-m.stop:
			last = true
		}
		now := time.Now()
		readings, figures := sampler.Sample(now)
		if m.page.Load() != nil {
			series = series.Next(readings, figures, sampler.Name)
			m.page.Store(new(Prometheus(series)))
		}
		if m.file != nil && failure == nil {
			if failure = m.file.write(now, figures); failure != nil && !last {
				log.Warn("--metrics: " + failure.Error())
			}
		}
	}
	_ = m.server.Close() // the run is over
	if m.file != nil {
		failure = cmp.Or(failure, m.file.writer.Close(), m.file.file.Close())
	}
	if failure != nil {
		failure = fmt.Errorf("--metrics: %w", failure)
	}
	m.stopped <- failure
}

// streamFile is the --metrics file. It is flushed after each sample, so that it can be read while it grows.
type streamFile struct {
	file   *os.File
	writer formats.Writer
	begun  time.Time
	batch  pipe.Batch
}

func createStreamFile(path string) (*streamFile, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	f := &streamFile{file: file, begun: time.Now()}
	schema := pipe.NewSchema("time", "elapsed", "metric", "operator", "tracklet_id", "value")
	if f.writer, err = formats.NewWriter(file, path, schema, formats.WriteOptions{}); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f *streamFile) write(now time.Time, figures []Figure) error {
	// Counted from the start, so that the stream stays in order when the system's clock is set back.
	elapsed := now.Sub(f.begun).Round(time.Millisecond)
	stamp := pipe.Stamp{Time: pipe.FromUTC(f.begun.Round(time.Millisecond)).Add(elapsed)}
	f.batch.Reset()
	for _, figure := range figures {
		f.batch.AppendTime(pipe.ISO, stamp.Time)
		f.batch.AppendNumber(float64(elapsed.Milliseconds()) / 1e3)
		f.batch.AppendStrings(figure.Metric, figure.Operator, figure.Tracklet)
		f.batch.AppendNumber(figure.Value)
		f.batch.EndRow(stamp)
	}
	return cmp.Or(f.writer.Write(&f.batch), f.writer.Flush())
}
