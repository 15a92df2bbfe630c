package forceflags

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"orbpipe/ops/internal/astro/propagator"
)

// A flag without a setting would be forgotten by a catalogue.
func TestEveryFlagHasASetting(t *testing.T) {
	settings, err := Default().Settings()
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range kong.Must(new(Flags)).Model.Flags {
		stored := flag.Name != "help" && flag.Name != "space-weather" // the indices are renewed each day
		if stored && !slices.ContainsFunc(settings, func(s Setting) bool { return s.Flag == flag.Name }) {
			t.Errorf("--%s has no setting", flag.Name)
		}
	}
}

func TestTheDefaultToleranceIsThePropagators(t *testing.T) {
	if got := Default().Tolerance; got != propagator.DefaultTolerance {
		t.Errorf("it is %g", got)
	}
}

func TestAnUnknownSettingIsRefused(t *testing.T) {
	_, err := Settings{{Flag: "made-up", Value: "1"}}.Forces(nil, nil)
	if err == nil || !strings.Contains(err.Error(), "newer orbpipe") || !strings.Contains(err.Error(), "--made-up") {
		t.Errorf("got %v", err)
	}
}
