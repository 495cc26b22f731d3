// Package dataset reads and validates the points of a centroid problem: SPD
// matrices, or points of the Poincaré ball.
//
// [Load] and [Read] take .npy, .npz, MATLAB .mat and delimited text; Load also
// takes folders of such files or of images. Every format goes the same way: the
// file gives arrays, one array and one layout are chosen, and each point is
// checked to the precision that it was stored in. A choice is made only where
// the data leaves one; a refusal names the file, the point, the cause and the
// way out.
package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/critbatch/critbatch/geometry"
)

// The largest dimensions that are read.
const (
	maxMatrixDim = 2048
	maxBallDim   = 1 << 16
)

// A Set is one or more valid points of one manifold.
type Set struct {
	Name   string    // the file's base name, never a full path
	Kind   string    // SPD or Poincare
	Dim    int       // the order of the matrices, or the dimension of the ball
	Points []float64 // in the coordinates of Manifold, one point after the other
	Notes  []string  // what the user should know: the reading chosen, drops, shrinkage
	Source Source
}

// A Source says how a set was read, so that a printed command can read it again.
type Source struct {
	// Paths are as the caller gave them. The built-in set has none, and an upload has its name.
	Paths []string `json:"paths,omitempty"`
	Options
}

// Manifold returns the manifold that the points lie on.
func (s *Set) Manifold() geometry.Symmetric {
	if s.Kind == Poincare {
		return geometry.Poincare{Dim: s.Dim}
	}
	return geometry.SPD{Dim: s.Dim}
}

// Len returns the number of points.
func (s *Set) Len() int { return len(s.Points) / s.Manifold().Size() }

// String says what the set holds: "576 matrices of 22 x 22".
func (s *Set) String() string { return describe(s.Kind, s.Len(), s.Dim) }

// Hash identifies the points and their order, whatever their file's name or format.
func (s *Set) Hash() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %d\n", s.Kind, s.Dim)
	s.eachChunk(func(raw []byte) { hash.Write(raw) })
	return hex.EncodeToString(hash.Sum(nil))
}

func describe(kind string, n, dim int) string {
	if kind == Poincare {
		return fmt.Sprintf("%d %s of dimension %d", n, noun(kind, n), dim)
	}
	return fmt.Sprintf("%d %s of %d x %d", n, noun(kind, n), dim, dim)
}

// noun is what n points of a kind are called.
func noun(kind string, n int) string {
	switch {
	case kind == Poincare && n == 1:
		return "point"
	case kind == Poincare:
		return "points"
	case n == 1:
		return "matrix"
	}
	return "matrices"
}

func checkDim(kind string, dim int) error {
	limit := maxMatrixDim
	if kind == Poincare {
		limit = maxBallDim
	}
	if dim < 1 || dim > limit {
		return fmt.Errorf("has dimension %d, and the limit is %d; reduce the dimension first", dim, limit)
	}
	return nil
}
