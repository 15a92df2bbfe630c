package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFaultyQueryIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.stream("dated", "time,x")
	c.query("q", "select x from s")
	for cql, message := range map[string]string{
		"select y from s": "nearest: x, ts\n  select y from s\n         ^\n",
		"select x from t": "there is no stream or relation \"t\"",
		"select x from":   "^",
		"":                "^",
		"s union dated":   "cannot be compared",
		"select '\xff' f": "UTF-8",
		"select processing sink('out.csv') * from s":         "only iod and od",
		"select processing iod('in.csv') * from s":           "names no file",
		"select processing iod('--eop=in.csv') * from s":     "names no file",
		"select processing od(residuals='out.csv') * from s": "names no file",
		"select processing iod(stations='in.csv') * from s":  "names no file",
		"select processing iod * from s":                     "without --stations",
		strings.Repeat("(", 500) + "s":                       "nested too deeply",
		"s" + strings.Repeat(" union s", 200):                "limit of 128 operators",
	} {
		c.want("PUT /queries/q", cql, 400, message)
	}
	c.want("PUT /queries/q", strings.Repeat(" ", 20_000), 413, "16 KiB")
	c.want("PUT /queries/q?every=1s", "s", 400, "needs a query with rstream")
	c.want("PUT /queries/%3Cb%3E", "s", 400, "name")
	c.post("s", numbers(1, 2))
	c.results("q", numbers(1, 2))
}

func packed(t *testing.T, text string) string {
	t.Helper()
	var buffer bytes.Buffer
	packer := gzip.NewWriter(&buffer)
	if _, err := io.WriteString(packer, text); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func TestAPostIsTakenWholeOrRefusedWhole(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxPost = 64 << 10 })
	c.stream("s", "ts,x")
	c.query("q", "s")
	for post, message := range map[string]string{
		numbers(0, 5000) + "1,2,3\n":     "post:5002: ",
		numbers(0, 5000) + "soon,2\n":    "post:5002: column ts",
		"ts,x\n1,1\n,2\n":                "post:3: column ts",
		"ts,x\n1,1\n#failed disk full\n": "disk full",
		"ts,y\n1,1\n":                    `no column "y"`,
		"ts,x1,12,2":                     "--data-binary",
		"x\n1\n":                         "timestamp",
		"time,x\n2024-01-01T00:00:00Z,1": "not of the same kind",
		"{\"ts\":1}\n{\"ts\":":           "post:2",
		"":                               "empty",
	} {
		c.want("POST /streams/s", post, 400, message)
	}
	c.want("POST /streams/s", numbers(0, 10_000), 413, "--max-post")
	c.want("POST /streams/s", packed(t, "ts,x\n"+strings.Repeat("1,1\n", 100_000)), 413, "--max-post")
	unmeasured := io.MultiReader(strings.NewReader(numbers(0, 10_000)))
	if c.open("POST /streams/s", unmeasured).StatusCode != 413 {
		t.Error("a post of unknown length went over the limit")
	}
	c.want("POST /streams/s", numbers(0, 1), 400, "not in a form", "Content-Type", "multipart/form-data; boundary=b")
	c.want("POST /streams/t", numbers(0, 1), 404, "no stream")
	c.want("POST /streams/s?wiat", numbers(0, 1), 400, "choose from")

	c.post("s", "\ufeffx;ts\r\n1,5;1\r\n")
	c.post("S", `{"ts":2}`)
	c.post("s?column=x=Other", packed(t, "ts,Other\n3,c\n"))
	c.want("POST /streams/s", "ts,x\n0,d\n", 200, `{"rows":1,"late":1,"queries":1}`)
	c.results("q", "ts,x\n1,1.5\n2,\n3,c\n0,d\n")
	c.want("GET /streams", "", 200, `"rows":4,"latest":"3"`)
}

func TestAStreamWithItsOwnTimestampOrSigns(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s?time=seen", "seen,x\n5,1\n")
	c.query("q", "istream(select count(*) as n from s [range 10 seconds])")
	c.post("s", "seen,x\n1,1\n2,1\n")
	c.results("q", "seen,n\n1,1\n2,2\n")
	c.stream("r", "op,op_time,x\n+,1,a\n")
	c.query("gone", "dstream(r)")
	c.post("r", "op,op_time,x\n+,1,a\n-,2,a\n")
	c.results("gone", "ts,x\n2,a\n")
}

func TestRegistering(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.MaxQueries = 1 })
	c.want("PUT /streams/s", "x,y", 400, "needs a timestamp")
	c.want("PUT /streams/a-b", "ts", 400, "name")
	c.stream("s", "ts,x")
	c.query("q", "s")
	c.post("s", numbers(0, 1))
	c.results("q", numbers(0, 1))
	c.want("PUT /streams/s", "ts,x", 200, `"rows":1`)
	c.want("PUT /queries/q", "s\n", 200, `"rows":1`)
	c.want("PUT /streams/s", "ts,y", 409, "remove them first: q")
	c.want("DELETE /streams/s", "", 409, "remove them first: q")
	c.want("PUT /queries/second", "s", 409, "--max-queries")

	subscription := c.open("GET /queries/q/results", nil)
	c.want("PUT /queries/q", "select x + 1 as y from s", 200, `"rows":0`)
	if _, err := io.ReadAll(subscription.Body); err != nil ||
		subscription.Trailer.Get(endTrailer) != "the query was replaced" {
		t.Errorf("the subscription ended with %v, %v", err, subscription.Trailer)
	}
	c.want("DELETE /queries/q", "", 204, "")
	c.want("DELETE /queries/q", "", 404, "")
	c.want("PUT /streams/s", "ts,y", 200, `["ts","y"]`)
	c.want("DELETE /streams/s", "", 204, "")
	c.want("GET /streams", "", 200, "[]")
}

