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

// A verdict is what became of one point of a reading.
type verdict uint8

const (
	accepted verdict = iota
	rejected
	background // a voxel outside the mask
)

// validate is the one way from a reading to a set. It also returns the verdict on
// each of the reading's points.
func (l loader) validate(ctx context.Context, r reading) (set *Set, verdicts []verdict, err error) {
	if r.table, err = r.table.Prepare(r.chunk() * r.height); err != nil {
		return nil, nil, err
	}
	set = &Set{Kind: r.kind.name(), Dim: r.dim, Notes: r.allNotes()}
	if !r.looseLabels {
		set.Labels = r.labels
	}
	size := set.Manifold().Size()
	set.Points, verdicts = make([]float64, r.len()*size), make([]verdict, r.len())
	cursors := sync.Pool{New: func() any { return r.cursor() }}
	err = l.inParallel(ctx, "checking", r.len(), r.chunk(), func(first, end int) error {
		cursor, checker := cursors.Get().(*cursor), r.kind.checker(r, l.Shrink)
		defer cursors.Put(cursor)
		return cursor.each(first, end, func(i int, values []float64) {
			if r.array.Masked && r.isBlank(values) {
				verdicts[i] = background
			} else if !checker.accept(set.Points[i*size:][:size], values) {
				verdicts[i] = rejected
			}
		})
	})
	if err != nil {
		return nil, nil, err
	}

	count := set.keepAccepted(verdicts)
	kept, invalid := count[accepted], count[rejected]
	switch {
	case kept+invalid == 0:
		return nil, nil, errors.New("holds nothing but background, all zeros or NaN; check the mask")
	case invalid > 0 && (!l.DropInvalid || kept == 0 || r.notDataAdvice != ""):
		return nil, nil, l.refuse(r, verdicts, invalid, kept+invalid)
	}
	if count[background] > 0 {
		set.Notes = append(set.Notes, backgroundNote(count[background]))
	}
	if l.Shrink > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("shrank each matrix by %g toward its mean variance times the identity", l.Shrink))
	}
	if invalid > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("dropped %d of %d %s as invalid: %s", invalid, kept+invalid, r.kind.noun(2), r.listRejected(verdicts)))
	}
	return set, verdicts, nil
}

// keepAccepted removes all other points, and returns how many had each verdict.
func (s *Set) keepAccepted(verdicts []verdict) (count [background + 1]int) {
	size := s.Manifold().Size()
	for i, v := range verdicts {
		if v == accepted && i > count[accepted] {
			copy(s.Points[count[accepted]*size:], s.Points[i*size:][:size])
		}
		count[v]++
	}
	s.Points = s.Points[:count[accepted]*size]
	if 2*count[accepted] < len(verdicts) {
		s.Points = slices.Clone(s.Points) // frees the room of the others
	}
	return count
}

func backgroundNote(count int) string { return fmt.Sprint("left out background voxels: ", count) }

// allNotes returns what the user should know about how r reads its array.
func (r reading) allNotes() (notes []string) {
	if r.array.Name != "" {
		notes = append(notes, fmt.Sprintf("read the variable %.80q as %s", r.array.Name, r))
	} else if !r.plain() {
		notes = append(notes, fmt.Sprint("read as ", r))
	}
	pooled := r.array.Shape
	switch {
	case len(pooled) <= 3 || r.array.Masked:
		pooled = nil
	case r.name == stackLast.name:
		pooled = pooled[2:]
	case r.name == stackFirst.name:
		pooled = pooled[:len(pooled)-2]
	default:
		pooled = pooled[:len(pooled)-1]
	}
	if pooled != nil {
		notes = append(notes, fmt.Sprintf("pooled the axes of %s into one set", array.Describe(pooled)))
	}
	return slices.Concat(notes, r.array.Notes, r.notes)
}

// refuse explains the first invalid point.
func (l loader) refuse(r reading, verdicts []verdict, invalid, total int) error {
	first := slices.Index(verdicts, rejected)
	var f fault
	err := r.cursor().each(first, first+1, func(_ int, values []float64) {
		f = r.kind.checker(r, l.Shrink).diagnose(values)
	})
	if err != nil {
		return err
	}
	message := fmt.Sprintf("%s %s %s", r.kind.noun(1), r.place(first), f.detail)
	if total > 1 {
		message += fmt.Sprintf("; invalid: %d of %d (%s)", invalid, total, r.listRejected(verdicts))
	}
	switch {
	case r.notDataAdvice != "" && total > 1: // a remedy for one matrix would mislead
		return errors.New(message + "; " + r.notDataAdvice)
	case r.notDataAdvice != "":
		f.remedy += "; " + r.notDataAdvice
	case invalid < total:
		f.remedy += ", or go on without them with `drop_invalid`"
	}
	return errors.New(message + "; " + f.remedy)
}

// place names a point by its index and, where that is known, its origin.
func (r reading) place(index int) string {
	if r.array.Origin == nil || r.name == pointColumns.name {
		return fmt.Sprint(index)
	}
	return fmt.Sprintf("%d (%s)", index, r.array.Origin(index*r.height))
}

// listRejected names the first few invalid points.
func (r reading) listRejected(verdicts []verdict) string {
	const most = 5
	var places []string
	for i := 0; i < len(verdicts) && len(places) <= most; i++ {
		if verdicts[i] == rejected {
			places = append(places, r.place(i))
		}
	}
	if len(places) > most {
		places[most] = "..."
	}
	return "index " + strings.Join(places, ", ")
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
