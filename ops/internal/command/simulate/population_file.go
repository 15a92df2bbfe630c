package simulate

import (
	"cmp"
	"fmt"
	"math"

	"orbpipe/ops/internal/astro/orbit"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/orbitio/master"
)

// readFile gives the lines of a MASTER population that are within --min-size and any limits of altitude.
func (o *populationOptions) readFile() (kept []master.Line, err error) {
	path := o.File
	if path == input.Stdin {
		path = "/dev/stdin"
	}
	lines, err := input.ParseFile("population", path, func(text string) ([]master.Line, error) {
		return master.Parse(text, o.MinSize)
	})
	lowest, highest := *cmp.Or(o.MinAltitude, new(math.Inf(-1))), *cmp.Or(o.MaxAltitude, new(math.Inf(1)))
	for _, line := range lines {
		a, e := line.Elements.SemiMajorAxis, line.Elements.Eccentricity
		if a*(1-e)-orbit.EarthRadius >= lowest && a*(1+e)-orbit.EarthRadius <= highest {
			kept = append(kept, line)
		}
	}
	return kept, err
}

// writeFile gives each line random numbers of its own, so that the limits do not change its objects.
func (s *populationSource) writeFile() error {
	const firstStream = 1 << 40 // after those of the clouds
	for i := range s.lines {
		line := &s.lines[i]
		for body := range line.Bodies(s.Epoch.Time, s.random(firstStream+uint64(line.Index))) {
			if err := s.write(body, "ordinary", line); err != nil {
				return err
			}
		}
	}
	if s.written == 0 {
		s.feed.Warn(fmt.Sprintf("%s gives no object of %g m or more (--min-size) at these altitudes", s.File, s.MinSize))
	}
	return nil
}
