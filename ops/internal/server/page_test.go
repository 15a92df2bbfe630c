package server

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

type step = chromedp.Action[chromedp.Void]

// openBrowser starts one that trusts a certificate.
func openBrowser(t *testing.T, trusted *x509.Certificate) context.Context {
	t.Helper()
	key := sha256.Sum256(trusted.RawSubjectPublicKeyInfo)
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
		t.Cleanup(cancel)
		ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
			chromedp.DisableGPU, chromedp.WindowSize(1360, 900), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])),
			// Nothing but the test's server can be reached.
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
		t.Cleanup(cancel)
		ctx, cancel = chromedp.NewContext(ctx)
		t.Cleanup(cancel)
		return ctx
	}
	t.Skip("the page is tested in Chromium, which is not installed")
	return nil
}

// click finds and clicks in one go, since a refresh may move the node.
func click(selector string) step {
	return until(fmt.Sprintf("((node) => node?.checkVisibility() && !node.click())(document.querySelector(%q))", selector))
}

func fill(selector, text string) step { return chromedp.SetValue(chromedp.CSS(selector), text) }

// until waits for an expression to be true.
func until(condition string) step {
	script := `new Promise((done, fail) => {
		const poll = setInterval(() => (` + condition + `) && (clearInterval(poll), done(true)), 20);
		setTimeout(() => fail(new Error(document.body.innerText)), 30000);
	})`
	return func(ctx context.Context, target *chromedp.Target) (void chromedp.Void, err error) {
		if _, err = chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise)(ctx, target); err != nil {
			err = fmt.Errorf("%s: %w", condition, err)
		}
		return void, err
	}
}

func shows(selector, text string) step {
	return until(fmt.Sprintf("[...document.querySelectorAll(%q)].some((node) => node.checkVisibility() && "+
		"node.textContent.includes(%q))", selector, text))
}

// screenshot saves a picture in the folder $SCREENSHOTS, if that is set.
func screenshot(name string) step {
	return func(ctx context.Context, target *chromedp.Target) (void chromedp.Void, err error) {
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			var picture []byte
			if picture, err = chromedp.CaptureScreenshot()(ctx, target); err == nil {
				err = os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o666)
			}
		}
		return void, err
	}
}

// answers makes confirm give an answer, and show its question as the page's title.
func answers(yes bool) step {
	return until(fmt.Sprintf("window.confirm = (question) => { document.title = question; return %v }", yes))
}

func editorHolds(text string) step {
	return until(fmt.Sprintf("document.querySelector('#cql').value === %q", text))
}

// visit is a browser on the page of a server.
type visit struct {
	client
	browser context.Context
}

func (v visit) do(steps ...step) {
	v.t.Helper()
	if err := chromedp.Do(v.browser, steps...); err != nil {
		v.t.Fatal(err)
	}
}

// upload posts a file to the first stream.
func (v visit) upload(text string) step {
	path := filepath.Join(v.t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		v.t.Fatal(err)
	}
	return chromedp.SetUploadFiles(chromedp.CSS("#streams input"), []string{path})
}

// One browser serves all the parts, since starting it is slow. All but the tabs go over TLS, with a token.
func TestThePageInABrowser(t *testing.T) {
	const token = "a-token-for-this-test"
	issuer := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	issuer.Close()
	v := visit{browser: openBrowser(t, issuer.Certificate()), client: start(t, func(_ *Settings, endpoint *Endpoint) {
		endpoint.Token, endpoint.TLS = token, &tls.Config{Certificates: issuer.TLS.Certificates}
	})}
	v.web = issuer.Client()
	v.do(chromedp.Navigate(v.url), until(`location.protocol === "https:"`), shows("#login", "needs its token"),
		fill("#token", "wrong"), click("#login button"), shows("#login-error", "wrong"),
		fill("#token", token), click("#login button"), shows("#app", "Streams"))
	v.postsAndWindows()
	v.draftsAndOtherClients()
	v.loadAndMarkup()
	v.stop()
	v.do(shows("#connection", "does not answer"), shows("#queries", "unknown"),
		until(`!document.body.innerText.includes("running")`), screenshot("down"))
	visit{start(t, func(s *Settings, _ *Endpoint) { s.MaxState = 256 << 10 }), v.browser}.manyTabs()
}

const perMinute = "istream(select station, count(*) as detections, min(range) as nearest\n" +
	"        from radar [range 60 seconds slide 60 seconds] where elevation > 5 group by station)"

