"""The sections that time kinds of study through each interface, and against another build."""

import json
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import Request, urlopen

import inputs
from commands import daemon
from harness import Bench, Table, agree, cores, fastest, figure
from jobs import wall_and_cpu

Settings = dict[str, object]

STUDIES: tuple[Settings, ...] = (
    {},
    {"stop": "first-hit"},
    {"confidence": 0.99},
    {"step_cost": 30},
    {"sampling": "shuffle"},
    {"optimizer": "momentum"},
    {"optimizer": "adam"},
    {"optimizer": "svrg", "gap": 1e-6},
)


def flags(settings: Settings) -> list[str]:
    return [f"--{key.replace('_', '-')}={value}" for key, value in settings.items()]


def by_library(bench: Bench, path: Path, manifold: str, settings: Settings) -> Any:
    spec = json.dumps({"manifold": manifold, **settings})
    return json.loads(bench.execute(bench.programs / "study", path, spec))


def by_command(bench: Bench, path: Path, manifold: str, settings: Settings) -> Any:
    return bench.tune(path, "--manifold", manifold, *flags(settings))


def by_http(bench: Bench, path: Path, manifold: str, settings: Settings) -> Any:
    bench.empty_store()
    with daemon(bench) as url:
        api = url + "/api/v1"
        data = json.load(
            urlopen(f"{api}/datasets?manifold={manifold}", path.read_bytes())
        )
        spec = json.dumps({"study": "s", "data": data["hash"], **settings}).encode()
        urlopen(Request(api + "/studies", spec, {"Content-Type": "application/json"}))
        while (answer := json.load(urlopen(api + "/studies/s/best")))[
            "state"
        ] != "done":
            if answer["state"] == "failed":
                raise SystemExit(answer["error"])
            time.sleep(0.02)
        return answer


def interfaces(bench: Bench) -> Table:
    sets = {
        "300 of 4 x 4": (bench.save(inputs.wishart(300, 4), "a.npy"), "spd"),
        "20,000 of 9 x 9": (bench.save(inputs.wishart(20_000, 9), "b.npy"), "spd"),
        "ball, 500 in 3": (bench.save(inputs.ball(500, 3), "c.npy"), "poincare"),
        "ball, 50,000 in 40": (
            bench.save(inputs.ball(50_000, 40), "d.npy"),
            "poincare",
        ),
    }
    yield "Study", *sets

    def cell(path: Path, manifold: str, settings: Settings) -> str:
        timings = [
            fastest(partial(way, bench, path, manifold, settings), time.perf_counter)
            for way in (by_library, by_command, by_http)
        ]
        for _, answer in timings:
            agree("the cost", answer["best"]["sfo"], timings[0][1]["best"]["sfo"], 0)
        return "/".join(figure(seconds, 2) for seconds, _ in timings)

    with cores(2):
        for settings in STUDIES:
            name = f"`{' '.join(flags(settings))}`" if settings else "default"
            yield name, *(cell(*data, settings) for data in sets.values())


def against(bench: Bench, other: Path) -> Table:
    """Runs the same commands with another build of critbatch."""
    yield "Job", "This build, CPU s", "The other, CPU s", "Ratio"
    kylberg, motor = bench.data / "kylberg.npy", bench.data / "motor-imagery.mat"
    eeg = bench.save(inputs.wishart(288, 64), "eeg.npy")
    ball = bench.save(inputs.ball(50_000, 40), "ball.npy")
    parcels = bench.save(inputs.wishart(32, 400), "parcels.npy")
    for job in (
        ("tune", kylberg),
        ("tune", motor),
        ("tune", eeg),
        ("tune", ball, "--manifold=poincare"),
        ("sweep", kylberg),
        ("run", kylberg, "--batch=64", "--alpha=0.1"),
        ("centroid", parcels),
    ):
        with cores(2):
            ours, theirs = (
                wall_and_cpu(partial(b.run_afresh, *job))[1]
                for b in (bench, replace(bench, critbatch=other, longest=600))
            )
        yield f"`{job[0]}`, {job[1].name}", ours, theirs, theirs / ours
