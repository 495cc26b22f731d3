"""The sections that time whole studies and centroids."""

import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import peers
from harness import Bench, Table, agree, cores, cpu_time, fastest


def centroid(bench: Bench) -> Table:
    yield "Wishart matrices", "`centroid`, s", "pyRiemann, s", "Ratio"
    sizes = (
        (100_000, 5),
        (3000, 24),
        (288, 64),
        (6, 100),
        (32, 128),
        (32, 200),
        (32, 400),
        (16, 512),
    )
    for n, d in sizes:
        stack, output = inputs.wishart(n, d), bench.scratch / "centroid.npy"
        ours, _ = fastest(
            partial(bench.run, "centroid", bench.save(stack), "-o", output)
        )
        theirs, centre = fastest(partial(peers.centroid, stack))
        agree("centroid", 0, np.abs(centre - np.load(output)).max(), 1e-7)
        yield f"{n:,} of {d} x {d}", ours, theirs, theirs / ours


def optuna(bench: Bench) -> Table:
    yield "`tune` on `kylberg.npy`, s", "Optuna's TPE, s", "Ratio"
    path = bench.data / "kylberg.npy"
    stack = np.load(path)
    ours, answer = fastest(lambda: bench.tune(path))
    epsilon = 1.01 * peers.loss(peers.centroid(stack), stack)
    agree("epsilon", answer["epsilon"], epsilon, 1e-10)
    theirs, _ = fastest(lambda: peers.tune(stack, epsilon))
    yield ours, theirs, theirs / ours


def first_answer(bench: Bench, path: Path) -> float:
    """Returns the seconds until `best` has a configuration from a running `tune`."""
    bench.empty_store()
    start = time.perf_counter()
    run = partial(subprocess.run, cwd=bench.scratch, capture_output=True, text=True)
    with subprocess.Popen(
        [bench.critbatch, "tune", path],
        cwd=bench.scratch,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as tune:
        seconds = np.nan
        while np.isnan(seconds) and time.perf_counter() - start < bench.longest:
            ended = tune.poll() is not None
            if '"sfo_ci"' in run([bench.critbatch, "best", "--json"]).stdout:
                seconds = time.perf_counter() - start
            elif ended:
                raise SystemExit(f"tune gave no answer on {path}")
            time.sleep(0.05)
        tune.terminate()
    return seconds


def wall_and_cpu(job: Callable[[], object]) -> tuple[float, float]:
    def timed() -> float:
        start = cpu_time()
        job()
        return cpu_time() - start

    try:
        return fastest(timed, time.perf_counter)
    except subprocess.TimeoutExpired:
        return np.nan, np.nan


def two_cores(bench: Bench) -> Table:
    yield "Job", "First answer, s", "Finished, s", "CPU, s"
    paths = {f"`{name}`": bench.data / name for name in inputs.real(bench.data)}
    for n, d in (288, 64), (6, 100):
        paths[f"{n} of {d} x {d}"] = bench.save(inputs.wishart(n, d), f"{d}.npy")
    with cores(2):
        for name, path in paths.items():
            times = wall_and_cpu(partial(bench.tune, path))
            yield f"`tune`, {name}", first_answer(bench, path), *times
        sweep = partial(bench.run, "sweep", bench.data / "kylberg.npy")
        yield "`sweep`, `kylberg.npy`", "", *wall_and_cpu(sweep)
        solve = partial(bench.run, "centroid", bench.save(inputs.wishart(1_000_000, 5)))
        yield "`centroid`, 1,000,000 of 5 x 5", "", *wall_and_cpu(solve)


def data_size(bench: Bench) -> Table:
    yield "Matrices", "Few", "Many", "Few, s", "Many, s", "Ratio"
    for name, make, counts in (
        (
            "blends of `kylberg.npy`",
            partial(inputs.textures, bench.data),
            (1000, 1_000_000),
        ),
        ("Wishart, 12 x 12", partial(inputs.wishart, d=12), (1000, 100_000)),
        ("Wishart, 66 x 66", partial(inputs.wishart, d=66), (200, 2000)),
    ):
        seconds = []
        for n in counts:
            path = bench.save(make(n))
            with cores(2):
                solving, _ = wall_and_cpu(partial(bench.run, "centroid", path))
                tuning, _ = wall_and_cpu(partial(bench.tune, path))
            seconds.append(tuning - solving)
        yield name, *(f"{n:,}" for n in counts), *seconds, seconds[1] / seconds[0]
