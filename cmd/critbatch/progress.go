package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress draws a bar on stderr, if that is a terminal and the work takes over 200 ms.
// It is safe for concurrent use.
type progress struct {
	mu      sync.Mutex
	out     io.Writer
	visible bool
	start   time.Time
	stage   string
	words   string // beside the bar
	bar     *progressbar.ProgressBar
}

func newProgress() *progress {
	return &progress{out: os.Stderr, visible: stderrIsTerminal(), start: time.Now()}
}

// Update shows that done of total are finished. A total below 1 means that it is unknown.
func (p *progress) Update(stage string, done, total int64) {
	if !p.visible || time.Since(p.start) < 200*time.Millisecond {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if total < 1 {
		total = -1
	}
	if p.bar == nil || stage != p.stage {
		p.clear()
		p.stage, p.words = stage, stage
		p.bar = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(p.out), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetWidth(20), progressbar.OptionSetPredictTime(false))
	}
	_ = p.bar.Set64(done) // a bar that cannot be drawn is no reason to stop the work
	// Set64 draws only at a new percentage above 0, which a spinner never has.
	p.bar.Describe(p.words)
}

// Describe changes the words beside the bar.
func (p *progress) Describe(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.words = text
		p.bar.Describe(text)
	}
}

// Close erases the bar. A later Update draws a new one.
func (p *progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
