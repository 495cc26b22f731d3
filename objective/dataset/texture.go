package dataset

import (
	"encoding/binary"
	"image"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/critbatch/critbatch/objective/dataset/internal/descriptor"
)

// Textures are made with integers alone, so they are the same on every machine.
const (
	materials = 20
	sheetSide = 2 * descriptor.Side
)

// textures yields n images: windows at random places on sheets of a few
// materials, one material after the other, as in a texture collection.
func textures(n int) iter.Seq[image.Image] {
	return func(yield func(image.Image) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		var sheet *image.Gray16
		for i := range n {
			if i%(n/materials) == 0 {
				sheet = weave(random)
			}
			corner := image.Pt(random.IntN(sheetSide-descriptor.Side), random.IntN(sheetSide-descriptor.Side))
			if !yield(sheet.SubImage(image.Rect(0, 0, descriptor.Side, descriptor.Side).Add(corner))) {
				return
			}
		}
	}
}

// weave makes a sheet of a random material: noise that is smeared along each
// axis, as by the grain of wood or the threads of cloth, at high contrast.
func weave(random *rand.Rand) *image.Gray16 {
	// In percent.
	across := random.IntN(40)
	down := random.IntN(40)
	contrast := 101 + random.IntN(84)

	sheet := image.NewGray16(image.Rect(0, 0, sheetSide, sheetSide))
	var above [sheetSide]int
	for y := range sheetSide {
		left := 0
		for x := range sheetSide {
			left = int(int16(random.Uint32())) + left*across/100
			above[x] = left + above[x]*down/100
			level := min(max(math.MaxInt16+above[x]*contrast/100, 0), math.MaxUint16)
			binary.BigEndian.PutUint16(sheet.Pix[sheet.PixOffset(x, y):], uint16(level))
		}
	}
	return sheet
}
