package daemon

import (
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/compare"
)

// planFields returns pointers to a plan's fields, by key.
func planFields(plan *compare.Plan) map[string]any {
	fields := specFields(&plan.Spec)
	fields["optimizer"], fields["sampling"] = &plan.Optimizers, &plan.Samplings
	fields["epsilon"], fields["gap"] = &targets{&plan.Epsilon, &plan.Epsilons}, &targets{&plan.Gap, &plan.Gaps}
	fields["excess"] = &targets{&plan.Excess, &plan.Excesses}
	return fields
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
