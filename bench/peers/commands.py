"""The sections that time the other commands, on small and large inputs."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.request import urlopen

import inputs
import numpy as np
from harness import Bench, Stack, Table, agree, cores, fastest
from PIL import Image
from scipy.io import loadmat, savemat

FORMATS: dict[str, tuple[Callable[[Path, Stack], None], Callable[[Path], object]]] = {
    "npy": (np.save, np.load),
    "npz": (np.savez_compressed, lambda path: np.load(path)["arr_0"]),
    "mat": (lambda path, a: savemat(path, {"a": a.T}, do_compression=True), loadmat),
    "csv": (
        lambda path, a: np.savetxt(path, a.reshape(len(a), -1), delimiter=","),
        partial(np.loadtxt, delimiter=","),
    ),
}


@contextmanager
def daemon(bench: Bench) -> Iterator[str]:
    """Starts a daemon without studies on a free port, and gives its URL."""
    (bench.scratch / "none.yaml").write_text("studies: []")
    flags = ["serve", "--listen", "127.0.0.1:0", "--config", "none.yaml"]
    with subprocess.Popen(
        [bench.critbatch, *flags], cwd=bench.scratch, stderr=subprocess.PIPE
    ) as process:
        try:
            assert process.stderr
            yield json.loads(process.stderr.readline())["url"]
        finally:
            process.terminate()


def upload(bench: Bench, path: Path) -> float:
    bench.empty_store()
    with daemon(bench) as url:
        post = partial(urlopen, url + "/api/v1/datasets", path.read_bytes())
        return fastest(lambda: post().read(), time.perf_counter, 1)[0]


def readers(bench: Bench) -> Table:
    yield "200,000 of 5 x 5", "`centroid`, ms", "Upload, ms", "Peer's reading, ms"
    stack = inputs.wishart(200_000, 5)
    least = bench.json("centroid", bench.save(stack))["min_loss"]
    for extension, (write, read) in FORMATS.items():
        path = bench.scratch / f"stack.{extension}"
        write(path, stack)
        ours, solved = fastest(partial(bench.json, "centroid", path))
        agree(f"f* from {path.name}", solved["min_loss"], least, 1e-12)
        theirs, _ = fastest(partial(read, path))
        yield f"`.{extension}`", ours * 1e3, upload(bench, path) * 1e3, theirs * 1e3


def start_and_stop(bench: Bench) -> None:
    with daemon(bench) as url:
        urlopen(url + "/healthz").read()


def commands(bench: Bench) -> Table:
    yield "Command", "Small input, ms", "Large input, ms"
    times: dict[str, list[float]] = defaultdict(list)

    def record(name: str, work: Callable[[], object]) -> None:
        times[name].append(1e3 * fastest(work)[0])

    random, folder = np.random.default_rng(0), bench.scratch / "images"
    folder.mkdir()
    for images, trials in (4, 600), (200, 10_000):
        for i in range(images):
            pixels = random.integers(256, size=(576, 576), dtype=np.uint8)
            Image.fromarray(pixels).save(folder / f"{i}.png")
        record("`describe`", partial(bench.run, "describe", "images"))
        with cores(2):
            bench.tune("--gap", 0.5, "--trials", trials)
        for command in "best", "report", "export", "export --format optuna":
            record(f"`{command}`", partial(bench.run, *command.split()))
        record("`serve`: start, one request, stop", partial(start_and_stop, bench))
    for name, pair in times.items():
        yield name, *pair
