"""Times critbatch beside its peers, and prints Markdown tables. Start it by bench/run."""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import commands
import jobs
import kernels
import studies
from harness import Bench, Table, cores, figure

PAGE = Path("docs/performance.md")
SECTIONS = {
    section.__name__: section
    for section in (
        kernels.gradient,
        kernels.step,
        kernels.arm,
        jobs.centroid,
        jobs.optuna,
        jobs.two_cores,
        jobs.data_size,
        studies.interfaces,
        commands.readers,
        commands.commands,
    )
}


def markdown(table: Table) -> Iterator[str]:
    for number, cells in enumerate(table):
        texts = (figure(c) if isinstance(c, float) else str(c) for c in cells)
        yield f"| {' | '.join(texts)} |"
        if number == 0:
            yield "|---" * len(cells) + "|"


def write(lines: list[str]) -> None:
    """Replaces the page's table that has the same columns."""
    before, found, after = PAGE.read_text().partition(lines[0])
    if not found:
        raise SystemExit(f"{PAGE} has no table that starts {lines[0]}")
    _, gap, rest = after.partition("\n\n")
    PAGE.write_text(before + "\n".join(lines) + (gap or "\n") + rest)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True, help="the real data sets")
    parser.add_argument("--write", action="store_true", help=f"update {PAGE}")
    parser.add_argument("--against", type=Path, help="time only against this build")
    parser.add_argument("sections", nargs="*", choices=[*SECTIONS])
    args = parser.parse_args()
    if not (args.data / "kylberg.npy").exists():
        parser.error(f"the real data sets are not in {args.data}: set CRITBATCH_SHARED")
    warnings.filterwarnings("ignore", ".*created on Python 2.*")

    with tempfile.TemporaryDirectory() as scratch, cores(1):
        critbatch = args.programs / "critbatch"
        bench = Bench(args.programs, critbatch, args.data.resolve(), Path(scratch))
        if args.against:
            print(*markdown(studies.against(bench, args.against.resolve())), sep="\n")
            return
        print(bench.run("version"), end="")
        peers = "torch", "numpy", "pyriemann", "optuna"
        print(", ".join(f"{name} {version(name)}" for name in peers))
        for name in args.sections or SECTIONS:
            print(f"\n## {name}\n")
            lines = []
            for line in markdown(SECTIONS[name](bench)):
                print(line, flush=True)
                lines.append(line)
            if args.write:
                write(lines)


if __name__ == "__main__":
    main()
