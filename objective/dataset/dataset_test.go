package dataset_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

var (
	defaults = dataset.Options{}
	ball     = dataset.Options{Manifold: dataset.Poincare}
)

// covariances returns n matrices of d x d, each row by row. Each is the scatter
// of random samples, which prepare may change first.
func covariances(seed uint64, n, d int, prepare func(sample []float64)) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	values, sample := make([]float64, n*d*d), make([]float64, d)
	for matrix := range slices.Chunk(values, d*d) {
		for range 3 * d {
			for i := range sample {
				sample[i] = random.NormFloat64()
			}
			if prepare != nil {
				prepare(sample)
			}
			for i, x := range sample {
				floats.AddScaled(matrix[i*d:][:d], x, sample)
			}
		}
	}
	return values
}

func wishart(n, d int) []float64 { return covariances(1, n, d, nil) }

func times(factor float64, values []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), factor, values)
}

// transposed returns the columns of a table with so many rows.
func transposed(values []float64, rows int) []float64 {
	return mat.DenseCopyOf(mat.NewDense(rows, len(values)/rows, values).T()).RawMatrix().Data
}

func read(file []byte, o dataset.Options) (*dataset.Set, error) {
	return dataset.Read(context.Background(), bytes.NewReader(file), "input", o)
}

// entries returns all matrices of a set, each row by row.
func entries(set *dataset.Set) []float64 {
	var values []float64
	for point := range slices.Chunk(set.Points, set.Manifold().Size()) {
		values = append(values, slices.Concat(set.Entries(point)...)...)
	}
	return values
}

func closeTo(got, want []float64, tolerance float64) bool {
	return len(got) == len(want) && floats.Distance(got, want, math.Inf(1)) <= tolerance*floats.Norm(want, math.Inf(1))
}

// expect checks that a file holds the matrices or points want.
func expect(t *testing.T, file []byte, o dataset.Options, want []float64) *dataset.Set {
	t.Helper()
	set, err := read(file, o)
	if err != nil {
		t.Fatal(err)
	}
	if got := entries(set); !closeTo(got, want, 1e-14) {
		t.Fatalf("read %s (%v): %.60v, want %.60v", set, set.Notes, got[:min(len(got), 9)], want[:min(len(want), 9)])
	}
	return set
}

func expectRefusal(t *testing.T, file []byte, o dataset.Options, words ...string) {
	t.Helper()
	_, err := read(file, o)
	checkRefusal(t, err, append(words, "input: ")...)
}

func checkRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	if !invalid.Is(err) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("error is %v, want a refusal in one line with %q", err, words)
	}
	if strings.Contains(err.Error(), " --") && !strings.Contains(err.Error(), "dtifit") {
		t.Errorf("%q names a flag", err)
	}
	checkWords(t, err.Error(), words...)
}

// checkWords looks for words in a message as the command line prints it.
func checkWords(t *testing.T, message string, words ...string) {
	t.Helper()
	message = text.AsFlags(message)
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("%q lacks %q", message, word)
		}
	}
}

func notes(set *dataset.Set) string { return strings.Join(set.Notes, "\n") }

func solve(set *dataset.Set) *objective.Centroid {
	return must(objective.NewCentroid(context.Background(), set.Manifold(), set.Points, objective.SolveOptions{}))
}

func TestBuiltinSets(t *testing.T) {
	for _, c := range []struct {
		options         dataset.Options
		least, atOrigin [2]float64
	}{
		{defaults, [2]float64{0.22, 0.24}, [2]float64{37, 43}}, // the paper's data has 0.235 and 39.7
		{ball, [2]float64{1, 2}, [2]float64{4, 8}},
	} {
		set := must(dataset.Load(t.Context(), "", c.options, nil))
		if again := must(dataset.Load(t.Context(), "", c.options, nil)); again.Hash() != set.Hash() {
			t.Errorf("%s: differs from one load to the next", set)
		}
		checkWords(t, set.String()+notes(set), "2560", "synthetic")
		problem, origin := solve(set), make([]float64, set.Manifold().Size())
		set.Manifold().Origin(origin)
		least, atOrigin := problem.MinLoss(), problem.Loss(origin)
		if least < c.least[0] || least > c.least[1] || atOrigin < c.atOrigin[0] || atOrigin > c.atOrigin[1] {
			t.Errorf("%s: f* = %g and f(origin) = %g, want within %v and %v", set, least, atOrigin, c.least, c.atOrigin)
		}
	}
}

