package inspect

import (
	"fmt"
	"testing"
)

// With the limit that the paper found, the search tries the rates of its table 1.
func TestSearchFollowsThePaper(t *testing.T) {
	for _, c := range []struct {
		limit, most int
		want        string
	}{
		{157, 1024, "157 [1 2 4 8 16 32 64 128 256 192 160 144 152 156 158 157]"},
		{0, 1024, "0 [1]"},
		{100, 6, "6 [1 2 4 6]"},
	} {
		var tried []int
		best, err := search(1, c.most, func(rate int) (bool, error) {
			tried = append(tried, rate)
			return rate <= c.limit, nil
		})
		if got := fmt.Sprint(best, tried); err != nil || got != c.want {
			t.Errorf("got %s, %v; want %s", got, err, c.want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for want, delays := range map[verdict][]float64{
		kept: {2, 2.5, 2.05}, tooLate: {3.1, 3.1, 3.1}, growing: {1, 1.1, 1.2},
	} {
		run := result{speed: 1000, delays: delays}
		run.judge(3)
		if run.verdict != want {
			t.Errorf("%v is judged %q", delays, run.verdict)
		}
	}
}
