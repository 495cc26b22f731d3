package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

// drawSVG returns the figure and its texts, and fails unless it is well-formed XML.
func drawSVG(t rapid.TB, charts ...Chart) (svg string, texts []string) {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, Page{Format: "svg"}, 2, charts...); err != nil {
		t.Fatal(err)
	}
	for decoder := xml.NewDecoder(strings.NewReader(out.String())); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return out.String(), texts
		}
		if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "text" {
			var text string
			if err := decoder.DecodeElement(&text, &start); err != nil {
				t.Fatal(err)
			}
			texts = append(texts, text)
		}
	}
}

func TestAnyDataCanBeDrawn(t *testing.T) {
	values := rapid.SliceOfN(rapid.OneOf(
		rapid.SampledFrom([]float64{0, -1, 1, 1 + 1e-15, 64, math.NaN(), math.Inf(1), math.MaxFloat64, 5e-324}),
		rapid.Float64(),
	), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		svg, _ := drawSVG(t, Chart{
			LogX: rapid.Bool().Draw(t, "logX"), LogY: rapid.Bool().Draw(t, "logY"),
			Series: []Series{{
				Name: "constant",
				X:    values.Draw(t, "x"), Y: values.Draw(t, "y"),
				Low: values.Draw(t, "low"), High: values.Draw(t, "high"),
			}},
		})
		if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
			t.Fatalf("non-finite coordinates in\n%s", svg)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	const markup = `</text><script>alert("&")</script> $x^2$`
	svg, texts := drawSVG(t, Chart{
		Title: markup, XLabel: "a\x00b\x1b\nc\xff", YLabel: strings.Repeat("y", 1000),
		Series: []Series{{Name: "<b>", X: []float64{1}, Y: []float64{1}}},
	})
	for _, want := range []string{markup, "a b  c\uFFFD", strings.Repeat("y", 63) + "…", "<b>"} {
		if !slices.Contains(texts, want) {
			t.Errorf("no text %q among %q", want, texts)
		}
	}
	if strings.Contains(svg, "<script") {
		t.Error("the title became markup")
	}
}

func TestLegendListsWhatIsSeenOnce(t *testing.T) {
	x := []float64{1, 2}
	panel := Chart{LogY: true, Series: []Series{
		{Name: "constant", Role: "fit", X: x, Y: x},
		{Name: "constant", X: x, Y: x},
		{Name: "unseen", X: x, Y: []float64{0, -1}},
		{Name: "inverse", X: x, Y: x},
	}}
	_, texts := drawSVG(t, panel, panel, panel)
	words := slices.DeleteFunc(texts, func(text string) bool { return text <= "9999" })
	if want := []string{"constant", "inverse", "fit"}; !slices.Equal(words, want) {
		t.Errorf("legend %q, want %q", words, want)
	}
}

func TestColourFollowsTheName(t *testing.T) {
	const green = "#009E73"
	lone := func(name string) Series { return Series{Name: name, X: []float64{1}, Y: []float64{1}} }
	for _, c := range []struct {
		series []Series
		want   bool
	}{
		{[]Series{lone("diminishing2")}, true},
		{[]Series{lone("constant"), lone("diminishing2")}, true},
		{[]Series{lone("constant"), lone("target")}, false},
	} {
		if svg, _ := drawSVG(t, Chart{Series: c.series}); strings.Contains(svg, green) != c.want {
			t.Errorf("%v: drawn in green = %v, want %v", c.series, !c.want, c.want)
		}
	}
}

func TestLogTicks(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		want      string
	}{
		{16, 512, "16 32 64 128 256 512"},
		{9, 300, "10 20 50 100 200"},
		{0.15, 0.9, "0.2 0.3 0.5 0.7"},
		{0.003, 20000, "0.01 0.1 1 10 100 1000 10000"},
	} {
		var labels []string
		for _, tick := range logTicks(c.low, c.high) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("ticks of [%g, %g] = %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestSVGNamesFallbackFonts(t *testing.T) {
	svg, texts := drawSVG(t, Chart{Title: "title", Series: []Series{{Name: "name", X: []float64{1}, Y: []float64{1}}}})
	if got := strings.Count(svg, "sans-serif;"); got != len(texts) {
		t.Errorf("%d of %d texts have a fallback font", got, len(texts))
	}
}

func TestPNGIsOfPrintResolution(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, Page{Format: "png"}, 1, Chart{LogX: true, LogY: true}); err != nil {
		t.Fatal(err)
	}
	image, err := png.DecodeConfig(&out)
	if err != nil || image.Width != 1380 {
		t.Errorf("width %d, error %v; want 4.6 inches at 300 dpi", image.Width, err)
	}
}

func TestAPageHasTheSizeAskedFor(t *testing.T) {
	charts := slices.Repeat([]Chart{{Title: "ε − f*", Series: []Series{{Name: "a", X: []float64{1, 2}, Y: []float64{1, 2}}}}}, 10)
	draw := func(format string) *bytes.Buffer {
		var out bytes.Buffer
		testenv.Check(t, Write(&out, Page{format, 3, 2}, 2, charts...))
		return &out
	}
	if image, err := png.DecodeConfig(draw("png")); err != nil || image.Width != 900 || image.Height != 600 {
		t.Errorf("the PNG is %d x %d, error %v", image.Width, image.Height, err)
	}
	for format, want := range map[string]string{"svg": `width="216pt" height="144pt"`, "pdf": "/MediaBox [0 0 216.00 144.00]"} {
		if !strings.Contains(draw(format).String(), want) {
			t.Errorf("the %s lacks %s", format, want)
		}
	}
}

func TestAnAxisThatCountsHasWholeTicks(t *testing.T) {
	for _, c := range []struct {
		low, high float64
		log       bool
		want      string
	}{
		{0, 294, false, "0 50 100 150 200 250"},
		{0, 1, false, "0 1"},
		{1, 1, true, "1 2"},
		{1, 1.1, true, "1 2"},
		{64, 64, true, "32 64 128"},
		{203, 256, true, "210 220 230 240 250"},
	} {
		axis := plot.New().X
		axis.Min, axis.Max = c.low, c.high
		finishAxis(&axis, c.log, true)
		var labels []string
		for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("ticks of [%g, %g] = %s, want %s", c.low, c.high, got, c.want)
		}
	}
}

func TestCrowdedTicksLoseLabels(t *testing.T) {
	var labels []string
	for _, tick := range thinned(plot.TickerFunc(logTicks), 70, labelWidth).Ticks(16, 512) {
		labels = append(labels, tick.Label)
	}
	if want := []string{"16", "", "64", "", "256", ""}; !slices.Equal(labels, want) {
		t.Errorf("labels %q, want %q", labels, want)
	}
}

func TestWriteRefuses(t *testing.T) {
	if err := Write(io.Discard, Page{Format: "gif"}, 1, Chart{}); err == nil {
		t.Error("an unknown format was accepted")
	}
	if err := Write(io.Discard, Page{Format: "svg"}, 1); err == nil {
		t.Error("a figure without charts was accepted")
	}
}