func TestHashFollowsContent(t *testing.T) {
	values := wishart(4, 2)
	hash := must(read(npyOf(values, 4, 2, 2), defaults)).Hash()
	if must(read(textOf(values, 4, "%v", ","), defaults)).Hash() != hash {
		t.Error("the format changes the hash")
	}
	if must(read(npyOf(slices.Concat(values[4:], values[:4]), 4, 2, 2), defaults)).Hash() == hash {
		t.Error("the order does not change the hash")
	}
}

func TestBinaryForm(t *testing.T) {
	set := must(read(textOf(wishart(3, 2), 4, "%v", ","), defaults))
	data := must(set.MarshalBinary())
	if got := must(read(data, defaults)); !reflect.DeepEqual(got, set) {
		t.Errorf("got %#v back, want %#v", got, set)
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		checkRefusal(t, new(dataset.Set).UnmarshalBinary(flipped), "damaged")
		checkRefusal(t, new(dataset.Set).UnmarshalBinary(data[:i]), "damaged")
	}
	for _, bad := range []dataset.Set{
		{Kind: dataset.SPD, Dim: 1, Points: []float64{0}},
		{Kind: dataset.SPD, Dim: 2, Points: []float64{1, math.NaN(), 1}},
		{Kind: dataset.SPD, Dim: 2, Points: []float64{1, 0}},
		{Kind: dataset.SPD, Dim: 0},
		{Kind: dataset.Poincare, Dim: 1, Points: []float64{1}},
		{Kind: "sphere", Dim: 1, Points: []float64{1}},
	} {
		checkRefusal(t, new(dataset.Set).UnmarshalBinary(must(bad.MarshalBinary())), "damaged")
	}
}

// Stores keep this form, so it may never change.
func TestBinaryFormIsStable(t *testing.T) {
	const stored = "critbatch data set 1\n" + `{"name":"a","kind":"spd","dim":1}` + "\n\x00\x00\x00\x00\x00\x00\x00\x40\x12\x52\x97\x3d"
	expect(t, []byte(stored), defaults, []float64{4})
}

func TestOptionsAreChecked(t *testing.T) {
	for word, o := range map[string]dataset.Options{
		"sphere":      {Manifold: "sphere"},
		"diagonal":    {Layout: "diagonal"},
		"rows":        {Manifold: dataset.Poincare, Layout: "upper"},
		"shrink is 1": {Shrink: 1},
		"NaN":         {Shrink: math.NaN()},
		"only to SPD": {Manifold: dataset.Poincare, Shrink: 0.1},
		"the file":    {Var: "x"},
	} {
		_, err := dataset.Load(t.Context(), "", o, nil)
		checkRefusal(t, err, word)
	}
}

func TestLoadNamesAMissingFile(t *testing.T) {
	_, err := dataset.Load(t.Context(), filepath.Join(t.TempDir(), "absent.npy"), defaults, nil)
	checkRefusal(t, err, "absent.npy", "check the path")
	if !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%v is not ErrNotExist", err)
	}
}

func TestProgressAndCancelling(t *testing.T) {
	path := filepath.Join(folderOf(t, map[string][]byte{"a.csv": textOf(wishart(20000, 2), 4, "%v", ",")}), "a.csv")
	finished := map[string]bool{}
	set := must(dataset.Load(t.Context(), path, defaults, func(stage string, done, total int64) { finished[stage] = done == total }))
	if !finished["reading"] || !finished["checking"] || set.Name != "a.csv" {
		t.Errorf("%s: finished stages: %v", set.Name, finished)
	}
	for stop := range finished {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := dataset.Load(ctx, path, defaults, func(stage string, _, _ int64) {
			if stage == stop {
				cancel()
			}
		})
		cancel()
		if !errors.Is(err, context.Canceled) || invalid.Is(err) {
			t.Errorf("cancelled while %s: %v", stop, err)
		}
	}
}

func TestReadLeavesAStalledStream(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		must(w.Write([]byte("1,")))
		cancel()
	}()
	if _, err := dataset.Read(ctx, r, "stalled", defaults); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
