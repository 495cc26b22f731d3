package tuner

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// Sentences returns the answer in words, the headline first. It leaves out the commands,
// Notes and Error.
func (a Answer) Sentences() []string {
	if a.Best == nil {
		return []string{a.noAnswer()}
	}
	sentences := []string{a.headline(), a.evidence()}
	if a.Update != "" {
		sentences = append(sentences, a.Update)
	}
	return slices.Concat(sentences, a.batchSizes(), a.fastest(), a.baselines())
}

func (a Answer) final() bool { return a.State == "done" }

func (a Answer) noAnswer() string {
	switch {
	case a.Trials == 0 && a.final():
		return "No trial finished."
	case a.Trials == 0:
		return "No trial has finished yet."
	case a.EndedEarly():
		return fmt.Sprintf("This method found no answer within %s times the cost of study %s.", text.Exact(a.Limit.Within), a.Limit.Leader)
	case !a.final():
		return fmt.Sprintf("No configuration has reached a loss below %s so far, in %s.", text.Loss(a.Epsilon, a.MinLoss), text.Count(float64(a.AnsweredAt), "trial"))
	}
	return fmt.Sprintf("No configuration reached a loss below %s.", text.Loss(a.Epsilon, a.MinLoss))
}

func (a Answer) headline() string {
	p, use := *a.Best, "Use"
	if !a.final() {
		use = fmt.Sprintf("So far, from %s: use", text.Count(float64(a.AnsweredAt), "trial"))
	}
	use = fmt.Sprintf("%s batch size %d", use, p.BatchSize)
	if p.Growth > 0 {
		use += ", growing,"
	}
	steps, cost := text.Count(p.Steps, "step"), text.Count(p.SFO, "gradient evaluation")
	switch {
	case a.Deterministic():
		return fmt.Sprintf("%s for %s. Every run ends below the target, for %s.", use, steps, cost)
	case a.Stop == objective.StopFirstHit:
		return fmt.Sprintf("%s, and stop when the loss is first below the target. That takes %s and %s on average.", strings.TrimSuffix(use, ","), steps, cost)
	case !a.criterion().Holds(p):
		return fmt.Sprintf("%s for %s. Only %s of runs end below the target, for %s.", use, steps, text.Percent(p.Reached), cost)
	}
	return fmt.Sprintf("%s for %s. %s end below the target, for %s.", use, steps, runsOf(a.Confidence), cost)
}

// runsOf turns 0.9 into "9 runs of 10".
func runsOf(share float64) string {
	for _, of := range []float64{10, 20, 100} {
		if n := share * of; math.Abs(n-math.Round(n)) < 1e-9 {
			return fmt.Sprintf("%.0f runs of %g", n, of)
		}
	}
	return text.Percent(share) + " of runs"
}

// evidence says what was measured.
func (a Answer) evidence() string {
	p, target := *a.Best, "The target is a loss below "+text.Loss(a.Epsilon, a.MinLoss)
	if a.MinLoss != 0 {
		target += fmt.Sprintf(", which is %.3g above the least", a.Epsilon-a.MinLoss)
	}
	runs := fmt.Sprintf("%d fresh runs", p.Runs)
	if !a.final() || a.Unconfirmed {
		runs = fmt.Sprintf("the %s that chose it", text.Count(float64(p.Runs), "run"))
	}
	switch {
	case a.Deterministic():
		return target + "."
	case a.Stop == objective.StopFirstHit:
		return fmt.Sprintf("%s. Over %s, the 95%% interval of that first-hit cost is %s%s.", target, runs, a.Interval(p), shortfall(p))
	}
	return fmt.Sprintf("%s. Of %s, %s ended below it (95%% interval %s).", target, runs, text.Percent(p.Reached), a.Interval(p))
}

// Interval returns the 95% interval of what the rule leaves uncertain: the share below the target, or the cost.
func (a Answer) Interval(p objective.Point) string {
	switch {
	case a.Deterministic():
		return "exact"
	case a.Stop == objective.StopFirstHit:
		return text.Figure(p.SFOCI[0]) + " to " + text.Figure(p.SFOCI[1])
	}
	return text.Percent(p.ReachedCI[0]) + " to " + text.Percent(p.ReachedCI[1])
}

// IntervalHeading heads a column of [Answer.Interval], which follows the share below the target.
func (a Answer) IntervalHeading() string {
	if a.Stop == objective.StopFirstHit {
		return "95% interval of the cost"
	}
	return "95% interval"
}

func shortfall(p objective.Point) string {
	if p.Reached == 1 {
		return ""
	}
	return "; only " + text.Percent(p.Reached) + " reached the target"
}

