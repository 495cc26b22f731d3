"""Seeded synthetic stacks, and the real ones as NumPy arrays."""

from pathlib import Path

import numpy as np
from harness import Stack
from scipy.io import loadmat


def wishart(n: int, d: int) -> Stack:
    """Sample covariances with 4d degrees of freedom."""
    g = np.random.default_rng(d).standard_normal((n, d, 4 * d))
    return np.asarray(g @ g.mT / (4 * d))


def ill_conditioned(n: int, d: int) -> Stack:
    """Eigenvalues from 1 to 1e5, in a new random basis for each matrix."""
    random = np.random.default_rng(d)
    q = np.linalg.qr(random.standard_normal((n, d, d))).Q
    powers = random.uniform(0, 5, (n, 1, d))
    powers[..., 0], powers[..., -1] = 0, 5
    a = (q * 10**powers) @ q.mT
    return np.asarray((a + a.mT) / 2)


def ball(n: int, d: int) -> Stack:
    """Points of the Poincaré ball, in a cloud beside its centre."""
    v = np.random.default_rng(d).standard_normal((n, d)) / np.sqrt(4 * d)
    v[:, 0] += 0.5
    length = np.linalg.norm(v, axis=1, keepdims=True)
    return np.asarray(np.tanh(length) * v / length)


def textures(folder: Path, n: int) -> Stack:
    """Slight blends of the Kylberg descriptors: that set at any size."""
    real = np.load(folder / "kylberg.npy")
    random = np.random.default_rng(n)
    first, second = real[random.integers(len(real), size=(2, n))]
    share = random.uniform(0, 0.05, (n, 1, 1))
    return np.asarray((1 - share) * first + share * second)


def real(folder: Path) -> dict[str, Stack]:
    eeg = loadmat(folder / "motor-imagery.mat", simplify_cells=True)["data"]["data"]
    cells = loadmat(folder / "rsopt-3x3.mat", simplify_cells=True)["x_sample"]
    rows = np.loadtxt(folder / "connectomes.csv", delimiter=",", skiprows=1)[:, 1:]
    upper = np.zeros((len(rows), 28, 28))
    upper[:, *np.triu_indices(28, 1)] = rows
    stacks = {
        "kylberg.npy": np.load(folder / "kylberg.npy"),
        "rsopt-3x3.mat": np.moveaxis(cells, -1, 0),
        "motor-imagery.mat": np.moveaxis(eeg, -1, 0),
        "connectomes.csv": upper + upper.mT + np.eye(28),
    }
    return {name: np.ascontiguousarray(stack) for name, stack in stacks.items()}
