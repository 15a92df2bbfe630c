package catalog

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"orbpipe/ops/internal/catalog/postgrestest"
	"orbpipe/ops/internal/command/simulate"
	"orbpipe/ops/internal/command/stream"
	"orbpipe/ops/stage"
)

func link(t *testing.T, command stage.Command, args ...string) stage.Link {
	t.Helper()
	options := command.New()
	parsed, err := kong.Must(options).Parse(args)
	if err != nil {
		t.Fatal(err)
	}
	if sub := parsed.Selected(); sub != nil {
		options = sub.Target.Addr().Interface().(stage.Stage)
	}
	return stage.Link{Args: append([]string{command.Name}, args...), Stage: options}
}

// run gives what a sub-command writes.
func run(t *testing.T, db, line string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.csv")
	args := append(strings.Fields(line), "--db", db)
	chain := stage.Chain{Links: []stage.Link{link(t, Command, args...), link(t, stream.Sink, path)}}
	if _, err := chain.Run(t.Context(), stage.Env{Log: slog.New(slog.DiscardHandler)}); err != nil {
		return "", err
	}
	written, err := os.ReadFile(path)
	return string(written), err
}

// writeDuplicate writes the first object's orbit under another name, and one of its tracklets as if seen 0.1 ms later.
func writeDuplicate(t *testing.T, orbit, tracklet string) {
	t.Helper()
	db := filepath.Join(t.TempDir(), "c.db")
	_, ingesting := run(t, db, "ingest --stations stations.csv survey.csv")
	row, listing := run(t, db, "list --object 300001")
	survey, reading := os.ReadFile("survey.csv")
	detections := strings.Join(regexp.MustCompile(`(?m)^(time|.*Z,57),.*\n`).FindAllString(string(survey), -1), "")
	err := errors.Join(ingesting, listing, reading,
		os.WriteFile(orbit, []byte(strings.Replace(row, ",300001,", ",known,", 1)), 0o600),
		os.WriteFile(tracklet, []byte(strings.ReplaceAll(detections, "Z,57,", "1Z,again,")), 0o600))
	if err != nil {
		t.Fatal(err)
	}
}

// reportPage gives report.html, without the catalogue's name.
func reportPage(t *testing.T, db string) string {
	t.Helper()
	folder := t.TempDir()
	_, reporting := run(t, db, "report --out "+folder)
	page, err := os.ReadFile(filepath.Join(folder, "report.html"))
	if err := errors.Join(reporting, err); err != nil || bytes.Contains(page, []byte("s3cret")) {
		t.Fatalf("the page is missing, or has the password: %v", err)
	}
	return regexp.MustCompile(`<title>.*|<p><bdi>.*</bdi>`).ReplaceAllString(string(page), "")
}

// writeEventful writes the detections of a burn, a spell of thrust, a break-up and a decay.
func writeEventful(t *testing.T, path string) {
	t.Helper()
	const flags = "--sensors two-arrays.csv --from 2023-02-10 --for 3d --gravity 4 --object-ids " +
		"--events eventful-events.csv eventful-orbits.csv"
	chain := stage.Chain{Links: []stage.Link{
		link(t, simulate.Simulate, strings.Fields(flags)...),
		link(t, stream.Filter, "time > '2023-02-11T12:00:00Z' or object_id not like 'piece%'"), link(t, stream.Sink, path),
	}}
	if _, err := chain.Run(t.Context(), stage.Env{Log: slog.New(slog.DiscardHandler)}); err != nil {
		t.Fatal(err)
	}
}

func TestPostgreSQLGivesTheSameEventsAsSQLite(t *testing.T) {
	server, file := postgrestest.Start(t), filepath.Join(t.TempDir(), "c.db")
	t.Chdir(filepath.Join("..", "..", "..", "..", "testdata", "examples"))
	trial := filepath.Join(t.TempDir(), "trial.csv")
	writeEventful(t, trial)
	expectSame(t, file, server, [][2]string{
		{"ingest --gravity 4 --stations two-arrays.csv " + trial, "after a manoeuvre"},
		{"events", ",breakup,"}, {"list --all", ",fragmented,"}, {"unlink --tracklet 23", ",unlinked,"}, {"events", ",burn,"},
		{"retract --station SOUTH --from 2023-02-12T18:00:00Z", ",retracted,"}, {"stations", "SOUTH,ok,,2023-02-12T1"},
		{"reprocess --station SOUTH --from 2023-02-12T18:00:00Z --stations two-arrays.csv", ",correlated,"},
		{"stations", "SOUTH,ok,,2023-02-12T2"}, {"events", ",burn,"},
	})
}

// expectSame runs each step's sub-command on both databases. What it gives must hold the step's text.
func expectSame(t *testing.T, file, server string, steps [][2]string) {
	t.Helper()
	for _, step := range steps {
		want, err := run(t, file, step[0])
		if err != nil || !strings.Contains(want, step[1]) {
			t.Fatalf("%s in SQLite: %v\n%s", step[0], err, want)
		}
		if got, err := run(t, server, step[0]); err != nil || got != want {
			t.Fatalf("%s: %v\n%s\nwant:\n%s", step[0], err, got, want)
		}
	}
}

func TestPostgreSQLGivesTheSameBytesAsSQLite(t *testing.T) {
	server, file := postgrestest.Start(t), filepath.Join(t.TempDir(), "c.db")
	t.Chdir(filepath.Join("..", "..", "..", "..", "testdata", "examples"))
	const ingest = "ingest --stations stations.csv survey.csv"
	known, again := filepath.Join(t.TempDir(), "known.csv"), filepath.Join(t.TempDir(), "again.csv")
	writeDuplicate(t, known, again)
	holed := filepath.Join(t.TempDir(), "holed.csv")
	survey, err := os.ReadFile("survey.csv")
	survey = regexp.MustCompile(`(?m)^.*1\.\d+Z,20,.*\n`).ReplaceAll(survey, nil)
	if err := errors.Join(err, os.WriteFile(holed, survey, 0o600)); err != nil {
		t.Fatal(err)
	}
	expectSame(t, file, server, [][2]string{
		{"ingest --stations stations.csv --prior five-orbits.csv " + holed, ",linked,"},
		{ingest, ",correlated,it takes the place"}, {ingest, ",duplicate,"},
		{"unlink --tracklet 20", ",unlinked,"}, {"unlink --object 300002", ",unlinked,"},
		{"maintain --to 2023-02-12", ",active,"}, {"list --all", ",dissolved,"}, {"list --object 300001", ",wls,"},
		{"ingest --stations stations.csv --prior " + known + " " + again, ",known,correlated,"},
		{"list --all", "merged into known"},
		{"tracklets", ",correlated,"}, {"tracklets --pending", ",unlinked,"}, {"history", ",seeded,"},
		{"forces", "tides,solid"}, {"report --table objects", ",active,"},
		{"report --at 2023-02-25 --since 20d --table attention", ",silent,"},
	})
	if got, want := reportPage(t, server), reportPage(t, file); got != want {
		t.Errorf("the report's page differs:\n%.2000s", got)
	}
	_, err = run(t, strings.Replace(server, "s3cret", "hunter2", 1), "list")
	if err == nil || !strings.Contains(err.Error(), "password authentication failed") ||
		strings.Contains(err.Error(), "hunter2") {
		t.Errorf("with a wrong password: %v", err)
	}
}