func TestAChangeThatCannotBeStoredIsNotMade(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "gone")
	c := start(t, func(s *Settings, _ *Endpoint) { s.State = filepath.Join(folder, "state") })
	c.stream("s", "ts,x")
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	c.want("PUT /queries/q", "s", 500, "nothing was changed, as the state file cannot be written;")
	c.want("GET /queries", "", 200, "[]")
}

func TestResultsComeAtOnce(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	c.query("q", "istream(select sum(x) as total from s [rows 2])")
	csv := bufio.NewScanner(c.open("GET /queries/q/results", nil).Body)
	jsonl := bufio.NewScanner(c.open("GET /queries/q/results?format=jsonl", nil).Body)
	wantLines(t, csv, "ts,total")
	c.post("s", numbers(1, 3))
	wantLines(t, csv, "1,1", "2,3")
	wantLines(t, jsonl, `{"ts":1,"total":1}`, `{"ts":2,"total":3}`)
	c.want("GET /queries/q/results?from=1&follow=false", "", 200, "ts,total\n2,3\n")
	c.want("GET /queries/q/results?from=3", "", 410, "0 to 2")

	c.post("s", numbers(0, 1))
	if status := c.await("q", func(s queryStatus) bool { return len(s.Notes) > 0 }); status.SetAside != 1 ||
		!strings.Contains(status.Notes[0], "post:2: column ts: 0 is out of order") {
		t.Errorf("a late row left %+v", status)
	}
	c.await("q", func(s queryStatus) bool { return s.Plan[2].Figures["state_size"] == 2 })
	c.want("GET /metrics", "", 200, `orbpipe_state_size{query="q",operator="window"} 2`+"\n")

	c.post("s", numbers(3, 4))
	c.stop()
	wantLines(t, csv, "3,5")
	if csv.Scan() || csv.Err() != nil {
		t.Errorf("after a clean stop came %q, %v", csv.Text(), csv.Err())
	}
}

func TestTimePassesOnQuietStreams(t *testing.T) {
	t.Parallel()
	c := start(t, func(s *Settings, _ *Endpoint) { s.Patience = 0 })
	c.stream("a", "ts,x")
	c.stream("silent", "ts,x")
	c.query("expiry", "dstream(select * from a [range 0.01 seconds])")
	c.query("both", "silent union a")
	c.post("a", numbers(1, 2))
	c.results("expiry", "ts,x\n1.01,1\n")
	c.results("both", numbers(1, 2))
}

func TestAJoinWaitsForBothStreams(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("a", "ts,x")
	c.stream("b", "ts,x")
	c.query("q", "istream(select a.x from a [now], b [now] where a.x = b.x)")
	c.post("a?wait", numbers(0, 100))
	c.post("b", "ts,x\n5,5\n6,0\n50,50\n#time 60\n")
	c.results("q", "ts,x\n5,5\n50,50\n")
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.want("PUT /streams/s", "ts,x", 403, "other sites", "Origin", "https://elsewhere.example")
	c.want("POST /streams/s", "ts,x", 403, "other sites", "Sec-Fetch-Site", "cross-site")
	c.want("GET /queries", "", 403, "other sites", "Sec-Fetch-Site", "same-site")
	c.want("GET /queries", "", 403, "localhost", "Host", "localhost.elsewhere.example:80")
	c.want("GET /streams", "", 200, "[]", "Host", "localhost:80", "Sec-Fetch-Site", "same-origin")
	policy := c.open("GET /", nil).Header.Get("Content-Security-Policy")
	if !strings.Contains(policy, "frame-ancestors 'none'") {
		t.Errorf("the page may be framed: %q", policy)
	}
}

func TestEncodings(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.stream("s", "ts,x")
	const cql, rows = "select x from s\nwhere x = 'K\xf6ln'", "ts,x\n1,K\xf6ln\n2,Bonn\n"
	c.want("PUT /queries/q", cql, http.StatusBadRequest, "line 2: the byte 0xF6 is not UTF-8")
	c.want("PUT /queries/q?encoding=latin", cql, http.StatusBadRequest, `?encoding: "latin" is not known`)
	c.want("PUT /queries/q?encoding=windows-1252", cql, http.StatusCreated, "Köln")
	c.query("marked", "\ufeffselect x from s")
	c.want("POST /streams/s", rows, http.StatusBadRequest, "as in ?encoding=windows-1252")
	c.want("POST /streams/s?encoding=windows-1252", rows, http.StatusOK, `"rows":2`)
	c.results("q", "ts,x\n1,Köln\n")
}
