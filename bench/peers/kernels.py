"""The sections that time the geometry package, on one core."""

import re
import subprocess
from collections import defaultdict
from functools import partial

import inputs
import numpy as np
import peers
from harness import Bench, Stack, Table, agree, fastest, figure

WITHOUT_AVX512 = "env", "GODEBUG=cpu.avx512f=off"


def save_raw(bench: Bench, stack: Stack) -> Stack:
    """Writes the input of gradient and eigen, and returns its point X."""
    x = np.asarray((stack[0] + stack.mean(0)) / 2)
    np.concatenate([x[None], stack]).tofile(bench.scratch / "stack.raw")
    return x


def per_sample(bench: Bench, stack: Stack, *program: object) -> tuple[float, float]:
    """Returns a program's seconds for one sample, less its start, and its result."""
    run = partial(bench.execute, *program, "stack.raw", stack.shape[1])
    start, passes = fastest(partial(run, 0))[0], 1
    while fastest(partial(run, passes), repeats=1)[0] < start + 0.05:
        passes *= 4
    seconds, output = fastest(partial(run, passes))
    return (seconds - start) / passes / len(stack), float(output)


def compare(bench: Bench, stack: Stack) -> tuple[float, float, float, str]:
    """Returns our seconds, those with AVX2, the fastest peer's, and that peer's name."""
    w = peers.whitener(save_raw(bench, stack))
    ours, norm = per_sample(bench, stack, bench.programs / "gradient")
    avx2, _ = per_sample(bench, stack, *WITHOUT_AVX512, bench.programs / "gradient")
    results = {"Eigen": per_sample(bench, stack, bench.programs / "eigen")}
    for name, mean_log in peers.MEAN_LOGS.items():
        seconds, mean = fastest(partial(mean_log, w, stack))
        results[name] = seconds / len(stack), float(np.linalg.norm(mean))
    for name, (_, theirs) in results.items():
        agree(f"the norm of {name}'s gradient", norm, theirs, 1e-7 * norm)
    peer = min(results, key=results.__getitem__)
    return ours, avx2, results[peer][0], peer


def gradient(bench: Bench) -> Table:
    yield (
        *("Data", "d", "critbatch, µs", "Fastest peer, µs"),
        *("Ratio", "With AVX2", "Ill-conditioned"),
    )
    for name, stack in inputs.real(bench.data).items():
        ours, avx2, theirs, peer = compare(bench, stack)
        times = ours * 1e6, f"{figure(theirs * 1e6)}, {peer}"
        yield f"`{name}`", stack.shape[1], *times, theirs / ours, theirs / avx2, ""
    for d in 2, 3, 5, 8, 32, 64, 128, 512:
        n = max(4096 // d**2, 1) * 16 if d <= 128 else 2
        ours, avx2, theirs, peer = compare(bench, inputs.wishart(n, d))
        ours_ill, _, theirs_ill, _ = compare(bench, inputs.ill_conditioned(n, d))
        times = ours * 1e6, f"{figure(theirs * 1e6)}, {peer}"
        yield "Wishart", d, *times, theirs / ours, theirs / avx2, theirs_ill / ours_ill


def step(bench: Bench) -> Table:
    yield (
        *("Manifold", "Gradient, ns", "Exp, ns", "Chord, ns", "Transport, ns"),
        "Momentum step, in plain steps",
    )
    flags = "-test.run=^$ -test.bench=Batch -test.benchtime=50ms -test.count=3"
    output = bench.execute(bench.programs / "geometry.test", *flags.split())
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for kind, d, operation, ns in re.findall(
        r"\.(\w+){(\d+)}/(\w+)\s+\d+\s+(\S+)", output
    ):
        own = times[f"SPD, {d} x {d}" if kind == "SPD" else f"ball, {d} dimensions"]
        own[operation] = min(float(ns), own.get(operation, np.inf))
    for manifold, t in times.items():
        plain = t["MeanLogs"], t["Exps"], t["SquaredChords"]
        momentum = t["MeanLogs"] + t["ExpsCarrying"] + t["SquaredChords"]
        yield manifold, *plain, t["Transports"], momentum / sum(plain)


def instructions(bench: Bench, program: str, d: int, passes: int) -> int:
    """Counts the lines of qemu's trace, less those of the scheduler, which vary."""
    trace = ["qemu-aarch64", "-singlestep", "-d", "exec,nochain", "-D", "/dev/stdout"]
    command = [*trace, str(bench.programs / program), "stack.raw", str(d), str(passes)]
    with subprocess.Popen(command, cwd=bench.scratch, stdout=subprocess.PIPE) as qemu:
        ours = r"geometry|gonum|] math\.|memmove|memclr"
        return int(subprocess.check_output(["grep", "-cE", ours], stdin=qemu.stdout))


def arm(bench: Bench) -> Table:
    yield "d", "NEON, instructions", "Portable Go, instructions", "Ratio"
    for d in 2, 5, 22, 128:
        stack = inputs.wishart({22: 8, 128: 1}.get(d, 64), d)
        save_raw(bench, stack)
        neon, portable = (
            (instructions(bench, name, d, 1) - instructions(bench, name, d, 0))
            / len(stack)
            for name in ("gradient-neon", "gradient-portable")
        )
        yield d, neon, portable, portable / neon