func (v visit) postsAndWindows() {
	survey, err := os.ReadFile("../../../testdata/examples/survey.csv")
	if err != nil {
		v.t.Fatal(err)
	}
	v.do(fill("#stream-name", "radar"),
		fill("#stream-columns", "time,tracklet_id,station,range,azimuth,elevation,range_rate"),
		click("#register"), shows("#streams", "time, tracklet_id"),
		v.upload(string(survey)), shows("#stream-message.error", "No running query reads radar"),
		fill("#cql", "\n\nselect rnage from radar"), click("#run"),
		shows("#query-error", "line 3:"), shows("#query-error", "select rnage from radar\n         ^"), screenshot("refused"),
		fill("#cql", perMinute), click("#run"), shows("#results th", "nearest"), shows("#plan .name", "window"),
		v.upload(string(survey)), shows("#stream-message", "Posted"),
		shows("#results td", "SOUTH"), shows("#plan .lag", " s"), shows("#plan .queue", "%"), screenshot("results"))

	// The advice can be followed. The file spans days, so only the control can close its last window.
	const days = "time,station,range,elevation\n\n\n03/04/2023 10:00:01,A,900,9\n05/04/2023 10:00:01,LAST,900,9\n"
	v.do(v.upload(days), shows("#stream-message.error", "rows.csv:4:"), shows("#stream-message", "?time-format=dmy"),
		screenshot("advice"), fill("#reading", "?time-format=dmy"), v.upload(days),
		shows("#stream-message", "advance the time"), shows("#results td", "2023-04-03"),
		until(`!document.querySelector("#results").innerText.includes("LAST")`),
		click("#streams .advance button"), shows("#results td", "LAST"))
}

func (v visit) draftsAndOtherClients() {
	const draft, theirs = "select azimuth from radar", "select range as theirs from radar"
	v.do(click("#new-query"), fill("#cql", draft), click("#queries button"), editorHolds(perMinute),
		shows("#new-query", "Draft"), click("#new-query"), editorHolds(draft),
		fill("#query-name", "Q1"), answers(false), click("#run"), until(`document.title.includes("named q1")`),
		click("#discard"), click("#queries button"), shows("#results td", "LAST"))
	v.want("PUT /queries/q1", theirs, 200, "")
	v.do(editorHolds(theirs), shows("#results th", "theirs"), shows("#query-error", "Another client"),
		fill("#cql", draft))
	v.want("PUT /queries/q1", perMinute, 200, "")
	v.do(shows("#source", perMinute), shows("#results th", "nearest"), editorHolds(draft), screenshot("replaced"),
		answers(true), click("#run"), shows("#results th", "azimuth"), until(`document.title.includes("detections")`))
}

func (v visit) loadAndMarkup() {
	const markup = "<img src=x onerror=alert(1)>"
	v.stream("s", "ts,x")
	v.query("slow", laborious)
	for i := range 12 { // minutes of work, so that the queue is still full whenever the page looks
		v.post("s", numbers(10_000*i, 10_000*(i+1)))
	}
	v.do(shows("#queries", "slow"), click("#queries li:last-child button"), shows("#plan .queue", "queue 100 %"),
		screenshot("slow"))
	v.want("DELETE /queries/slow", "", 204, "")

	// Columns, cells, queries and errors all stay text.
	v.stream("words", "ts,"+markup)
	v.do(shows("#summary", "removed"), click("#new-query"),
		fill("#cql", "select * from words where '"+markup+"' <> 'a'"), click("#run"), shows("#results th", markup))
	v.post("words", "ts,"+markup+"\n1,\"a,\"\"b\"\"\n"+markup+"\"\n")
	v.do(shows("#results td", "a,\"b\"\n"+markup), shows("#plan .words", markup[:12]), shows("#streams", markup),
		fill("#cql", markup), click("#run"), shows("#query-error", markup),
		until(`!document.querySelector("#app img") && `+
			`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`),
		click("#remove"), until(`document.querySelectorAll("#queries li").length === 1`))
}

// Without TLS, a browser has six connections to a server for all its tabs. Tabs are slow to open, so five subscriptions
// stand in for them. The page must then work without keeping the sixth.
func (v visit) manyTabs() {
	v.stream("s", "ts,x")
	v.query("all", "select * from s")
	v.post("s", numbers(0, 300))
	v.do(chromedp.Navigate(v.url), shows("#results td", "299"))
	v.do(until(`window.held = [1, 2, 3, 4, 5].map((n) => fetch("queries/all/results?limit=" + 1000 * n))`))
	v.await("all", func(s queryStatus) bool { return s.Subscribers >= 5 })
	v.post("s", numbers(300, 302))
	v.do(shows("#results tbody tr:first-child", "301"), shows("#results tbody tr:last-child", "102"),
		shows("#summary", "302 rows"))

	// A query that has failed still shows its rows.
	v.query("held", "istream(select count(distinct x) from s)")
	v.post("s", numbers(302, 305))
	v.await("held", func(s queryStatus) bool { return s.Rows > 0 })
	v.post("s", numbers(305, 8000))
	v.awaitFailure("held", "too much")
	v.do(shows("#queries", "held"), click("#queries li:last-child button"), shows("#failure", "too much"),
		shows("#results th", "count"), until(`document.querySelector("#results td")`))
}
