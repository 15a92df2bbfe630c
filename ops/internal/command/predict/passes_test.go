package predict

import (
	"context"
	"log/slog"
	"os"
	"runtime"
	"testing"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/orbitio/forceflags"
	"orbpipe/ops/internal/orbitio/spanflags"
	"orbpipe/ops/stage"
	"orbpipe/pipe"
)

// BenchmarkCatalogueDay reads a whole catalogue and lists a day's passes over one site. It runs on one core,
// so its seconds are CPU seconds.
func BenchmarkCatalogueDay(b *testing.B) {
	const catalogue = "../../../../../shared/data/elements/catalogue-2022-08.tle"
	if _, err := os.Stat(catalogue); err != nil {
		b.Skip("the catalogue is in ../shared/data, which is absent")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	o := &passesOptions{
		Stations: "../../../../testdata/examples/stations.csv", Station: "TIRA",
		Span: spanflags.Flags{
			From: stage.Time{Time: pipe.FromUTC(time.Date(2022, 8, 10, 0, 0, 0, 0, time.UTC))},
			For:  &stage.Duration{Duration: 24 * time.Hour},

			Reach: spanflags.Reach{MaxSpan: stage.Duration{Duration: 24 * time.Hour}},
		},
		Force: forceflags.Flags{Gravity: new(0), Tides: "none", Atmosphere: "harris-priester", Tolerance: 1},
		Input: stage.Input{Files: []string{catalogue}},
	}
	chain := stage.Chain{Links: []stage.Link{{Args: []string{"passes"}, Stage: o},
		{Args: []string{"discard"}, Stage: discard{}}}}
	for b.Loop() {
		if _, err := chain.Run(context.Background(), stage.Env{Log: slog.New(slog.DiscardHandler)}); err != nil {
			b.Fatal(err)
		}
	}
}

// discard ends a chain by writing its rows to the null device.
type discard struct{}

func (discard) Build(plan *stage.Plan) error {
	stream, err := plan.Input(stage.Input{})
	if err != nil {
		return err
	}
	return plan.SideFile("discard", os.DevNull, formats.WriteOptions{}, stream)
}
