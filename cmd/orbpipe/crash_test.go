package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"
)

const (
	crashSource = "source in --state state --settle 0 --done done --bad-rows bad.csv then sink "
	// What a run has left, but for the state and the ledgers, which differ from run to run.
	crashListing = `find . -type f ! -name 'state*' ! -name '.*.append' | LC_ALL=C sort | xargs grep -H ''`
)

func newInbox(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	if printed, err := runShell(t, folder, `mkdir in out done; for n in 1 2 3; do printf "ts,id\n$n,a\n$n,bad,row\n$n,b\n" > in/$n.csv; done`); err != nil {
		t.Fatal(err, printed)
	}
	return folder
}

// killAfter runs a chain until it has made some changes to the disk, and tells whether it ended before that.
func killAfter(t *testing.T, folder, chain string, changes int) (finished bool) {
	t.Helper()
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		t.Skip("changes to files cannot be watched:", err)
	}
	defer func() { _ = watcher.Close() }()
	for _, name := range []string{".", "out", "done"} {
		if err := watcher.Add(filepath.Join(folder, name)); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "orbpipe", strings.Fields(chain)...)
	command.Dir = folder
	return killAtEvent(t, command, watcher, changes)
}

// killAtEvent runs a command until the watcher has seen some changes, and tells whether it ended before that.
func killAtEvent(t *testing.T, command *exec.Cmd, watcher *fsnotify.Watcher, changes int) (finished bool) {
	t.Helper()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		_ = command.Wait() // what counts is what the last run leaves
		close(ended)
	}()
	for range changes {
		select {
		case <-watcher.Events:
		case <-ended:
			return true
		}
	}
	_ = command.Process.Kill() // it may just have ended
	<-ended
	return false
}

// killStride is how many changes lie between kills. With EVERY_KILL=1 no change is left out.
func killStride() int {
	if os.Getenv("EVERY_KILL") != "" {
		return 1
	}
	return 5
}

// A run is killed after every fifth of its changes to the disk in turn, and the run that follows it is killed too.
func TestKillsLoseAndDoubleNothing(t *testing.T) {
	for _, sink := range []string{"--dir out", "all.csv --append"} {
		t.Run(sink, func(t *testing.T) {
			t.Parallel()
			finish := fmt.Sprintf("orbpipe %s%s 2> /dev/null; case $? in 0|3) %s;; *) false;; esac", crashSource, sink, crashListing)
			want, err := runShell(t, newInbox(t), finish)
			if err != nil || strings.Count(want, ":2,b\n") != 2 {
				t.Fatalf("without a kill: %v\n%s", err, want)
			}
			for changes, finished := 1, false; !finished; changes += killStride() {
				folder := newInbox(t)
				finished = killAfter(t, folder, crashSource+sink, changes)
				killAfter(t, folder, crashSource+sink, 1+changes*7%10)
				if got, err := runShell(t, folder, finish); err != nil || got != want {
					t.Fatalf("after a kill at change %d: %v\n%s\nwant:\n%s", changes, err, got, want)
				}
			}
		})
	}
}

// A chain that remembers is killed in the same way, also while it drains. After each kill comes a file whose name is
// the first, and whose time is the last.
func TestKillsKeepAWindow(t *testing.T) {
	const stages = " --state state --settle 0 then window --range 2 then sink all.csv --append"
	const files = `for n in 1 2 3; do printf "ts,id\n$n,a\n" > in/$n.csv; done; printf "ts,id\n1,a\n2,a\n3,a\n" > log; `
	const late = `grep -qs '^next\|^done' state || orbpipe source in` + stages + `; printf "ts,id\n4,a\n" > in/0.csv; `
	for name, c := range map[string]struct{ source, between, last string }{
		"a new file": {"source in", late + "echo 4,a >> log; ", "source in --drain"},
		"a drain":    {"source in --drain", "", "source in --drain"},
		"following":  {"source log --follow --drain", "", "source log --follow --drain"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			finish := c.between + "orbpipe " + c.last + stages + " && orbpipe window --range 2 log | diff - all.csv"
			for changes, finished := 1, false; !finished; changes += killStride() {
				folder := t.TempDir()
				if printed, err := runShell(t, folder, "mkdir in out done; "+files); err != nil {
					t.Fatal(err, printed)
				}
				finished = killAfter(t, folder, c.source+stages, changes)
				if printed, err := runShell(t, folder, finish); err != nil {
					t.Fatalf("after a kill at change %d: %v\n%s", changes, err, printed)
				}
			}
		})
	}
}

// A power cut keeps only what was synced, so each step must be on the disk before the next begins.
func TestOrderOfSyncs(t *testing.T) {
	if _, err := runShell(t, t.TempDir(), "strace -o /dev/null true"); err != nil {
		t.Skip("strace is absent, or may not trace")
	}
	const recordThenMove = `write\(\d+<\S*/state> fsync\(\d+<\S*/state> rename.*"done/1.csv" fsync\(\d+<\S*/done> (write\(\d+<\S*/state>|rename.*"state")`
	for sink, steps := range map[string]string{
		"--dir out": `fsync\(\d+<\S*/out/.orbpipe- rename.*"out/1.csv" fsync\(\d+<\S*/out> ` + recordThenMove,
		"out/all.csv --append": `fsync\(\d+<\S*/out/.orbpipe- rename.*"out/.all.csv.append" fsync\(\d+<\S*/out> write\(\d+<\S*/all.csv> fsync\(\d+<\S*/all.csv> ` +
			`rename.*"out/.all.csv.append" fsync\(\d+<\S*/out> ` + recordThenMove,
	} {
		folder := newInbox(t)
		_, _ = runShell(t, folder, "strace -f -y -o trace -e trace=write,fsync,/rename orbpipe "+crashSource+sink) // rows are set aside
		trace, err := os.ReadFile(filepath.Join(folder, "trace"))
		if err != nil {
			t.Fatal(err)
		}
		rest := trace
		for step := range strings.FieldsSeq(steps) {
			at := regexp.MustCompile(step).FindIndex(rest)
			if at == nil {
				t.Fatalf("sink %s: %s does not follow the steps before it in\n%s", sink, step, trace)
			}
			rest = rest[at[1]:]
		}
	}
}
