package predict

import (
	"iter"
	"time"

	"orbpipe/pipe"
)

// schedule says at which times each object gets a row.
type schedule struct {
	from, to   pipe.Time     // NoTime where not given
	span, step time.Duration // without a step there is one row, at the end
}

// bounds gives the first and last time of an object with this epoch.
func (s schedule) bounds(epoch pipe.Time) (first, last pipe.Time) {
	first, last = s.from, s.to
	if first == pipe.NoTime {
		first = epoch
	}
	if last == pipe.NoTime && first != pipe.NoTime {
		last = first.Add(s.span)
	}
	if s.step == 0 {
		first = last
	}
	return first, last
}

// writable tells whether the span ends at a date that could be read again.
func (s schedule) writable(epoch pipe.Time) bool {
	_, last := s.bounds(epoch)
	_, err := pipe.ISO.Parse(pipe.ISO.Append(nil, last))
	return err == nil
}

// times gives the first time, every step from there towards the last, and the last.
func (s schedule) times(epoch pipe.Time) iter.Seq[pipe.Time] {
	first, last := s.bounds(epoch)
	step := s.step
	if last < first {
		step = -step
	}
	return func(yield func(pipe.Time) bool) {
		for t := first; t != last && t < last == (first < last); t = t.Add(step) {
			if !yield(t) {
				return
			}
		}
		yield(last)
	}
}
