"""Optuna's TPE with its median pruner, on runs that tuners.go makes.

A trial is one run, and its value is the gradients that reached the target. The
pruner compares losses at equal numbers of gradients.
"""

import math
import sys
import warnings

import optuna

# A run is cut off at this many times the best cost, and scores as a pruned one.
CAP = 4


def main() -> None:
    seed, runs = map(int, sys.argv[1:3])
    batch, alpha = ([float(end) for end in arg.split(":")] for arg in sys.argv[3:])
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    study = optuna.create_study(
        sampler=optuna.samplers.TPESampler(seed=seed, multivariate=True),
        pruner=optuna.pruners.MedianPruner(),
    )
    best = math.inf
    for _ in range(runs):
        trial = study.ask()
        print(
            trial.suggest_int("batch_size", int(batch[0]), int(batch[1]), log=True),
            trial.suggest_float("alpha", alpha[0], alpha[1], log=True),
            flush=True,
        )
        while (words := input().split())[0] == "loss":
            gradients = int(words[1])
            trial.report(float(words[2]), round(2 * math.log2(gradients)))
            print(int(gradients > CAP * best or trial.should_prune()), flush=True)
        if words[2] == "1":
            best = min(best, float(words[1]))
            study.tell(trial, float(words[1]))
        else:
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)


if __name__ == "__main__":
    main()
