"""Runs and times programs."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Stack = NDArray[np.float64]
# A section yields the names of its table's columns, then each row.
Table = Iterator[tuple[object, ...]]
ALL_CORES = sorted(os.sched_getaffinity(0))


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Pins this process, and those that it starts, to the same first cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, ALL_CORES[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def cpu_time() -> float:
    """Returns the seconds of CPU that this process and its finished children have used."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def fastest[T](
    work: Callable[[], T], clock: Callable[[], float] = cpu_time, repeats: int = 3
) -> tuple[float, T]:
    """Returns the least seconds that work took, and its result. Slow work is done once."""
    timings: list[float] = []
    while len(timings) < repeats and sum(timings) < 1.5:
        start = clock()
        result = work()
        timings.append(clock() - start)
    return min(timings), result


def agree(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance:
        raise SystemExit(f"{what}: critbatch has {ours}, but the peer has {theirs}")


def figure(x: float, digits: int = 3) -> str:
    if not np.isfinite(x):
        return "not finished"
    return f"{float(f'{x:.{digits}g}'):,.12g}"


@dataclass
class Bench:
    programs: Path
    critbatch: Path
    data: Path
    scratch: Path
    longest: float = 60  # seconds, so that one slow job cannot hold up the rest

    def save(self, stack: Stack, name: str = "stack.npy") -> Path:
        np.save(self.scratch / name, stack)
        return self.scratch / name

    def execute(self, *args: object) -> str:
        command = [*map(str, args)]
        done = subprocess.run(
            command,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            check=False,
            timeout=self.longest,
        )
        if done.returncode:
            raise SystemExit(f"{' '.join(command)}: {done.stderr}")
        return done.stdout

    def run(self, *args: object) -> str:
        return self.execute(self.critbatch, *args)

    def json(self, *args: object) -> Any:
        return json.loads(self.run(*args, "--json"))

    def empty_store(self) -> None:
        for path in self.scratch.glob("critbatch.db*"):
            if path.is_file():
                path.unlink()

    def run_afresh(self, *args: object) -> str:
        self.empty_store()
        return self.run(*args)

    def tune(self, *args: object) -> Any:
        return json.loads(self.run_afresh("tune", *args, "--json"))
