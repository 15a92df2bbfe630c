package earth

import (
	"math"
	"testing"
)

// A table that ends early must cover what the Earth then really did, without being far too wide.
func TestUncertaintyCoversTheDaysAfterATable(t *testing.T) {
	whole := EmbeddedEOP()
	truth := NewOrientation(whole)
	if spin, pole := truth.Uncertainty(whole.midnight(whole.measured - 1)); spin != 0 || pole != 0 {
		t.Errorf("a measured day has the sigmas %g and %g", spin, pole)
	}
	for _, ahead := range []int{3, 30, 300} {
		var spins, poles, count float64
		for end := 9000; end+ahead < whole.measured; end += 97 {
			short := &EOP{firstMJD: whole.firstMJD, measured: end, days: whole.days[:end*dayBytes]}
			at := whole.midnight(end - 1 + ahead)
			spin, pole := NewOrientation(short).Uncertainty(at)
			held, actual := short.at(at), whole.at(at)
			turned := (held.ut1MinusUTC - actual.ut1MinusUTC) * SpinRate / spin
			spins += turned * turned
			poles += math.Pow(math.Hypot(held.poleX-actual.poleX, held.poleY-actual.poleY)*arcsecond/pole, 2) / 2
			count++
		}
		for _, squares := range []float64{spins, poles} {
			if rms := math.Sqrt(squares / count); rms < 0.3 || rms > 1.2 {
				t.Errorf("%d days on, the errors are %.2f of their sigmas", ahead, rms)
			}
		}
	}
}
