package tuner

import (
	"math"
	"slices"
	"testing"

	"github.com/critbatch/critbatch/objective"
)

// The figures in this file were measured with an independent NumPy program.

func TestDefaultStudyOnThePapersData(t *testing.T) {
	p := kylberg(t)
	a := start(t, p, Spec{}).finish().answer()
	if a.CriticalBatchSize < 50 || a.Best.SFO > 1.15*200 || len(a.Frontier) != 4*11 || a.Knee.Steps != 1 || math.Abs(a.RunningMean.SFO-200) > 40 {
		t.Errorf("best %+v, knee %+v, running mean %+v, and %d frontier points", a.Best, a.Knee, a.RunningMean, len(a.Frontier))
	}
	known := map[cell]float64{{objective.Constant, 1}: 700, {objective.Diminishing1, 1}: 370, {objective.Diminishing2, 1}: 240, {objective.Inverse, 1}: 200}
	off := slices.DeleteFunc(a.Frontier, func(p objective.Point) bool {
		sfo, ok := known[cellOf(p.Config)]
		return !ok || math.Abs(p.SFO/sfo-1) <= 0.15
	})
	if len(off) > 1 {
		t.Errorf("%#v are far from the best known, %v", off, known)
	}
}

func TestFirstHitStudyOnThePapersData(t *testing.T) {
	a := start(t, kylberg(t), Spec{Rule: firstHit, Batch: Range{1, 128}}).finish().answer()
	if len(a.Frontier) != 4*8 || a.CriticalBatchSize > 2 || a.Best.SFO > 59.7 || a.KneeBatchSize < 16 || a.KneeBatchSize > 64 || a.RunningMean.SFO < 55 || a.RunningMean.SFO > 70 {
		t.Errorf("best %+v, knee %g, running mean %+v, %d frontier points", a.Best, a.KneeBatchSize, a.RunningMean, len(a.Frontier))
	}
}

// At batch sizes 16 and 32, the model's first guesses freeze before most runs have dipped below the target.
func TestAFirstHitFrontierHasNoSpikeAndNoGap(t *testing.T) {
	spec := Spec{Rule: firstHit, Schedule: []string{objective.Diminishing2}, Batch: Range{1, 128}, Seed: 1}
	frontier := start(t, kylberg(t), spec).finish().answer().Frontier
	for i, p := range frontier[1:] {
		if p.BatchSize != 2*frontier[i].BatchSize || p.SFO > 2*frontier[i].SFO {
			t.Errorf("%+v follows %+v", p, frontier[i])
		}
	}
}

func TestAFixedStepHasAnInteriorMinimum(t *testing.T) {
	// It costs 161.5 at batch size 64, 152.6 at 80, 157.1 at 100 and 173.8 at 128.
	spec := Spec{Schedule: []string{objective.Constant}, Alpha: Fixed(0.5), Batch: Range{16, 512}, Rule: firstHit}
	a := start(t, kylberg(t), spec).finish().answer()
	if b := a.CriticalBatchSize; b <= 64 || b > 100 || len(a.TiedBatchSizes) == 0 || slices.Contains(a.TiedBatchSizes, 128) {
		t.Errorf("critical batch size %d, tied with %v", b, a.TiedBatchSizes)
	}
}

func TestThePresetGivesThePapersAnswer(t *testing.T) {
	p := kylberg(t)
	for epsilon, want := range map[float64]int{0.5: 247, 0: 256} {
		spec := Spec{Preset: PresetPaper, Epsilon: epsilon, Schedule: []string{objective.Constant}}
		if got := start(t, p, spec).finish().answer().CriticalBatchSize; got != want {
			t.Errorf("epsilon %g: critical batch size %d, want %d", epsilon, got, want)
		}
	}
}

// BenchmarkDefaultStudy is for profiles. The stop test's passes are under (*centroidOracle).judgeClosely.
func BenchmarkDefaultStudy(b *testing.B) {
	for _, name := range []string{"kylberg.npy", "rsopt-3x3.mat", "motor-imagery.mat", "connectomes.csv"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				start(b, realData(b, name), Spec{}).finish().answer()
			}
		})
	}
}
