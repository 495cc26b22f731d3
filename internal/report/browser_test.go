package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

// A browser is a tab in headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// want checks the value of a JavaScript expression, as text.
func (b browser) want(expression string, want any) {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil || got != fmt.Sprint(want) {
		b.t.Errorf("%s = %q (%v), want %v", expression, got, err, want)
	}
}

// screenshot saves the page among the test's artifacts, which -artifacts keeps.
func (b browser) screenshot(name string) {
	png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), png, 0o600)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

// serve serves a page and its index as the daemon does.
func serve(t *testing.T, page func() Page) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", ContentSecurityPolicy)
		var err error
		switch p := page(); r.URL.Path {
		case "/":
			err = WriteIndex(w, []tuner.Answer{p.Answer, {Study: "other", State: "cancelled", Budget: 300}})
		case "/studies/" + p.Answer.Study:
			p.Live = true
			err = Write(w, p)
		default:
			t.Errorf("the browser asked for %s", r.URL)
		}
		if err != nil {
			t.Log(err) // the browser may have moved on
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const (
	drawnImages   = `[...document.images].filter(i => i.naturalWidth > 0).length`
	overflows     = `document.documentElement.scrollWidth > document.documentElement.clientWidth`
	figuresPerRow = `new Set([...document.images].map(i => i.x)).size`
)

func TestInChromium(t *testing.T) {
	ctx := startChromium(t)

	t.Run("a saved report stands alone, wide and narrow", func(t *testing.T) {
		b := browser{t, ctx}
		path := filepath.Join(t.TempDir(), "report.html")
		if err := os.WriteFile(path, []byte(render(t, samplePage(MaxTrials+50))), 0o600); err != nil {
			t.Fatal(err)
		}
		for width, columns := range map[int64]int{1280: 2, 360: 1} {
			b.do(chromedp.EmulateViewport(width, 740), chromedp.Navigate("file://"+path))
			b.want(`document.querySelector("main p").innerText.slice(0, 16)`, "Use batch size 1")
			b.want(`document.querySelector("main p").getBoundingClientRect().bottom < innerHeight / 2`, true)
			b.want(drawnImages, 4)
			b.want(figuresPerRow, columns)
			b.want(overflows, false)
			b.want(`[...document.querySelectorAll("code span")].filter(word => word.getClientRects().length == 1).length`, 10)
			b.screenshot(fmt.Sprint("report-", width))
		}
		b.want(`document.querySelector("#answer code").innerText`, "critbatch run --batch 1 --schedule inverse --alpha 0.75 --power 1")
		b.want(`performance.getEntriesByType("resource").length`, 0)
		b.want(`[...frontier.rows[3].cells].map(c => c.innerText).slice(0, 7)`, "inverse,4,18,72,512,100%,68 to 76")
		b.want(`trials.tBodies[0].rows.length`, MaxTrials)
		b.want(`trials.rows[1].cells[0].innerText`, MaxTrials+49)
	})

	t.Run("a live report follows its study", func(t *testing.T) {
		b := browser{t, ctx}
		var page atomic.Pointer[Page]
		page.Store(&Page{Answer: tuner.Answer{Study: "textures", State: "running", Budget: 9}})
		b.do(chromedp.Navigate(serve(t, func() Page { return *page.Load() }) + "/studies/textures"))
		b.want(`document.querySelector("main p").innerText`, "No trial has finished yet.")
		page.Store(new(samplePage(9)))
		b.do(chromedp.WaitVisible("#trials"))
		b.want(`document.querySelector(".state").innerText`, "done")
	})

	t.Run("users' text stays text", func(t *testing.T) {
		b := browser{t, ctx}
		text := `"><i>a?b#c</i>` + strings.Repeat("long", 40)
		p := samplePage(9)
		p.Answer.Study, p.Answer.Data, p.Answer.Error, p.Answer.Notes = text, text, text, []string{text}
		p.Trials = slices.Insert(p.Trials, 0, tuner.Trial{State: tuner.Failed, Reason: text})
		b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(serve(t, func() Page { return p })))
		b.want(`document.querySelector("td a").innerText`, text)
		b.want(overflows, false)
		b.screenshot("index-360")

		if _, err := chromedp.RunResponse(ctx, chromedp.SendKeys("td a", "\r")); err != nil {
			t.Fatal(err)
		}
		b.want(`document.querySelector("h1").innerText`, text)
		b.want(`document.querySelectorAll("i").length`, 0)
		b.want(overflows, false)
		// The content security policy lets the style and the plots through.
		b.want(`getComputedStyle(document.querySelector("dl")).display`, "grid")
		b.want(drawnImages, 4)
	})
}
