package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/objective/dataset"
)

func newCentroidCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "centroid [DATA...]",
		Short: "Compute the centroid of a data set, to full precision",
		Long: `Compute the Riemannian centroid (the Karcher mean) of DATA, and the least loss f*:
the mean squared distance from the centroid to the data.

The solver uses all of the data at each step. If it cannot converge, the command
says so and exits with status 1.`,
		Example: `  critbatch centroid covariances.npy
  critbatch centroid eeg.mat --var data.covs --shrink 0.01 -o mean.csv
  critbatch centroid sub-*/*_relmat.csv -o mean.csv
  critbatch centroid embedding.csv --manifold poincare --json`,
	}
	var options dataset.Options
	path := cmd.Flags().StringP("output", "o", "", "write the centroid to this .npy or .csv file")
	dataFlags(cmd, &options)
	workers, asJSON := workersFlag(cmd), jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		output, err := newDataOutput(*path, args)
		if err != nil {
			return err
		}
		set, err := loadData(cmd, args, options, *workers)
		if err != nil {
			return err
		}
		centroid, err := solveCentroid(cmd, set, *workers)
		if err != nil {
			return err
		}
		if output != nil {
			if err := output.WritePoint(set, centroid.Optimum()); err != nil {
				return err
			}
		}
		result := centroidResult{
			Data: set.Name, Manifold: set.Kind, N: set.Len(), Dim: set.Dim, Notes: set.Notes,
			MinLoss: centroid.MinLoss(), GradientNorm: centroid.GradientNorm(), Passes: centroid.Passes(),
			Labels: set.Labels, Centroid: set.Value(centroid.Optimum()),
		}
		if *asJSON {
			return printJSON(cmd, result)
		}
		text := fmt.Sprintf("%s: %s\nf* = %.15g (gradient norm %.1e, passes over the data: %d)\n",
			oneLine(set.Name), set, result.MinLoss, result.GradientNorm, result.Passes)
		if output != nil {
			text += fmt.Sprintf("Wrote the centroid to %s.\n", oneLine(*path))
		} else {
			text += formatCentroid(set.Labels, set.Entries(centroid.Optimum()))
		}
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}

type centroidResult struct {
	Data         string   `json:"data"`
	Manifold     string   `json:"manifold"`
	N            int      `json:"n"`
	Dim          int      `json:"dim"`
	MinLoss      float64  `json:"min_loss"`
	GradientNorm float64  `json:"gradient_norm"`
	Passes       int      `json:"passes"`
	Labels       []string `json:"labels,omitempty"`
	Centroid     any      `json:"centroid"` // a matrix's rows, or a vector
	Notes        []string `json:"notes,omitempty"`
}

func formatCentroid(labels []string, rows [][]float64) string {
	const mostRows = 32
	if len(rows) > mostRows {
		return "Centroid:\n  too large to show; use -o or --json\n"
	}
	var text strings.Builder
	text.WriteString("Centroid")
	if labels != nil {
		fmt.Fprintf(&text, " (%s)", oneLine(strings.Join(labels, ", ")))
	}
	text.WriteString(":\n")
	for _, row := range rows {
		for _, v := range row {
			fmt.Fprintf(&text, " %13.7g", v)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// newDataOutput returns the file that -o names, or nil if it names none.
func newDataOutput(path string, inputs []string) (*dataset.Output, error) {
	if path == "" {
		return nil, nil
	}
	return dataset.NewOutput(path, inputs...)
}
