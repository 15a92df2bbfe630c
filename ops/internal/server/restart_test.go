package server

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"orbpipe/ops/internal/io/checkpoint"
	"orbpipe/pipe"
)

const total = "istream(select sum(x) as total from s [rows 100000])"

// stored stops the server and opens its checkpoint file.
func (c client) stored(use func(file *checkpoint.File, keys []string)) {
	c.t.Helper()
	c.stop()
	file, err := checkpoint.Open(c.state + ".checkpoint")
	if err != nil {
		c.t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	keys, err := file.Keys("")
	if err != nil {
		c.t.Fatal(err)
	}
	use(file, keys)
}

func TestARestartKeepsOrderCountsAndResults(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.post("s", numbers(1, 5))
	c.query("q", total)
	c.post("s", "ts,x\n1000,1\n999,5\n")
	c = c.restart()
	c.want("POST /streams/s", "ts,x\n998,7\n2000,2\n", 200, `{"rows":2,"late":1,"queries":1}`)
	c.results("q", "ts,total\n1000,1\n2000,3\n")
	c.await("q", func(s queryStatus) bool { return s.SetAside == 2 && len(s.Notes) == 2 })
	c.want("GET /streams/s", "", 200, `"rows":8,"latest":"2000"`)
}

func TestTimeRunsOnAfterARestart(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", "dstream(select * from s [range 0.5 seconds])")
	c.post("s", numbers(1, 2))
	c.restart().results("q", "ts,x\n1.5,1\n")
}

func TestRowsWaitForTheOtherStreamOverARestart(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("a", "ts,x")
	c.stream("b", "ts,x")
	c.query("q", "istream(select a.x from a [now], b [now] where a.x = b.x)")
	c.post("a?wait", numbers(0, 9000))
	c.post("a?wait", numbers(9000, 9010))
	c = c.restart()
	c.post("b", "ts,x\n5,5\n3000,3000\n")
	c = c.restart()
	c.post("b", "ts,x\n8000,8000\n9005,9005\n#time 9100\n")
	c.results("q", "ts,x\n5,5\n3000,3000\n8000,8000\n9005,9005\n")
}

func TestOnlyTheLatestResultsAndUnreadPostsAreStored(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", "s")
	row := "1," + strings.Repeat("a", 300_000) + "\n"
	for range 10 {
		c.post("s?wait", "ts,x\n"+row)
	}
	c = c.restart()
	c.want("GET /queries/q/results?from=5", "", 410, "from can be 6 to 10")
	c.want("GET /queries/q/results?from=9&limit=1", "", 200, row)
	c.post("s?wait", numbers(2, 3))
	c.stored(func(_ *checkpoint.File, keys []string) {
		if all := strings.Join(keys, " "); strings.Count(all, "/rows/") != 5 || strings.Count(all, "/post/") > 1 {
			t.Errorf("the file has %s", all)
		}
	})
}

func TestReplacingOrRemovingDropsTheCheckpoint(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", total)
	c.post("s?wait", "ts,x\n1000,1\n")
	c.want("PUT /queries/q", "s", 200, `"rows":0`)
	c.post("s?wait", "ts,x\n2000,2\n")
	c.want("PUT /queries/q", total, 200, `"rows":0`)
	c = c.restart()
	c.post("s?id=1", "ts,x\n3000,4\n")
	c.results("q", "ts,total\n3000,4\n")
	c.want("DELETE /queries/q", "", 204, "")
	c.want("DELETE /streams/s", "", 204, "")
	c.stored(func(_ *checkpoint.File, keys []string) {
		if len(keys) != 1 {
			t.Errorf("the file still has %v", keys)
		}
	})
}

func TestAFailedQueryGoesOnOnceItsLimitIsRaised(t *testing.T) {
	t.Parallel()
	small := func(s *Settings, _ *Endpoint) { s.MaxState = 10 << 10 }
	c := start(t, small)
	c.stream("s", "ts,x")
	c.query("q", total)
	c.post("s?wait", "ts,x\n1000,1\n")
	c.post("s", "ts,x\n"+strings.Repeat("2000,1\n", 1000))
	c.awaitFailure("q", "holds too much")
	c = c.restart(small)
	c.awaitFailure("q", "holds too much")
	c.want("POST /streams/s", "ts,x\n3000,1\n", 200, `"queries":0`)
	c = c.restart()
	c.results("q", "ts,total\n1000,1\n2000,1001\n3000,1002\n")

	c = c.restart(small)
	c.post("s", "ts,x\n4000,1\n")
	c.awaitFailure("q", "holds too much")
	c.restart().results("q", "ts,total\n1000,1\n2000,1001\n3000,1002\n4000,1003\n")
}

func TestAQueryThatHasMissedPostsStaysFailed(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxState, s.MaxQueue = 10<<10, 100<<10 })
	c.stream("s", "ts,x")
	c.query("q", total)
	for i := range 5 {
		c.post("s?wait", numbers(1000*i, 1000*i+1000))
	}
	c = c.restart()
	c.awaitFailure("q", "holds too much")
	c.want("PUT /queries/q", total, 200, `"state":"running"`)
	c = c.restart()
	c.post("s", "ts,x\n9000,1\n")
	c.results("q", "ts,total\n9000,1\n")
}

