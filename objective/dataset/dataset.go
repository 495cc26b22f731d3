// Package dataset reads and validates the points of a centroid problem: SPD
// matrices, or points of hyperbolic space.
//
// [Load] and [Read] take .npy, .npz, MATLAB .mat, NIfTI and delimited text, gzipped
// or not; Load also takes folders of such files or of images. Every format goes the
// same way: the file gives arrays, one array and one layout are chosen, and each
// point is checked to the precision that it was stored in. A file's names decide
// the layout, or else evidence that chance would not give; a refusal names the
// file, the point, the cause and the way out.
package dataset

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/critbatch/critbatch/geometry"
)

// A Set is one or more valid points of one manifold.
type Set struct {
	Name   string    // the file's base name, never a full path
	Kind   string    // one of Manifolds
	Dim    int       // the order of the matrices, or the dimension of hyperbolic space
	Points []float64 // in the coordinates of Manifold, one point after the other
	Notes  []string  // what the user should know: the reading chosen, drops, shrinkage
	Labels []string  // of the matrices' rows and columns, or of the coordinates, if the files have them
	Source Source
}

// A Source says how a set was read, so that a printed command can read it again.
type Source struct {
	// Paths are as the caller gave them. The built-in set has none, and an upload has its name.
	Paths []string `json:"paths,omitempty"`
	Options
}

func (s *Set) kind() kind { return cmp.Or(kindOf(s.Kind), kinds[0]) }

// Manifold returns the manifold that the points lie on. It is the Poincaré ball for
// every model of hyperbolic space; [Set.Entries] converts back.
func (s *Set) Manifold() geometry.Symmetric { return s.kind().manifold(s.Dim) }

// Len returns the number of points.
func (s *Set) Len() int { return len(s.Points) / s.Manifold().Size() }

// String says what the set holds: "576 matrices of 22 x 22".
func (s *Set) String() string { return s.kind().describe(s.Len(), s.Dim) }

// Hash identifies the points and their order, whatever their file's name or format.
func (s *Set) Hash() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %d\n", s.Kind, s.Dim)
	s.eachChunk(func(raw []byte) { hash.Write(raw) })
	return hex.EncodeToString(hash.Sum(nil))
}
