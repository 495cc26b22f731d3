package daemon

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/tuner"
)

// studyFields returns where the value of each of a study's keys goes.
func studyFields(plan *compare.Plan, study *configured) map[string]any {
	byKey := map[string]any{}
	for key, field := range fields.All(&plan.Spec) {
		byKey[key] = field.Addr().Interface()
	}
	delete(byKey, "script") // critbatch computes it
	maps.Copy(byKey, map[string]any{
		"data":      &study.paths,
		"command":   (*words)(&plan.Command),
		"workers":   &study.workers,
		"optimizer": &plan.Optimizers,
		"sampling":  &plan.Samplings,
		"epsilon":   &targets{&plan.Epsilon, &plan.Epsilons},
		"gap":       &targets{&plan.Gap, &plan.Gaps},
		"excess":    &targets{&plan.Excess, &plan.Excesses},
	})
	return byKey
}

// targets is one number or a YAML list of them. A bare comma may be a decimal one, so it makes no list.
type targets struct {
	one  *float64
	list *[]float64
}

func (t targets) set(value *yaml.Node) error {
	if value.Kind != yaml.SequenceNode {
		return setField(t.one, value)
	}
	if len(value.Content) == 0 {
		return errors.New("the list is empty: give a number, or write null for the default")
	}
	*t.list = make([]float64, len(value.Content))
	for i, item := range value.Content {
		if err := setField(&(*t.list)[i], item); err != nil {
			return err
		}
	}
	return nil
}

func setField(field any, value *yaml.Node) error {
	if value.Kind == yaml.ScalarNode && value.Value == "" {
		// An unfilled template must not become a study of the built-in data.
		return errors.New("the value is missing: give one, or write null for the default")
	}
	switch field := field.(type) {
	case *targets:
		return field.set(value)
	case *string, *paths, *words:
	default:
		if value.Kind == yaml.ScalarNode {
			value = &yaml.Node{Kind: yaml.ScalarNode, Value: value.Value} // Templates quote numbers too.
		}
	}
	want, fits := "a single value", true
	switch field := field.(type) {
	case *[]string:
		want = "a list of names"
		if value.ShortTag() == "!!str" { // as the flag takes it
			*field = strings.FieldsFunc(value.Value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
			return nil
		}
	case *tuner.Range:
		want, fits = "a number or LO:HI without a space, such as 16:512", value.Kind == yaml.ScalarNode
	case *int, *uint64:
		var number float64 // The library would drop a fraction.
		want, fits = "a whole number, such as 500", value.Decode(&number) == nil && number == math.Trunc(number)
	case *float64:
		want = "a number, such as 0.25"
	case *bool:
		want = "true or false"
	}
	if fits {
		if err := value.Decode(field); err == nil || invalid.Is(err) {
			return err
		}
	}
	if value.Kind == yaml.ScalarNode {
		return fmt.Errorf("%.80q is not %s", value.Value, want)
	}
	return fmt.Errorf("give %s", want)
}

// paths is one path or a list of them.
type paths []string

func (p *paths) UnmarshalYAML(node *yaml.Node) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		items = node.Content
	}
	for _, item := range items {
		var path string
		if item.Decode(&path) != nil || path == "" {
			return invalid.Errorf("give a path, or a list of paths with none empty")
		}
		*p = append(*p, path)
	}
	return nil
}

// words is a command in YAML, where a bare {alpha} would be a mapping.
type words []string

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Decode((*[]string)(w)) != nil || len(*w) == 0 || len(*w) != len(node.Content) {
		return invalid.Errorf(`give a list of words, with quotes round each placeholder, such as [python, train.py, --lr, "{alpha}"]`)
	}
	return nil
}
