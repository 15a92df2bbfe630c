package inbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"orbpipe/formats"
	"orbpipe/ops/internal/io/input"
	"orbpipe/ops/internal/io/output"
	"orbpipe/ops/internal/io/shell"
	"orbpipe/pipe"
)

type silentHost struct{}

func (silentHost) Outline() input.Chain { return input.Chain{} }
func (silentHost) Written() []string    { return nil }
func (silentHost) ShowsProgress() bool  { return false }
func (silentHost) Heard(shell.Kind)     {}

// site is an inbox with its state and its output folder.
type site struct {
	testing.TB
	Source
	out string
}

func newSite(t testing.TB) *site {
	source := Source{Path: t.TempDir(), Rescan: time.Hour}
	source.State, source.Host = filepath.Join(t.TempDir(), "state"), silentHost{}
	return &site{t, source, t.TempDir()}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) drop(name, text string) {
	s.must(os.WriteFile(filepath.Join(s.Path, name), []byte(text), 0o666))
}

func (s *site) dropMany(count int) {
	for i := range count {
		s.drop(fmt.Sprintf("pass-%d.csv", i), fmt.Sprintf("ts,id\n%d,a\n", i))
	}
}

// run passes the inbox to the output folder, and calls during for each batch on its way.
func (s *site) run(ctx context.Context, during func()) {
	s.Helper()
	sink, err := output.NewFolder(s.out, formats.WriteOptions{}, func(message string) { s.Error(message) })
	s.must(err)
	var graph pipe.Graph
	graph.Sink("sink", sink, graph.Operator("hook", hook(during), graph.Source("inbox", &s.Source)))
	summary, err := graph.Run(ctx, pipe.Options{})
	if s.must(err); summary.InputsSetAside > 0 {
		s.Errorf("%d files were set aside", summary.InputsSetAside)
	}
}

func (s *site) outputs() (names []string) {
	entries, err := os.ReadDir(s.out)
	s.must(err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (s *site) expect(names ...string) {
	s.Helper()
	if got := s.outputs(); !slices.Equal(got, names) {
		s.Errorf("the outputs are %q, want %q", got, names)
	}
}

type hook func()

func (hook) Open(inputs []pipe.Schema) ([]pipe.Schema, error) { return inputs, nil }

func (h hook) Push(_ int, batch *pipe.Batch, out *pipe.Output) error {
	if h != nil {
		h()
	}
	out.Forward(0, batch)
	return nil
}

// long is more than the source can read ahead of the graph.
func long() string { return "ts,id\n" + strings.Repeat("1,a\n", 50_000) }

func TestFileThatChangesWhileReadWaitsForTheNextRun(t *testing.T) {
	s := newSite(t)
	s.drop("a.csv", long())
	s.run(t.Context(), func() { s.drop("a.csv", "ts,id\n2,b\n") })
	s.expect()
	s.run(t.Context(), nil)
	if text, _ := os.ReadFile(filepath.Join(s.out, "a.csv")); string(text) != "ts,id\n2,b\n" {
		t.Errorf("the output is %.50q", text)
	}
}

func TestFilesThatVanishAreNoFault(t *testing.T) {
	s := newSite(t)
	s.drop("a.csv", long())
	s.drop("b.csv", long())
	s.run(t.Context(), func() { s.must(os.RemoveAll(s.Path)) })
	s.expect("a.csv")
}

func TestStopKeepsFinishedFilesAndLeavesTheOneAtHand(t *testing.T) {
	s := newSite(t)
	s.drop("a.csv", "ts,id\n1,a\n")
	s.drop("b.csv", long()+strings.Repeat("1,a\n", 1_000_000))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	batches := 0
	s.run(ctx, func() {
		if batches++; batches == 2 {
			stop()
		}
	})
	s.expect("a.csv")
	s.must(os.Remove(filepath.Join(s.out, "a.csv")))
	s.run(t.Context(), nil)
	s.expect("b.csv")
}

func TestRunWaitsForAFreshFileButLeavesOneThatGrows(t *testing.T) {
	s := newSite(t)
	s.Settle = 500 * time.Millisecond
	ages := map[string]time.Duration{"old.csv": time.Hour, "fresh.csv": -time.Hour, "growing.csv": -time.Hour}
	for name, age := range ages {
		s.drop(name, "ts,id\n1,a\n")
		s.must(os.Chtimes(filepath.Join(s.Path, name), time.Time{}, time.Now().Add(-age)))
	}
	s.run(t.Context(), func() { s.drop("growing.csv", "ts,id\n1,a\n2,") })
	s.expect("fresh.csv", "old.csv")
}

func TestStateDoesNotGrowWithFilesThatAreGone(t *testing.T) {
	s := newSite(t)
	s.Done = t.TempDir()
	s.dropMany(groupFiles + 10)
	s.run(t.Context(), nil)
	s.must(os.RemoveAll(s.Done))
	s.run(t.Context(), nil)
	if text, _ := os.ReadFile(s.State); len(s.outputs()) != groupFiles+10 || strings.Count(string(text), "\n") != 4 {
		t.Errorf("there are %d outputs, and the state is %.300s", len(s.outputs()), text)
	}
}

func BenchmarkTwentyThousandFilesAtAWatcher(b *testing.B) {
	const files = 20_000
	for b.Loop() {
		b.StopTimer()
		s := newSite(b)
		s.Watch, s.Settle = true, 100*time.Millisecond
		s.drop("first.csv", "ts,id\n0,a\n")
		ctx, stop := context.WithCancel(b.Context())
		batches := 0
		s.run(ctx, func() {
			switch batches++; batches {
			case 1: // the watcher is held up meanwhile, so the system's queue of events overflows
				s.dropMany(files)
				b.StartTimer()
			case files + 1:
				stop()
			}
		})
		stop()
		s.Watch = false
		s.run(b.Context(), nil) // the stop may have caught the last file at hand
		if got := len(s.outputs()); got != files+1 {
			b.Fatalf("there are %d outputs", got)
		}
	}
}

func BenchmarkNothingNewAmongAHundredThousand(b *testing.B) {
	s := newSite(b)
	for i := range 100_000 {
		s.drop(fmt.Sprintf("pass-%d.csv", i), "")
	}
	s.run(b.Context(), nil)
	for b.Loop() {
		s.run(b.Context(), nil)
	}
}
