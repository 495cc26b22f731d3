package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

// reportEffort prints how many oracle calls the searches need to come close to
// the best known cost, and to come fairly close.
func reportEffort(name string, cost func(objective.Config) float64, best float64, searches []progress) {
	var calls int64
	for _, s := range searches {
		calls += s.calls
	}
	fmt.Printf("%s: %d oracle calls a study\n", name, calls/int64(len(searches)))
	for _, tolerance := range []float64{1.08, 1.25} {
		good, since := effort(searches, func(c objective.Config) bool { return cost(c) <= tolerance*best })
		fmt.Printf("  within %.0f%%: %d of %d at the end", 100*(tolerance-1), good, len(searches))
		if since > 0 {
			fmt.Printf(", nine in ten from %d calls on", since)
		}
		fmt.Println()
	}
}

// effort returns how many searches end on a good pick, and the number of oracle
// calls from which on nine in ten hold one, or zero.
func effort(searches []progress, isGood func(objective.Config) bool) (good int, since int64) {
	changes := map[int64]int{}
	for _, s := range searches {
		was := 0
		for _, p := range s.picks {
			now := count(isGood(p.config))
			changes[p.calls] += now - was
			was = now
		}
	}
	for _, calls := range slices.Sorted(maps.Keys(changes)) {
		if good += changes[calls]; 10*good < 9*len(searches) {
			since = 0
		} else if since == 0 {
			since = calls
		}
	}
	return good, since
}
