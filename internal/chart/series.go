package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/critbatch/critbatch/objective"
)

// A Series is a line through the points (X[i], Y[i]).
type Series struct {
	// Name chooses the colour and is the entry in the legend. Series of one
	// name share both; a series without a name has no entry.
	Name string
	// Role, if set, replaces Name in the legend by an entry in neutral grey. It
	// explains a style that several names share, such as a fitted curve.
	Role string
	// Palette, if positive, chooses the colour and the marker in place of Name.
	Palette int

	X, Y      []float64
	Low, High []float64 // an optional band around Y

	Dashed   bool
	Markers  bool // a dot on each point; a lone point always has one
	Rings    bool // circle the points instead of joining them
	Diamonds bool // like Rings, in a shape that fits round a ring
}

// A Quantity is what a chart shows of a measured point. It is proportional to the point's cost.
type Quantity func(objective.Point) float64

// Steps is the [Quantity] K.
func Steps(p objective.Point) float64 { return p.Steps }

// Cost is the [Quantity] SFO.
func Cost(p objective.Point) float64 { return p.SFO }

// Add appends a quantity of each point at its batch size, with the point's interval as the band.
func (s *Series) Add(q Quantity, points ...objective.Point) {
	for _, p := range points {
		y := q(p)
		s.X, s.Y = append(s.X, float64(p.BatchSize)), append(s.Y, y)
		s.Low, s.High = append(s.Low, y*(p.SFOCI[0]/p.SFO)), append(s.High, y*(p.SFOCI[1]/p.SFO))
	}
}

// strokes returns the line and the glyphs of the series, through the given points.
func (s Series) strokes(points plotter.XYs, st style) []plot.Plotter {
	if len(points) == 0 {
		return nil
	}
	glyphs := func(shape draw.GlyphDrawer, radius vg.Length) *plotter.Scatter {
		return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: st.colour, Shape: shape, Radius: radius}}
	}
	if s.Rings {
		return []plot.Plotter{glyphs(boldRing{}, 3+1.5*st.width)}
	}
	if s.Diamonds {
		return []plot.Plotter{glyphs(diamond{}, 8)}
	}
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: st.colour, Width: st.width}}
	if s.Dashed {
		line.Width, line.Dashes = 0.8, []vg.Length{4, 3}
	}
	if s.Markers || len(points) == 1 {
		return []plot.Plotter{line, glyphs(st.marker, 1.2+0.8*st.width)}
	}
	return []plot.Plotter{line}
}

// band returns the shaded area between Low and High, if there is one.
func (s Series) band(c Chart) []plot.Plotter {
	low, high := c.points(s.X, s.Low), c.points(s.X, s.High)
	if s.Rings || s.Diamonds || len(low) == 0 || len(high) == 0 || slices.Equal(low, high) {
		return nil
	}
	slices.Reverse(high)
	tint := s.style().colour
	tint.A = 0x38
	return []plot.Plotter{&plotter.Polygon{XYs: []plotter.XYs{append(low, high...)}, Color: tint}}
}

// boldRing is a ring that stands out from a busy line, as draw.RingGlyph's hairline does not.
type boldRing struct{}

func (boldRing) DrawGlyph(c *draw.Canvas, glyph draw.GlyphStyle, at vg.Point) {
	c.SetLineStyle(draw.LineStyle{Color: glyph.Color, Width: 1.2})
	var ring vg.Path
	ring.Move(vg.Point{X: at.X + glyph.Radius, Y: at.Y})
	ring.Arc(at, glyph.Radius, 0, 2*math.Pi)
	ring.Close()
	c.Stroke(ring)
}

type diamond struct{}

func (diamond) DrawGlyph(c *draw.Canvas, glyph draw.GlyphStyle, at vg.Point) {
	up, right := vg.Point{Y: glyph.Radius}, vg.Point{X: glyph.Radius}
	c.StrokeLines(draw.LineStyle{Color: glyph.Color, Width: 1}, []vg.Point{at.Add(up), at.Add(right), at.Sub(up), at.Sub(right), at.Add(up)})
}
