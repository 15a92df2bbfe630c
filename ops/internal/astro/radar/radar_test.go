package radar

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %g, want %g within %g", what, got, want, tolerance)
	}
}

func decibels(ratio float64) float64 { return 10 * math.Log10(ratio) }
func ratio(decibels float64) float64 { return math.Pow(10, decibels/10) }

// The values are the first two examples of the reference page of MathWorks' radareqsnr.
func TestRadarEquation(t *testing.T) {
	s := Sensor{Mode: Stare, Beamwidth: 1, Pulses: 1, Power: 1e6, Gain: 100, Wavelength: 0.299792458,
		PulseLength: 0.2e-6, Temperature: 290, Losses: 1}
	near(t, "SNR at 1 GHz", decibels(s.SNR(1, 50, 0)), 5.5868, 1e-4)
	s.Gain, s.Wavelength, s.PulseLength, s.Temperature, s.Losses = 1e4, 0.0299792458, 1e-6, 300, ratio(3)
	near(t, "SNR at 10 GHz", decibels(s.SNR(0.5, 100, 0)), 14.3778, 1e-4)
	s.Pulses = 10
	near(t, "SNR of ten pulses", decibels(s.SNR(0.5, 100, 0)), 24.3778, 1e-4)
	near(t, "two-way loss at the half-power point", decibels(s.SNR(1, 100, 0.5)/s.SNR(1, 100, 0)), -6.02, 0.01)
	s.Mode, s.ScanLoss = Scan, 1.5
	near(t, "two-way loss at a scan of 60°", s.SNR(1, 100, math.Pi/3)/s.SNR(1, 100, 0), 0.125, 1e-12)
}

// The values are SciPy's ncx2.sf(-2*log(pfa), 2, 2*snr).
func TestProbability(t *testing.T) {
	for _, c := range []struct{ snr, falseAlarm, want float64 }{
		{0, 1e-06, 0.000122143702228},
		{11.24, 1e-06, 0.499400724495},
		{13.18, 1e-06, 0.89954754758},
		{16, 1e-06, 0.99990762257},
		{10, 0.001, 0.810292374261},
		{15, 1e-12, 0.720412013993},
		{19, 1e-30, 0.813634418398},
		{40, 1e-06, 1},
	} {
		near(t, "the probability", Probability(ratio(c.snr), c.falseAlarm)/c.want, 1, 1e-9)
	}
	near(t, "that of no echo", Probability(0, 1e-6), 1e-6, 1e-18)
}

// Swerling's closed forms for one pulse; the first is equation 2.75 of Mahafza's MATLAB Simulations for Radar Systems
// Design.
func TestFluctuation(t *testing.T) {
	const falseAlarm, draws = 1e-6, 20000
	random, threshold := rand.New(rand.NewPCG(1, 2)), -math.Log(falseAlarm)
	for _, snr := range []float64{ratio(10), ratio(17), ratio(21.14)} {
		for model, want := range []float64{
			ManyAlike:    math.Exp(-threshold / (1 + snr)),
			OneDominates: (1 + 2*snr*threshold/((2+snr)*(2+snr))) * math.Exp(-2*threshold/(2+snr)),
		} {
			if want == 0 {
				continue
			}
			chances := make([]float64, draws)
			for i := range chances {
				chances[i] = Probability(snr*Swerling(model).Draw(random), falseAlarm)
			}
			near(t, "the mean probability", stat.Mean(chances, nil), want, 0.01)
		}
	}
}

func TestSphere(t *testing.T) {
	near(t, "a sphere of 1 m²", SphereRCS(1.12838, 0.1), 1, 1e-5)
	// Rayleigh's law, as 9π⁵d⁶/4λ⁴.
	near(t, "a sphere of 1 cm in the L band", SphereRCS(0.01, 0.225), 2.6866e-7, 1e-11)
}

func TestNoiseFallsToTheSigmas(t *testing.T) {
	s := Sensor{Station: measure.NewStation("A", earth.Geodetic{}), Mode: Stare, Bandwidth: 1e6, Beamwidth: 0.016,
		Wavelength: 0.2, PulseLength: 1e-3, Pulses: 1, Interval: time.Second}
	strong, weak := s.Noise(1e15, 0, math.Pi/3), s.Noise(50, 0, math.Pi/3)
	for kind, thermal := range []float64{measure.Range: 0.0149896, measure.Azimuth: 0.002, measure.Elevation: 0.001,
		measure.RangeRate: 0.01} {
		near(t, "a strong echo's noise", strong[kind], s.Sigma[kind], 1e-8)
		near(t, "a weak echo's noise", weak[kind], math.Hypot(s.Sigma[kind], thermal), 1e-7)
	}
}

// A kind in a unit that Noise does not know would be simulated without thermal noise.
func TestEveryKindIsNoisierInAWeakEcho(t *testing.T) {
	s := Sensor{Station: measure.NewStation("A", earth.Geodetic{}), Bandwidth: 1e6, Beamwidth: 0.016, Wavelength: 0.2}
	s.PulseLength, s.Pulses, s.Interval = 1e-3, 1, time.Second
	weak, strong := s.Noise(10, 0, 1), s.Noise(1000, 0, 1)
	for kind := range measure.Kinds {
		if !(weak[kind] > strong[kind]) {
			t.Errorf("the sigma of %s is %g in a weak echo and %g in a strong one", kind, weak[kind], strong[kind])
		}
	}
}
