package compare

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// A Table ranks the studies of one data set under one rule.
type Table struct {
	Studies []tuner.Answer `json:"studies"` // as given
	Targets []Target       `json:"targets"` // the loosest first
	Methods []Method       `json:"methods"`
}

// A Target has the studies with one epsilon, which is zero for those that do not know theirs yet.
type Target struct {
	Epsilon float64 `json:"epsilon"`
	Gap     float64 `json:"gap,omitempty"`
	Excess  float64 `json:"excess,omitempty"`
	// Winner names the cheapest study so far, if any has reached the target.
	Winner string `json:"winner,omitempty"`
	Rows   []Row  `json:"-"` // the cheapest first
}

// A Row is one study.
type Row struct {
	tuner.Answer
	// Label names its [Method].
	Label string
	// Least is the cost of its best configuration, and Ratio is that over the winner's. Both are zero if it has none.
	Least, Ratio float64
	contested    bool // by another study with its target
}

// A Method is an optimiser with its sampling, and with any other option or range in which the studies differ.
type Method struct {
	Name string `json:"method"`
	// Cost and CriticalBatchSize are nil unless finished studies give them at two targets.
	Cost              *Exponent `json:"cost_exponent"`
	CriticalBatchSize *Exponent `json:"critical_batch_size_exponent"`
	Rows              []Row     `json:"-"` // its cheapest at each target that it reached
}

// New ranks the answers. It refuses those whose costs do not mean the same.
func New(answers []tuner.Answer) (Table, error) {
	if err := checkAlike(answers); err != nil {
		return Table{}, err
	}
	rows := make([]Row, len(answers))
	for i, a := range answers {
		rows[i] = Row{Answer: a, Label: label(a, answers)}
		if a.Holds() {
			rows[i].Least = a.Cost(*a.Best)
		}
	}
	t := Table{Studies: answers, Targets: targetsOf(rows)}
	t.Methods = methodsOf(t.Targets)
	return t, nil
}

func checkAlike(answers []tuner.Answer) error {
	if len(answers) == 0 || len(answers) > MaxStudies {
		return invalid.Errorf("there are %d studies to compare: give 1 to %d", len(answers), MaxStudies)
	}
	for i, a := range answers {
		for _, b := range answers[:i] {
			switch {
			case a.Study == b.Study:
				return invalid.Errorf("study %s is given twice: name it once", a.Study)
			case a.Program.Script != b.Program.Script && a.Data == b.Data:
				return invalid.Errorf("studies %s and %s ran different code under the name %s, so their costs cannot be compared", b.Study, a.Study, a.Data)
			case !sameData(a, b):
				return invalid.Errorf("studies %s and %s are on different data (%s and %s), so their costs cannot be compared", b.Study, a.Study, b.Data, a.Data)
			case a.Rule.WithDefaults() != b.Rule.WithDefaults():
				return invalid.Errorf("studies %s and %s have different stop rules (%s; %s), so their costs cannot be compared", b.Study, a.Study, ruleWords(b.Rule), ruleWords(a.Rule))
			}
		}
	}
	return nil
}

// sameData goes by the name where there is no hash, as for a user's own program.
func sameData(a, b tuner.Answer) bool {
	return cmp.Or(a.DataHash, a.Data) == cmp.Or(b.DataHash, b.Data) && (a.MinLoss == 0 || b.MinLoss == 0 || math.Abs(a.MinLoss/b.MinLoss-1) < 1e-9)
}

