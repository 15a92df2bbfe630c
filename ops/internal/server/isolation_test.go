package server

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"
)

// laborious compares each row with a hundred others at great length, and keeps none.
const laborious = "select a.x from s [rows 100] a, s [rows 100] b where lpad(a.x, 20000, 'a') = b.x || a.x"

func TestAQueryOverALimitFailsAlone(t *testing.T) {
	t.Parallel()
	state := func(s *Settings) { s.MaxState = 100 << 10 }
	long := func(s *Settings) { s.MaxState = 4 << 20 } // room for every row, but not for this text of each
	text := "x || '" + strings.Repeat("a", 5000) + "'"
	work := func(s *Settings) { s.MaxWork = 300 * time.Millisecond }
	for name, test := range map[string]struct {
		limit       func(*Settings)
		cql, reason string
	}{
		"window":     {state, "select * from s [range 1 day]", "holds too much"},
		"groups":     {state, "select x, count(*) from s group by x", "holds too much"},
		"join":       {state, "select * from s a, s b where a.x = b.x", "holds too much"},
		"strings":    {long, "select distinct " + text + " as y from s", "holds too much"},
		"shown":      {long, "select " + text + " as y, count(*) from s group by x", "holds too much"},
		"largest":    {long, "select x, length(max(" + text + ")) from s group by x", "holds too much"},
		"partitions": {long, "select * from s [partition by " + text + " rows 1]", "holds too much"},
		"waiting": {long, "select * from s [rows 999] a, s [rows 999] b, s [rows 999] c",
			"wait for the other side"},
		"joins":             {work, laborious, "--max-work"},
		"reports?every=1ms": {work, "rstream(select * from s [rows 1000])", "--max-work"},
		"behind":            {func(s *Settings) { s.MaxQueue = 1 << 20 }, laborious, "--max-queue"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, func(s *Settings, _ *Endpoint) { test.limit(s) })
			c.stream("s", "ts,x")
			c.query(name, test.cql)
			name, _, _ := strings.Cut(name, "?")
			posted := 0
			c.await(name, func(s queryStatus) bool {
				if posted == 0 || name == "behind" {
					c.post("s", numbers(posted, posted+3000))
					posted += 3000
				}
				return s.State != running
			})
			c.awaitFailure(name, test.reason)
			c.query("other", "s")
			c.want("POST /streams/s", numbers(posted, posted+10), 200, `"queries":1`)
			c.results("other", numbers(posted, posted+10))
			c.want("GET /metrics", "", 200, fmt.Sprintf("orbpipe_query_up{query=%q} 0", name))
		})
	}
}

func TestASlowQueryHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("slow", laborious)
	c.query("other", "s")
	const posts, size = 20, 600 // seconds of work, which a slow disk gives no time to finish
	for i := range posts {
		c.post("s", numbers(i*size, i*size+size))
	}
	c.results("other", numbers(0, posts*size))
	c.await("slow", func(s queryStatus) bool { return s.Queued > 0 && s.Plan[0].Figures["queue_load"] == 100 })
	c.want("DELETE /queries/slow", "", 204, "")
}

func TestAFailureEndsSubscriptionsAndAPutRestarts(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxState = 10 << 10 })
	const cql = "select * from s [range 1 day]"
	c.stream("s", "ts,x")
	c.query("q", cql)
	csv, jsonl := c.open("GET /queries/q/results", nil), c.open("GET /queries/q/results?format=jsonl", nil)
	c.post("s?wait", numbers(0, 1000))
	for last, body := range map[string]io.Reader{"\n#failed the query holds too much": csv.Body,
		"\n" + `{"#failed":"the query holds too much`: jsonl.Body} {
		if text, err := io.ReadAll(body); err == nil || !strings.Contains(string(text), last) {
			t.Errorf("the subscription ended with %v, and without %q", err, last)
		}
	}
	c.want("PUT /queries/q", cql, 200, `"state":"running"`)
}

func TestHugeTextsAreSetAside(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	doubled, repeated := "s", "y"
	for i := range 40 {
		doubled, repeated = "(select x || x as x from "+doubled+" t)", repeated+fmt.Sprintf(", y as y%d", i)
	}
	const long = " from (select lpad(x, 1000000, 'aaaaaaaaaaaaaaaa') as y from s) t"
	queries := map[string]string{"doubled": doubled, "repeated": "select " + repeated + long,
		"grouped": "select " + repeated + ", count(*)" + long + " group by y"}
	for name, cql := range queries {
		c.query(name, cql)
	}
	c.post("s", numbers(1, 2))
	for name := range queries {
		if s := c.await(name, func(s queryStatus) bool { return len(s.Notes) > 0 || s.State != running }); s.Rows > 0 ||
			!strings.Contains(strings.Join(s.Notes, ""), " MiB") {
			t.Errorf("%s: %d rows, %q, %q", name, s.Rows, s.Reason, s.Notes)
		}
	}
}

func TestASlowSubscriberIsCutOffWithAReason(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxBacklog = 1 << 20 })
	c.stream("s", "ts,x")
	c.query("q", "s")
	slow, quick := c.open("GET /queries/q/results", nil), c.open("GET /queries/q/results", nil)
	row := "1," + strings.Repeat("a", 200_000) + "\n"
	for header := len("ts,x\n"); c.status("q").CutOff == 0; header = 0 {
		c.post("s", "ts,x\n"+row)
		if _, err := io.CopyN(io.Discard, quick.Body, int64(header+len(row))); err != nil {
			t.Fatal(err)
		}
	}
	const reason = "was cut off, as it fell more than 1.0 MiB behind"
	if s := c.status("q"); s.State != running || s.Subscribers != 1 || !strings.Contains(s.Notes[0], reason) {
		t.Errorf("the query is left as %+v", s)
	}
	if text, err := io.ReadAll(slow.Body); err == nil || !strings.Contains(string(text), "a\n#failed the subscriber") {
		t.Errorf("the subscription ended with %v, and no reason", err)
	}
	c.want("GET /queries/q/results?from=0", "", 410, "not kept")
}

func TestQueriesComeAndGoWhileRowsFlow(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("steady", "s")
	stalled, writer := io.Pipe()
	var work, stalling sync.WaitGroup
	stalling.Go(func() { c.open("POST /streams/s", stalled) })
	const posts, size = 100, 7
	work.Go(func() {
		for i := range posts {
			c.post("s", numbers(i*size, i*size+size))
		}
	})
	for _, name := range []string{"a", "b"} {
		work.Go(func() {
			for range 5 {
				c.query(name, "istream(select count(*) from s [range 50 seconds])")
				c.want("DELETE /queries/"+name, "", 204, "")
			}
		})
	}
	work.Wait()
	c.results("steady", numbers(0, posts*size))
	_ = writer.Close()
	stalling.Wait()
}

func TestRowsThatHaveGoneCountTowardsNoLimit(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxState = 1 << 20 })
	c.stream("s", "ts,x")
	c.query("q", "istream(select length(max(a.x)) as n from s [rows 1] a, s [rows 1] b where a.x = b.x group by a.x "+
		"having min(a.ts) = 99)")
	for i := range 100 {
		c.post("s", fmt.Sprintf("ts,x\n%d,%s%[1]d\n", i, strings.Repeat("a", 50_000)))
	}
	c.results("q", "ts,n\n99,50002\n")
}
