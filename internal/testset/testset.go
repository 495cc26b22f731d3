// Package testset makes data and stores for the tests of the daemon and its parts.
package testset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Random returns n matrices of order dim, scattered round the identity.
func Random(seed uint64, n, dim int) *dataset.Set {
	random := rand.New(rand.NewPCG(seed, 2))
	set := &dataset.Set{Name: "random", Kind: dataset.SPD, Dim: dim}
	for range n {
		for row := range dim {
			for range row {
				set.Points = append(set.Points, 0.3*random.NormFloat64()/math.Sqrt(float64(dim)))
			}
			set.Points = append(set.Points, math.Exp(0.5+0.3*random.NormFloat64()))
		}
	}
	return set
}

// Ones returns a compressed .npz file of so many int8 ones, as 1 x 1 matrices.
func Ones(tb testing.TB, count int) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	w, err := archive.Create("ones.npy")
	testenv.Check(tb, err)
	fmt.Fprintf(w, "\x93NUMPY\x01\x00\x76\x00%-117s\n", fmt.Sprintf("{'descr': '|i1', 'fortran_order': False, 'shape': (%d, 1, 1), }", count))
	block := bytes.Repeat([]byte{1}, 1<<16)
	for ; count > 0; count -= len(block) {
		_, err = w.Write(block[:min(count, len(block))])
		testenv.Check(tb, err)
	}
	testenv.Check(tb, archive.Close())
	return file.Bytes()
}

// OpenStore opens a store that closes with the test.
func OpenStore(tb testing.TB, dsn string) *store.Store {
	tb.Helper()
	s, err := store.Open(tb.Context(), dsn)
	testenv.Check(tb, err)
	tb.Cleanup(func() { s.Close() })
	return s
}
