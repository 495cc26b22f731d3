package geometry_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

// BenchmarkBatch times each operation for one of 64 runs at batch size 1, with steps of length 0.3.
func BenchmarkBatch(b *testing.B) {
	const runs = 64
	for _, m := range []geometry.Symmetric{
		geometry.SPD{Dim: 2}, geometry.SPD{Dim: 5}, geometry.SPD{Dim: 22}, geometry.SPD{Dim: 64},
		geometry.Poincare{Dim: 2}, geometry.Poincare{Dim: 10}, geometry.Poincare{Dim: 100},
	} {
		s := scene{Symmetric: m, random: rand.New(rand.NewPCG(1, 2))}
		var xs, ys, vs []float64
		for range runs {
			xs, ys, vs = append(xs, s.point()...), append(ys, s.point()...), append(vs, s.vector(0.3)...)
		}
		batch, dst, ws, picks := geometry.NewBatch(m), slices.Clone(xs), slices.Clone(vs), s.random.Perm(runs)
		inOrder := slices.Sorted(slices.Values(picks))
		run := func(name string, op func()) {
			b.Run(fmt.Sprintf("%T%v/%s", m, m, name), func(b *testing.B) {
				fastest := time.Hour // unlike the mean, other processes do not disturb it
				for b.Loop() {
					start := time.Now()
					op()
					fastest = min(fastest, time.Since(start))
				}
				b.ReportMetric(float64(fastest)/runs, "ns/op")
			})
		}
		run("MeanLogs", func() { batch.MeanLogs(dst, xs, ys, picks) })
		run("MeanLogsOfOnePoint", func() { batch.MeanLogs(dst[:m.Size()], xs[:m.Size()], ys, inOrder) })
		run("SquaredDistances", func() { batch.SquaredDistances(dst, xs[:m.Size()], ys) })
		run("SquaredChords", func() { batch.SquaredChords(dst, xs[:m.Size()], ys) })
		run("Exps", func() { batch.Exps(dst, xs, vs) })
		run("Transports", func() { batch.Transports(dst, xs, ys, vs) })
		run("ExpsCarrying", func() {
			batch.ExpsCarrying(xs, ws, ws)
			floats.Scale(-1, ws) // the next step goes back
		})
	}
}

// BenchmarkRepeats times one draw of batches that are drawn with replacement from 160 matrices.
func BenchmarkRepeats(b *testing.B) {
	const runs, n = 64, 160
	for _, d := range []int{2, 3, 5, 22} {
		s := scene{Symmetric: geometry.SPD{Dim: d}, random: rand.New(rand.NewPCG(1, 2))}
		var data []float64
		for range n {
			data = append(data, s.point()...)
		}
		batch, xs, dst := geometry.NewBatch(s.Symmetric), slices.Repeat(s.point(), runs), make([]float64, runs*s.Size())
		for _, share := range []int{1, 4, 32, 40, 64, 128, 512} {
			picks := make([]int, runs*share)
			for i := range picks {
				picks[i] = s.random.IntN(n)
			}
			b.Run(fmt.Sprintf("d=%d/batch=%d", d, share), func(b *testing.B) {
				for b.Loop() {
					batch.MeanLogs(dst, xs, data, picks)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(picks)), "ns/op")
			})
		}
	}
}
