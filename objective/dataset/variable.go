package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A variable is an array of a file, with its likeliest reading.
type variable struct {
	source *array.Array
	candidate
	err error
}

func (l loader) interpret(a *array.Array) variable {
	if slices.Contains(a.Shape, 0) {
		return variable{source: a, err: fmt.Errorf("is empty (shape %s); check how it was saved", array.Describe(a.Shape))}
	}
	c, err := l.kind().interpret(a, l.Options)
	c.sample = nil // a file may have many variables, and only the counts matter now
	return variable{a, c, cmp.Or(a.Refusal, err)}
}

// rank says what v seems to hold. Files keep labels, starting points and
// results beside their data; those rank lower.
func (v variable) rank() int {
	switch {
	case v.array == nil:
		return 0
	case v.dim == 1 || min(v.table.Rows, v.table.Columns) == 1 && !v.symmetric():
		return 1
	case v.len() == 1:
		return 2
	case v.notDataAdvice == "":
		return 3 // a broken stack is to be refused, not skipped
	}
	return 1
}

// choose returns the one reading of one of a file's arrays that the options and
// the data leave.
func (l loader) choose(arrays []*array.Array) (reading, error) {
	selected, err := l.named(arrays)
	if err != nil {
		return reading{}, err
	}
	var best []variable
	for _, a := range selected {
		switch v := l.interpret(a); {
		case len(best) == 0 || v.rank() > best[0].rank():
			best = []variable{v}
		case v.rank() == best[0].rank():
			best = append(best, v)
		}
	}
	best = prefer(best, func(v variable) bool { return v.mostlyValid() || v.array != nil && errors.Is(v.err, array.ErrComplex) })
	if len(best) > 1 {
		tied := make([]*array.Array, len(best))
		for i, v := range best {
			tied[i] = v.source
		}
		if best[0].rank() == 0 {
			return reading{}, fmt.Errorf("has no variable in the shape of %s: %s; save the data as one array", l.kind().noun(2), listArrays(tied))
		}
		return reading{}, fmt.Errorf("has several variables that may be the data: %s; choose one with `var`", listArrays(tied))
	}
	v := best[0]
	others := slices.DeleteFunc(selected, func(a *array.Array) bool { return a == v.source })
	if len(others) > 0 {
		v.notes = append(v.notes, "did not use the variables "+listArrays(others))
		if v.err != nil {
			v.err = fmt.Errorf("%w; or choose %s with `var`", v.err, listArrays(others))
		}
	}
	return v.reading, inVariable(v.source, v.err)
}

// named returns the arrays that the option Var selects: the one of that name,
// or those inside the struct or cell of that name.
func (l loader) named(arrays []*array.Array) ([]*array.Array, error) {
	switch {
	case len(arrays) == 0:
		return nil, errors.New("has no numeric variable; save the data as a full array of doubles")
	case l.Var == "":
		return arrays, nil
	case arrays[0].Name == "":
		return nil, errors.New("holds a single array without a name; leave out `var`")
	}
	var selected []*array.Array
	for _, whole := range arrays {
		for _, a := range append([]*array.Array{whole}, whole.Parts...) {
			if rest, ok := strings.CutPrefix(a.Name, l.Var); ok && (rest == "" || strings.ContainsAny(rest[:1], ".{(")) {
				selected = append(selected, a)
			}
		}
	}
	if len(selected) == 0 {
		return nil, fmt.Errorf("has no numeric variable %q; give `var` one of %s", l.Var, listArrays(arrays))
	}
	return prefer(selected, func(a *array.Array) bool { return a.Name == l.Var }), nil
}

func listArrays(arrays []*array.Array) string {
	names := make([]string, len(arrays))
	for i, a := range arrays {
		names[i] = fmt.Sprintf("%.80q (%s)", a.Name, array.Describe(a.Shape))
	}
	return abridge(names, 12)
}

// abridge lists the first few items.
func abridge(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// inVariable adds to err the name of a, if it has one.
func inVariable(a *array.Array, err error) error {
	if err == nil || a.Name == "" {
		return err
	}
	return fmt.Errorf("variable %.80q: %w", a.Name, err)
}
