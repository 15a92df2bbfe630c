package spanflags

import (
	"fmt"
	"math"
	"time"

	"orbpipe/ops/internal/orbitio/cells"
	"orbpipe/ops/internal/orbitio/ephemerisrow"
	"orbpipe/ops/internal/orbitio/orbitrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Reach is embedded in the options of a command that predicts, where a mistyped year would take hours.
type Reach struct {
	MaxSpan stage.Duration `default:"366d" placeholder:"D" state:"-" help:"Refuse to predict further (default 366d)."`
}

// Beyond gives an error if an orbit would have to be integrated too far to reach any of some times. SGP4 takes no longer
// to go far, and marks its old states as poor, so an element set always passes.
func (r Reach) Beyond(e *ephemerisrow.Row, times ...pipe.Time) error {
	if e.Set != nil || e.Initial.Status == orbitrow.Failed {
		return nil
	}
	epoch, furthest := e.Initial.State.Epoch, e.Initial.State.Epoch
	for _, t := range times {
		if t.Sub(epoch).Abs() > furthest.Sub(epoch).Abs() {
			furthest = t
		}
	}
	if err := r.Allow(furthest.Sub(epoch).Abs()); err != nil {
		return fmt.Errorf("from %s to %s %w", epoch, furthest, err)
	}
	return nil
}

// Admits is Beyond for the row that a reader is at. It records the error there.
func (r Reach) Admits(e *ephemerisrow.Row, c *cells.Reader, times ...pipe.Time) bool {
	err := r.Beyond(e, times...)
	if err != nil && c.Fault == nil {
		c.Fault = &pipe.DataError{Place: c.Place, Cause: err}
	}
	return err == nil
}

// Allow gives an error if a length of time is over the limit. Its text starts with "is".
func (r Reach) Allow(length time.Duration) error {
	if length <= r.MaxSpan.Duration {
		return nil
	}
	days := math.Ceil(length.Hours() / 24)
	return fmt.Errorf("is %.6g days, over the limit of %.6g; if you mean that, give --max-span %.0fd",
		days, r.MaxSpan.Hours()/24, days)
}

// Steps is embedded in the options of a command that writes at intervals, where a mistyped unit would fill a disk.
type Steps struct {
	MaxSteps int64 `default:"10000000" placeholder:"N" state:"-" help:"Refuse more steps (default 10000000)."`
}

// Allow gives an error if the step that a flag sets goes too often into a length of time.
func (s Steps) Allow(flag string, step, length time.Duration) error {
	if step <= 0 || int64(length.Abs()/step) <= s.MaxSteps {
		return nil
	}
	count := int64(length.Abs() / step)
	return fmt.Errorf("%s %s takes %d steps in %s, over the limit of %d; if you mean that, give --max-steps %d",
		flag, step, count, length.Abs(), s.MaxSteps, count)
}

// AllowReports is Allow for the reports that fall into a gap between two rows of a stream. A short gap counts as an
// hour, since the stream may go on for any time.
func (s Steps) AllowReports(period, gap time.Duration) error {
	return s.Allow("a report every", period, max(gap, time.Hour))
}