// label names a study's method, with those of its settings that not all the studies have.
func label(a tuner.Answer, all []tuner.Answer) string {
	words := []string{a.Optimizer, a.Sampling}
	if a.Program.IsProgram() && a.Optimizer == objective.RSGD { // Its optimiser is not known.
		words = []string{a.Data}
	}
	for _, word := range settings(a) {
		if slices.ContainsFunc(all, func(b tuner.Answer) bool { return !slices.Contains(settings(b), word) }) {
			words = append(words, word)
		}
	}
	words = append(words, ownArguments(a, all))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

// settings returns a word for each that is not the default.
func settings(a tuner.Answer) []string {
	options := func(m objective.Method) []string {
		m = m.WithDefaults()
		return []string{m.Gradient, m.Retraction, "from " + m.Start}
	}
	defaults := options(objective.Method{})
	return append(slices.DeleteFunc(options(a.Method), func(word string) bool { return slices.Contains(defaults, word) }), a.Ranges...)
}

// ownArguments returns a program's command without the first and last words that all share.
func ownArguments(a tuner.Answer, all []tuner.Answer) string {
	own := a.Program.Command
	first, last := len(own), len(own)
	for _, b := range all {
		other := b.Program.Command
		first, last = min(first, len(other)), min(last, len(other))
		for !slices.Equal(own[:first], other[:first]) {
			first--
		}
		for !slices.Equal(own[len(own)-last:], other[len(other)-last:]) {
			last--
		}
	}
	return strings.Join(own[first:max(len(own)-last, first)], " ")
}

func targetsOf(rows []Row) (targets []Target) {
	// Processors can differ in the last digits of f*, and so of epsilon.
	same := func(a, b Row) bool {
		return math.Abs(a.Epsilon-b.Epsilon) <= min(1e-12*math.Abs(a.Epsilon), 1e-3*a.excess())
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Compare(b.Epsilon, a.Epsilon) })
	for i, r := range rows {
		if i == 0 || r.Epsilon != rows[i-1].Epsilon && !same(r, rows[i-1]) {
			targets = append(targets, Target{Epsilon: r.Epsilon, Gap: r.Gap, Excess: r.Excess})
		}
		t := &targets[len(targets)-1]
		t.Rows = append(t.Rows, r)
	}
	for i := range targets {
		targets[i].rank()
	}
	return targets
}

// rank gives an exact tie to the fewer steps.
func (t *Target) rank() {
	key := func(r Row) []float64 {
		if r.Least == 0 {
			return []float64{math.Inf(1)}
		}
		return []float64{r.Least, r.Best.Steps}
	}
	slices.SortStableFunc(t.Rows, func(a, b Row) int { return cmp.Or(slices.Compare(key(a), key(b)), cmp.Compare(a.Label, b.Label)) })
	if winner := t.Rows[0]; winner.Least > 0 {
		t.Winner = winner.Study
		for i, r := range t.Rows {
			t.Rows[i].Ratio, t.Rows[i].contested = r.Least/winner.Least, len(t.Rows) > 1
		}
	}
}

// IsWonBy reports whether a study is the cheapest of several.
func (t Target) IsWonBy(r Row) bool { return r.Study == t.Winner && r.contested }

func methodsOf(targets []Target) (methods []Method) {
	for _, t := range targets {
		for i, r := range t.Rows {
			at := slices.IndexFunc(methods, func(m Method) bool { return m.Name == r.Label })
			if at < 0 {
				at, methods = len(methods), append(methods, Method{Name: r.Label})
			}
			if r.Least > 0 && !slices.ContainsFunc(t.Rows[:i], func(cheaper Row) bool { return cheaper.Label == r.Label }) {
				methods[at].Rows = append(methods[at].Rows, r)
			}
		}
	}
	for i, m := range methods {
		methods[i].Cost, methods[i].CriticalBatchSize = fit(m.Rows, Row.cost), fit(m.Rows, Row.criticalBatchSize)
	}
	slices.SortFunc(methods, func(a, b Method) int { return cmp.Compare(a.Name, b.Name) })
	return methods
}

func (r Row) done() bool { return r.State == "done" }

func (r Row) cost() float64 { return r.Least }

func (r Row) criticalBatchSize() float64 { return float64(r.CriticalBatchSize) }

// excess is epsilon - f*, or zero if f* is not known.
func (r Row) excess() float64 {
	if r.MinLoss == 0 {
		return 0
	}
	return r.Epsilon - r.MinLoss
}
