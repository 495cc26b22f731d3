package dataset

import (
	"math"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A tolerance is what rounding explains in a correlation matrix C.
type tolerance struct {
	asymmetry float64 // the largest |C[i,j] - C[j,i]|
	// An eigenvalue of C below arithmetic*largest + printing is rounding noise.
	arithmetic, printing float64
}

func newTolerance(dim int, p array.Precision) tolerance {
	// Results in float32 are often widened, and then scaled, before they are saved.
	const minAsymmetry = 1e-6
	return tolerance{
		asymmetry:  max(minAsymmetry, 100*p.Arithmetic, p.Printing),
		arithmetic: 4 * math.Sqrt(float64(dim)) * p.Arithmetic,
		printing:   p.Printing,
	}
}

// noise is the size below which an eigenvalue of C means nothing.
func (t tolerance) noise(largest float64) float64 { return t.arithmetic*largest + t.printing }

// precisionOf is the precision stored, or that of float32 if the values came from
// it: widening adds no digits. Small whole numbers fit float32 and yet are exact.
func precisionOf(values []float64, stored array.Precision) array.Precision {
	whole := true
	for _, v := range values {
		if float64(float32(v)) != v {
			return stored
		}
		whole = whole && v == math.Trunc(v) && math.Abs(v) <= 1<<24
	}
	if whole {
		return stored
	}
	return stored.Coarsest(array.Float32.Precision())
}
