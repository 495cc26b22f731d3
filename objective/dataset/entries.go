package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A spelling is a way in which a heading names an entry. Its pattern has four
// groups: a prefix, the row, the column and a suffix.
type spelling struct {
	pattern   *regexp.Regexp
	separator string // set if rows are named by labels, which have no order of their own
	axes      bool   // nothing but a tensor has such headings
}

var spellings = []spelling{
	{pattern: regexp.MustCompile(`^(.*?)([xyzXYZ])[\W_]{0,2}([xyzXYZ])([^a-z].*)?$`), axes: true}, // Dxy, T[x,y]
	{pattern: regexp.MustCompile(`^(.*?)(\d+)[\W_]{1,2}(\d+)(\D.*)?$`)},                           // c_10_2, C(1,2)
	{pattern: regexp.MustCompile(`^(\D*)(\d)(\d+)(\D.*)?$`)},                                      // D12; D110 joins the family, so that no part of it passes for the whole
	labelPairs("~"), labelPairs(":"), labelPairs("|"), labelPairs("-"), labelPairs("_"), labelPairs("."), labelPairs(","),
}

// labelPairs is the spelling of C3-C4, corr_a_b and cov(a,b).
func labelPairs(separator string) spelling {
	s := regexp.QuoteMeta(separator)
	return spelling{pattern: regexp.MustCompile(`^(.*[(` + s + `])??([^(` + s + `]+)` + s + `+([^)` + s + `]+)(\))?$`), separator: separator}
}

// A family is the columns whose headings differ only in the entry that they name.
type family struct {
	spelling
	axis     []string // the names of the matrix's rows
	onAxis   map[string]bool
	columns  map[[2]string]int // by row and column
	diagonal int               // how many of them are on it
	prefix   string
	repeated string // a heading that stands twice
}

// families returns the families of headings in one spelling, in the order of their first columns.
func (s spelling) families(headings []string) (all []*family) {
	byAffixes := map[[2]string]*family{}
	for column, heading := range headings {
		if !strings.Contains(heading, s.separator) {
			continue
		}
		parts := s.pattern.FindStringSubmatch(heading)
		if parts == nil {
			continue
		}
		affixes, entry := [2]string{strings.ToLower(parts[1]), strings.ToLower(parts[4])}, [2]string{strings.TrimSpace(parts[2]), strings.TrimSpace(parts[3])}
		if s.axes {
			entry = [2]string{strings.ToLower(entry[0]), strings.ToLower(entry[1])}
		}
		if byAffixes[affixes] == nil {
			byAffixes[affixes] = &family{spelling: s, prefix: affixes[0], onAxis: map[string]bool{}, columns: map[[2]string]int{}}
			all = append(all, byAffixes[affixes])
		}
		byAffixes[affixes].add(entry, column, heading)
	}
	return all
}

func (f *family) add(entry [2]string, column int, heading string) {
	if _, ok := f.columns[entry]; ok {
		f.repeated = heading
		return
	}
	f.columns[entry] = column
	if entry[0] == entry[1] {
		f.diagonal++
	}
	for _, name := range entry {
		if !f.onAxis[name] {
			f.axis, f.onAxis[name] = append(f.axis, name), true
		}
	}
}

// column returns the column of an entry or else of its mirror image, or -1.
func (f *family) column(i, j int) int {
	for _, entry := range [][2]string{{f.axis[i], f.axis[j]}, {f.axis[j], f.axis[i]}} {
		if column, ok := f.columns[entry]; ok {
			return column
		}
	}
	return -1
}

// missing names an entry that has no column. Correlations need no diagonal.
func (f *family) missing() string {
	for i := range f.axis {
		for j := i; j < len(f.axis); j++ {
			if f.column(i, j) < 0 && (i != j || f.diagonal > 0) {
				return f.axis[i] + f.axis[j]
			}
		}
	}
	return ""
}

var correlationPrefix = regexp.MustCompile(`^(r|rho|fc|cor|corr|correlation)[\W_]*$`)

// lacksDiagonal reports whether f has no diagonal, and its headings do not say that it is 1.
func (f *family) lacksDiagonal() bool {
	return f.diagonal == 0 && !correlationPrefix.MatchString(f.prefix)
}

