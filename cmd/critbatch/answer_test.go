//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// bash runs a line as if it were pasted, and returns what it prints.
func (s shell) bash(line string) []byte {
	s.Helper()
	cmd, stderr := s.program(testenv.Program(s, "bash"), "-euo", "pipefail", "-c", line), new(strings.Builder)
	cmd.Stderr = stderr
	output, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", line, err, stderr)
	}
	return output
}

func decode[T any](t *testing.T, output []byte) (v T) {
	t.Helper()
	testenv.Check(t, json.Unmarshal(output, &v))
	return v
}

// writeMatrices saves 60 matrices of 2 x 2 around a multiple of the identity, one to a row.
func (s shell) writeMatrices(name string, scale float64, extra string) {
	rng, rows := rand.New(rand.NewPCG(1, 2)), extra
	for range 60 {
		a, c := scale*math.Exp(rng.NormFloat64()), scale*math.Exp(rng.NormFloat64())
		b := (rng.Float64() - 0.5) * math.Sqrt(a*c)
		rows += fmt.Sprintf("%g,%g,%[2]g,%g\n", a, b, c)
	}
	testenv.Check(s, os.WriteFile(filepath.Join(s.dir, name), []byte(rows), 0o600))
}

func TestEachPrintedCommandGivesWhatWasStated(t *testing.T) {
	t.Parallel()
	const quick = " --trials 16 --schedule constant,inverse --batch 1:32"
	for name, arguments := range map[string]string{
		"data options": `"it's mine.csv" --drop-invalid --shrink 0.3 --gap 0.1` + quick,
		"method":       "a.csv a.csv --excess 0.2 --sampling shuffle --retraction second-order --start sample --confidence 0.8" + quick,
		"optimiser":    "a.csv --gap 0.1 --optimizer momentum --momentum 0.3 --warmup 2 --growth 1.5 --stage 3" + quick,
		"first hit":    "a.csv --gap 0.1 --stop first-hit" + quick,
		"preset":       "--preset paper --trials 16",
		"ball":         "--manifold poincare --gap 0.1" + quick,
		"from sample":  "centred.csv --manifold poincare --trials 4 --schedule inverse",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := shell{T: t, dir: t.TempDir()}
			sh.writeMatrices("a.csv", 20, "")
			sh.writeMatrices("it's mine.csv", 20, "1,5,5,1\n")
			testenv.Check(t, os.WriteFile(filepath.Join(sh.dir, "centred.csv"), []byte("0.5,0\n-0.5,0.01\n0,0.5\n0,-0.5\n"), 0o600))
			text := string(sh.bash("critbatch tune " + arguments))
			answer := decode[tuner.Answer](t, sh.bash("critbatch best --json"))
			for _, stated := range []*objective.Point{answer.Best, answer.Knee} {
				if !strings.Contains(text, "  "+stated.Command+"\n") {
					t.Errorf("the text lacks %q:\n%s", stated.Command, text)
				}
				got := decode[struct {
					objective.Point
					Epsilon float64
				}](t, sh.bash(stated.Command+" --seed 9 --json"))
				if got.Config != stated.Config || got.Epsilon != answer.Epsilon || math.Abs(got.Reached-stated.Reached) > 0.05 ||
					math.Abs(got.SFO-stated.SFO) > 2*(got.SFOCI[1]-got.SFO+stated.SFOCI[1]-stated.SFO) {
					t.Errorf("%s gives %#v, not %#v", stated.Command, got, *stated)
				}
			}
		})
	}
}

// The manual's recipe shares no code with critbatch, and its own loss says whether a run ended below the target.
func TestTheManualsNumPyRecipeHolds(t *testing.T) {
	t.Parallel()
	sh := shell{T: t, dir: t.TempDir()}
	if sh.program(testenv.Program(t, "python3"), "-c", "import numpy").Run() != nil {
		testenv.Missing(t, "needs a python3 with NumPy")
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "search.md"))
	testenv.Check(t, err)
	recipe := regexp.MustCompile("(?s)```python\n(import json.*?)```").FindSubmatch(page)[1]
	testenv.Check(t, os.WriteFile(filepath.Join(sh.dir, "recipe.py"), append(recipe, `
def loss(x):
    w = apply(lambda e: e**-0.5, x)
    return (np.log(np.linalg.eigvalsh(w @ data @ w)) ** 2).sum(1).mean()

print(np.mean([loss(descend(np.random.default_rng(seed))) < answer["epsilon"] for seed in range(400)]))
`...), 0o600))
	sh.writeMatrices("a.csv", 20, "")
	sh.bash(`python3 -c 'import numpy as np; np.save("covariances.npy", np.loadtxt("a.csv", delimiter=",").reshape(-1, 2, 2))'`)
	for _, flags := range []string{"constant", "diminishing1", "diminishing2", "inverse --start sample"} {
		sh.bash("critbatch tune covariances.npy --gap 0.1 --batch 2:4 --trials 6 --schedule " + flags + " && critbatch best --json > answer.json")
		share, err := strconv.ParseFloat(strings.TrimSpace(string(sh.bash("python3 recipe.py"))), 64)
		if err != nil || share < 0.85 || share > 0.98 {
			t.Errorf("%s: a share of %g of the recipe's runs ended below the target, %v", flags, share, err)
		}
	}
}
