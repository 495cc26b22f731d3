package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// dataFlags say how to read DATA.
func dataFlags(cmd *cobra.Command, o *dataset.Options) {
	f := cmd.Flags()
	f.SortFlags = false
	choiceFlag(cmd, &o.Manifold, "manifold", "what DATA holds", dataset.Manifolds()...)
	f.StringVar(&o.Var, "var", "", "the variable to read from a .mat or .npz file that has several")
	f.StringVar(&o.Layout, "layout", "", "how the numbers form matrices, where a file allows several readings: "+strings.Join(dataset.Layouts(dataset.SPD), ", "))
	complete(cmd, "layout", slices.Concat(dataset.Layouts(dataset.SPD), dataset.Layouts(dataset.Poincare))...)
	f.BoolVar(&o.DropInvalid, "drop-invalid", false, "leave out invalid matrices, and do not refuse the file")
	f.Var(positive(&o.Shrink), "shrink", "move each matrix this share of the way to a multiple of the identity")
}

// loadData reads DATA.
func loadData(cmd *cobra.Command, paths []string, o dataset.Options, workers int) (*dataset.Set, error) {
	limitGarbage()
	return readSet(cmd, workers, func(p dataset.Progress) (*dataset.Set, error) { return dataset.LoadAll(cmd.Context(), paths, o, p) })
}

// readSet calls read with a progress bar, and tells the user how the set was read.
func readSet(cmd *cobra.Command, workers int, read func(dataset.Progress) (*dataset.Set, error)) (*dataset.Set, error) {
	defer limitCores(workers)()
	bar := newProgress()
	set, err := read(bar.Update)
	bar.Close()
	if err != nil {
		return nil, err
	}
	for _, text := range set.Notes {
		note(cmd, text)
	}
	return set, nil
}

// solveCentroid finds the centroid of a data set.
func solveCentroid(cmd *cobra.Command, set *dataset.Set, workers int) (*objective.Centroid, error) {
	bar := newProgress()
	defer bar.Close()
	return objective.NewCentroid(cmd.Context(), set.Manifold(), set.Points, objective.SolveOptions{
		Workers: workers,
		Progress: func(pass int, gradientNorm float64) {
			bar.Update("solving", int64(pass), 0)
			bar.Describe(fmt.Sprintf("solving: pass %d, gradient norm %.0e", pass, gradientNorm))
		},
	})
}
