"""Optuna's TPE on critbatch's objective, set up as a careful user would.

It has log scales, a joint model of each schedule's parameters, seeds that all
trials share, a pruner, and a cap on the steps of a hopeless trial. optuna.go
starts it and performs the runs.
"""

import argparse
import json
import math
import warnings
from collections.abc import Callable

import optuna

FIRST_LAP = 16
# A trial is cut off at this many times the best cost, and scores that much.
CAP = 4

Config = dict[str, float | str]

PRUNERS: dict[str, Callable[[], optuna.pruners.BasePruner]] = {
    "halving": lambda: optuna.pruners.SuccessiveHalvingPruner(
        FIRST_LAP, reduction_factor=2
    ),
    "median": optuna.pruners.MedianPruner,
    "wilcoxon": optuna.pruners.WilcoxonPruner,
}


def ask(config: Config, first: int = 0, count: int = 0, budget: int = 0) -> list[int]:
    """Return the steps of each run, or nothing if one missed the target."""
    request = {"config": config, "first": first, "count": count, "budget": budget}
    print(json.dumps(request), flush=True)
    steps: list[int] = json.loads(input())
    return steps


def suggest(trial: optuna.Trial, noise: float) -> Config:
    """Suggest from about the ranges that critbatch takes by default."""
    trial.suggest_int("batch_size", 1, math.ceil(8 * noise), log=True)
    trial.suggest_float("alpha", 0.1 / noise, 1, log=True)
    schedules = ["constant", "diminishing1", "diminishing2"]
    if trial.suggest_categorical("schedule", schedules) == "diminishing2":
        trial.suggest_float("gamma", 0.1, 0.99)
        trial.suggest_int("period", 1, math.ceil(noise), log=True)
    return trial.params


class Objective:
    """The mean SFO over runs that double in number until the pruner objects."""

    def __init__(self, runs: int, noise: float) -> None:
        self.runs = runs
        self.noise = noise
        self.best = 4 * noise

    def __call__(self, trial: optuna.Trial) -> float:
        config = suggest(trial, self.noise)
        batch = int(config["batch_size"])
        costs: list[int] = []
        while len(costs) < self.runs:
            done = len(costs)
            count = min(max(done, FIRST_LAP), self.runs - done)
            steps = ask(config, done, count, math.ceil(CAP * self.best * count / batch))
            if not steps:
                return CAP * self.best
            costs += [k * batch for k in steps]
            mean = sum(costs) / len(costs)
            if isinstance(trial.study.pruner, optuna.pruners.WilcoxonPruner):
                for run in range(done, len(costs)):
                    trial.report(costs[run], run)
                if trial.should_prune():
                    return mean  # as this pruner's manual advises
            else:
                trial.report(mean, len(costs))
                if len(costs) < self.runs and trial.should_prune():
                    raise optuna.TrialPruned
        if mean < self.best:
            self.best = mean
            ask(config)
        return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--seed", "--trials", "--runs"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--noise", type=float, required=True, help="f*/(epsilon - f*)")
    parser.add_argument("--pruner", choices=PRUNERS, required=True)
    args = parser.parse_args()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    warnings.filterwarnings("ignore", "The best trial has no intermediate values")
    sampler = optuna.samplers.TPESampler(seed=args.seed, multivariate=True, group=True)
    study = optuna.create_study(sampler=sampler, pruner=PRUNERS[args.pruner]())
    study.optimize(Objective(args.runs, args.noise), n_trials=args.trials)


if __name__ == "__main__":
    main()
