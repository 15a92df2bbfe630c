package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"
)

// Each of these follows a filter that a bad file fails in, once its earlier rows have gone on. Words part at "|".
var rememberingChains = []string{
	"window|--range|10s",
	"window|--rows|3|--partition|k|then|dstream",
	"window|--range|20s|--slide|5s|then|aggregate|count(*), max(v)|then|istream",
	"project|k, v|then|distinct",
	"query|istream(select sum(v) as s from input [range 1 hour])",
	"query|select k, median(v) as m, min(v) as least, last(v) as latest from input [range 15 seconds] group by k",
	"query|rstream(select k, avg(v) as mean from input [rows 6] group by k)",
	"query|select a.k, a.v, b.v as w from input [range 5 seconds] a, input [rows 3] b where a.k = b.k",
	"query|select k from input [range 20 seconds] except select k from input [range 4 seconds]",
	"query|--final|select k, count(*) as n, stddev(v) as spread from input group by k",
	"join|names.csv|--on|k|then|window|--rows|4|then|aggregate|count(*)|--by|name",
	"window|--rows|5|then|join|names.csv|--on|k",
	"join|names.csv|--on|k|--kind|full",
	"query|--table|n=names.csv|select v, lag(v) over (partition by k) from input where k not in (select k from n)",
	"query|--input|m=more.csv|select input.v, m.v from input asof left join m",
	"query|select k, v from input [range 15 seconds] order by v desc, k limit 2",
	"union|more.csv|then|window|--range|8s",
}

// trial is one drawn history of a folder.
type trial struct {
	*testing.T
	random  *rand.Rand
	folder  string
	chain   []string // between the source and the sink
	history []string // for the message of a failure
}

type arrival struct {
	name, content string
	bad           bool
}

// TestAnyHistoryGivesTheRowsOfOneCleanRun draws a chain, files of which some are bad, a split of them into runs, and
// kills and full disks in those runs. DRAWS sets how many, and RAPID_SEED which.
func TestAnyHistoryGivesTheRowsOfOneCleanRun(t *testing.T) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("prlimit, which stands in for a full disk, is absent")
	}
	draws, _ := strconv.Atoi(cmp.Or(os.Getenv("DRAWS"), "30"))
	seed, _ := strconv.ParseUint(cmp.Or(os.Getenv("RAPID_SEED"), "1"), 10, 64)
	seed = cmp.Or(seed, rand.Uint64())
	for draw := range draws {
		t.Run(strconv.Itoa(draw), func(t *testing.T) {
			t.Parallel()
			tr := &trial{T: t, random: rand.New(rand.NewPCG(seed, uint64(draw))), folder: t.TempDir()}
			tr.note("RAPID_SEED=%d", seed)
			tr.run()
		})
	}
}

func (t *trial) note(format string, args ...any) {
	t.history = append(t.history, fmt.Sprintf(format, args...))
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(t.history, "\n"))
	}
}

func (t *trial) write(name, content string) {
	path := filepath.Join(t.folder, name)
	t.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
}

func (t *trial) run() {
	files := t.drawRows()
	if t.random.IntN(16) == 0 {
		files = t.drawDetections()
	}
	clean := []string{"source"}
	for _, file := range files {
		if !file.bad {
			t.write("clean/"+file.name, file.content)
			clean = append(clean, "clean/"+file.name)
		}
	}
	t.complete(slices.Concat(clean, t.chain, []string{"then", "sink", "clean.csv"}))
	want := t.rows("clean.csv")

	source := []string{"source", "in", "--state", "state", "--settle", "0"}
	if t.random.IntN(2) == 0 {
		source = append(source, "--done", "done", "--failed", "failed")
	}
	sink := []string{"then", "sink", "out/all.csv", "--append"}
	if t.random.IntN(3) == 0 {
		sink = []string{"then", "sink", "--dir", "out"}
	}
	for _, name := range []string{"in", "out", "done"} {
		t.check(os.Mkdir(filepath.Join(t.folder, name), 0o755))
	}
	for len(files) > 0 {
		count := 1 + t.random.IntN(len(files))
		for _, file := range files[:count] {
			t.write("in/"+file.name, file.content)
			t.note("%s arrives (bad: %v)", file.name, file.bad)
		}
		files = files[count:]
		if args := slices.Concat(source, t.chain, sink); len(files) > 0 && !t.disturb(args) {
			t.complete(args)
		}
	}
	last := slices.Concat(source, []string{"--drain"}, t.chain, sink)
	for range 2 {
		t.disturb(last)
	}
	t.complete(last)
	got, same := t.rows("out/*.csv"), 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same < max(len(got), len(want)) {
		t.check(fmt.Errorf("after %d rows, got %.200q, want %.200q",
			same, strings.Join(got[same:], ""), strings.Join(want[same:], "")))
	}
}

