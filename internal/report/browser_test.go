package report

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/critbatch/critbatch/internal/browsertest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

// save returns the URL of a file with the page.
func save(t *testing.T, p writer) string {
	path := filepath.Join(t.TempDir(), "page.html")
	testenv.Check(t, os.WriteFile(path, []byte(render(t, p)), 0o600))
	return "file://" + path
}

const (
	drawnImages   = `[...document.images].filter(i => i.naturalWidth > 0).length`
	figuresPerRow = `new Set([...document.images].map(i => i.x)).size`
	cutOffTables  = `[...document.querySelectorAll("table")].filter(t => t.getBoundingClientRect().right > innerWidth).length`
)

func TestInChromium(t *testing.T) {
	tab := browsertest.Start(t)

	t.Run("a saved report stands alone, wide and narrow", func(t *testing.T) {
		b, url := tab.For(t), save(t, samplePage(MaxTrials))
		for width, columns := range map[int64]int{browsertest.Desktop: 2, browsertest.Phone: 1} {
			b.Open(url, width)
			b.Want(`document.querySelector("main p").innerText.slice(0, 16)`, "Use batch size 1")
			b.Want(`document.querySelector("main code").getBoundingClientRect().bottom < innerHeight`, true)
			b.Want(drawnImages, 4)
			b.Want(figuresPerRow, columns)
			b.Want(browsertest.Overflows, false)
			b.Screenshot(fmt.Sprint("report-", width))
		}
		b.Do(chromedp.Click("#answer code"))
		b.Want(`getSelection().toString().trim()`, "critbatch run --batch 1 --schedule inverse --alpha 0.75 --power 1")
		b.Want(`performance.getEntriesByType("resource").length + document.scripts.length + document.links.length`, 0)
		b.Want(`/saved \d{4}-\d\d-\d\d/.test(document.querySelector("nav").innerText)`, true)
		b.Want(`[...document.getElementById("inverse-4").cells].map(c => c.innerText).slice(0, 7)`, "inverse,4,18,72,512,100%,68 to 76")
		b.Want(`[...frontier.querySelectorAll("mark")].map(m => m.innerText + " " + m.closest("tr").id)`, "best inverse-1,knee inverse-34")
		b.Want(`trials.rows[1].cells[0].innerText`, MaxTrials-1)
	})

	t.Run("long text stays text, and leaves room on a phone and on paper", func(t *testing.T) {
		b := tab.For(t)
		text := `"><i>a?b#c</i>` + strings.Repeat("long", 40)
		p, other := samplePage(9, tuner.Trial{Number: 9, State: tuner.Failed, Reason: text}), samplePage(0).Answer
		p.Study, p.State, p.Data, p.Error, p.Notes = text, store.Failed, text, text, []string{text}
		other.Data, other.Epsilon, other.Optimizer = text, 0.3, "svrg"
		for name, page := range map[string]writer{
			"report":     p,
			"list":       List{Studies: []store.Brief{p.Brief, {Answer: other}}, First: &p.Answer},
			"comparison": Comparison{Answers: []tuner.Answer{p.Answer, other}},
		} {
			b.Open(save(t, page), browsertest.Phone)
			b.Want(`document.querySelector("h1").innerText == "`+strings.ReplaceAll(text, `"`, `\"`)+`"`, name == "report")
			b.Want(`document.querySelectorAll("i").length`, 0)
			b.Want(browsertest.Overflows, false)
			b.Want(`[...document.querySelectorAll("td:nth-child(3)")].every(c => c.getBoundingClientRect().left < innerWidth - 40)`, true)
			b.Screenshot(name + "-long")
			if b.Do(chromedp.EmulateViewport(browsertest.Desktop, 1000)); name == "list" {
				b.Want(cutOffTables, 0)
			}

			const a4 = 718 // between its margins
			b.Do(media("print"), chromedp.EmulateViewport(a4, 1000))
			b.Want(cutOffTables, 0)
			b.Screenshot(name + "-print")
			b.Do(media("screen"))
		}
	})
}

func media(kind string) chromedp.Action[chromedp.Void] {
	return func(ctx context.Context, target *chromedp.Target) (chromedp.Void, error) {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: kind})
		return chromedp.Void{}, err
	}
}
