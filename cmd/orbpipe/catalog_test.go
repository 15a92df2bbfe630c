package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"
)

const catalogDump = "for part in tracklets list history; do orbpipe catalog $part --db db/c.db || exit; done"

// newSurveyInbox gives a folder with the example survey in three files.
func newSurveyInbox(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	line := "mkdir in db; cp '" + top(t, "testdata", "examples", "stations.csv") + "' sites.csv; " +
		"for part in 10T0 10T[12] 11; do grep -e ^time -e ^2023-02-$part '" +
		top(t, "testdata", "examples", "survey.csv") + "' > in/${part:0:4}.csv; done"
	if printed, err := runShell(t, folder, line); err != nil {
		t.Fatal(err, printed)
	}
	return folder
}

// killWhileWriting runs a chain until it has written to the catalogue some times, and tells whether it ended before that.
func killWhileWriting(t *testing.T, folder, chain string, writes int) (finished bool) {
	t.Helper()
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		t.Skip("changes to files cannot be watched:", err)
	}
	defer func() { _ = watcher.Close() }()
	if err := watcher.Add(filepath.Join(folder, "db")); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "orbpipe", strings.Fields(chain)...)
	command.Dir = folder
	return killAtEvent(t, command, watcher, writes)
}

func TestKillsLeaveAConsistentCatalog(t *testing.T) {
	t.Parallel()
	const chain = "source in --state state --settle 0 " +
		"then catalog ingest --db db/c.db --stations sites.csv then sink --dir out"
	const dump = "cat out/*.csv; " + catalogDump
	want, err := runShell(t, newSurveyInbox(t), "orbpipe "+chain+" && "+dump)
	if err != nil || strings.Count(want, ",active,") != 5 {
		t.Fatalf("without a kill: %v\n%s", err, want)
	}
	// Each run gets further than the last, in the catalogue that the last has left.
	folder, kills := newSurveyInbox(t), 0
	for writes := 1; !killWhileWriting(t, folder, chain, writes); writes++ {
		kills++
		got, _ := runShell(t, folder, "orbpipe catalog tracklets --db db/c.db")
		readable := strings.Contains(got, "no catalogue") || strings.HasPrefix(got, "time,")
		if !readable || !slices.Contains([]int{0, 18, 38, 60}, strings.Count(got, "\n2023")) {
			t.Fatalf("after a kill at write %d there is part of a file:\n%s", writes, got)
		}
	}
	if got, err := runShell(t, folder, dump); err != nil || got != want || kills == 0 {
		t.Fatalf("after %d kills: %v\n%s\nwant:\n%s", kills, err, got, want)
	}
}

func TestFeedIsCommittedWhenItPauses(t *testing.T) {
	t.Parallel()
	folder := newSurveyInbox(t)
	db := filepath.Join(folder, "db", "c.db")
	detections, err := os.ReadFile(filepath.Join(folder, "in", "10T0.csv"))
	if err != nil {
		t.Fatal(err)
	}
	b := startBackground(t, "catalog", "ingest", "--db", db, "--stations", filepath.Join(folder, "sites.csv"))
	b.write(b.input, string(detections)+"#time 2023-02-10T11:00:00Z\n")
	b.await(b.out, ",18,TIRA,300001,correlated,")
	// Another writer gets its turn only once the feed's transaction has ended.
	printed, err := runShell(t, folder, "orbpipe catalog maintain --db db/c.db")
	if err != nil || strings.Count(printed, ",active,") != 3 {
		t.Errorf("while the feed is open: %v\n%s", err, printed)
	}
	b.end(false, 0)
}

func TestFollowedTrackletStaysWholeOverARestart(t *testing.T) {
	t.Parallel()
	folder := newSurveyInbox(t)
	const chain = "orbpipe source log.csv --follow --state state $drain " +
		"then catalog ingest --db db/c.db --stations sites.csv --gap 10m"
	// The first run ends within tracklet 18, and has an old time mark among the rows that it commits.
	line := "head -n -5 in/10T0.csv | sed '12a #time 2023-02-10T00:00:41Z' > log.csv; " + chain + " > first.csv & " +
		"until grep -qs ,17, first.csv; do kill -0 $! || exit; sleep 0.05; done; kill $!; wait $! || exit; " +
		"tail -5 in/10T0.csv >> log.csv; drain=--drain; " + chain + " | cat first.csv - | grep ^2023 > got.csv; " +
		"orbpipe catalog ingest --db want.db --stations sites.csv in/10T0.csv | grep ^2023 | diff - got.csv"
	if printed, err := runShell(t, folder, line); err != nil {
		t.Error(err, printed)
	}
}