// findFamily returns the headings that name all entries of a matrix, or nil.
func findFamily(headings []string) (*family, error) {
	var best, second, partial *family
	for _, s := range spellings {
		for _, f := range s.families(headings) {
			switch size := len(f.columns); {
			case f.axes && f.diagonal > 1 && f.missing() != "":
				partial = f
			case size < 3 || f.missing() != "":
			case f.lacksDiagonal() && size+len(f.axis) <= len(headings): // the other columns may be the diagonal
			case best == nil || size > len(best.columns):
				best, second = f, nil
			case size == len(best.columns) && !maps.Equal(f.used(), best.used()):
				second = f
			}
		}
	}
	switch {
	case best == nil && partial != nil:
		return nil, fmt.Errorf("names entries of a tensor in its header, but has no column for %s; add it", partial.missing())
	case second != nil:
		return nil, fmt.Errorf("names the entries of two matrices in each row, with %.40q and with %.40q; keep the columns of one",
			headings[best.column(0, 1)], headings[second.column(0, 1)])
	case best != nil && best.repeated != "":
		return nil, fmt.Errorf("has two columns headed %.40q; keep one", best.repeated)
	}
	return best, nil
}

func (f *family) used() map[int]bool {
	used := make(map[int]bool, len(f.columns))
	for _, column := range f.columns {
		used[column] = true
	}
	return used
}

// rowsAreEntries reports whether the names of a table's rows are those of a matrix's
// entries. Rows named 1_1 or a_b are more often subjects, so it takes xy or a_a.
func rowsAreEntries(a *array.Array) bool {
	if a.Shape[0] == a.Shape[1] || len(indexOf(a.Names.Rows)) < a.Shape[0] {
		return false
	}
	f, _ := findFamily(a.Names.Rows)
	return f != nil && f.diagonal > 0 && (f.axes || f.separator != "" && len(f.columns) == a.Shape[0])
}

// namedEntries reads a table whose header names the entries of one matrix a row. It
// returns no reading for any other table.
func namedEntries(a *array.Array, o Options) (candidate, error) {
	f, err := findFamily(a.Names.Headings())
	if f == nil {
		return candidate{}, err
	}
	r := reading{
		layout: layout{meaning: "their entries are named"},
		kind:   matrices{}, array: a, table: a.Table(1), dim: len(f.axis), height: 1, named: f.column, looseLabels: a.Names.Commented,
	}
	if f.diagonal == 0 {
		r.form = strict
	}
	if f.separator != "" {
		r.labels = f.axis
	} else {
		slices.SortFunc(f.axis, func(p, q string) int { return cmp.Or(len(p)-len(q), strings.Compare(p, q)) })
	}
	used := f.used()
	if err := cmp.Or(checkDim(r.kind, r.dim), checkFilled(a, used)); err != nil {
		return candidate{}, err
	}
	var unused []string
	for j := range a.Shape[1] {
		if !used[j] {
			unused = append(unused, columnName(a, j))
		}
	}
	if unused != nil {
		r.notes = []string{"did not use the columns " + abridge(unused, 12)}
	}
	c, err := samplePoints(r)
	switch {
	case err != nil:
	case r.form == strict && (o.Layout == strictUpper.name || o.Layout == strictLower.name): // the names give the order
	case o.Layout != "":
		return asLayout(c, o.Layout)
	case f.lacksDiagonal() && c.mostlyValid() && c.validByChance():
		err = errors.New("has a header of pairs without a diagonal, and any small numbers pass for correlations; " +
			"if they are, give `layout=strict-upper`; " + adviseOtherData(a))
	case c.everyEntry(true, func(v float64) bool { return math.Abs(v*math.Sqrt2-1) < unitTolerance }):
		c.name, c.meaning = nilearn.name, "their entries are named, and the diagonal is divided by sqrt 2"
	}
	return c, err
}

// asLayout returns c in the layout that was asked for, if that agrees with its names.
func asLayout(c candidate, name string) (candidate, error) {
	for _, r := range matrixReadings(c.array) {
		if r.name == name && r.dim == c.dim && slices.Equal(r.offsets(), c.offsets()) {
			c.layout = r.layout
			return c, nil
		}
	}
	return candidate{}, fmt.Errorf("has a header that names its entries, and not in the order of `layout=%s`; leave out `layout`", name)
}
