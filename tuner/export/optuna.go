package export

import (
	"bufio"
	"encoding/json"
	"fmt"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/tuner"
)

// Optuna's codes for the operations of its journal, and for minimising.
const (
	createStudy = 0
	createTrial = 4
	minimise    = 1
)

var optunaStates = map[string]int{tuner.Running: 0, tuner.Complete: 1, tuner.Pruned: 2, tuner.Failed: 3}

// optunaTime is what Python's datetime.fromisoformat reads.
const optunaTime = "2006-01-02T15:04:05.000000-07:00"

type object = map[string]any

// writeJournal writes what optuna.storages.journal.JournalFileBackend reads: one operation to a line.
func writeJournal(w *bufio.Writer, study string, trials Trials) error {
	journal := json.NewEncoder(w)
	log := func(code int, operation object) error {
		operation["op_code"], operation["worker_id"] = code, "critbatch"
		return journal.Encode(operation)
	}
	if err := log(createStudy, object{"study_name": study, "directions": []int{minimise}}); err != nil {
		return err
	}
	for t, err := range trials {
		if err != nil {
			return err
		}
		operation, err := journalTrial(t)
		if err != nil {
			return err
		}
		if err := log(createTrial, operation); err != nil {
			return err
		}
	}
	return nil
}

func journalTrial(frozen goptuna.FrozenTrial) (object, error) {
	t := tuner.TrialOf(frozen)
	operation := object{"study_id": 0, "state": optunaStates[t.State], "datetime_start": t.Start.UTC().Format(optunaTime)}
	if t.State == tuner.Running {
		return operation, nil
	}
	if t.State == tuner.Complete {
		operation["value"] = frozen.Value
	}
	distributions := map[string]string{}
	for name, d := range frozen.Distributions {
		var err error
		if distributions[name], err = journalDistribution(d); err != nil {
			return nil, err
		}
	}
	operation["datetime_complete"] = frozen.DatetimeComplete.UTC().Format(optunaTime)
	operation["distributions"] = distributions
	if len(distributions) > 0 {
		operation["params"] = frozen.InternalParams
	}
	attributes := object{"runs": t.Runs, "reached": t.Reached, "steps": t.Steps, "sfo_ci": t.SFOCI, "oracle_calls": t.OracleCalls, "reason": t.Reason}
	if t.FinalLoss != 0 {
		attributes["final_loss"] = t.FinalLoss
	}
	operation["user_attrs"] = attributes
	return operation, nil
}

// journalDistribution returns a distribution as JSON. Every number is searched on a log scale.
func journalDistribution(distribution any) (string, error) {
	var name string
	var attributes object
	switch d := distribution.(type) {
	case goptuna.CategoricalDistribution:
		name, attributes = "CategoricalDistribution", object{"choices": d.Choices}
	case goptuna.IntUniformDistribution:
		name, attributes = "IntDistribution", object{"low": d.Low, "high": d.High, "log": true, "step": 1}
	case goptuna.LogUniformDistribution:
		name, attributes = "FloatDistribution", object{"low": d.Low, "high": d.High, "log": true, "step": nil}
	default:
		return "", fmt.Errorf("a critbatch study has no parameter of type %T", distribution)
	}
	text, err := json.Marshal(object{"name": name, "attributes": attributes})
	return string(text), err
}
