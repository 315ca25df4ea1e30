package report_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/ci-analyser/ci-analyser/analyser/overview"
	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/installed"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

// inspect runs in the page, and returns a sentence for each fault in its layout.
const inspect = `(() => {
	const faults = [];
	const luminance = colour => {
		const [r, g, b] = colour.match(/[\d.]+/g).map(v => v / 255).map(v => v <= 0.03928 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b;
	};
	const page = luminance(getComputedStyle(document.body).backgroundColor);
	if ((page < 0.1) !== matchMedia("(prefers-color-scheme: dark)").matches) faults.push("the scheme is not followed");
	for (const e of document.querySelectorAll("p, a, dt, span, cite, svg text")) {
		const style = getComputedStyle(e), ink = luminance(style.color);
		const ground = style.backgroundColor === "rgba(0, 0, 0, 0)" ? page : luminance(style.backgroundColor);
		if ((Math.max(ink, ground) + 0.05) / (Math.min(ink, ground) + 0.05) < 4.5) faults.push("too faint: " + e.textContent);
	}
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
	const answer = document.querySelector("header").getBoundingClientRect();
	if (answer.bottom > innerHeight) faults.push("the answer is not on the first screen");
	const jobs = [...document.querySelectorAll("th")].find(heading => heading.textContent === "Job");
	if (jobs && jobs.getBoundingClientRect().right > innerWidth) faults.push("the jobs' names are out of sight");
	for (const grid of document.querySelectorAll(".grid")) {
		if (grid.parentElement.scrollWidth > grid.parentElement.clientWidth) faults.push("the month does not fit");
		const columns = [...grid.querySelectorAll(".row:nth-child(2) a")].map(cell => cell.getBoundingClientRect().left);
		for (const row of grid.querySelectorAll(".days:not(.dates)")) [...row.children].forEach((cell, day) => {
			const box = cell.getBoundingClientRect();
			if (box.left !== columns[day] || box.width < 9) faults.push("out of line, or too narrow: " + cell.title);
			if (cell.matches(".bad, .caution") && !(cell.href && cell.textContent.trim())) faults.push("no link or letter: " + cell.title);
		});
		[...grid.querySelectorAll(".dates span")].forEach((date, week) => {
			if (Math.abs(date.getBoundingClientRect().left - columns[7 * week]) > 2) faults.push("not above its day: " + date.textContent);
		});
	}
	for (const text of document.querySelectorAll("svg text")) {
		const box = text.getBBox(), view = text.ownerSVGElement.viewBox.baseVal;
		if (box.x < 0 || box.x + box.width > view.width || box.y + box.height > view.height) faults.push("cut off: " + text.textContent);
	}
	for (const box of document.querySelectorAll("svg .box")) if (!box.querySelector("text")) faults.push("a box has only its colour");
	if (window.broken || document.querySelector("script, img")) faults.push("log text became markup");
	return faults;
})()`

// screens are a desktop's, in the light scheme, and a phone's, in the dark one.
var screens = []struct {
	name, scheme  string
	width, height int64
}{{"desktop", "light", 960, 800}, {"phone", "dark", 375, 667}}

// With SCREENSHOTS set to a folder, this leaves a picture of each page there.
func TestThePagesInABrowser(t *testing.T) {
	t.Parallel()
	browser, requests := startBrowser(t)
	withMarkup := rig.Tell(t, fx.Guilty.Tell)
	withMarkup.Failure.Lines[0].Context = []string{`</pre><img src=x onerror="broken=1"><script>broken=1</script>`}
	team, now := teamsMonth(t)
	for name, tc := range map[string]struct {
		document report.Document
		// selector matches the page's pictures, of which there are that many.
		selector string
		pictures int
	}{
		"guilty":    {report.Analysis(withMarkup), "svg", 2},
		"innocent":  {report.Analysis(rig.Tell(t, fx.Innocent.Tell)), "svg", 2},
		"digest":    {report.Digest(overview.Sweep(t.Context(), team, now)), "table", 1},
		"incidents": {report.Handover(overview.Incidents(t.Context(), team, 30, nil, now)), ".days:not(.dates)", 5},
	} {
		content := page(t, tc.document)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }))
		defer server.Close()
		for _, screen := range screens {
			requests.Store(0)
			_, schemeErr := chromedp.Call(browser, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}})
			loadErr := chromedp.Do(browser, chromedp.EmulateViewport(screen.width, screen.height), chromedp.Navigate(server.URL))
			faults, inspectErr := chromedp.Run(browser, chromedp.Evaluate[[]string](inspect))
			pictures, countErr := chromedp.Run(browser, chromedp.Evaluate[int](fmt.Sprintf("document.querySelectorAll(%q).length", tc.selector)))
			if err := errors.Join(schemeErr, loadErr, inspectErr, countErr); err != nil {
				t.Fatal(err)
			}
			if len(faults) > 0 || requests.Load() != 1 || pictures != tc.pictures {
				t.Errorf("%s on a %s: %d requests, %d pictures, and %q", name, screen.name, requests.Load(), pictures, faults)
			}
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				saveScreenshot(browser, t, filepath.Join(dir, name+"-"+screen.name+".png"))
			}
		}
	}
}

// startBrowser starts a Chromium that reaches only loopback, and counts the requests that its pages make.
func startBrowser(t *testing.T) (context.Context, *atomic.Int32) {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(installed.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(stop)
	requests := new(atomic.Int32)
	browser, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && sent.Request.URL != "data:," {
			requests.Add(1)
		}
	}))
	t.Cleanup(closeTab)
	return browser, requests
}

func saveScreenshot(browser context.Context, t *testing.T, path string) {
	t.Helper()
	picture, err := chromedp.Run(browser, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(path, picture, 0o644)
	}
	if err != nil {
		t.Error(err)
	}
}
