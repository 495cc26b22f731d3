package descriptor

import (
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"

	_ "golang.org/x/image/tiff" // registers the format
	"gonum.org/v1/gonum/mat"
)

// The largest image that Read decodes.
const (
	maxPixels = 100_000_000
	maxSide   = 1 << 16
)

// Read returns the descriptor of a PNG, JPEG or TIFF image. An image of more
// than 100 million pixels, or 65,536 on a side, is refused from its header.
func Read(r io.ReadSeeker) (*mat.SymDense, error) {
	config, _, err := image.DecodeConfig(r)
	if err != nil {
		return nil, unreadable(err)
	}
	width, height := config.Width, config.Height
	if min(width, height) < 1 {
		return nil, unreadable(errors.New("it has no pixels"))
	}
	if max(width, height) > maxSide || int64(width)*int64(height) > maxPixels {
		return nil, fmt.Errorf("has %d x %d pixels, past the limit of %d million, and %d on a side; scale it down",
			width, height, maxPixels/1_000_000, maxSide)
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	img, _, err := image.Decode(r)
	if err != nil {
		return nil, unreadable(err)
	}
	return Of(img), nil
}

func unreadable(err error) error {
	return fmt.Errorf("cannot be read as PNG, JPEG or TIFF (%w); convert it to PNG, or remove it", err)
}
