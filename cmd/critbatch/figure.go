package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/chart"
)

// figure holds the flags that ask for a picture.
type figure struct {
	path string
	page chart.Page
}

func figureFlags(cmd *cobra.Command, subject string) *figure {
	f := &figure{}
	cmd.Flags().Func("plot", fmt.Sprintf("draw %s in this .svg, .png or .pdf `file`", subject), f.setPath)
	cmd.Flags().Func("plot-size", "the figure's width and height in inches, as `WxH`", f.setSize)
	return f
}

func (f *figure) setPath(path string) error {
	f.path, f.page.Format = path, strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")
	if path != "" && !slices.Contains(chart.Formats(), f.page.Format) {
		return errors.New("give a file name that ends in .svg, .png or .pdf")
	}
	return nil
}

func (f *figure) setSize(size string) error {
	width, height, _ := strings.Cut(strings.ToLower(size), "x")
	f.page.Width, _ = strconv.ParseFloat(width, 64) // A parse error gives 0, which is refused below.
	f.page.Height, _ = strconv.ParseFloat(height, 64)
	if w, h := f.page.Width, f.page.Height; !(min(w, h) >= 1 && max(w, h) <= 30) {
		return errors.New("give a width and a height of 1 to 30 inches, such as 6.5x3")
	}
	return nil
}

// save draws the figure, if one was asked for. Call it before printing: a closed pipe ends the process.
func (f *figure) save(draw func(io.Writer, chart.Page) error) error {
	if f.path == "" {
		return nil
	}
	return atomicfile.Save(f.path, func(w io.Writer) error { return draw(w, f.page) })
}
