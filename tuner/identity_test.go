package tuner

import (
	"slices"
	"testing"

	"github.com/critbatch/critbatch/objective"
)

// saved stands in for a store.
type saved map[string]*Spec

func (s saved) resolve(t *testing.T, spec Spec) Spec {
	t.Helper()
	resolved, err := spec.Resolve("data.npy", func(name string) (*Spec, error) { return s[name], nil })
	check(t, err)
	return resolved
}

func TestADefaultSpelledOutIsTheSameStudy(t *testing.T) {
	plain := saved{}.resolve(t, Spec{})
	for _, spec := range []Spec{{Gap: 0.01}, {Optimizer: objective.RSGD}, {Rule: objective.Rule{Stop: objective.StopBudget, Confidence: 0.9}}, {Trials: 7}} {
		if got := (saved{}).resolve(t, spec); got.Name != plain.Name {
			t.Errorf("%+v differs in %v", spec, got.Differences(plain))
		}
	}
	for _, spec := range []Spec{{Rule: firstHit}, {Optimizer: objective.SVRG}, {Warmup: Fixed(2)}, {Excess: 0.01}, {Rule: objective.Rule{StepCost: 1}}} {
		if (saved{}).resolve(t, spec).Name == plain.Name {
			t.Errorf("%+v has the default study's name", spec)
		}
	}
}

func TestAStudyOfFormat1KeepsItsSettings(t *testing.T) {
	old := Spec{Gap: 0.5}
	old.Name = old.withFormat1Defaults().deriveName("data.npy")
	store := saved{old.Name: &old, "named": {Name: "named", Gap: 0.5, Batch: Range{1, 4}}}

	for _, spec := range []Spec{{Gap: 0.5}, {Gap: 0.5, Rule: firstHit}, {Name: "named"}, {Name: "named", Gap: 0.5}} {
		got := store.resolve(t, spec)
		if store[got.Name] == nil || len(store[got.Name].Upgraded().Differences(got)) > 0 || got.Stop != objective.StopFirstHit || len(got.Schedule) != 3 {
			t.Errorf("%+v resolves to %+v", spec, got)
		}
	}
	budget := objective.Rule{Stop: objective.StopBudget}
	if got := store.resolve(t, Spec{Gap: 0.5, Rule: budget}); got.Name == old.Name {
		t.Error("a budget study has the old one's name")
	}
	got := store.resolve(t, Spec{Name: "named", Epsilon: 2, Rule: budget})
	if differences := store["named"].Upgraded().Differences(got); !slices.Equal(differences, []string{"epsilon", "gap", "stop"}) {
		t.Errorf("the differences are %v", differences)
	}
}

func TestANewFirstHitStudyIsNotTakenForAnOldOne(t *testing.T) {
	made := saved{}.resolve(t, Spec{Rule: firstHit, Schedule: PaperSchedules()})
	if got := (saved{made.Name: &made}).resolve(t, Spec{}); got.Stop != objective.StopBudget {
		t.Errorf("the default study resolves to %+v", got)
	}
}
