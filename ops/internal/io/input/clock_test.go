package input

import (
	"testing"
	"time"

	"orbpipe/pipe"
)

func TestLiveClockRunsOnOnlyOnceADeliveryIsOverdue(t *testing.T) {
	var batch pipe.Batch
	for _, seconds := range []pipe.Time{100, 160} {
		batch.AppendString("x")
		batch.EndRow(pipe.Stamp{Time: seconds * pipe.Time(time.Second)})
	}
	clock := LiveClock{Delay: 2 * time.Second}
	if _, due := clock.Due(time.Now()); due {
		t.Error("time is marked before any tuple")
	}
	if err := clock.Arrive(&batch); err != nil {
		t.Fatal(err)
	}
	// The delivery spans 60 s, the source holds files for 2 s, and 1 s is allowed for jitter.
	for _, step := range []struct{ after, want int }{{0, 160}, {30, 0}, {63, 0}, {70, 167}, {70, 0}, {100, 197}} {
		mark, _ := clock.Due(clock.arrived.Add(time.Duration(step.after) * time.Second))
		if mark.Time != pipe.Time(step.want)*pipe.Time(time.Second) {
			t.Errorf("after %d s the mark is at %d ns, want %d s", step.after, mark.Time, step.want)
		}
	}
}
