package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// optional returns a command's one argument, or "" if it was left out.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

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

// dataArgs checks the arguments of a command that takes DATA.
var dataArgs = cobra.ArbitraryArgs

// loadData reads DATA, and tells the user how it was read.
func loadData(cmd *cobra.Command, paths []string, o dataset.Options, workers int) (*dataset.Set, error) {
	limitGarbage()
	defer limitCores(workers)()
	bar := newProgress()
	set, err := dataset.LoadAll(cmd.Context(), paths, o, bar.Update)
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
