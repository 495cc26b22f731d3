package descriptor_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/tiff"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/critbatch/critbatch/objective/dataset/internal/descriptor"
)

// paint returns an image whose levels are f of coordinates that run to 128.
func paint(width, height int, f func(u, v float64) float64) *image.Gray16 {
	img := image.NewGray16(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			u, v := (float64(x)+0.5)*128/float64(width)-0.5, (float64(y)+0.5)*128/float64(height)-0.5
			img.SetGray16(x, y, color.Gray16{Y: uint16(math.Round(math.MaxUint16 * f(u, v)))})
		}
	}
	return img
}

// covarianceOf returns the covariance of features over the descriptor's grid.
func covarianceOf(features func(u, v float64) []float64) *mat.SymDense {
	var rows []float64
	for v := 1.0; v < 128; v += 4 {
		for u := 1.0; u < 128; u += 4 {
			rows = append(rows, features(u, v)...)
		}
	}
	var c mat.SymDense
	stat.CovarianceMatrix(&c, mat.NewDense(1024, 5, rows), nil)
	return &c
}

// checkClose compares each entry on the scale of its features' deviations.
func checkClose(t *testing.T, got, want *mat.SymDense, tolerance float64) {
	t.Helper()
	for i := range descriptor.Dim {
		for j := range i + 1 {
			if !(math.Abs(got.At(i, j)-want.At(i, j)) <= tolerance*math.Sqrt(want.At(i, i)*want.At(j, j))) {
				t.Errorf("entry (%d, %d) is %g, want %g", i, j, got.At(i, j), want.At(i, j))
			}
		}
	}
}

// Central differences of a quadratic are its derivatives, and these levels are
// whole numbers, so nothing is approximate.
func TestQuadratic(t *testing.T) {
	const level = 1.0 / math.MaxUint16
	quadratic := func(u, v float64) float64 { return level * (2*(u-50)*(u-50) + u*v + 30*v) }
	got := descriptor.Of(paint(128, 128, quadratic))
	want := covarianceOf(func(u, v float64) []float64 {
		return []float64{quadratic(u, v), level * math.Abs(4*(u-50)+v), level * (u + 30), 0, 0} // constants do not covary
	})
	checkClose(t, got, want, 1e-12)
}

func TestWaves(t *testing.T) {
	const p, q = 0.3, 0.17
	waves := func(u, v float64) float64 { return 0.5 + 0.3*math.Sin(p*u) + 0.15*math.Sin(q*v) }
	want := covarianceOf(func(u, v float64) []float64 {
		return []float64{
			waves(u, v),
			math.Abs(0.3 * p * math.Cos(p*u)), math.Abs(0.15 * q * math.Cos(q*v)),
			math.Abs(0.3 * p * p * math.Sin(p*u)), math.Abs(0.15 * q * q * math.Sin(q*v)),
		}
	})
	// Differences fall short of these derivatives by up to p^2/6, which takes 3% off
	// a variance. Scaling blurs a little more, most of all at the edges.
	checkClose(t, descriptor.Of(paint(128, 128, waves)), want, 0.032)
	checkClose(t, descriptor.Of(paint(512, 384, waves)), want, 0.06)
}

func TestFlatImageIsExactlySingular(t *testing.T) {
	img := image.NewRGBA(image.Rect(0, 0, 333, 77))
	draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{R: 201, G: 13, B: 77, A: 255}), image.Point{}, draw.Src)
	if got := descriptor.Of(img); mat.Norm(got, 1) != 0 {
		t.Errorf("got\n%v", mat.Formatted(got))
	}
}

func noise(side int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	return img
}

func TestColourIsWeightedAsLuma(t *testing.T) {
	grey, green := noise(128), image.NewRGBA(image.Rect(0, 0, 128, 128))
	for i, level := range grey.Pix {
		green.SetRGBA(i%128, i/128, color.RGBA{G: level, A: 255})
	}
	var want mat.SymDense
	want.ScaleSym(0.587*0.587, descriptor.Of(grey))
	checkClose(t, descriptor.Of(green), &want, 1e-4)
}

func TestFormatsAndDepthsAgree(t *testing.T) {
	source := noise(128)
	for name, c := range map[string]struct {
		encode    func(io.Writer, image.Image) error
		tolerance float64
	}{
		"png":  {png.Encode, 0},
		"tiff": {func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) }, 0},
		"jpeg": {func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, &jpeg.Options{Quality: 100}) }, 0.005},
	} {
		r := source.Rect
		for _, img := range []draw.Image{image.NewGray(r), image.NewGray16(r), image.NewRGBA(r), image.NewRGBA64(r)} {
			t.Run(fmt.Sprintf("%s %T", name, img), func(t *testing.T) {
				draw.Draw(img, r, source, image.Point{}, draw.Src)
				var file bytes.Buffer
				if err := c.encode(&file, img); err != nil {
					t.Fatal(err)
				}
				got, err := descriptor.Read(bytes.NewReader(file.Bytes()))
				if err != nil {
					t.Fatal(err)
				}
				checkClose(t, got, descriptor.Of(source), c.tolerance)
			})
		}
	}
}

func TestRefusals(t *testing.T) {
	// A header without pixels shows that the size is refused before decoding.
	header := func(width, height uint32) string {
		chunk := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte("IHDR"), width), height)
		chunk = append(chunk, 8, 0, 0, 0, 0)
		return "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d" + string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk)))
	}
	for file, want := range map[string]string{
		header(20000, 20000): "20000 x 20000 pixels, past the limit",
		header(1, 1<<20):     "past the limit",
		header(64, 64):       "cannot be read",
		"GIF89a":             "PNG, JPEG or TIFF",
	} {
		if _, err := descriptor.Read(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleOf() {
	// White and black stripes, each one cell wide.
	img := image.NewGray(image.Rect(0, 0, descriptor.Side, descriptor.Side))
	for i := range img.Pix {
		img.Pix[i] = uint8(255 * (i / 4 % 2))
	}
	fmt.Printf("variance of the grey level: %.2f\n", descriptor.Of(img).At(0, 0))
	// Output: variance of the grey level: 0.25
}
