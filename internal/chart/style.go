package chart

import (
	"hash/crc32"
	"image/color"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/critbatch/critbatch/objective"
)

// A style is how the series of one name look.
type style struct {
	colour color.NRGBA
	width  vg.Length
	marker draw.GlyphDrawer
}

var (
	background = color.White
	gridGrey   = color.Gray{Y: 0xe0}
	neutral    = style{rgb(0x444444), 1, draw.CircleGlyph{}}

	// These are Okabe and Ito's colours, which stay apart under colour blindness; the
	// markers do so in greyscale. Until its first decay diminishing2 is constant, which
	// is wider so that it shows from underneath.
	scheduleStyles = map[string]style{
		objective.Constant:     {rgb(0x0072b2), 2.2, draw.BoxGlyph{}},
		objective.Diminishing1: {rgb(0xd55e00), 1.2, draw.PyramidGlyph{}},
		objective.Diminishing2: {rgb(0x009e73), 0.9, draw.CircleGlyph{}},
		objective.Inverse:      {rgb(0xcc79a7), 1.2, draw.CrossGlyph{}},
	}
	otherColours = []uint32{0x444444, 0xe69f00, 0x56b4e9, 0x882255, 0x332288}

	// Their numbers have no common factor, so that no pair comes twice among 35.
	paletteColours = []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x444444}
	paletteMarkers = []draw.GlyphDrawer{draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CircleGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{}}
)

func (s Series) style() style {
	if i := s.Palette - 1; i >= 0 {
		return style{rgb(paletteColours[i%len(paletteColours)]), 1.4, paletteMarkers[i%len(paletteMarkers)]}
	}
	st, ok := scheduleStyles[s.Name]
	if !ok {
		st = neutral
		st.colour = rgb(otherColours[crc32.ChecksumIEEE([]byte(s.Name))%uint32(len(otherColours))])
	}
	return st
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}
