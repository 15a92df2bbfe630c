package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"orbpipe/formats"
	"orbpipe/pipe"
)

// Monitor samples a run until it is stopped.
type Monitor struct {
	// Meter goes in the run's options. It is nil if nothing is to be measured.
	Meter *pipe.Meter

	file    *streamFile
	page    *prometheusPage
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
	var err error
	if address != "" {
		if m.page, err = listen(address, log); err != nil {
			return nil, fmt.Errorf("--metrics-listen: %w", err)
		}
	}
	if file != "" {
		if m.file, err = createStreamFile(file); err != nil {
			m.page.close()
			return nil, fmt.Errorf("--metrics: %w", err)
		}
	}
	go m.run(sampler, every, log)
	return m, nil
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
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-m.stop:
			last = true
		}
		now := time.Now()
		readings, figures := sampler.Sample(now)
		m.page.update(readings, figures, sampler.Name)
		if m.file != nil && failure == nil {
			if failure = m.file.write(now, figures); failure != nil && !last {
				log.Warn("--metrics: " + failure.Error())
			}
		}
	}
	m.page.close()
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
		f.batch.AppendString(figure.Metric)
		f.batch.AppendString(figure.Operator)
		f.batch.AppendString(figure.Tracklet)
		f.batch.AppendNumber(figure.Value)
		f.batch.EndRow(stamp)
	}
	return cmp.Or(f.writer.Write(&f.batch), f.writer.Flush())
}
