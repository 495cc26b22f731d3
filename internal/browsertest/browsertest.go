// Package browsertest drives headless Chromium, for tests.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/critbatch/critbatch/internal/testenv"
)

// Widths of a screen, in pixels.
const (
	Phone   = 360
	Desktop = 1280
)

// Overflows is an expression that is true if the page scrolls sideways.
const Overflows = `document.documentElement.scrollWidth > document.documentElement.clientWidth`

// A Tab shows one page at a time. Its methods fail the test.
type Tab struct {
	t   *testing.T
	ctx context.Context
}

// Start starts a browser that ends with the test.
func Start(t *testing.T) Tab {
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium has no sandbox for root
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return Tab{t, ctx}
}

// For returns the same tab, for a subtest.
func (b Tab) For(t *testing.T) Tab { return Tab{t, b.ctx} }

// Do takes the steps in turn.
func (b Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testenv.Check(b.t, chromedp.Do(b.ctx, steps...))
}

// Open loads a page on a screen of a width.
func (b Tab) Open(url string, width int64) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(width, 740), chromedp.Navigate(url))
}

// Eval returns the value of a JavaScript expression, as text.
func (b Tab) Eval(expression string) string {
	b.t.Helper()
	got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String(("+expression+"))"))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return got
}

// Want checks the value of an expression.
func (b Tab) Want(expression string, want any) {
	b.t.Helper()
	if got := b.Eval(expression); got != fmt.Sprint(want) {
		b.t.Errorf("%s = %q, want %v", expression, got, want)
	}
}

// Await waits until an expression has a value.
func (b Tab) Await(expression string, want any) {
	b.t.Helper()
	testenv.WaitFor(b.t, fmt.Sprint(expression, " to be ", want), func() bool { return b.Eval(expression) == fmt.Sprint(want) })
}

// Screenshot saves the page among the test's artifacts, which -artifacts keeps.
func (b Tab) Screenshot(name string) {
	b.t.Helper()
	png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	testenv.Check(b.t, err)
	testenv.Check(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), png, 0o600))
}
