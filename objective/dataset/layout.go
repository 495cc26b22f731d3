package dataset

import "math"

// A layout is a way to arrange points in an array.
type layout struct {
	name, meaning string
	form          form
	// position returns where among the stored numbers entry (i, j) of a d x d matrix
	// is, for i <= j. It is nil if the point is stored whole.
	position func(i, j, d int) int
}

// A form is which entries of a point are stored.
type form uint8

const (
	whole    form = iota
	triangle      // one triangle, with the diagonal
	tensor        // a triangle of 3 x 3
	strict        // one triangle; the diagonal is 1
)

var (
	stackFirst = layout{name: "first", meaning: "the first axis counts them"}
	stackLast  = layout{name: "last", meaning: "the last axis counts them"}
	blocks     = layout{name: "blocks", meaning: "one below the other"}
	full       = layout{name: "full", meaning: "each row holds all entries of one"}

	upper         = layout{"upper", "each row holds an upper triangle", triangle, inUpper}
	lower         = layout{"lower", "each row holds a lower triangle", triangle, inLower}
	nilearn       = layout{"nilearn", "each row holds a lower triangle whose diagonal is divided by sqrt 2", triangle, inLower}
	diagonalFirst = layout{"diagonal-first", "each row holds a diagonal, then xy, xz, yz", triangle, afterDiagonal(inStrictUpper)}
	vtk           = layout{"vtk", "each row holds xx, yy, zz, xy, yz, xz", tensor, afterDiagonal(func(i, j, _ int) int { return i + 2*(j-i-1) })}
	voigt         = layout{"voigt", "each row holds xx, yy, zz, yz, xz, xy", tensor, afterDiagonal(func(i, j, _ int) int { return 3 - i - j })}
	strictUpper   = layout{"strict-upper", "each row holds the correlations above a unit diagonal", strict, inStrictUpper}
	strictLower   = layout{"strict-lower", "each row holds the correlations below a unit diagonal", strict, inStrictLower}

	rowLayouts = []layout{full, upper, lower, nilearn, diagonalFirst, vtk, voigt, strictUpper, strictLower}

	pointRows    = layout{name: "rows", meaning: "each row holds one"}
	pointColumns = layout{name: "columns", meaning: "each column holds one"}
)

// packed is the index of entry (i, j), j <= i, in a lower triangle stored by rows.
func packed(i, j int) int { return i*(i+1)/2 + j }

func inLower(i, j, _ int) int       { return packed(j, i) }
func inUpper(i, j, d int) int       { return i*d + j - packed(i, 0) }
func inStrictLower(i, j, _ int) int { return packed(j-1, i) }
func inStrictUpper(i, j, d int) int { return inUpper(i, j-1, d-1) }

func afterDiagonal(position func(i, j, d int) int) func(i, j, d int) int {
	return func(i, j, d int) int {
		if i == j {
			return i
		}
		return d + position(i, j, d)
	}
}

// tensorDim is the order of a diffusion tensor.
const tensorDim = 3

// dim returns the order of the matrix of which l stores count entries, or 0.
func (l layout) dim(count int) int {
	square, side := int(math.Sqrt(float64(count))), int(math.Sqrt(float64(2*count)))
	switch {
	case l.form == whole && square*square == count:
		return square
	case l.form == whole || packed(side, 0) != count || l.form == tensor && side != tensorDim:
		return 0
	case l.form == strict:
		return side + 1
	}
	return side
}
