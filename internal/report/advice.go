package report

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// An Advice is a few sentences, and the command that follows them.
type Advice struct{ Text, Command string }

// NextStep says what has happened to a study that is unfinished or was ended early, and how to continue.
func (p Page) NextStep() *Advice {
	resume := p.command(p.Study, p.Budget)
	switch {
	case p.State == store.Cancelled:
		return &Advice{"This study was cancelled, and its finished trials are kept. To resume it, run this" + p.where(), resume}
	case p.State == store.Failed:
		return &Advice{"This study failed, and its finished trials are kept. If the cause is a setting or a script, make a new study with the command under Settings. " +
			"If not, resume this one once the cause is gone: run this" + p.where(), resume}
	case p.EndedEarly():
		p.Spec.Within = 0
		return &Advice{"This study was ended early, because another method is far cheaper. To measure it all the same, as a new study, run this" + p.where(), p.command("", p.Spec.Trials)}
	case p.State == store.Queued && p.submits():
		return &Advice{"This study is queued. The daemon starts it by itself, once there is memory for it and the studies that it is compared with have run. To drop it instead:",
			shellescape.QuoteCommand([]string{"critbatch", "cancel", p.Study, "--server", p.URL})}
	case p.State == store.Queued:
		return &Advice{"This study is queued: nothing is running it yet. To start it yourself, run this" + p.where(), resume}
	case p.State == store.Running && p.Saved():
		return &Advice{"This study was still running when this page was saved. For a newer page, run this with the same `db` or `server`:",
			shellescape.QuoteCommand([]string{"critbatch", "report", p.Study, "-o", p.Study + ".html"})}
	}
	return nil
}

// Changes returns the commands by which to follow the notes, or to try something else.
func (p Page) Changes() []Advice {
	changes := []Advice{{"Settings cannot change under a study's name. With no `study`, other settings make a new study: edit this command, and run it" + p.where(), p.command("", p.Spec.Trials)}}
	if p.State == store.Done && p.NextBudget > 0 {
		p.Spec.Time *= 2
		changes = append(changes, Advice{"Only the budget can grow under the same name:", p.command(p.Study, p.NextBudget)})
	}
	return changes
}

// submits reports whether the page's daemon would accept the study.
func (p Page) submits() bool { return p.Live() && !p.ReadOnly && !p.Spec.IsProgram() }

// where ends a sentence with what a command needs.
func (p Page) where() string {
	var needs []string
	if p.Spec.IsProgram() {
		needs = append(needs, " in the program's folder")
	} else if len(p.paths()) > 0 {
		needs = append(needs, " where the data is")
	}
	switch {
	case !p.submits():
		needs = append(needs, " with the same `db`")
	case p.HasToken:
		needs = append(needs, " with CRITBATCH_TOKEN set")
	}
	return strings.Join(needs, ",") + ":"
}

func (p Page) paths() []string {
	if p.Source == nil && p.Data != "built-in" && !p.Spec.IsProgram() {
		return []string{p.Data}
	} else if p.Source == nil {
		return nil
	}
	return p.Source.Paths
}

// command returns the line that asks for the study under a name, or under none.
func (p Page) command(name string, trials int) string {
	words, spec := []string{"critbatch", "tune"}, p.Spec
	for _, path := range p.paths() {
		if strings.HasPrefix(path, "-") && path != "-" {
			path = "./" + path
		}
		words = append(words, path)
	}
	if name != "" {
		words = append(words, "--study", name)
	}
	if p.Source != nil {
		spec.Options = p.Source.Options
	}
	words = append(words, flags(spec)...)
	if trials > 0 && spec.IsProgram() {
		words = append(words, "--max-runs", strconv.Itoa(trials))
	} else if trials > 0 {
		words = append(words, "--trials", strconv.Itoa(trials))
	}
	if p.submits() {
		words[1] = "submit"
		words = append(words, "--server", p.URL)
	}
	return shellescape.QuoteCommand(append(words, program(spec)...))
}

// program returns the words that end the command line of a program's study.
func program(s tuner.Spec) []string {
	if !s.IsProgram() {
		return nil
	}
	return append([]string{"--"}, s.Command...)
}

// flags returns those that give a spec its settings, but for its name, data, program and budget.
func flags(s tuner.Spec) (words []string) {
	if s.Stop == objective.StopBudget || s.IsProgram() {
		s.Stop = ""
	}
	s.Name, s.Data, s.Trials, s.Command, s.Script = "", "", 0, nil, ""
	if slices.Equal(s.Schedule, tuner.Spec{Preset: s.Preset}.Schedules()) {
		s.Schedule = nil
	}
	for key, field := range fields.All(&s) {
		switch list, isList := reflect.TypeAssert[[]string](field); {
		case field.IsZero():
		case field.Kind() == reflect.Bool:
			words = append(words, text.Flag(key))
		case isList:
			words = append(words, text.Flag(key), strings.Join(list, ","))
		default:
			words = append(words, text.Flag(key), fmt.Sprint(field))
		}
	}
	return words
}

// settings returns what sets a study apart from a default one with the same target.
func settings(s tuner.Spec) string {
	s.Epsilon, s.Gap, s.Excess, s.Within = 0, 0, 0, 0
	if s.Optimizer == objective.RSGD {
		s.Optimizer = ""
	}
	return strings.Join(append(flags(s), program(s)...), " ")
}
