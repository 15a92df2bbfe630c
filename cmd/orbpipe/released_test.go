package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// These tests open what each release has stored. scripts/make-release-fixtures.sh adds a release to testdata/released.
// The catalogues there are opened by ops/internal/catalog/released.

// fixture is a private copy of one folder that a release has made.
type fixture struct {
	*testing.T
	folder string
}

func forEachRelease(t *testing.T, name string, test func(fixture)) {
	t.Parallel()
	releases, err := os.ReadDir(top(t, "testdata", "released"))
	if err != nil || len(releases) == 0 {
		t.Fatal("there are no fixtures:", err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			f := fixture{t, t.TempDir()}
			f.must(os.CopyFS(f.folder, os.DirFS(top(t, "testdata", "released", release.Name(), name))))
			test(f)
		})
	}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.folder, name) }

func (f fixture) read(name string) string {
	f.Helper()
	text, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(text)
}

// run gives what a line of shell prints. The line must succeed.
func (f fixture) run(line string) string {
	f.Helper()
	printed, err := runShell(f.T, f.folder, line)
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, printed)
	}
	return printed
}

func (f fixture) prints(line, want string) {
	f.Helper()
	if got := f.run(line); got != want {
		f.Errorf("%s\nprints\n%s\nwant\n%s", line, got, want)
	}
}

// restoreInbox gives the copy what Git does not keep: the times of its inputs, and its own path in the state file.
func (f fixture) restoreInbox() {
	inputs, err := os.ReadDir(f.path("in"))
	f.must(err)
	for _, input := range inputs {
		f.must(os.Chtimes(f.path("in/"+input.Name()), time.Time{}, time.Unix(1700000000, 0)))
	}
	folder, err := filepath.EvalSymlinks(f.folder)
	f.must(err)
	f.must(os.WriteFile(f.path("state"), []byte(strings.ReplaceAll(f.read("state"), "/FIXTURE", folder)), 0o666))
}

func TestReleasedStateKnowsItsFiles(t *testing.T) {
	forEachRelease(t, "inbox", func(f fixture) {
		f.restoreInbox()
		const chain = "orbpipe source in --state state --settle 0 then sink"
		f.prints(`printf 'ts,id\n4,d\n' > in/new.csv && `+chain, "ts,id\n4,d\n")
		f.prints("touch in/good.csv && "+chain, "")
		f.prints("echo 5,e >> in/good.csv && "+chain, "ts,id\n5,e\n")
	})
}

func TestReleasedLedgerRepairsAKill(t *testing.T) {
	adding := regexp.MustCompile(`(?m)^(adding \d+ \d+) \d+$`)
	for _, name := range []string{"killed-adding", "killed-recording"} {
		t.Run(name, func(t *testing.T) {
			forEachRelease(t, name, func(f fixture) {
				f.restoreInbox()
				// The ledger knows its file by the inode, and the copy has another.
				info, err := os.Stat(f.path("all.csv"))
				f.must(err)
				inode := fmt.Sprint("$1 ", info.Sys().(*syscall.Stat_t).Ino)
				ledger := adding.ReplaceAllString(f.read(".all.csv.append"), inode)
				f.must(os.WriteFile(f.path(".all.csv.append"), []byte(ledger), 0o666))

				const chain = "orbpipe source in --state state --settle 0 then sink all.csv --append && cat all.csv"
				f.prints(chain, "ts,id\n1,a\n2,b\n3,c\n")
				f.prints(`printf 'ts,id\n4,d\n' > in/4.csv && `+chain, "ts,id\n1,a\n2,b\n3,c\n4,d\n")
				f.run("test ! -e .all.csv.append")
			})
		})
	}
}

func TestReleasedServerStateRunsItsQueries(t *testing.T) {
	forEachRelease(t, "server", func(f fixture) {
		f.run("mv state.json state")
		s := serve(f.T, f.folder, "--stations", top(f.T, "testdata", "examples", "stations.csv"))
		s.want("curl --data-binary @radar.csv $U/streams/radar", `"queries":2`)
		s.want("curl --data-binary @numbers.csv $U/streams/numbers", `"queries":1`)
		for query, view := range map[string]string{
			"near":   "cat",
			"sums":   "cat",
			"orbits": "orbpipe project 'tracklet_id, status, used, round(x, 1) as x, round(inclination, 2) as i'",
		} {
			s.want(`curl "$U/queries/`+query+`/results?from=0&limit=2" | `+view, f.run(view+" < results-"+query+".csv"))
		}
		s.end(true, 0)
	})
}

func TestReleasedStreamGoesOn(t *testing.T) {
	forEachRelease(t, "nats", func(f fixture) {
		f.run("mkdir store && tar -xzf store.tar.gz -C store")
		r := newRig(f.T, []*server.Server{startServer(f.T, &server.Options{StoreDir: f.path("store")})})
		r.folder = f.folder
		// The group has finished the first file, and the stream knows both.
		r.sameRows(r.run(0, "orbpipe source $N/detections --group archive --once then sink"), f.read("in/second.csv"), 20)
		f.restoreInbox()
		for _, source := range []string{"first.csv", "in --state state --settle 0"} {
			r.run(0, "orbpipe source "+source+" then sink $N/detections --key station,tracklet_id")
		}
		r.sameRows(r.rows("detections"), f.run("cat first.csv; sed 1d in/second.csv"), 40)
	})
}
