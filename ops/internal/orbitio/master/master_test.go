package master

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever is accepted gives objects on the orbits that it states, and no more of them than the limit.
func FuzzRead(f *testing.F) {
	f.Add("# MASTER\nID Factor Mass\n1 2.5 10 0.5 50 7200 0.01 98 10 20 30\r\n2 1D0 1 1 1 4.2E4 .9999 180 0 0 -1\n")
	f.Add("1 1e9 1 1 1 7000 0 0 0 0 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		lines, err := Read(strings.NewReader(text), 0.01)
		if err != nil {
			return
		}
		total := 0.0
		for _, line := range lines {
			total += line.Weight
			for body := range line.Bodies(0, rand.New(rand.NewPCG(1, 2))) {
				off := body.Keplerian().SemiMajorAxis/line.Elements.SemiMajorAxis - 1
				if !(math.Abs(off) < 1e-6 && body.Size >= 0.01 && body.Drag > 0) {
					t.Errorf("%+v gives %+v", line, body)
				}
				break
			}
		}
		if total > MaxObjects {
			t.Errorf("%g objects", total)
		}
	})
}
