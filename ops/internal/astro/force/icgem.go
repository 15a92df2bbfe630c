package force

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"orbpipe/ops/internal/astro/orbit"
)

// icgemHeading is what matters of the lines before end_of_head.
type icgemHeading struct {
	mu, radius   float64 // km³/s², km
	unnormalised bool
	intervals    bool   // the format is 2.0, in which each term that varies says when it is valid
	tideSystem   string // free, zero, mean, or empty
	maxDegree    int
}

// icgem is what has been read so far of a gravity field file.
type icgem struct {
	icgemHeading
	inData    bool
	degree    int // the highest that is wanted
	seen      int // the highest in the file
	harmonics []Harmonic
	given     []bool                   // by harmonicIndex: a gfc line has set it
	varying   map[int]*varyingHarmonic // by harmonicIndex
}

// ParseICGEM reads a field up to a degree, or ByHeight, from the text of a file in the ICGEM format 1.0 or 2.0 (.gfc),
// with its terms that vary in time.
func ParseICGEM(text string, degree int) (*Field, error) {
	if degree < ByHeight || degree > MaxDegree {
		return nil, fmt.Errorf("a gravity field has degrees 0 to %d, not %d", MaxDegree, degree)
	}
	file := icgem{degree: highestDegree(degree), varying: map[int]*varyingHarmonic{}}
	count := harmonicIndex(file.degree+1, 0)
	file.harmonics, file.given = make([]Harmonic, count), make([]bool, count)
	number := 0
	for line := range strings.Lines(text) {
		number++
		if err := file.read(strings.Fields(line), number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	if degree == ByHeight {
		file.degree = min(file.degree, max(file.maxDegree, file.seen, 2))
	}
	if err := file.check(); err != nil {
		return nil, err
	}
	f := &Field{mu: file.mu, radius: file.radius, degree: file.degree, byHeight: degree == ByHeight}
	harmonics := file.harmonics
	if len(file.varying) > 0 {
		f.variation = &variation{static: harmonics}
		for _, index := range slices.Sorted(maps.Keys(file.varying)) {
			if err := file.varying[index].complete(); err != nil {
				return nil, err
			}
			f.variation.varying = append(f.variation.varying, *file.varying[index])
		}
		const years = 30 // any date will do for J2, which only gives first guesses and partials
		harmonics = f.variation.harmonicsAt(years)
	}
	f.setHarmonics(harmonics)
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

func (f *icgem) read(words []string, line int) error {
	if len(words) == 0 {
		return nil
	}
	key := strings.ToLower(words[0])
	_, varies := shapes[key]
	switch {
	case strings.HasPrefix(key, "end_of_head"):
		f.inData = true
	case !f.inData && strings.HasPrefix(key, "begin_of_head"):
		f.icgemHeading = icgemHeading{} // all before it is free text
	case !f.inData && len(words) > 1:
		f.readHeading(key, strings.ToLower(words[1]))
	case f.inData && (key == "gfc" || varies):
		return f.readHarmonic(key, words[1:], line)
	case f.inData && len(leadingNumbers(words[1:])) >= 4:
		// Any other line is a comment, but this is more likely a coefficient that would be lost.
		return fmt.Errorf("%q is not a kind of coefficient", words[0])
	}
	return nil
}

// readHeading passes over what it cannot read, since free text may start with the same words.
func (h *icgemHeading) readHeading(key, value string) {
	number, err := fortranNumber(value)
	switch {
	case strings.HasSuffix(key, "gravity_constant") && err == nil:
		h.mu = number / (metresPerKm * metresPerKm * metresPerKm)
	case key == "radius" && err == nil:
		h.radius = number / metresPerKm
	case key == "max_degree" && err == nil:
		h.maxDegree = int(min(max(number, 0), MaxDegree))
	case key == "format" && value == "icgem2.0":
		h.intervals = true
	case key == "tide_system":
		for _, system := range []string{"free", "zero", "mean"} {
			if strings.Contains(value, system) {
				h.tideSystem = system
			}
		}
	case key == "norm":
		h.unnormalised = value == "unnormalized"
	}
}

func (f *icgem) readHarmonic(key string, words []string, line int) error {
	if len(words) < 4 {
		return errors.New("a coefficient needs degree, order, C and S")
	}
	degree, degreeErr := strconv.Atoi(words[0])
	order, orderErr := strconv.Atoi(words[1])
	if degreeErr != nil || orderErr != nil || order < 0 || order > degree {
		return fmt.Errorf("%s and %s are not a degree and an order", words[0], words[1])
	}
	if f.seen = max(f.seen, degree); degree > f.degree || degree < 2 {
		return nil
	}
	largest := 1e-3
	if shapes[key] != constant {
		largest = 1e-6
	}
	c, cErr := f.coefficient(words[2], degree, order, largest)
	s, sErr := f.coefficient(words[3], degree, order, largest)
	i := harmonicIndex(degree, order)
	switch {
	case cErr != nil || sErr != nil:
		return cmp.Or(cErr, sErr)
	case key == "gfc" && f.given[i]:
		return fmt.Errorf("degree %d, order %d is given twice", degree, order)
	case f.given[i] || key == "gfc" && f.varying[i] != nil:
		return fmt.Errorf("degree %d, order %d varies in time, so it needs gfct in place of gfc", degree, order)
	case key == "gfc":
		f.harmonics[i], f.given[i] = Harmonic{c, s}, true
		return nil
	}
	term := varyingTerm{Harmonic: Harmonic{c, s}, shape: shapes[key], line: line}
	if f.varying[i] == nil {
		f.varying[i] = &varyingHarmonic{index: i}
	}
	err := term.readTimes(leadingNumbers(words[4:]), f.intervals)
	f.varying[i].terms = append(f.varying[i].terms, term)
	return err
}

// coefficient reads a number, and normalises it fully.
func (f *icgem) coefficient(word string, degree, order int, largest float64) (float64, error) {
	value, err := fortranNumber(word)
	if err != nil {
		return 0, err
	}
	if f.unnormalised {
		value /= math.Sqrt(float64((2*degree + 1) * min(order+1, 2)))
		for k := degree - order + 1; k <= degree+order; k++ {
			value *= math.Sqrt(float64(k))
		}
	}
	if !(math.Abs(value) < largest) {
		return 0, fmt.Errorf("%s is too large for a coefficient of the Earth", word)
	}
	return value, nil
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
			if i := harmonicIndex(degree, order); !f.given[i] && f.varying[i] == nil && (degree != 2 || order != 1) {
				return fmt.Errorf("the field is complete only to degree %d: it lacks degree %d, order %d",
					degree-1, degree, order)
			}
		}
	}
	return nil
}

// leadingNumbers leaves out the comment that may end a line.
func leadingNumbers(words []string) []string {
	for i, word := range words {
		if _, err := fortranNumber(word); err != nil {
			return words[:i]
		}
	}
	return words
}

func fortranNumber(word string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(strings.ToLower(word), "d", "e", 1), 64)
	if err != nil || math.IsNaN(value) {
		return 0, fmt.Errorf("%q is not a number", word)
	}
	return value, nil
}
