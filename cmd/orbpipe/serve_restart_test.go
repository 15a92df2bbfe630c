package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// ask sends a request such as "GET /queries". The status is 0 if no whole answer came.
func (s served) ask(line, body string) (status int, text string) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, string(answer)
	}
	return response.StatusCode, string(answer)
}

func (s served) must(line, body string) string {
	s.t.Helper()
	status, text := s.ask(line, body)
	if status/100 != 2 {
		s.t.Fatalf("%s: %d %s", line, status, text)
	}
	return text
}

func (s served) kill() {
	s.t.Helper()
	if err := s.command.Process.Kill(); err != nil || s.command.Wait() == nil {
		s.t.Fatal("the server was not killed", err)
	}
}

var rememberingQueries = map[string]string{
	"filter":  "select * from a where x > 3",
	"sums":    "istream(select k, sum(x) as total, max(x) as most from a [range 7500 seconds] group by k)",
	"changes": "select distinct k from b [partition by x rows 1]",
	"expiry":  "dstream(select * from b [range 4500 seconds])",
	"join":    "istream(select a.x, b.x as y from a [rows 5], b [range 5500 seconds] where a.k = b.k)",
	"self":    "istream(select p.x from a [rows 3] p, a [rows 6] q where p.x = q.x + 1)",
	"except":  "(select k from a [rows 3]) except (select k from b [rows 2])",
	"iod":     "select processing iod * from radar",
	"od":      "select processing od * from radar",
}

type serverPost struct{ line, body string }

// drawPosts gives rows so far apart in time that the seconds for which a quiet stream's clock runs on change nothing.
func drawPosts(t *testing.T, random *rand.Rand) (posts []serverPost) {
	text, err := os.ReadFile(top(t, "testdata", "examples", "two-objects.csv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.SplitAfter(string(text), "\n")
	detections, clocks := lines[1:67], map[string]int{"a": 0, "b": 250}
	for len(detections) > 0 || len(posts) < 30 {
		name, body := []string{"a", "b", "radar"}[random.IntN(3)], "ts,k,x\n"
		if name == "radar" {
			n := min(len(detections), 1+random.IntN(15))
			posts = append(posts, serverPost{"POST /streams/radar?sender=r", lines[0] + strings.Join(detections[:n], "")})
			detections = detections[n:]
			continue
		}
		for range 1 + random.IntN(6) {
			clocks[name] += 1000
			body += fmt.Sprintf("%d,%d,%d\n", clocks[name], random.IntN(4), random.IntN(9))
		}
		posts = append(posts, serverPost{"POST /streams/" + name + "?", body})
	}
	const end = "ts,k,x\n#time 1000000\n"
	return append(posts, serverPost{"POST /streams/a?", end}, serverPost{"POST /streams/b?", end},
		serverPost{"POST /streams/radar?sender=r", lines[0] + "#end r\n"})
}

// follow adds to each query's text the whole lines that a subscriber gets from where it stopped.
func (s served) follow(seen map[string]*strings.Builder) *sync.WaitGroup {
	var following sync.WaitGroup
	for name, lines := range seen {
		following.Go(func() {
			from := strconv.Itoa(strings.Count(lines.String(), "\n"))
			status, text := s.ask("GET /queries/"+name+"/results?from="+from, "")
			if status == http.StatusGone {
				s.t.Errorf("%s cannot be resumed: %s", name, text)
			}
			_, rows, _ := strings.Cut(text, "\n")
			lines.WriteString(rows[:strings.LastIndex(rows, "\n")+1])
		})
	}
	return &following
}

// runServer sends the posts, and kills or stops the server during some. It gives each query's results and each stream.
func runServer(t *testing.T, posts []serverPost, interrupts func() bool, random *rand.Rand) map[string]string {
	folder, flags := t.TempDir(), []string{"--patience", "1h", "--stations", top(t, "testdata", "examples", "stations.csv")}
	s, seen := serve(t, folder, flags...), map[string]*strings.Builder{}
	s.must("PUT /streams/a", "ts,k,x")
	s.must("PUT /streams/b", "ts,k,x")
	s.must("PUT /streams/radar", posts[len(posts)-1].body)
	for name, cql := range rememberingQueries {
		s.must("PUT /queries/"+name, cql)
		seen[name] = new(strings.Builder)
	}
	following := s.follow(seen)
	for i, p := range posts {
		line := fmt.Sprint(p.line, "&id=", i)
		if i >= len(posts)-3 {
			line += "&wait"
		} else if interrupts() {
			answer := make(chan int)
			go func(s served) { status, _ := s.ask(line, p.body); answer <- status }(s)
			<-time.After(time.Duration(random.IntN(8000)) * time.Microsecond) // picks the moment, and waits for nothing
			if random.IntN(4) > 0 {
				s.kill()
			} else {
				http.DefaultClient.CloseIdleConnections()
				s.end(true, 0)
			}
			following.Wait()
			status := <-answer
			s = serve(t, folder, flags...)
			if following = s.follow(seen); status == http.StatusOK {
				continue
			}
		}
		s.must(line, p.body)
	}
	got := map[string]string{"streams": s.must("GET /streams", "")}
	for name := range rememberingQueries {
		got[name] = s.must("GET /queries/"+name+"/results?follow=false", "")
	}
	http.DefaultClient.CloseIdleConnections()
	s.end(true, 0)
	following.Wait()
	for name, lines := range seen {
		if _, rows, _ := strings.Cut(got[name], "\n"); rows == "" || !strings.HasPrefix(rows, lines.String()) {
			t.Errorf("a subscriber to %s saw\n%s\nbut the results are\n%s", name, lines, rows)
		}
	}
	return got
}

func TestServeGivesTheRowsOfOneRunThroughKills(t *testing.T) {
	t.Parallel()
	seed, _ := strconv.ParseUint(os.Getenv("RAPID_SEED"), 10, 64) // 0 if it is not set
	random := rand.New(rand.NewPCG(seed, 0))
	posts := drawPosts(t, random)
	want := runServer(t, posts, func() bool { return false }, random)
	for name, got := range runServer(t, posts, func() bool { return random.IntN(2) == 0 }, random) {
		if got != want[name] {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want[name])
		}
	}
}

func TestServeRefusesPostsOnAFullDisk(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	b := startCommand(t, exec.CommandContext(t.Context(), "bash", "-c",
		`ulimit -f 300; exec orbpipe serve --listen 0 --state "$0/state"`, folder))
	s := served{b, folder, "http" + b.await(b.out, "http")}
	s.must("PUT /streams/s", "ts,x")
	s.must("PUT /queries/q", "istream(select count(*) as n, min(length(x)) as size from s [rows 1000])")
	want, taken := "ts,n,size\n", 0
	for status := 0; status != http.StatusInternalServerError; {
		status, _ = s.ask("POST /streams/s", fmt.Sprintf("ts,x\n%d000,%s\n", taken+1, strings.Repeat("x", 10_000)))
		if status == http.StatusOK {
			taken++
			want += fmt.Sprintf("%d000,%[1]d,10000\n", taken)
		} else if status != http.StatusInternalServerError || taken == 0 {
			t.Fatalf("status %d after %d posts", status, taken)
		}
	}
	s.want("curl $U/streams/s", fmt.Sprintf(`"rows":%d,`, taken))
	b.await(b.log, "state.checkpoint")
	s.kill()

	s = serve(t, folder)
	s.must("POST /streams/s?wait", "ts,x\n999000,x\n")
	want += fmt.Sprintf("999000,%d,1\n", taken+1)
	if got := s.must("GET /queries/q/results?follow=false", ""); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	s.kill()
}
