package chart

import (
	"image/color"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// pdfCanvas corrects vgpdf's colours and text.
type pdfCanvas struct{ *vgpdf.Canvas }

// SetColor passes on channels that are not premultiplied by alpha, as vgpdf takes them to be.
func (c pdfCanvas) SetColor(colour color.Color) {
	if straight, ok := colour.(color.NRGBA); ok {
		colour = color.RGBA(straight)
	}
	c.Canvas.SetColor(colour)
}

// FillString draws outlines, because vgpdf's own text is limited to Windows-1252, which has no ε.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	em := fixed.Int26_6(face.Face.UnitsPerEm())
	unit := face.Font.Size / vg.Length(em)
	var path vg.Path
	for _, r := range text {
		// A glyph that the font lacks is drawn as its box, or not at all.
		glyph, _ := face.Face.GlyphIndex(nil, r)
		segments, _ := face.Face.LoadGlyph(nil, glyph, em, nil)
		advance, _ := face.Face.GlyphAdvance(nil, glyph, em, xfont.HintingNone)
		var pen vg.Point
		for _, s := range segments {
			point := func(i int) vg.Point {
				return at.Add(vg.Point{X: vg.Length(s.Args[i].X), Y: -vg.Length(s.Args[i].Y)}.Scale(unit))
			}
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(point(0))
			case sfnt.SegmentOpLineTo:
				path.Line(point(0))
			case sfnt.SegmentOpQuadTo: // PDF has cubic curves alone.
				path.CubeTo(pen.Add(point(0).Scale(2)).Scale(1.0/3), point(1).Add(point(0).Scale(2)).Scale(1.0/3), point(1))
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(point(0), point(1), point(2))
			}
			pen = path[len(path)-1].Pos
		}
		at.X += vg.Length(advance) * unit
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}
