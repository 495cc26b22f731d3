// Package tuner finds the batch size and step schedule that bring Riemannian
// SGD to a target loss with the fewest gradient evaluations.
//
// It is a plugin for goptuna. A [Search] supplies the objective, a sampler and a pruner.
// They work on any goptuna storage and from any number of goroutines, and one seed always
// gives the same trials. The [Answer] is measured on fresh seeds, so it owes nothing to
// the luck that chose it.
//
// # The sampler
//
// A cell is one schedule at one power-of-two batch size, and its incumbent is its best
// trial. The planner visits the cells in rounds. A cell's first trial is the optimum of a
// model, which costs a configuration from a few curvatures and the gradient's noise
// (model.go). Its later trials are a compass search around the incumbent, with pattern
// moves, and a fresh start from half the batch size if that does better (localsearch.go).
// Every fourth visit goes to the study's best, and moves it over all whole batch sizes.
//
// Trial n is planned from the seed and the results of the first n - 32 trials (the first
// half, early on), and waits for those alone. That is why the workers change nothing.
//
// # The race
//
// Run r sees the same samples in every trial. A trial starts with 16 runs, and takes several
// times as many at each rung, until its cost is known to 3% if it may be the study's best,
// or else to 7% (race.go). Slow runs get fewer (effort.go). A trial is pruned once it cannot beat
// its cell's incumbent on the same seeds, or between the powers of two, the study's best.
// limit.go says when runs are given up.
//
// A search whose runs are expensive has a planner of its own: see [NewFrugal].
package tuner
