package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective/dataset"
)

// line puts a chain of three nodes and an unrelated one on a diameter.
func line(t *testing.T, positions ...float64) *embedding {
	path := filepath.Join(t.TempDir(), "pairs.tsv")
	testenv.Check(t, os.WriteFile(path, []byte("cat\tfeline\r\n\ncat\tmammal\nfeline\tmammal\nbat\tmammal\n"), 0o600))
	h, err := readHierarchy(path)
	testenv.Check(t, err)
	e := newEmbedding(h, 2, rand.New(rand.NewPCG(1, 2)))
	for node, x := range positions {
		e.points[node][0] = x
	}
	return e
}

func TestReconstruction(t *testing.T) {
	// In order: feline, cat, bat, mammal. From cat, feline is first and bat comes before mammal.
	// From feline, cat and bat come before mammal. From bat, mammal is first.
	rank, precision := line(t, -0.5, -0.6, 0.5, 0.4).reconstruction()
	if want := ((1+2.0/3)/2 + 1.0/3 + 1) / 3; rank != (1+2+3+1)/4.0 || math.Abs(precision-want) > 1e-12 {
		t.Errorf("rank %g, precision %g, want %g", rank, precision, want)
	}
}

func TestGradientIsThatOfTheLoss(t *testing.T) {
	const h = 1e-6
	e, nodes, v := line(t, 0.7, -0.2, 0.1, 0.4), []int{0, 1, 3}, []float64{0.6 * h, 0.8 * h}
	e.points[0][1] = 0.3
	e.addGradient(nodes)
	for _, node := range nodes {
		before := e.loss(nodes)
		e.ball.Exp(e.points[node], e.points[node], v)
		if got, want := floats.Dot(e.gradients[node], v)/h, (e.loss(nodes)-before)/h; math.Abs(got-want) > 1e-4 {
			t.Errorf("node %d: slope %g, want %g", node, got, want)
		}
	}
}

// It runs the program, which the race detector would slow tenfold.
func TestMammals(t *testing.T) {
	vectors := filepath.Join(t.TempDir(), "vectors.txt")
	output, err := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "run", ".", "-lr", "1", "-burn-in", "5", "-epochs", "100",
		"-out", vectors, testenv.Shared(t, "data/mammal-closure.tsv")).Output()
	testenv.Check(t, err)
	var rank, precision float64
	_, summary, _ := strings.Cut(string(output), "mean rank")
	if _, err := fmt.Sscanf(summary, "%f, mean average precision %f", &rank, &precision); err != nil || precision < 0.9 {
		t.Errorf("mean rank%s", summary)
	}
	set, err := dataset.Load(t.Context(), vectors, dataset.Options{Manifold: "poincare"}, nil)
	if testenv.Check(t, err); set.Manifold() != (geometry.Poincare{Dim: 5}) || set.Len() != 1181 {
		t.Errorf("%d vectors on %v", set.Len(), set.Manifold())
	}
}
