package tuner

import (
	"fmt"
	"reflect"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// command returns the line that measures a point again, quoted for a POSIX shell.
func (a Answer) command(spec Spec, source dataset.Source, p objective.Point) string {
	if spec.IsProgram() {
		return shellescape.QuoteCommand(spec.Fill(p.Config, spec.Seed))
	}
	words := []string{"critbatch", "run"}
	for _, path := range source.Paths {
		if strings.HasPrefix(path, "-") && path != "-" {
			path = "./" + path
		}
		words = append(words, path)
	}
	run := Spec{Options: source.Options, Epsilon: spec.Epsilon, Gap: spec.Gap, Excess: spec.Excess, Rule: a.Rule, Method: a.Method}
	if run.Target() == (objective.Target{}) {
		run.Gap = objective.DefaultGap
	}
	run.Optimizer = p.Optimizer
	defaults := Spec{Rule: objective.Rule{}.WithDefaults(), Method: objective.Method{}.WithDefaults()}
	for key, field := range fields.All(&run) {
		switch {
		case field.IsZero() || reflect.DeepEqual(field.Interface(), fields.Of(&defaults, key).Interface()):
		case field.Kind() == reflect.Bool:
			words = append(words, text.Flag(key))
		default:
			words = append(words, text.Flag(key), fmt.Sprint(field))
		}
	}
	line := shellescape.QuoteCommand(words) + " " + Flags(p.Config)
	if a.Stop == objective.StopBudget {
		line += " --steps " + text.Exact(p.Steps)
	}
	return line
}

// Flags returns the command-line flags that select a configuration's batch size and step sizes.
func Flags(c objective.Config) string {
	return fmt.Sprintf("--batch %d --schedule %s %s", c.BatchSize, shellescape.Quote(c.Schedule), StepFlags(c))
}

// StepFlags returns the flags for a configuration's parameters other than the batch size.
func StepFlags(c objective.Config) string {
	var flags []string
	for _, p := range c.Params()[1:] {
		flags = append(flags, text.Flag(Key(p)), text.Exact(c.Get(p)))
	}
	return strings.Join(flags, " ")
}

// update returns the algorithm behind a point, for whoever runs it in other code.
func update(p objective.Point, h objective.Hints, stop string) string {
	start := map[string]string{objective.StartIdentity: "the origin (for matrices, the identity)", objective.StartSample: "a random sample"}[h.Start]
	if h.OwnStart && h.Start != objective.StartSample {
		start = "the problem's own start"
	}
	draw := map[string]string{
		objective.SamplingIID:        "with replacement",
		objective.SamplingShuffle:    "from an order that is shuffled each epoch",
		objective.SamplingSequential: "in the data's order",
	}[h.Sampling]
	steps := fmt.Sprintf("For k = 0 to %s", text.Exact(p.Steps-1))
	if p.Steps == 1 {
		steps = "For k = 0"
	}
	if stop == objective.StopFirstHit {
		steps = "For k = 0, 1, ... until the loss is below the target"
	}
	gradient := "the " + h.Gradient + " of their gradients"
	if h.Centroid {
		gradient = "-2 * " + h.Gradient + "(Log(x, sample))"
	}
	batch := p.BatchFormula() + " samples"
	if p.Growth == 0 {
		batch = text.Count(float64(p.BatchSize), "sample")
	}
	words := fmt.Sprintf("Start at %s. %s: draw %s %s, let g = %s and a = %s, and set %s.",
		start, steps, batch, draw, gradient, p.StepFormula(), p.UpdateFormula(h.Method))
	if h.Retraction == objective.RetractionSecondOrder {
		words += " For matrices, Retract(x, v) is x + v + v x^-1 v / 2."
	}
	return words
}
