// Package chart draws line charts with error bands as SVG, PNG or PDF, in one style
// for the report, sweeps and comparisons.
//
// Any data can be drawn: a value that an axis cannot show (NaN, an infinity, or
// a non-positive number on a logarithmic axis) is left out.
package chart

import (
	"errors"
	"io"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const margin = vg.Length(10)

// A Chart is one panel of a figure.
type Chart struct {
	Title, XLabel, YLabel string
	LogX, LogY            bool
	WholeX, WholeY        bool // the axis counts something, so its ticks are whole numbers
	Series                []Series
}

// Write draws the charts as one figure, the given number to a row, above a
// shared legend.
func Write(w io.Writer, page Page, columns int, charts ...Chart) error {
	if len(charts) == 0 {
		return errors.New("no charts to draw")
	}
	columns = min(max(columns, 1), len(charts))
	rows := (len(charts) + columns - 1) / columns
	size, scale := page.layout(rows, columns, func(width vg.Length) vg.Length { return newLegend(charts, width).height() })
	canvas, err := page.canvas(size, scale)
	if err != nil {
		return err
	}
	canvas.Scale(scale, scale)
	area := draw.NewCanvas(canvas, size.X/vg.Length(scale), size.Y/vg.Length(scale))
	area.SetColor(background)
	area.Fill(area.Path())
	key := newLegend(charts, area.Size().X)
	drawPanels(draw.Crop(area, 0, 0, key.height(), 0), rows, columns, charts)
	key.draw(area)
	_, err = canvas.WriteTo(w)
	return err
}

func drawPanels(c draw.Canvas, rows, columns int, charts []Chart) {
	plots := make([][]*plot.Plot, rows)
	for row := range plots {
		plots[row] = make([]*plot.Plot, columns)
	}
	for i, chart := range charts {
		plots[i/columns][i%columns] = chart.plot(c.Size().X/vg.Length(columns), c.Size().Y/vg.Length(rows))
	}
	tiles := plot.Align(plots, draw.Tiles{
		Rows: rows, Cols: columns, PadX: 2 * margin, PadY: 1.5 * margin,
		PadTop: margin, PadBottom: margin / 2, PadLeft: margin, PadRight: margin,
	}, c)
	for i, chart := range charts {
		p, tile := plots[i/columns][i%columns], tiles[i/columns][i%columns]
		p.Draw(tile)
		chart.drawLabels(p, tile)
	}
}

// drawLabels centres the title and the axes' labels on the data. plot.Plot
// misplaces the label of a logarithmic axis, and pads the panel for it.
func (c Chart) drawLabels(p *plot.Plot, tile draw.Canvas) {
	data := p.DataCanvas(tile)
	centre, upright := data.Center(), p.Y.Label.TextStyle
	upright.Rotation, upright.YAlign = math.Pi/2, draw.YTop
	tile.FillText(p.Title.TextStyle, vg.Point{X: centre.X, Y: data.Max.Y + 2*margin}, label(c.Title))
	tile.FillText(p.X.Label.TextStyle, vg.Point{X: centre.X, Y: tile.Min.Y}, label(c.XLabel))
	tile.FillText(upright, vg.Point{X: tile.Min.X, Y: centre.Y}, label(c.YLabel))
}

func (c Chart) plot(width, height vg.Length) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = " ", " ", " " // room for drawLabels
	p.Title.Padding, p.Title.TextStyle.Font = 6, sans(11)

	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = gridGrey, gridGrey
	p.Add(grid)
	// Bands go first, so that none tints another series' line.
	for _, s := range c.Series {
		p.Add(s.band(c)...)
	}
	for _, s := range c.Series {
		p.Add(s.strokes(c.points(s.X, s.Y), s.style())...)
	}
	finishAxis(&p.X, c.LogX, c.WholeX)
	finishAxis(&p.Y, c.LogY, c.WholeY)
	const frame = 65 // a panel's title, labels and ticks
	p.X.Tick.Marker, p.Y.Tick.Marker = thinned(p.X.Tick.Marker, width-frame, labelWidth), thinned(p.Y.Tick.Marker, height-frame, labelHeight)
	padAxis(&p.Y, c.LogY)
	return p
}

// points pairs up the values that the chart's axes can show.
func (c Chart) points(x, y []float64) plotter.XYs {
	var points plotter.XYs
	for i := range min(len(x), len(y)) {
		if drawable(x[i], c.LogX) && drawable(y[i], c.LogY) {
			points = append(points, plotter.XY{X: x[i], Y: y[i]})
		}
	}
	return points
}

// label makes one line of text that fits a panel. Control characters have no
// escape in XML, so they become spaces.
func label(text string) string {
	const longest = 64
	line := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
	if len(line) > longest {
		line = append(line[:longest-1], '…')
	}
	return string(line)
}
