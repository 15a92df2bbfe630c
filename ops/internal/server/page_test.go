package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

type step = chromedp.Action[chromedp.Void]

func openBrowser(t *testing.T) context.Context {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		t.Cleanup(cancel)
		ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
			chromedp.DisableGPU, chromedp.WindowSize(1360, 900), chromedp.Flag("no-proxy-server", true),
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

func click(selector string) step { return chromedp.Click(chromedp.CSS(selector)) }

func fill(selector, text string) step { return chromedp.SetValue(chromedp.CSS(selector), text) }

// until waits for an expression to be true.
func until(condition string) step {
	script := `new Promise((done, fail) => {
		setInterval(() => (` + condition + `) && done(true), 20);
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

func TestThePageInABrowser(t *testing.T) {
	const token, markup = "a-token-for-this-test", "<img src=x onerror=alert(1)>"
	c := start(t, func(_ *Settings, endpoint *Endpoint) { endpoint.Token = token })
	browser := openBrowser(t)
	do := func(steps ...step) {
		t.Helper()
		if err := chromedp.Do(browser, steps...); err != nil {
			t.Fatal(err)
		}
	}
	pass, err := filepath.Abs("../../../testdata/examples/survey.csv")
	if err != nil {
		t.Fatal(err)
	}
	do(chromedp.Navigate(c.url), shows("#login", "needs its token"),
		fill("#token", "wrong"), click("#login button"), shows("#login-error", "wrong"),
		fill("#token", token), click("#login button"), shows("#app", "Streams"),
		fill("#stream-name", "radar"),
		fill("#stream-columns", "time,tracklet_id,station,range,azimuth,elevation,range_rate"),
		click("#register"), shows("#streams", "time, tracklet_id"),
		chromedp.SendKeys(chromedp.CSS("#cql"), "select rnage from radar"), click("#run"),
		shows("#query-error", "select rnage from radar\n         ^"), screenshot("refused"),
		fill("#cql", "istream(select station, count(*) as detections, min(range) as nearest\n"+
			"        from radar [range 60 seconds] where elevation > 5 group by station)"),
		click("#run"), shows("#results th", "nearest"), shows("#plan .name", "window"),
		chromedp.SetUploadFiles(chromedp.CSS("#streams input"), []string{pass}), shows("#stream-message", "Posted"),
		shows("#results td", "SOUTH"), shows("#plan .lag", " s"), shows("#plan .queue", "%"), screenshot("results"))

	c.stream("s", "ts,x")
	c.query("slow", laborious)
	for i := range 10 {
		c.post("s", numbers(100*i, 100*i+100))
	}
	do(shows("#queries", "slow"), click("#queries li:last-child button"), shows("#plan .queue", "queue 100 %"),
		screenshot("slow"))
	c.want("DELETE /queries/slow", "", 204, "")

	// Columns, cells, queries and errors all stay text.
	c.stream("words", "ts,"+markup)
	do(click("#new-query"), fill("#cql", "select * from words where '"+markup+"' <> 'a'"), click("#run"),
		shows("#results th", markup))
	c.post("words", "ts,"+markup+"\n1,\"a,\"\"b\"\"\n"+markup+"\"\n")
	do(shows("#results td", "a,\"b\"\n"+markup), shows("#plan .words", markup[:12]), shows("#streams", markup),
		fill("#cql", markup), click("#run"), shows("#query-error", markup),
		until(`!document.querySelector("#app img") && `+
			`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`),
		until("window.confirm = () => true"), click("#remove"),
		until(`document.querySelectorAll("#queries li").length === 1`))
	c.stop()
	do(shows("#connection", "does not answer"))
}
