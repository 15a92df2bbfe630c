package predict

import (
	"cmp"
	"time"

	"orbpipe/ops/internal/orbitio/earthflags"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/riskrow"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// Outlook is screen and then risk, as flags of a command that has orbits of its own.
type Outlook struct {
	Approaches *stage.Duration `placeholder:"D" help:"List the riskiest close approaches over so long a time."`
	From       *stage.Time     `placeholder:"TIME" help:"Its start (default: the report's time)."`
	Within     *float64        `placeholder:"KM" help:"Their greatest miss distance (default 5)."`
	Radius     *float64        `placeholder:"KM" help:"Their hard-body radius: both objects' radii together."`
}

// MissDistance gives the greatest, in km.
func (o *Outlook) MissDistance() float64 { return *cmp.Or(o.Within, new(5.0)) }

func (o *Outlook) screenOptions() *screenOptions {
	s := &screenOptions{From: o.From, For: o.Approaches, Within: new(o.MissDistance())}
	s.Reach.MaxSpan.Duration = 366 * 24 * time.Hour
	return s
}

// Check finds faults in the flags.
func (o *Outlook) Check() error {
	switch {
	case *o == Outlook{}:
		return nil
	case o.Approaches == nil:
		return pipe.Usagef("--from, --within and --radius go with --approaches")
	case o.Approaches.Duration <= 0:
		return pipe.Usagef("--approaches must be above zero")
	case o.Radius == nil:
		return pipe.Usagef("--approaches needs a hard-body radius in km, such as --radius 0.01")
	}
	if err := riskrow.CheckRadius(*o.Radius); err != nil {
		return pipe.Usagef("--radius: %v", err)
	}
	_, err := o.screenOptions().volume()
	return err
}

// Add gives the rows of risk from a stream of orbits.
func (o *Outlook) Add(
	graph *pipe.Graph, orbits pipe.Stream, earth *earthflags.Earth, forces forceflags.Forces,
) (_ pipe.Stream, err error) {
	s := &screenOperator{options: o.screenOptions(), earth: earth}
	s.roster.Forces = forces
	s.volume, err = s.options.volume()
	risk := &riskOperator{radius: o.Radius, options: riskrow.Options{Method: riskrow.Hall}, earth: earth}
	return graph.Operator("risk", risk, graph.Operator("screen", s, orbits)), err
}