func TestADamagedCheckpointFailsOnlyItsQuery(t *testing.T) {
	t.Parallel()
	for _, part := range []string{"/snapshot", "/head", "/progress", "/rows/"} {
		c := start(t)
		c.stream("s", "ts,x")
		c.query("q", total)
		c.post("s", numbers(0, 10))
		c.stored(func(file *checkpoint.File, keys []string) {
			for _, key := range keys {
				if strings.Contains(key, part) && file.Apply([]pipe.Change{{Key: key, Value: []byte{1, 99}}}) != nil {
					t.Fatal("cannot change", key)
				}
			}
		})
		c = c.restart()
		c.awaitFailure("q", "damaged")
		c.want("PUT /queries/q", total, 200, `"state":"running"`)
	}
}

func TestAStateFileAloneStartsItsQueriesEmpty(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", total)
	c.post("s", numbers(5, 10))
	c.stop()
	if err := os.Remove(c.state + ".checkpoint"); err != nil {
		t.Fatal(err)
	}
	c = c.restart()
	c.post("s", numbers(1, 2))
	c.restart().results("q", "ts,total\n1,1\n")
}

func TestAPostWithAnIDCountsOnce(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", "s")
	c.want("POST /streams/s?id", numbers(1, 2), 400, "id must have")
	c.want("POST /streams/s?id=a", "ts,y\n1,1\n", 400, "no column")
	c.want("POST /streams/s?id=a", numbers(1, 2), 200, `"rows":1`)
	c.want("POST /streams/s?id=a", numbers(1, 2), 200, `{"rows":0,"late":0,"queries":0,"duplicate":true}`)
	c = c.restart()
	c.want("POST /streams/s?id=a", numbers(1, 2), 200, `"duplicate":true`)
	c.post("s?id=b", numbers(2, 3))
	c.results("q", numbers(1, 3))
}

func TestATimeFarAheadIsRefusedAndMovesNoClock(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "time,x")
	c.query("q", total)
	const stray, first, second = "2093-01-01T00:00:00Z,1\n", "2023-01-01T00:00:00Z,1\n", "2023-06-01T00:00:00Z,1\n"
	const reason = "2093-01-01T00:00:00.000Z is more than 366 days after the stream's latest time, 2023-01-01"
	c.want("POST /streams/s", "time,x\n"+stray+first, 400, "post:2: "+reason)
	c.post("s", "time,x\n"+first)
	c = c.restart()
	c.want("POST /streams/s", "time,x\n"+first+stray, 400, "post:3: "+reason)
	c.want("POST /streams/s", "time,x\n#time 2093-01-01T00:00:00Z\n", 400, reason)
	c.want("POST /streams/s", "time,x\n"+second+"2024-05-01T00:00:00Z,1\n", 200, `"rows":2,"late":0`)
	c = c.restart(func(s *Settings, _ *Endpoint) { s.MaxGap = 100 * 366 * 24 * time.Hour })
	c.post("s", "time,x\n"+stray)
	c.want("GET /queries/q/results?from=3&limit=1", "", 200, "2093-01-01T00:00:00.000Z,4\n")
}

// BenchmarkPost measures one-row posts to a query that holds a window, from one client and from many.
func BenchmarkPost(b *testing.B) {
	for _, held := range []int{0, 1_000_000} {
		c := start(b, func(s *Settings, _ *Endpoint) { s.MaxState, s.SampleEvery = 1<<30, time.Second })
		c.stream("s", "ts,x")
		c.query("q", "istream(select count(*) as n from s [range 1000 days])")
		for first := -held; first < 0; first += 50_000 {
			c.post("s?wait", numbers(first, first+50_000))
		}
		web := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
		for _, clients := range []int{1, 32} {
			b.Run(fmt.Sprintf("held=%d/clients=%d", held, clients), func(b *testing.B) {
				var sent atomic.Int64
				done := make(chan error)
				for range clients {
					go func() {
						var err error
						for err == nil && sent.Add(1) <= int64(b.N) {
							err = postOnce(&web, c.url+"/streams/s")
						}
						done <- err
					}()
				}
				for range clients {
					if err := <-done; err != nil {
						b.Error(err)
					}
				}
			})
		}
		web.CloseIdleConnections()
		c.stop()
	}
}

func postOnce(web *http.Client, url string) error {
	response, err := web.Post(url, "text/csv", strings.NewReader("ts,x\n1,1\n"))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if text, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s %w", response.Status, text, err)
	}
	return nil
}
