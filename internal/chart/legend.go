package chart

import (
	"cmp"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	legendLine = vg.Length(16)
	legendGap  = vg.Length(16)
)

// A legend is rows of entries below the panels, where it can cover no data.
// plot.Legend only stacks its entries, so each entry is a plot.Legend of its own.
type legend [][]plot.Legend

func newLegend(charts []Chart, width vg.Length) legend {
	var rows legend
	for _, entry := range entries(charts) {
		last := len(rows) - 1
		if last < 0 || rowWidth(rows[last])+legendGap+entryWidth(entry) > width-2*margin {
			rows = append(rows, nil)
			last++
		}
		rows[last] = append(rows[last], entry)
	}
	return rows
}

// entries lists each name once, then each role once, of the series that can be seen.
func entries(charts []Chart) []plot.Legend {
	var names, roles []plot.Legend
	listed := map[string]bool{"": true}
	for _, c := range charts {
		for _, s := range c.Series {
			text, points := cmp.Or(s.Role, s.Name), c.points(s.X, s.Y)
			if listed[text] || len(points) == 0 {
				continue
			}
			listed[text] = true
			if s.Role == "" {
				names = append(names, newEntry(text, s.strokes(points, s.style())))
			} else {
				roles = append(roles, newEntry(text, s.strokes(points, neutral)))
			}
		}
	}
	return append(names, roles...)
}

func newEntry(text string, strokes []plot.Plotter) plot.Legend {
	var thumbnails []plot.Thumbnailer
	for _, stroke := range strokes {
		thumbnails = append(thumbnails, stroke.(plot.Thumbnailer))
	}
	entry := plot.NewLegend()
	entry.Left = true
	entry.TextStyle.Font = sans(10)
	entry.Add(label(text), thumbnails...)
	return entry
}

func entryWidth(entry plot.Legend) vg.Length {
	return entry.Rectangle(draw.Canvas{}).Size().X
}

func rowWidth(row []plot.Legend) vg.Length {
	width := -legendGap
	for _, entry := range row {
		width += legendGap + entryWidth(entry)
	}
	return width
}

func (l legend) height() vg.Length {
	return vg.Length(len(l))*legendLine + margin/2
}

// draw centres the rows at the foot of the page.
func (l legend) draw(page draw.Canvas) {
	y := l.height()
	for _, row := range l {
		y -= legendLine
		x := (page.Size().X - rowWidth(row)) / 2
		for _, entry := range row {
			entry.Draw(draw.Crop(page, x, 0, y, 0))
			x += entryWidth(entry) + legendGap
		}
	}
}
