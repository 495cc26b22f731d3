package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// chunkNumbers is about how many numbers are handled at once: few enough to
// stay in cache.
const chunkNumbers = 1 << 15

// A cursor reads the points of a reading as whole matrices or vectors. It
// serves one goroutine.
type cursor struct {
	reading
	expand  expander
	scratch array.Scratch
}

func (r reading) cursor() *cursor { return &cursor{reading: r, expand: r.expander()} }

// chunk is how many points to read at once.
func (r reading) chunk() int { return max(1, chunkNumbers/(r.height*r.table.Columns)) }

// each calls visit for the points from first up to end.
func (c *cursor) each(first, end int, visit func(index int, values []float64)) error {
	records, err := c.table.Read(&c.scratch, first*c.height, end*c.height)
	if err != nil {
		return err
	}
	size := c.height * c.table.Columns
	for i := range end - first {
		visit(first+i, c.expand(records[i*size:][:size]))
	}
	return nil
}

// validate is the one way from a reading to a set. It also returns which of the
// reading's points were dropped.
func (l loader) validate(ctx context.Context, r reading) (set *Set, dropped []bool, err error) {
	if r.table, err = r.table.Prepare(r.chunk() * r.height); err != nil {
		return nil, nil, err
	}
	set = &Set{Kind: r.kind, Dim: r.dim, Notes: slices.Clone(r.array.Notes)}
	size := set.Manifold().Size()
	set.Points = make([]float64, r.len()*size)
	dropped = make([]bool, r.len())
	cursors := sync.Pool{New: func() any { return r.cursor() }}
	err = l.inParallel(ctx, "checking", r.len(), r.chunk(), func(first, end int) error {
		cursor, checker := cursors.Get().(*cursor), r.checker(l.Shrink)
		defer cursors.Put(cursor)
		return cursor.each(first, end, func(i int, values []float64) {
			dropped[i] = !checker.accept(set.Points[i*size:][:size], values)
		})
	})
	if err != nil {
		return nil, nil, err
	}
	if l.Shrink > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("shrank each matrix by %g toward its mean variance times the identity", l.Shrink))
	}
	first := slices.Index(dropped, true)
	if first < 0 {
		return set, dropped, nil
	}

	kept := first
	for i := first; i < r.len(); i++ {
		if !dropped[i] {
			copy(set.Points[kept*size:], set.Points[i*size:][:size])
			kept++
		}
	}
	set.Points = set.Points[:kept*size]
	if !l.DropInvalid || kept == 0 {
		return nil, nil, l.refuse(r, dropped, r.len()-kept)
	}
	set.Notes = append(set.Notes, fmt.Sprintf("dropped %d of %d %s as invalid: %s",
		r.len()-kept, r.len(), noun(r.kind, r.len()), r.list(dropped)))
	return set, dropped, nil
}

// refuse explains the first of the count invalid points.
func (l loader) refuse(r reading, invalid []bool, count int) error {
	first := slices.Index(invalid, true)
	var f fault
	err := r.cursor().each(first, first+1, func(_ int, values []float64) {
		f = r.checker(l.Shrink).diagnose(values)
	})
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s %s %s", noun(r.kind, 1), r.label(first), f.detail)
	if r.len() > 1 {
		message += fmt.Sprintf("; invalid: %d of %d (%s)", count, r.len(), r.list(invalid))
	}
	message += "; " + f.remedy
	if count < r.len() {
		message += ", or go on without them with --drop-invalid"
	}
	return errors.New(message)
}

// label names a point by its index and, where that is known, its place.
func (r reading) label(index int) string {
	if r.array.Origin == nil || r.name == ballColumns.name {
		return fmt.Sprint(index)
	}
	return fmt.Sprintf("%d (%s)", index, r.array.Origin(index*r.height))
}

// list names the first few points that are marked.
func (r reading) list(marked []bool) string {
	const most = 5
	var labels []string
	for i := 0; i < len(marked) && len(labels) <= most; i++ {
		if marked[i] {
			labels = append(labels, r.label(i))
		}
	}
	if len(labels) > most {
		labels[most] = "..."
	}
	return "index " + strings.Join(labels, ", ")
}

// inParallel does n pieces of work, chunk at a time, on all cores.
func (l loader) inParallel(ctx context.Context, stage string, n, chunk int, work func(first, end int) error) error {
	var mu sync.Mutex
	done := 0
	return parallel.For(ctx, (n+chunk-1)/chunk, 0, func(i int) error {
		first, end := i*chunk, min((i+1)*chunk, n)
		err := work(first, end)
		mu.Lock()
		defer mu.Unlock()
		done += end - first
		l.report(stage, int64(done), int64(n))
		return err
	})
}