// drawRows chooses a chain, and gives files for it. The last is good.
func (t *trial) drawRows() (files []arrival) {
	chain := rememberingChains[t.random.IntN(len(rememberingChains))]
	t.chain = strings.Split("then|filter|v >= 0|then|"+chain, "|")
	t.write("names.csv", "k,name\na,first\nb,second\nc,second\n")
	t.write("more.csv", "ts,k,v\n3,z,1\n12,z,2\n30,z,3\n9000,z,4\n")
	count, now := 2+t.random.IntN(4), 1
	for i := range count {
		content, at := "ts,k,v\n", now
		for range 1 + t.random.IntN([]int{3, 12, 12, 400}[t.random.IntN(4)]) {
			at += t.random.IntN(4) // a file may begin in the instant at which the last one ended
			content += fmt.Sprintf("%d,%c,%g\n", at, 'a'+t.random.IntN(4), float64(t.random.IntN(50))/10)
		}
		bad := i < count-1 && t.random.IntN(4) == 0
		if bad {
			content += []string{fmt.Sprint(at, ",a,high\n"), "1,2,3,4\n", "4000000000,a,1\n"}[t.random.IntN(3)]
		} else {
			now = at
		}
		files = append(files, arrival{fmt.Sprintf("%d.csv", i), content, bad})
	}
	return files
}

// drawDetections chooses od, and gives files of two tracklets each. A bad file is a spoilt copy of the next.
func (t *trial) drawDetections() (files []arrival) {
	t.chain = []string{"then", "od", "--stations", top(t.T, "testdata", "examples", "stations.csv"), "--gravity", "4",
		"--tolerance", "0.01", "--method", []string{"wls", "ekf"}[t.random.IntN(2)]}
	text, err := os.ReadFile(top(t.T, "testdata", "examples", "two-objects.csv"))
	t.check(err)
	const perFile = 22
	lines := slices.Collect(strings.Lines(string(text)))
	for rows := range slices.Chunk(lines[1:1+4*perFile], perFile) {
		content := lines[0] + strings.Join(rows, "")
		if t.random.IntN(3) == 0 {
			spoilt := content + strings.Replace(rows[perFile-1], "Z,", "Z,x,nowhere,1,1,1,1,1\n#", 1)
			files = append(files, arrival{fmt.Sprintf("%d.csv", len(files)), spoilt, true})
		}
		files = append(files, arrival{fmt.Sprintf("%d.csv", len(files)), content, false})
	}
	return files
}

func (t *trial) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = t.folder
	return command
}

// complete makes a run that must end well, though it may set files aside.
func (t *trial) complete(args []string) {
	command := t.command(append([]string{"orbpipe"}, args...)...)
	printed, err := command.CombinedOutput()
	t.note("%q: %v %s", args, err, printed)
	if command.ProcessState.ExitCode() != 3 {
		t.check(err)
	}
}

// disturb may make a run that is killed, or that fills the disk, and tells whether it did.
func (t *trial) disturb(args []string) bool {
	switch t.random.IntN(4) {
	case 0:
		// No file may grow past the limit. The first is for outputs and ledgers, and the second for the checkpoint.
		limit := t.random.IntN([]int{1500, 70_000}[t.random.IntN(2)])
		limited := slices.Concat([]string{"prlimit", fmt.Sprint("--fsize=", limit), "orbpipe"}, args)
		printed, err := t.command(limited...).CombinedOutput()
		t.note("full at %d bytes: %v %s", limit, err, printed)
	case 1:
		watcher, err := fsnotify.NewWatcher()
		t.check(err)
		defer func() { t.check(watcher.Close()) }()
		for _, name := range []string{".", "out", "done"} {
			t.check(watcher.Add(filepath.Join(t.folder, name)))
		}
		changes := 1 + t.random.IntN(40)
		finished := killAtEvent(t.T, t.command(append([]string{"orbpipe"}, args...)...), watcher, changes)
		t.note("killed at change %d (finished first: %v)", changes, finished)
	default:
		return false
	}
	return true
}

// rows gives the lines of the files that match a pattern, in the order of their names, without headers and marks.
func (t *trial) rows(pattern string) (rows []string) {
	paths, err := filepath.Glob(filepath.Join(t.folder, pattern))
	t.check(err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		t.check(err)
		_, body, _ := strings.Cut(string(text), "\n")
		for line := range strings.Lines(body) {
			if !strings.HasPrefix(line, "#") {
				rows = append(rows, line)
			}
		}
	}
	return rows
}
