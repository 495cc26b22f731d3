package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/objective/dataset"
)

func newDescribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "describe IMAGES...",
		Short: "Turn images into 5 x 5 covariance descriptors",
		Long: `Turn PNG, JPEG and TIFF images, or folders of them, into the covariance descriptors
of Sakai and Iiduka's experiment: one 5 x 5 SPD matrix for each image.

Descriptors follow the order of the arguments, and name order within a folder.
Without -o they go to standard output as CSV, one matrix a line. --json lists the
image behind each.`,
		Example: `  critbatch describe textures/ -o textures.npy
  critbatch describe a.png b.jpg | critbatch centroid -`,
		Args: cobra.MinimumNArgs(1),
	}
	var options dataset.Options
	f := cmd.Flags()
	path := f.StringP("output", "o", "", "write the descriptors to this .npy or .csv file")
	f.BoolVar(&options.DropInvalid, "drop-invalid", false, "leave out images whose descriptor is singular, such as flat ones")
	f.Var(positive(&options.Shrink), "shrink", "move each descriptor this share of the way to a multiple of the identity")
	workers, asJSON := workersFlag(cmd), jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		output, err := newDataOutput(*path, args)
		if err != nil {
			return err
		}
		var images []string
		set, err := readSet(cmd, *workers, func(p dataset.Progress) (set *dataset.Set, err error) {
			set, images, err = dataset.Describe(cmd.Context(), args, options, p)
			return set, err
		})
		if err != nil {
			return err
		}
		if output != nil {
			if err := output.WriteSet(set); err != nil {
				return err
			}
		}
		switch {
		case *asJSON:
			return printJSON(cmd, newDescription(set, images))
		case output == nil:
			return set.WriteCSV(cmd.OutOrStdout())
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s.\n", set, oneLine(*path))
		return err
	}
	return cmd
}

type description struct {
	N           int           `json:"n"`
	Dim         int           `json:"dim"`
	Images      []string      `json:"images"`
	Descriptors [][][]float64 `json:"descriptors"`
}

func newDescription(set *dataset.Set, images []string) description {
	d := description{N: set.Len(), Dim: set.Dim, Images: images}
	for point := range slices.Chunk(set.Points, set.Manifold().Size()) {
		d.Descriptors = append(d.Descriptors, set.Entries(point))
	}
	return d
}
