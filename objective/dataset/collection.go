package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// maxNotes is how many different notes of its sources a collection keeps.
const maxNotes = 8

// A collection gathers whole matrices or vectors from many sources, and
// remembers where each came from.
type collection struct {
	kind       kind
	dim, count int
	precision  array.Precision
	values     array.Buffer
	names      []string // of the sources
	starts     []int    // the index of each source's first point
	err        error

	// The first source with labels sets the order of rows and columns for all.
	labels      []string
	labelSource string
	looseLabels bool
	reordered   int // sources
	background  int // voxels
	// triangles is the layout of the first source that holds them.
	triangles, triangleSource string
	notes                     []string
}

func (c *collection) begin(name string, dim int, p array.Precision) {
	c.dim, c.precision = dim, c.precision.Coarsest(p)
	c.names, c.starts = append(c.names, name), append(c.starts, c.count)
}

func (c *collection) add(values []float64) {
	if c.err == nil {
		c.err = c.values.WriteFloats(values)
		c.count++
	}
}

// addFile adds all points of a file's reading.
func (c *collection) addFile(name string, r reading) error {
	if len(c.names) > 0 && r.dim != c.dim {
		return fmt.Errorf("holds %s, but %s has dimension %d; keep one size", r.kind.describe(r.len(), r.dim), c.names[0], c.dim)
	}
	switch {
	case r.position == nil: // Its points are stored whole.
	case c.triangles == "":
		c.triangles, c.triangleSource = r.name, name
	case r.name != c.triangles && !r.array.Masked:
		return fmt.Errorf("seems to have `layout=%s`, and %s to have `layout=%s`; name the one that they share", r.name, c.triangleSource, c.triangles)
	}
	order, err := c.align(name, r)
	if err != nil {
		return err
	}
	c.begin(name, r.dim, r.array.Precision)
	for _, note := range r.allNotes() {
		if len(c.notes) < maxNotes && !slices.Contains(c.notes, note) {
			c.notes = append(c.notes, note)
		}
	}
	return c.addPoints(r, order)
}

// addPoints adds the points of r, with their numbers in an order from [collection.align].
func (c *collection) addPoints(r reading, order []int) error {
	cursor, ordered := r.cursor(), make([]float64, len(order))
	for first := 0; first < r.len(); first += r.chunk() {
		err := cursor.each(first, min(first+r.chunk(), r.len()), func(_ int, values []float64) {
			switch {
			case r.array.Masked && r.isBlank(values):
				c.background++
			case order == nil:
				c.add(values)
			default:
				for k, from := range order {
					ordered[k] = values[from]
				}
				c.add(ordered)
			}
		})
		if err := cmp.Or(err, c.err); err != nil {
			return err
		}
	}
	return nil
}

// align returns where each number of a point is in r's points, by their labels, or
// nil if they are in order.
func (c *collection) align(name string, r reading) (order []int, err error) {
	if r.labels == nil || slices.Equal(r.labels, c.labels) {
		return nil, nil
	}
	order, missing := positions(c.labels, r.labels)
	switch matched := len(order) == len(r.labels); {
	case !matched && (c.labels == nil || c.looseLabels):
		c.labels, c.labelSource, c.looseLabels = r.labels, name, r.looseLabels
		return nil, nil
	case !matched && r.looseLabels:
		return nil, nil
	case !matched:
		return nil, fmt.Errorf("has no %.40q to match that of %s; give all files the same labels, each once", missing, c.labelSource)
	}
	if slices.IsSorted(order) {
		return nil, nil
	}
	c.reordered++
	if len(c.kind.shape(c.dim)) == 1 {
		return order, nil
	}
	var entries []int
	for _, i := range order {
		for _, j := range order {
			entries = append(entries, i*c.dim+j)
		}
	}
	return entries, nil
}

func (c *collection) reading() reading {
	a := &array.Array{
		Shape: append([]int{c.count}, c.kind.shape(c.dim)...), Type: array.Float64, Data: &c.values, Precision: c.precision, Notes: c.notes,
	}
	if len(c.names) > 0 {
		a.Origin = func(index int) string { return c.names[sort.SearchInts(c.starts, index+1)-1] }
	}
	r := reading{layout: c.kind.layouts()[0], kind: c.kind, array: a, table: a.Table(1), dim: c.dim, height: 1}
	if !c.looseLabels {
		r.labels = c.labels
	}
	if c.reordered > 0 {
		r.notes = append(r.notes, fmt.Sprintf("put files into the order of the labels in %s: %d", c.labelSource, c.reordered))
	}
	if c.background > 0 {
		r.notes = append(r.notes, backgroundNote(c.background))
	}
	return r
}
