package sweep

import (
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/testset"
	"github.com/critbatch/critbatch/objective"
)

func TestTheRowsAreThePointsOwnRuns(t *testing.T) {
	set := testset.Random(1, 30, 2)
	problem, err := objective.NewCentroid(t.Context(), set.Manifold(), set.Points, objective.SolveOptions{})
	testenv.Check(t, err)
	for _, c := range []struct {
		stop  string
		steps int
	}{{objective.StopBudget, 0}, {objective.StopBudget, 2}, {objective.StopFirstHit, 0}} {
		single, err := Plan{
			Problem: problem, Rule: objective.Rule{Stop: c.stop}, Method: objective.Method{Start: objective.StartSample},
			Epsilons: []float64{1.2 * problem.MinLoss()}, Schedules: []objective.Config{{Schedule: objective.Inverse}},
			Smallest: 2, Largest: 2, Runs: 100, EachRun: true,
		}.Single(t.Context(), c.steps)
		testenv.Check(t, err)
		var out strings.Builder
		testenv.Check(t, single.WriteCSV(&out))
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		testenv.Check(t, err)
		var reached, sfo float64
		for _, row := range rows[1:] {
			number := func(column string) float64 {
				v, err := strconv.ParseFloat(row[slices.Index(rows[0], column)], 64)
				testenv.Check(t, err)
				return v
			}
			if sfo += number("sfo"); number("final_loss") < number("epsilon") {
				reached++
			}
		}
		if n := float64(len(rows) - 1); n != float64(single.Runs) || reached/n != single.Reached || math.Abs(sfo/n-single.SFO) > 1e-9 {
			t.Errorf("%v: %g rows, of which %g reached, at a mean cost of %g; the point is %+v", c, n, reached, sfo/n, single.Point)
		}
	}
}
