package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// indexOf returns the position of each label.
func indexOf(labels []string) map[string]int {
	index := make(map[string]int, len(labels))
	for i, label := range labels {
		index[label] = i
	}
	return index
}

// positions returns where each wanted label is in a list, in any letter case. It stops
// at one that is not there, or whose place is taken.
func positions(wanted, labels []string) (order []int, missing string) {
	index, taken := indexOf(labels), make([]bool, len(labels))
	for _, label := range wanted {
		i, ok := index[label]
		if !ok {
			i = slices.IndexFunc(labels, func(other string) bool { return strings.EqualFold(other, label) })
		}
		if i < 0 || taken[i] {
			return order, label
		}
		order, taken[i] = append(order, i), true
	}
	return order, ""
}

const digits = "0123456789"

// isCounting reports whether labels only number their columns, as 0, 1, 2 or V1, V2, V3 do.
func isCounting(labels []string) bool {
	stem := strings.TrimRight(labels[0], digits)
	start, _ := strconv.Atoi(labels[0][len(stem):])
	for j, label := range labels {
		if label != stem+strconv.Itoa(start+j) {
			return false
		}
	}
	return start <= 1
}

// hasOwnHeadings reports whether the columns after the ids have names that differ by more than a number.
func hasOwnHeadings(a *array.Array, ids int) bool {
	if a.Names == nil || a.Names.Commented {
		return false
	}
	stem := func(c array.Column) string { return strings.TrimRight(c.Name, digits) }
	return slices.ContainsFunc(a.Names.Columns[ids:], func(c array.Column) bool { return stem(c) != stem(a.Names.Columns[ids]) })
}

func filledHeadings(a *array.Array) (names []string) {
	for _, c := range a.Names.Columns {
		if !c.Empty {
			names = append(names, c.Name)
		}
	}
	return names
}

// columnName is a column's heading, or else its number.
func columnName(a *array.Array, j int) string {
	switch {
	case a.Names == nil:
		return strconv.Itoa(j + 1)
	case a.Names.Columns[j].Name == "":
		return strconv.Itoa(a.Names.Columns[j].Number)
	}
	return fmt.Sprintf("%.40q", a.Names.Columns[j].Name)
}
