// Command embedding trains Poincaré embeddings of a hierarchy (Nickel and Kiela,
// arXiv:1705.08039). It is an ordinary training program: all that critbatch needs of it
// is the line with the step and the loss.
//
//	embedding -out vectors.txt closure.tsv
//
// Each line of the input is a node, a tab, and one of that node's ancestors.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
)

var (
	dim       = flag.Int("dim", 5, "dimension of the ball")
	batch     = flag.Int("batch", 10, "pairs in a step")
	lr        = flag.Float64("lr", 0.3, "step size, for the batch's mean gradient")
	negatives = flag.Int("negatives", 50, "unrelated nodes that each pair is compared with")
	epochs    = flag.Int("epochs", 300, "passes over the pairs")
	burnIn    = flag.Int("burn-in", 20, "first epochs, taken at a hundredth of the step size")
	seed      = flag.Uint64("seed", 0, "seed of the start and of the batches")
	out       = flag.String("out", "", "file for the vectors, in word2vec's text format")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if flag.NArg() != 1 || min(*dim, *batch, *negatives) < 1 {
		return errors.New("give flags and then one file of pairs; -dim, -batch and -negatives must be positive")
	}
	h, err := readHierarchy(flag.Arg(0))
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(*seed, 1))
	e := newEmbedding(h, *dim, rng)
	train(e, rng)
	rank, precision := e.reconstruction()
	fmt.Printf("mean rank %.2f, mean average precision %.3f\n", rank, precision)
	if *out == "" {
		return nil
	}
	return os.WriteFile(*out, e.word2vec(), 0o666)
}

func train(e *embedding, rng *rand.Rand) {
	// Every run is evaluated on the same samples, after each 4% more steps.
	validation, validationRNG := make([][]int, 500), rand.New(rand.NewPCG(0, 0))
	for i := range validation {
		validation[i] = e.sample(nil, *negatives, validationRNG)
	}
	var nodes []int
	for step, report := 1, len(validation) / *batch; step**batch <= *epochs*len(e.pairs); step++ {
		for range *batch {
			nodes = e.sample(nodes[:0], *negatives, rng)
			e.addGradient(nodes)
		}
		stepSize := *lr
		if step**batch <= *burnIn*len(e.pairs) {
			stepSize /= 100
		}
		e.descend(stepSize / float64(*batch))
		if step >= report {
			var sum float64
			for _, sample := range validation {
				sum += e.loss(sample)
			}
			fmt.Printf("step=%d loss=%.5f\n", step, sum/float64(len(validation)))
			report = step + max(step/25, len(validation) / *batch)
		}
	}
}
