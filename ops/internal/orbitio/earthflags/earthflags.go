// Package earthflags holds the flag by which every command chooses its table of Earth orientation.
package earthflags

import (
	"fmt"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/io/input"
	"orbpipe/pipe"
)

// Flags is embedded in a command's options.
type Flags struct {
	EOP string `name:"eop" placeholder:"FILE" help:"Newer Earth orientation: IERS finals2000A, C04 or CelesTrak."`
}

// Earth is the orientation that the flag chose. It is safe for concurrent use.
type Earth struct {
	*earth.Orientation
	first, last pipe.Time
	warning     string
}

// Earth gives the orientation from the file that --eop names, or else from the built-in table.
func (f *Flags) Earth() (*Earth, error) {
	table, name := earth.EmbeddedEOP(), "the built-in Earth orientation table"
	if f.EOP != "" {
		var err error
		if table, err = input.ParseFile("--eop", f.EOP, earth.ParseEOP); err != nil {
			return nil, err
		}
		name = f.EOP
	}
	e := &Earth{Orientation: earth.NewOrientation(table)}
	e.first, e.last = table.Span()
	const day = 24 * time.Hour
	metresAfter := func(days time.Duration) float64 { return 1000 * table.ErrorOutside(e.last.Add(days*day)) }
	first, last := e.first.UTC().Format(time.DateOnly), e.last.UTC().Format(time.DateOnly)
	e.warning = fmt.Sprintf("a date lies outside %s (%s to %s): positions can be off by %.0f m a month past its end, "+
		"and by up to %.0f m in time; give a newer table with --eop",
		name, first, last, metresAfter(30), metresAfter(1000))
	return e, nil
}

// Warner is a *pipe.Output or a *pipe.Feed.
type Warner interface{ Warn(message string) }

// Check warns if t is outside the table. The message is the same for every date, so that a run prints it only once.
func (e *Earth) Check(t pipe.Time, to Warner) {
	if t != pipe.NoTime && (t < e.first || t > e.last) {
		to.Warn(e.warning)
	}
}
