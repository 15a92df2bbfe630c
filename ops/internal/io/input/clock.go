package input

import (
	"time"

	"orbpipe/pipe"
)

// markInterval is the time between the time marks of a quiet source, and the allowance for jitter in a feed.
const markInterval = time.Second

// LiveClock estimates how far the time of a live feed has come. While the feed is quiet, the estimate advances
// with the wall clock, so that windows expire. It first waits for as long as the last delivery spanned, since a feed
// that sends a minute of data at a time is quiet for a minute without being late. The zero value has seen nothing.
type LiveClock struct {
	// Delay is how long the source itself holds data back.
	Delay time.Duration
	// Backlog says that the first delivery is what was there already, which says nothing of the next.
	Backlog bool

	first, latest pipe.Time // of the last delivery
	arrived       time.Time
	delivering    bool

	told   pipe.Time
	toldAt time.Time
}

// Arrive takes tuples of the delivery at hand.
func (c *LiveClock) Arrive(batch *pipe.Batch) error {
	for i := range batch.Len() {
		if t := batch.Stamp(i).Time; t != pipe.NoTime {
			if !c.delivering {
				c.first, c.latest, c.delivering = t, t, true
			}
			c.first, c.latest = min(c.first, t), max(c.latest, t)
		}
	}
	if c.delivering && batch.Len() > 0 {
		c.arrived = time.Now()
	}
	return nil
}

// Latest gives the latest time of the delivery at hand, or NoTime.
func (c *LiveClock) Latest() pipe.Time {
	if !c.delivering {
		return pipe.NoTime
	}
	return c.latest
}

// Adopt makes what another clock has seen the last delivery, if it has seen anything.
func (c *LiveClock) Adopt(other LiveClock) {
	if other.delivering {
		c.first, c.latest, c.arrived = other.first, other.latest, other.arrived
	}
}

// Checkpoint codes what the clock needs in a later run. The last delivery then counts as having just arrived.
func (c *LiveClock) Checkpoint(codec *pipe.Codec) {
	arrived, told := !c.arrived.IsZero(), !c.toldAt.IsZero()
	codec.Bool(&arrived, &told)
	pipe.CodeInt(codec, &c.first, &c.latest, &c.told)
	if codec.Decoding() && arrived {
		c.arrived = time.Now()
	}
	if codec.Decoding() && told {
		c.toldAt = time.Now().Add(-markInterval)
	}
}

// Tick ends the delivery at hand, and sends a time mark if one is due.
func (c *LiveClock) Tick(feed *pipe.Feed) error {
	if mark, due := c.Due(time.Now()); due {
		return feed.Mark(mark)
	}
	return nil
}

// Due is Tick for a caller that sends the mark itself.
func (c *LiveClock) Due(now time.Time) (pipe.Mark, bool) {
	if c.Backlog && c.delivering {
		c.first, c.Backlog = c.latest, false
	}
	c.delivering = false
	if c.arrived.IsZero() || now.Sub(c.toldAt) < markInterval {
		return pipe.Mark{}, false
	}
	reached := c.latest
	if overdue, span := now.Sub(c.arrived)-c.Delay-markInterval, c.latest.Sub(c.first); overdue > span {
		reached = reached.Add((overdue - span).Truncate(time.Millisecond))
	}
	if !c.toldAt.IsZero() && reached <= c.told {
		return pipe.Mark{}, false
	}
	c.told, c.toldAt = reached, now
	return pipe.Mark{Kind: pipe.TimeMark, Time: reached}, true
}
