// Package array is what every file format is read into: a shape, and numbers
// that stay in their stored form until they are asked for.
package array

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// ErrComplex is the Refusal of an array of complex numbers.
var ErrComplex = errors.New("holds complex numbers, and only real ones are supported; " +
	"a Hermitian A+iB can be given as the real matrix [[A, -B], [B, A]]")

// An Array is an n-dimensional array of numbers in a file.
type Array struct {
	Name        string // the variable's name, in formats that have them
	Shape       []int
	ColumnMajor bool
	Type        Type
	Data        io.ReaderAt
	Precision   Precision
	// Refusal says why the numbers cannot be used. Such an array is still
	// listed, so that it is refused by name rather than skipped.
	Refusal error
	// Origin, if set, names the place of an index of the first axis: "line 7".
	Origin func(index int) string
	Notes  []string

	Names *Names   // of a table in text
	Parts []*Array // the variables that were stacked to make this one
	Scale Scale
	// Layouts, if set, are those that the format has for the last axis.
	Layouts []string
	// Masked is set for a volume, whose blank voxels are background and no fault.
	Masked bool
}

// A Scale turns a stored number x into Slope x + Intercept, unless Slope is 0.
type Scale struct{ Slope, Intercept float64 }

// Corner returns the d x d numbers at the start of two axes, or nil if they cannot be read.
func (a *Array) Corner(first, second, d int) []float64 {
	stride := func(axis int) int {
		if a.ColumnMajor {
			return product(a.Shape[:axis])
		}
		return product(a.Shape[axis+1:])
	}
	var scratch Scratch
	corner, table := make([]float64, d*d), a.Table(0)
	for k := range corner {
		if table.readRun(&scratch, corner[k:], 1, k/d*stride(first)+k%d*stride(second), 1) != nil {
			return nil
		}
	}
	return corner
}

// Precision is how far stored numbers may be from the true ones.
type Precision struct {
	Arithmetic float64 // machine epsilon of the type that they were computed in
	Printing   float64 // relative error that rounding to decimal digits explains; 0 if binary
}

// Coarsest returns the precision of a mixture of p and q.
func (p Precision) Coarsest(q Precision) Precision {
	return Precision{max(p.Arithmetic, q.Arithmetic), max(p.Printing, q.Printing)}
}

// Count returns the number of elements that shape holds. Headers are not
// trusted, so it refuses negative and oversized shapes without overflowing.
func Count(shape []int) (int, error) {
	count := 1
	for _, length := range shape {
		if length < 0 {
			return 0, fmt.Errorf("has the impossible shape %s; save the file again", Describe(shape))
		}
		if length > MaxNumbers || int64(count)*int64(length) > MaxNumbers {
			return 0, fmt.Errorf("%w: the shape %s is past the limit of %d numbers; use a random subset", ErrTooLarge, Describe(shape), MaxNumbers)
		}
		count *= length
	}
	return count, nil
}

// Describe formats a shape: "22 x 22 x 576".
func Describe(shape []int) string {
	if len(shape) == 0 {
		return "1"
	}
	lengths := make([]string, len(shape))
	for i, length := range shape {
		lengths[i] = strconv.Itoa(length)
	}
	return strings.Join(lengths, " x ")
}

// Damaged returns the error for a file of a format, such as "gzip", that cannot be parsed.
func Damaged(format string, reason any) error {
	return fmt.Errorf("is a damaged or cut short %s file (%v); copy or save it again", format, reason)
}
