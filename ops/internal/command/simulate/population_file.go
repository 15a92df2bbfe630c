package simulate

import (
	"fmt"
	"os"
	"slices"

	"orbpipe/formats"
	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/master"
)

// readFile gives the lines of a MASTER population that are within --min-size and any limits of altitude.
func (o *populationOptions) readFile() (lines []master.Line, err error) {
	file := os.Stdin
	if o.File != input.Stdin {
		if file, err = os.Open(o.File); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // it was only read
	}
	text, err := formats.UnpackedText(file, o.Encoding)
	if err == nil {
		lines, err = master.Read(text, o.MinSize)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return slices.DeleteFunc(lines, func(line master.Line) bool {
		perigee, apogee := altitudes(&line)
		return o.MinAltitude != nil && perigee < *o.MinAltitude || o.MaxAltitude != nil && apogee > *o.MaxAltitude
	}), nil
}

// altitudes gives those of perigee and apogee, in km.
func altitudes(line *master.Line) (perigee, apogee float64) {
	a, e := line.Elements.SemiMajorAxis, line.Elements.Eccentricity
	return a*(1-e) - orbit.EarthRadius, a*(1+e) - orbit.EarthRadius
}

// writeFile gives each line random numbers of its own, so that the limits do not change its objects.
func (s *populationSource) writeFile() error {
	const firstStream = 1 << 40 // after those of the clouds
	var underground []string
	for i := range s.lines {
		line := &s.lines[i]
		if perigee, _ := altitudes(line); perigee < 0 {
			underground = append(underground, line.ID)
		}
		for body := range line.Bodies(s.Epoch.Time, s.random(firstStream+uint64(line.Index))) {
			if err := s.write(body, "ordinary", line); err != nil {
				return err
			}
		}
	}
	if len(underground) > 0 {
		s.feed.Warn(fmt.Sprintf("%s: %d of %d lines have a perigee below the ground, such as that of id %.40s; "+
			"--min-altitude leaves them out", s.File, len(underground), len(s.lines), underground[0]))
	}
	if s.written == 0 {
		s.feed.Warn(fmt.Sprintf("%s gives no object of %g m or more (--min-size) at these altitudes", s.File, s.MinSize))
	}
	return nil
}
