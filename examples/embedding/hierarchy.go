package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// A hierarchy is a list of pairs: a node, and one of its ancestors.
type hierarchy struct {
	names     []string
	pairs     [][2]int
	ancestors [][]int // of each node
}

func readHierarchy(path string) (h hierarchy, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return h, err
	}
	numbers := map[string]int{}
	number := func(name string) int {
		if _, ok := numbers[name]; !ok {
			numbers[name] = len(h.names)
			h.names, h.ancestors = append(h.names, name), append(h.ancestors, nil)
		}
		return numbers[name]
	}
	for i, line := range strings.Split(string(text), "\n") {
		switch names := strings.Fields(line); len(names) {
		case 0:
		case 2:
			if u, v := number(names[0]), number(names[1]); !h.related(u, v) {
				h.pairs, h.ancestors[u] = append(h.pairs, [2]int{u, v}), append(h.ancestors[u], v)
			}
		default:
			return h, fmt.Errorf("%s:%d: want two names, a node and its ancestor", path, i+1)
		}
	}
	// A node that is related to all others has no negative samples.
	h.pairs = slices.DeleteFunc(h.pairs, func(p [2]int) bool { return len(h.ancestors[p[0]]) == len(h.names)-1 })
	if len(h.pairs) == 0 {
		return h, fmt.Errorf("%s has no pairs to learn from", path)
	}
	return h, nil
}

// related reports whether w is u or one of its ancestors.
func (h hierarchy) related(u, w int) bool { return u == w || slices.Contains(h.ancestors[u], w) }

// sample appends a random pair to nodes, and then so many nodes that are unrelated to its first.
func (h hierarchy) sample(nodes []int, negatives int, rng *rand.Rand) []int {
	pair := h.pairs[rng.IntN(len(h.pairs))]
	for nodes = append(nodes, pair[:]...); negatives > 0; {
		if w := rng.IntN(len(h.names)); !h.related(pair[0], w) {
			nodes, negatives = append(nodes, w), negatives-1
		}
	}
	return nodes
}
