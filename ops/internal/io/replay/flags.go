package replay

import (
	"math"

	"orbpipe/pipe"
)

// Flags are those of source that replay its input.
type Flags struct {
	Replay   bool     `help:"Release tuples by the clock, counted from the first tuple's time."`
	Speed    *float64 `placeholder:"X" help:"With --replay: run the clock X times as fast."`
	Overflow string   `placeholder:"buffer|drop" enum:",buffer,drop" default:"" help:"With --replay: tuples over 1 s late wait (default), or are dropped and counted."`
	Repeat   *int     `placeholder:"N" help:"Play the files N times, each with later times and new tracklet ids."`
}

// Wrap checks the flags, and gives a source that plays another as they ask.
func (f Flags) Wrap(source pipe.Source) (pipe.Source, error) {
	speed, traits := 1.0, source.Traits()
	if f.Speed != nil {
		speed = *f.Speed
	}
	switch {
	case !f.Replay && (f.Speed != nil || f.Overflow != ""):
		return nil, pipe.Usagef("--speed and --overflow need --replay")
	case !(speed > 0) || math.IsInf(speed, 0):
		return nil, pipe.Usagef("--speed must be above zero")
	case (f.Replay || f.Repeat != nil) && (traits.Acknowledges || traits.Stoppable):
		return nil, pipe.Usagef("--replay and --repeat are for recorded files, not for a source that keeps state or stays")
	case f.Repeat != nil && *f.Repeat < 1:
		return nil, pipe.Usagef("--repeat must be at least 1")
	case f.Repeat != nil && traits.Live:
		return nil, pipe.Usagef("--repeat needs files that can be read again, not a pipe")
	}
	if f.Repeat != nil {
		source = Repeat{source, *f.Repeat}
	}
	if f.Replay {
		source = Paced{source, speed, f.Overflow == "drop"}
	}
	return source, nil
}
