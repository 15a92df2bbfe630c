package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkSmallFile times one small file beside a large state: a whole run as cron makes it, and from the file's
// arrival at a watcher to its move.
func BenchmarkSmallFile(b *testing.B) {
	for _, tuples := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint("window-", tuples), func(b *testing.B) {
			row := func(i int) string { return fmt.Sprintf("%d,%d\n", i, i%1000) }
			benchmarkSmallFile(b, "ts,v\n", row, tuples, "query", "dstream(select * from input [range 1000 days])")
		})
	}
	examples, err := filepath.Abs("../../testdata/examples")
	text, readErr := os.ReadFile(filepath.Join(examples, "two-objects.csv"))
	if err := errors.Join(err, readErr); err != nil {
		b.Fatal(err)
	}
	lines := strings.SplitAfter(string(text), "\n")
	for _, objects := range []int{25_000, 250_000} {
		b.Run(fmt.Sprint("od-", objects), func(b *testing.B) {
			// Each object has a copy of three detections of one tracklet, which are enough to begin a track.
			tracklet := func(i int) string {
				ids := strings.NewReplacer(",121,", fmt.Sprint(",", i, ","), ",71\n", fmt.Sprint(",", i, "\n"))
				return ids.Replace(lines[1] + lines[6] + lines[11])
			}
			benchmarkSmallFile(b, lines[0], tracklet, objects,
				"od", "--stations", filepath.Join(examples, "stations.csv"), "--until", "id-change")
		})
	}
}

func benchmarkSmallFile(b *testing.B, header string, item func(int) string, held int, stage ...string) {
	folder, items := b.TempDir(), 0
	deliver := func(count int) (done string) {
		name, content := fmt.Sprint(items, ".csv"), bytes.NewBufferString(header)
		for end := items + count; items < end; items++ {
			content.WriteString(item(items))
		}
		staged := filepath.Join(folder, name)
		err := errors.Join(os.MkdirAll(filepath.Join(folder, "in"), 0o755), os.WriteFile(staged, content.Bytes(), 0o644))
		if err := errors.Join(err, os.Rename(staged, filepath.Join(folder, "in", name))); err != nil {
			b.Fatal(err)
		}
		return filepath.Join(folder, "done", name)
	}
	command := func(flags ...string) *exec.Cmd {
		args := append(append(strings.Fields("source in --state state --settle 0 --done done"), flags...), "then")
		args = append(append(args, stage...), "then", "sink", "--dir", "out")
		command := exec.CommandContext(b.Context(), "orbpipe", args...)
		command.Dir, command.Stderr = folder, os.Stderr
		return command
	}
	run := func(count int) {
		deliver(count)
		if err := command().Run(); err != nil {
			b.Fatal(err)
		}
	}
	run(held)
	b.Run("cron", func(b *testing.B) {
		for b.Loop() {
			run(1)
		}
	})
	b.Run("watcher", func(b *testing.B) {
		watcher := command("--watch")
		if err := watcher.Start(); err != nil {
			b.Fatal(err)
		}
		defer func() { _, _ = watcher.Process.Kill(), watcher.Wait() }()
		handle := func() {
			done := deliver(1)
			for _, err := os.Stat(done); err != nil; _, err = os.Stat(done) {
				time.Sleep(time.Millisecond)
			}
		}
		handle() // by then the state is restored
		for b.Loop() {
			handle()
		}
	})
}
