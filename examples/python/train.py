"""Find a direction of large variance by Riemannian SGD on the sphere.

It is an ordinary training script. All that critbatch needs is the print line.
"""

import argparse
import math
import random

SPREADS = [1.0, 0.8, 0.6, 0.4]  # of the data, along each axis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=0.01)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)

    w = [0.1, 0.7, 0.5, 0.5]
    for step in range(1, args.steps + 1):
        # The gradient of -(w.x)^2, projected on the sphere's tangent space.
        gradient = [0.0] * len(w)
        for _ in range(args.batch):
            x = [random.gauss(0, spread) for spread in SPREADS]
            along = sum(wi * xi for wi, xi in zip(w, x))
            for i in range(len(w)):
                gradient[i] -= 2 * along * (x[i] - along * w[i]) / args.batch
        w = [wi - args.lr * gi for wi, gi in zip(w, gradient)]
        length = math.hypot(*w)
        w = [wi / length for wi in w]

        loss = 1 - sum((wi * spread) ** 2 for wi, spread in zip(w, SPREADS))
        print(f"step={step} loss={loss:.6f}")


if __name__ == "__main__":
    main()
