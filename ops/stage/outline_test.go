package stage

import (
	"testing"
	"time"
)

type describedOptions struct {
	Group
	Query    string   `arg:""`
	Gap      Duration `default:"10min"`
	Range    *Duration
	Inputs   []string `placeholder:"NAME=FILE"`
	Stations string   `placeholder:"FILE"`
	Server   string
	Watch    bool `state:"-"`
	From     *Time
}

func TestDescriptionHasOnlyWhatAffectsMemory(t *testing.T) {
	options := &describedOptions{
		Query: "select 1", Gap: Duration{10 * time.Minute}, Range: &Duration{time.Hour}, Inputs: []string{"b=./far/b.csv"},
		Stations: "sites.csv", Server: "nats://me:secret@host/s?password=secret", Watch: true, From: &Time{7},
	}
	const want = "query select 1 range=1h0m0s inputs=b=b.csv server=nats://host/s"
	if got := describe(Link{Args: []string{"query", "--from", "now"}, Stage: options}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
