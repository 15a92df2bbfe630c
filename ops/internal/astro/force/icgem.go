package force

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/orbit"
)

// icgem is what has been read so far of a gravity field file.
type icgem struct {
	mu, radius   float64 // km³/s², km
	unnormalised bool
	inData       bool
	tideSystem   string
	stated, seen int // the highest degree in the heading, and among the coefficients
	degree       int
	harmonics    []Harmonic
	given        []bool
}

// ParseICGEM reads a field up to a degree, or ByHeight, from the text of a file in the ICGEM format (.gfc).
// A coefficient that varies with time keeps its value at the reference epoch.
func ParseICGEM(text string, degree int) (*Field, error) {
	if degree < ByHeight || degree > MaxDegree {
		return nil, fmt.Errorf("a gravity field has degrees 0 to %d, not %d", MaxDegree, degree)
	}
	count := harmonicIndex(HighestDegree(degree)+1, 0)
	file := icgem{degree: HighestDegree(degree), harmonics: make([]Harmonic, count), given: make([]bool, count)}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := file.read(strings.Fields(line)); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if degree == ByHeight {
		file.degree = min(file.degree, max(file.stated, file.seen, 2))
	}
	if err := file.check(); err != nil {
		return nil, err
	}
	f := &Field{mu: file.mu, radius: file.radius, degree: file.degree, byHeight: degree == ByHeight}
	f.setHarmonics(file.harmonics)
	f.permanentTide = permanentTide(file.tideSystem, -f.j2/math.Sqrt(5))
	return f, nil
}

// permanentTide gives the part of C₂₀ that is due to the permanent tide. Where a file does not name its tide system,
// C₂₀ shows it, since the systems differ by ten times as much as the models do.
func permanentTide(system string, c20 float64) float64 {
	const zeroTide, meanTide = love20 * permanentPull, (1 + love20) * permanentPull
	near := func(tide float64) bool {
		return math.Abs(c20-tide-embeddedHarmonic(harmonicIndex(2, 0)).C) < -zeroTide/2
	}
	switch {
	case system == "zero" || system == "" && near(zeroTide):
		return zeroTide
	case system == "mean" || system == "" && near(meanTide):
		return meanTide
	}
	return 0
}

func (f *icgem) read(words []string) error {
	if len(words) == 0 {
		return nil
	}
	key := strings.ToLower(words[0])
	switch {
	case strings.HasPrefix(key, "end_of_head"):
		f.inData = true
	case !f.inData && len(words) > 1:
		f.readHeading(key, words[1])
	case f.inData && (key == "gfc" || key == "gfct"):
		return f.readHarmonic(words[1:])
	case f.inData && key != "trnd" && key != "dot" && key != "asin" && key != "acos":
		return fmt.Errorf("%q is not a kind of coefficient", words[0])
	}
	return nil
}

// readHeading passes over what it cannot read, since free text may start with the same words.
func (f *icgem) readHeading(key, value string) {
	number, err := fortranNumber(value)
	switch {
	case strings.HasSuffix(key, "gravity_constant") && err == nil:
		f.mu = number / (metresPerKm * metresPerKm * metresPerKm)
	case key == "radius" && err == nil:
		f.radius = number / metresPerKm
	case key == "max_degree" && err == nil:
		f.stated = int(min(max(number, 0), MaxDegree))
	case key == "tide_system":
		for _, system := range []string{"zero", "mean", "free"} {
			if strings.Contains(strings.ToLower(value), system) {
				f.tideSystem = system
			}
		}
	case key == "norm":
		f.unnormalised = strings.EqualFold(value, "unnormalized")
	}
}

func (f *icgem) readHarmonic(words []string) error {
	if len(words) < 4 {
		return errors.New("a coefficient needs degree, order, C and S")
	}
	degree, degreeErr := strconv.Atoi(words[0])
	order, orderErr := strconv.Atoi(words[1])
	if degreeErr != nil || orderErr != nil || order < 0 || order > degree {
		return fmt.Errorf("%s and %s are not a degree and an order", words[0], words[1])
	}
	f.seen = max(f.seen, degree)
	if degree > f.degree || degree < 2 {
		return nil
	}
	var values [2]float64
	for i := range values {
		value, err := fortranNumber(words[2+i])
		if err != nil {
			return err
		}
		if values[i] = value * f.normalisation(degree, order); !(math.Abs(values[i]) < 1e-3) {
			return fmt.Errorf("%s is too large for a coefficient of the Earth", words[2+i])
		}
	}
	i := harmonicIndex(degree, order)
	if f.given[i] {
		return fmt.Errorf("degree %d, order %d is given twice (a field with several periods of validity cannot be used)",
			degree, order)
	}
	f.harmonics[i], f.given[i] = Harmonic{values[0], values[1]}, true
	return nil
}

// normalisation gives the factor that makes one of the file's coefficients fully normalised.
func (f *icgem) normalisation(degree, order int) float64 {
	if !f.unnormalised {
		return 1
	}
	factor := 1 / math.Sqrt(float64((2*degree+1)*min(order+1, 2)))
	for k := degree - order + 1; k <= degree+order; k++ {
		factor *= math.Sqrt(float64(k))
	}
	return factor
}

func (f *icgem) check() error {
	switch {
	case !f.inData:
		return errors.New("there is no end_of_head line, so this is not an ICGEM file")
	case !(math.Abs(f.mu/orbit.Mu-1) < 1e-3):
		return errors.New("earth_gravity_constant is absent, or is not the Earth's in m³/s²")
	case !(math.Abs(f.radius/orbit.EarthRadius-1) < 1e-2):
		return errors.New("radius is absent, or is not the Earth's in metres")
	}
	for degree := 2; degree <= f.degree; degree++ {
		for order := range degree + 1 {
			// Older fields leave out degree 2, order 1, which is zero about the mean pole.
			if !f.given[harmonicIndex(degree, order)] && (degree != 2 || order != 1) {
				return fmt.Errorf("the field is complete only to degree %d: it lacks degree %d, order %d",
					degree-1, degree, order)
			}
		}
	}
	return nil
}

func fortranNumber(word string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.ToLower(word), "d", "e", 1), 64)
	if err != nil || math.IsNaN(value) {
		return 0, fmt.Errorf("%q is not a number", word)
	}
	return value, nil
}
