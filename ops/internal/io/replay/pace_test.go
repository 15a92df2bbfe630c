package replay

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"orbpipe/pipe"
)

// everySecond gives tuples at 100 s, 101 s and so on.
type everySecond int

func (everySecond) Traits() pipe.Traits { return pipe.Traits{} }

func (n everySecond) Run(_ context.Context, feed *pipe.Feed) error {
	if err := feed.Open(pipe.NewSchema("ts"), pipe.Place{}); err != nil {
		return err
	}
	batch := feed.Batch()
	for i := range n {
		t := pipe.Time(100+i) * pipe.Time(time.Second)
		batch.AppendTime(pipe.Seconds, t)
		batch.EndRow(pipe.Stamp{Time: t})
	}
	return feed.Send(batch)
}

// consumer notes when tuples arrive, and stalls at the first.
type consumer struct {
	start    time.Time
	stall    time.Duration
	arrivals []time.Duration
}

func (*consumer) Open([]pipe.Schema) ([]pipe.Schema, error) { return nil, nil }

func (c *consumer) Push(_ int, batch *pipe.Batch, _ *pipe.Output) error {
	for range batch.Len() {
		c.arrivals = append(c.arrivals, time.Since(c.start))
	}
	<-time.After(c.stall) // on the test's own clock
	c.stall = 0
	return nil
}

func play(t *testing.T, source Paced, stall time.Duration) (arrivals []time.Duration, dropped int) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var graph pipe.Graph
		c := consumer{start: time.Now(), stall: stall}
		graph.Operator("consumer", &c, graph.Source("replay", source))
		summary, err := graph.Run(t.Context(), pipe.Options{})
		if err != nil {
			t.Fatal(err)
		}
		arrivals, dropped = c.arrivals, summary.RowsDropped
	})
	return arrivals, dropped
}

func TestTuplesArriveByTheClock(t *testing.T) {
	arrivals, _ := play(t, Paced{Source: everySecond(4), Speed: 4}, 0)
	if fmt.Sprint(arrivals) != "[0s 250ms 500ms 750ms]" {
		t.Errorf("got %v", arrivals)
	}
}

func TestOverflow(t *testing.T) {
	const stall = 10500 * time.Millisecond
	arrivals, dropped := play(t, Paced{Source: everySecond(20), Speed: 1}, stall)
	if len(arrivals) != 20 || dropped != 0 || arrivals[19] != 19*time.Second {
		t.Errorf("buffering gives %v and drops %d", arrivals, dropped)
	}
	// The tuples due at 1 s to 9 s are over a second late when the stall ends.
	arrivals, dropped = play(t, Paced{Source: everySecond(20), Speed: 1, Drop: true}, stall)
	if len(arrivals) != 11 || dropped != 9 {
		t.Errorf("dropping gives %v and drops %d", arrivals, dropped)
	}
}
