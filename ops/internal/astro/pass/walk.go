package pass

import (
	"errors"

	"orbpipe/pipe"
)

// walk gathers passes from samples in time order. A pass is open whenever the last sample is up.
type walk struct {
	sky
	last             sample
	open             Pass
	highest, nearest sample
	passes           []Pass
}

// stepTo goes on to t, by way of the elevation's turning points.
func (w *walk) stepTo(t pipe.Time) error {
	next, err := w.look(t)
	if err != nil {
		return err
	}
	if !changesSign(heightRate, w.last, next) {
		if middle, found := hiddenTurn(w.last, next); found {
			if err := w.stepTo(middle); err != nil {
				return err
			}
		}
	}
	// A minimum of the elevation matters only if the object is up on one side of it.
	if changesSign(heightRate, w.last, next) && (next.heightRate < 0 || w.last.up() || next.up()) {
		turn, _, err := w.findRoot(heightRate, w.last, next)
		if err != nil {
			return err
		}
		if err := w.slopeTo(turn); err != nil {
			return err
		}
	}
	return w.slopeTo(next)
}

// slopeTo goes on to a sample, with the elevation crossing its limit at most once on the way.
func (w *walk) slopeTo(next sample) error {
	if changesSign(height, w.last, next) {
		before, after, err := w.findRoot(height, w.last, next)
		if err != nil {
			return err
		}
		if after.up() {
			w.rise(after, false)
		} else {
			if err := w.follow(before); err != nil {
				return err
			}
			w.set(before, false)
		}
		w.last = after
	}
	if next.up() {
		return w.follow(next)
	}
	w.last = next
	return nil
}

// follow goes on to a sample within the open pass.
func (w *walk) follow(next sample) error {
	closest := next
	if w.last.rangeRate < 0 && next.rangeRate >= 0 {
		var err error
		if closest, _, err = w.findRoot(rangeRate, w.last, next); err != nil {
			return err
		}
	}
	if closest.distance < w.nearest.distance {
		w.nearest = closest
	}
	if next.height > w.highest.height {
		w.highest = next
	}
	w.last = next
	return nil
}

func (w *walk) rise(s sample, clipped bool) {
	w.open, w.highest, w.nearest = Pass{Rise: s.point(), RiseClipped: clipped}, s, s
}

func (w *walk) set(s sample, clipped bool) {
	w.open.Set, w.open.SetClipped = s.point(), clipped
	w.open.Culmination, w.open.Nearest = w.highest.point(), w.nearest.point()
	w.passes = append(w.passes, w.open)
}

// approachEnd walks as near as it can to where the ephemeris fails, and gives the earliest failure.
func (w *walk) approachEnd(failure error) error {
	var end *EndedError
	for errors.As(failure, &end) {
		middle := onGrid(w.last.time.Add(end.Time.Sub(w.last.time) / 2))
		if middle <= w.last.time {
			break
		}
		if err := w.stepTo(middle); err != nil {
			failure = err
		}
	}
	return failure
}