func (a Answer) batchSizes() (sentences []string) {
	if a.CriticalBatchSize == 0 {
		return nil
	}
	critical := fmt.Sprintf("The critical batch size is %d", a.CriticalBatchSize)
	if a.StepCost > 0 {
		critical += fmt.Sprintf(", if a step costs %s more", text.Count(a.StepCost, "gradient"))
	}
	if len(a.TiedBatchSizes) > 0 {
		critical += fmt.Sprintf("; it costs about as much at %s", text.BatchSizes(a.TiedBatchSizes))
	}
	sentences = append(sentences, critical+".")
	if a.hasOwnKnee() {
		sentences = append(sentences, fmt.Sprintf("The knee is batch size %d, with %s and %s: the frontier's fewest steps for at most twice the least cost.",
			a.Knee.BatchSize, text.Count(a.Knee.Steps, "step"), text.Count(a.Knee.SFO, "evaluation")))
	}
	return sentences
}

func (a Answer) fastest() []string {
	if a.Fastest == nil {
		return nil
	}
	return []string{fmt.Sprintf("In measured time, batch size %d was the fastest: %s a run.", a.Fastest.BatchSize, text.Count(a.Fastest.Seconds, "second"))}
}

func (a Answer) hasOwnKnee() bool { return a.Knee != nil && a.Knee.Config != a.Best.Config }

func (a Answer) hasOwnFastest() bool {
	return a.Fastest != nil && a.Fastest.Config != a.Best.Config && (a.Knee == nil || a.Fastest.Config != a.Knee.Config)
}

// baselines names what needs no tuning, and is at least as cheap.
func (a Answer) baselines() (sentences []string) {
	name := func(p *objective.Point, format string) {
		if p == nil || !a.criterion().AsCheap(a.Cost(*p), *a.Best) {
			return
		}
		verdict := "cheaper"
		if a.criterion().AsCheap(a.Cost(*a.Best), *p) {
			verdict = "as cheap"
		}
		sentences = append(sentences, fmt.Sprintf(format, verdict, text.Count(p.SFO, "evaluation")))
	}
	name(a.RunningMean, "The untuned running mean is %s, at %s, but takes a step for each.")
	name(a.ShuffledEpoch, "One shuffled epoch of the running mean meets the target and is %s, at %s.")
	if a.ExactSFO > 0 {
		name(&objective.Point{SFO: a.ExactSFO}, "The exact centroid is %s, at %s: `critbatch centroid` gives it.")
	}
	return sentences
}

// WriteText writes the sentences, the commands, the notes and the frontier as a table.
func (a Answer) WriteText(w io.Writer) error {
	var out strings.Builder
	line := func(words ...string) { fmt.Fprintln(&out, text.Printable(strings.Join(words, " "))) }
	for _, s := range a.Sentences() {
		line(s)
	}
	for _, note := range a.Notes {
		line("Note:", text.AsFlags(note))
	}
	if a.final() && !a.Holds() && !a.EndedEarly() && a.Trials >= a.Budget {
		line("Note:", text.AsFlags("Settings cannot change under a study's name, so give other ones a new `study`, or none."))
	}
	if a.Error != "" {
		line("Error:", text.AsFlags(a.Error))
	}
	if a.Best != nil && a.Best.Command != "" {
		line()
		line("Run it:")
		line(" ", a.Best.Command)
		if a.hasOwnKnee() {
			line("Or the knee:")
			line(" ", a.Knee.Command)
		}
		if a.hasOwnFastest() {
			line("Or the fastest:")
			line(" ", a.Fastest.Command)
		}
	}
	if len(a.Frontier) > 0 {
		line()
		a.writeFrontier(&out)
	}
	line()
	line(a.progress())
	_, err := io.WriteString(w, out.String())
	return err
}

func (a Answer) progress() string {
	line := "Study " + a.Study
	if a.Data != "" {
		line += " on " + a.Data
	}
	line += fmt.Sprintf(": %s, %d of %d trials, under the %s rule.", a.Status(), a.Trials, a.Budget, a.Rule.WithDefaults().Stop)
	if a.SecondsLeft > 0 {
		line += " It needs " + text.About(a.SecondsLeft) + " more."
	}
	return line
}

func (a Answer) writeFrontier(out *strings.Builder) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "schedule\tbatch\tsteps\tSFO\treached\t%s\tparameters\n", a.IntervalHeading())
	for _, r := range a.Rows() {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s", text.Printable(r.Schedule), r.BatchSize,
			text.Figure(r.Steps), text.Figure(r.SFO), text.Percent(r.Reached), a.Interval(r.Point), StepFlags(r.Config))
		if r.IsBest {
			_, _ = fmt.Fprint(table, "  (best)")
		} else if r.IsKnee {
			_, _ = fmt.Fprint(table, "  (knee)")
		}
		_, _ = fmt.Fprintln(table)
	}
	_ = table.Flush() // a strings.Builder cannot fail
}
