"""The peers in linear algebra: LAPACK's Cholesky factor, and a kernel matrix times a vector in PyTorch."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from peer import title
from peer_race import laps, quickest, report, timed
from scipy.linalg import lapack, toeplitz
from torch import Tensor


def cholesky(order: int) -> None:
    matrix = toeplitz(np.exp(-np.minimum(np.arange(order) / 10, 30)))
    a = np.empty_like(matrix, order="F")

    def factor(lower: bool) -> float:
        a[:] = matrix
        return timed(partial(lapack.dpotrf, a, lower=lower, clean=False, overwrite_a=True))

    lower = min(False, True, key=lambda lower: min(factor(lower), factor(lower)))
    while report(title("dpotrf, through SciPy"), factor(lower)):
        pass


def kernel_product(side: int, inputs: int, gamma: float) -> None:
    x, centres, a = torch.randn(side, inputs), torch.randn(side, inputs), torch.randn(side)
    offsets = -gamma * centres.square().sum(1)

    def block(rows: Tensor) -> Tensor:
        exponents = torch.addmm(offsets, rows, centres.T, alpha=2 * gamma)
        return exponents.sub_(gamma * rows.square().sum(1, keepdim=True)).exp_() @ a

    def product(compiled: bool, size: int) -> None:
        torch.cat([blocks[compiled](rows) for rows in x.split(size)])

    blocks = [block, torch.compile(block, dynamic=False)]
    modes = {f"{['eager', 'compiled'][c]}, {size} rows at a time": partial(product, c, size) for c in (False, True) for size in (50, 200, 1000)}
    with torch.inference_mode():
        mode = quickest(dict(modes), 2)
        laps(title(mode), modes[mode], 3)


def main(folder: Path) -> None:
    s = json.loads((folder / "settings.json").read_text())
    torch.set_num_threads(s["threads"])
    torch.set_flush_denormal(True)
    if "order" in s:
        cholesky(s["order"])
    else:
        kernel_product(s["side"], s["inputs"], s["gamma"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
