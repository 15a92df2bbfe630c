// Package master reads the population files of ESA's MASTER model.
package master

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode"

	"orbpipe/ops/internal/astro/debris"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/pipe"
)

// The columns, in the order of the file.
const (
	id = iota
	weight
	mass
	diameter
	massToArea
	axis
	eccentricity
	inclination
	node
	perigee
	meanAnomaly
	columnCount
)

// MaxObjects is the most that the weights may add up to. MASTER has about a million objects above 1 cm.
const MaxObjects = 100_000_000

var columns = [columnCount]struct {
	name        string
	least, most float64
}{
	id:           {name: "id"}, // which is text
	weight:       {"weight", 0, MaxObjects},
	mass:         {"mass (kg)", 0, 1e7},
	diameter:     {"diameter (m)", 0, 1e3},
	massToArea:   {"mass over area (kg/m²)", 1e-4, 1e6},
	axis:         {"semi-major axis (km)", math.Floor(orbit.EarthRadius), 1.5e6},
	eccentricity: {"eccentricity", 0, 0.9999},
	inclination:  {"inclination (degrees)", 0, 180},
	node:         {"node (degrees)", -720, 720},
	perigee:      {"argument of perigee (degrees)", -720, 720},
	meanAnomaly:  {"mean anomaly (degrees)", -720, 720},
}

// Line is one line of a file.
type Line struct {
	debris.Sample
	ID   string
	Mass float64 // kg
	// Index counts the lines of data from 0, with those that were left out.
	Index int
}

// Read gives the lines of objects of minSize metres and more. Its error names the line.
func Read(text io.Reader, minSize float64) (lines []Line, err error) {
	scanner := bufio.NewScanner(text)
	headings := map[string]bool{} // which come again where files were joined
	number, index, total := 0, 0, 0.0
	for scanner.Scan() {
		number++
		line, _, _ := strings.Cut(scanner.Text(), "#")
		cells := strings.FieldsFunc(line, func(c rune) bool { return unicode.IsSpace(c) || c == endOfDOSFile })
		if len(cells) == 0 || headings[line] {
			continue
		}
		if index == 0 && isHeading(cells) {
			headings[line] = true
			continue
		}
		values, err := parseNumbers(cells)
		if tooSmall := values[diameter] >= 0 && values[diameter] < minSize; err == nil && !tooSmall && values[weight] != 0 {
			err = checkRanges(values)
			lines, total = append(lines, lineOf(cells[id], index, values)), total+values[weight]
		}
		if err == nil && total > MaxObjects {
			err = fmt.Errorf("the weights add up to more than the limit of %d objects; raise --min-size", MaxObjects)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		index++
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: it is far too long for a population of MASTER", number+1)
	case err != nil:
		return nil, err
	case index == 0:
		return nil, errors.New("there is no line of eleven numbers between spaces, as a population of MASTER has")
	}
	return lines, nil
}

const endOfDOSFile = '\x1a'

// isHeading tells a title, a date, a count of lines, or a line of names, units or dashes, from data that may be faulty.
func isHeading(cells []string) bool {
	numbers := 0
	for _, cell := range cells {
		if _, ok := parseNumber(cell); ok {
			numbers++
		}
	}
	cutShort := numbers == len(cells) && numbers > 1
	garbled := len(cells) == columnCount && unicode.IsDigit(rune(cells[id][0]))
	return 2*numbers < columnCount && !cutShort && !garbled
}

// parseNumber also takes Fortran's 1.5D+02.
func parseNumber(cell string) (float64, bool) {
	text := []byte(cell)
	if i := strings.IndexAny(cell, "Dd"); i >= 0 {
		text[i] = 'e'
	}
	return pipe.ParseNumber(text)
}

func parseNumbers(cells []string) (values [columnCount]float64, err error) {
	if len(cells) != columnCount {
		return values, fmt.Errorf("a population of MASTER has %d columns between spaces, and this line has %d",
			columnCount, len(cells))
	}
	for i := weight; i < columnCount; i++ {
		var ok bool
		if values[i], ok = parseNumber(cells[i]); !ok {
			return values, fmt.Errorf("column %d, the %s: %.40q is not a number", i+1, columns[i].name, cells[i])
		}
	}
	return values, nil
}

func checkRanges(values [columnCount]float64) error {
	for i, c := range columns {
		if values[i] < c.least || values[i] > c.most {
			return fmt.Errorf("column %d, the %s: %g is outside %g to %g", i+1, c.name, values[i], c.least, c.most)
		}
	}
	return nil
}

func lineOf(name string, index int, values [columnCount]float64) Line {
	const degree = math.Pi / 180
	return Line{ID: strings.Clone(name), Mass: values[mass], Index: index, Sample: debris.Sample{
		Weight: values[weight], Size: values[diameter], AreaToMass: 1 / values[massToArea],
		Elements: orbit.Keplerian{
			SemiMajorAxis: values[axis], Eccentricity: values[eccentricity], Inclination: values[inclination] * degree,
			RAAN: values[node] * degree, ArgPerigee: values[perigee] * degree,
		},
		MeanAnomaly: values[meanAnomaly] * degree,
	}}
}
