"""The same jobs as critbatch does, written as its users would with other tools."""

import numpy as np
import optuna
import torch
from harness import Stack
from pyriemann.utils.base import logm
from pyriemann.utils.mean import mean_riemann


def whitener(x: Stack) -> Stack:
    return np.asarray(np.linalg.inv(np.linalg.cholesky(x)), np.float64)


def numpy_mean_log(w: Stack, data: Stack) -> Stack:
    values, vectors = np.linalg.eigh(w @ data @ w.T)
    return np.asarray(((vectors * np.log(values)[:, None]) @ vectors.mT).mean(0))


def torch_mean_log(w: Stack, data: Stack) -> Stack:
    tensor = torch.from_numpy(w)
    values, vectors = torch.linalg.eigh(tensor @ torch.from_numpy(data) @ tensor.T)
    return np.asarray(((vectors * values.log()[:, None]) @ vectors.mT).mean(0))


def pyriemann_mean_log(w: Stack, data: Stack) -> Stack:
    return np.asarray(logm(w @ data @ w.T).mean(0))


MEAN_LOGS = {
    "PyTorch": torch_mean_log,
    "NumPy": numpy_mean_log,
    "pyRiemann": pyriemann_mean_log,
}


def centroid(data: Stack) -> Stack:
    """Stops at pyRiemann's default, a mean Log of 1e-8. critbatch goes on to 1e-13."""
    return np.asarray(mean_riemann(data))


def loss(x: Stack, data: Stack) -> float:
    w = whitener(x)
    return float(np.square(np.log(np.linalg.eigvalsh(w @ data @ w.T))).sum(1).mean())


def tune(
    data: Stack, epsilon: float, trials: int = 200, most_steps: int = 500
) -> float:
    """Optuna's TPE, with one run a trial and the full loss at each step."""
    random = np.random.default_rng(0)

    def objective(trial: optuna.Trial) -> float:
        batch = trial.suggest_int("batch", 1, 512, log=True)
        alpha = trial.suggest_float("alpha", 1e-3, 1, log=True)
        steps = np.arange(most_steps)
        sizes = np.full(most_steps, alpha)
        schedules = ["constant", "diminishing1", "diminishing2"]
        match trial.suggest_categorical("schedule", schedules):
            case "diminishing1":
                sizes /= np.sqrt(steps + 1)
            case "diminishing2":
                gamma = trial.suggest_float("gamma", 0.1, 0.95)
                period = trial.suggest_int("period", 1, 256, log=True)
                sizes *= gamma ** np.minimum(steps // period, 10)
        x = np.eye(data.shape[1])
        for k, size in enumerate(sizes):
            if loss(x, data) < epsilon:
                return k * batch
            picks = data[random.integers(len(data), size=batch)]
            values, vectors = np.linalg.eigh(numpy_mean_log(whitener(x), picks))
            half = np.linalg.cholesky(x) @ vectors * np.exp(size * values)
            x = half @ half.T
        raise optuna.TrialPruned

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=trials, catch=np.linalg.LinAlgError)
    return float(study.best_value)
