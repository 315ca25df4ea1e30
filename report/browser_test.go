package report_test

import (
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

	fx "github.com/ci-analyser/ci-analyser/fixtures"
	"github.com/ci-analyser/ci-analyser/fixtures/rig"
	"github.com/ci-analyser/ci-analyser/report"
)

// inspect runs in the page, and returns what a reader could hold against it.
const inspect = `(() => {
	const faults = [];
	const luminance = colour => {
		const [r, g, b] = colour.match(/[\d.]+/g).map(v => v / 255).map(v => v <= 0.03928 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b;
	};
	const page = luminance(getComputedStyle(document.body).backgroundColor);
	if ((page < 0.1) !== matchMedia("(prefers-color-scheme: dark)").matches) faults.push("the scheme is not followed");
	for (const e of document.querySelectorAll("p, a, dt, span, cite, svg text")) {
		const ink = luminance(getComputedStyle(e).color);
		if ((Math.max(ink, page) + 0.05) / (Math.min(ink, page) + 0.05) < 4.5) faults.push("too faint: " + e.textContent);
	}
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
	if (document.querySelectorAll("svg").length !== 2) faults.push("there are not two figures");
	for (const text of document.querySelectorAll("svg text")) {
		const box = text.getBBox(), view = text.ownerSVGElement.viewBox.baseVal;
		if (box.x < 0 || box.x + box.width > view.width || box.y + box.height > view.height) faults.push("cut off: " + text.textContent);
	}
	for (const box of document.querySelectorAll("svg .box")) if (!box.querySelector("text")) faults.push("a box has only its colour");
	if (window.broken || document.querySelector("script, img")) faults.push("log text became markup");
	return faults;
})()`

// With SCREENSHOTS set to a folder, this leaves a picture of each page there.
func TestThePageInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(rig.Tool(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, stop := chromedp.NewExecAllocator(t.Context(), options...)
	defer stop()
	var requests atomic.Int32
	browser, closeTab := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && sent.Request.URL != "data:," {
			requests.Add(1)
		}
	}))
	defer closeTab()
	for _, incident := range []fx.Incident{fx.Guilty, fx.Innocent} {
		a := rig.Tell(t, incident.Tell)
		a.Failure.Lines[0].Context = []string{`</pre><img src=x onerror="broken=1"><script>broken=1</script>`}
		content := page(t, report.Analysis(a))
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, content) }))
		defer server.Close()
		for scheme, width := range map[string]int64{"light": 960, "dark": 400} {
			requests.Store(0)
			_, schemeErr := chromedp.Call(browser, emulation.SetEmulatedMedia,
				emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
			loadErr := chromedp.Do(browser, chromedp.EmulateViewport(width, 800), chromedp.Navigate(server.URL))
			faults, inspectErr := chromedp.Run(browser, chromedp.Evaluate[[]string](inspect))
			picture, pictureErr := chromedp.Run(browser, chromedp.FullScreenshot(100))
			if err := errors.Join(schemeErr, loadErr, inspectErr, pictureErr); err != nil {
				t.Fatal(err)
			}
			if len(faults) > 0 || requests.Load() != 1 {
				t.Errorf("%s, %s: %d requests, and %q", incident.Name, scheme, requests.Load(), faults)
			}
			if dir := os.Getenv("SCREENSHOTS"); dir != "" {
				if err := os.WriteFile(filepath.Join(dir, incident.Name+"-"+scheme+".png"), picture, 0o644); err != nil {
					t.Error(err)
				}
			}
		}
	}
}
