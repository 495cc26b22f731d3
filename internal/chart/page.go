package chart

import (
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

const printDPI = 300

// The sizes of a panel: in one or two rows, in more, and the least at which its text fits.
var (
	defaultPanel  = vg.Point{X: 4.6 * vg.Inch, Y: 3.2 * vg.Inch}
	stackedPanel  = vg.Point{X: 3.6 * vg.Inch, Y: 2 * vg.Inch}
	smallestPanel = vg.Point{X: 2.4 * vg.Inch, Y: 1.7 * vg.Inch}
)

// A Page is the format of a figure, one of [Formats], and its size in inches. Without a
// size, it gets one that suits its panels.
type Page struct {
	Format        string
	Width, Height float64
}

// Formats returns the formats of a [Page].
func Formats() []string { return []string{"svg", "png", "pdf"} }

// layout returns the page's size, and the factor by which text and lines must shrink to fit it.
func (p Page) layout(rows, columns int, legendHeight func(width vg.Length) vg.Length) (size vg.Point, scale float64) {
	figure := func(panel vg.Point) vg.Point {
		width := vg.Length(columns) * panel.X
		return vg.Point{X: width, Y: vg.Length(rows)*panel.Y + legendHeight(width)}
	}
	switch {
	case p.Width > 0:
		size, least := vg.Point{X: vg.Length(p.Width), Y: vg.Length(p.Height)}.Scale(vg.Inch), figure(smallestPanel)
		return size, float64(min(size.X/least.X, size.Y/least.Y, 1))
	case rows > 2:
		return figure(stackedPanel), 1
	}
	return figure(defaultPanel), 1
}

func (p Page) canvas(size vg.Point, scale float64) (vg.CanvasWriterTo, error) {
	switch p.Format {
	case "svg":
		return svgCanvas{vgsvg.New(size.X, size.Y)}, nil
	case "png":
		return pngCanvas{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(size.X, size.Y), vgimg.UseDPI(printDPI))}, vg.Length(scale)}, nil
	case "pdf":
		return pdfCanvas{vgpdf.New(size.X, size.Y)}, nil
	}
	return nil, fmt.Errorf("cannot draw a chart as %q: use one of %s", p.Format, strings.Join(Formats(), ", "))
}

// pngCanvas scales the width of lines, which vgimg's Scale leaves alone.
type pngCanvas struct {
	vgimg.PngCanvas
	scale vg.Length
}

func (c pngCanvas) SetLineWidth(w vg.Length) { c.PngCanvas.SetLineWidth(c.scale * w) }

// svgCanvas adds fonts of the same widths, for viewers that lack the one it was laid out in.
type svgCanvas struct{ *vgsvg.Canvas }

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	const family = `style="font-family:Liberation Sans` // no label can hold a bare quote
	var svg strings.Builder
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	n, err := io.WriteString(w, strings.ReplaceAll(svg.String(), family, family+",Arial,Helvetica,sans-serif"))
	return int64(n), err
}
