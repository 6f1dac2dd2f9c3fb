"""Writes sklearn_kernels.json: scikit-learn's kernels and maps. Run it with no arguments."""

import json
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import integrate
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    RationalQuadratic,
)
from sklearn.kernel_approximation import Nystroem, RBFSampler
from sklearn.metrics import pairwise

Array: TypeAlias = NDArray[np.float64]


def arc_cosine(x: Array, y: Array, degree: int) -> float:
    """Cho and Saul's defining integral, 2·E[(w·x)₊ⁿ(w·y)₊ⁿ], in the plane of x and y."""
    lengths = np.linalg.norm(x) * np.linalg.norm(y)
    theta = np.arccos(x @ y / lengths)
    angular, _ = integrate.quad(
        lambda a: (np.cos(a) * np.cos(a - theta)) ** degree,
        theta - np.pi / 2,
        np.pi / 2,
    )
    radial = [1, 2, 8][degree]  # the mean of ‖w‖²ⁿ
    return float(lengths**degree * radial * angular / np.pi)


def grams(x: Array, y: Array) -> dict[str, Array]:
    distance = pairwise.additive_chi2_kernel(x, y)  # with its sign
    result = {
        "RBF": pairwise.rbf_kernel(x, y, gamma=0.3),
        "Laplacian": pairwise.laplacian_kernel(x, y, gamma=0.3),
        "Euclidean Laplacian": np.exp(-0.3 * pairwise.euclidean_distances(x, y)),
        "linear": pairwise.linear_kernel(x, y),
        "polynomial": pairwise.polynomial_kernel(x, y, gamma=0.3),
        "chi2": pairwise.chi2_kernel(x, y, gamma=0.3),
        "chi2, tanh": np.tanh(0.3 * distance),
        "chi2, additive": (x.sum(1)[:, None] + y.sum(1) + distance) / 2,
    }
    for nu in (0.5, 1.5, 2.5):
        result[f"Matern {nu}"] = Matern(length_scale=1 / 0.3, nu=nu)(x, y)
    for n in range(3):
        result[f"arc-cosine {n}"] = np.array(
            [[arc_cosine(a, b, n) for b in y] for a in x]
        )
    return result


def composed(x: Array, y: Array) -> dict[str, Array]:
    length = 1 / np.sqrt(2 * 0.3)  # of γ = 0.3
    season = ExpSineSquared(length_scale=0.8, periodicity=1.7)
    both = ConstantKernel(2) * RBF(length) + DotProduct(0) * Matern(1 / 0.3, nu=2.5)
    return {
        "rational quadratic": RationalQuadratic(length, alpha=0.7)(x, y),
        # scikit-learn's is of the distance, and so is ours only in one column.
        "periodic": np.prod([season(x[:, [c]], y[:, [c]]) for c in range(5)], axis=0),
        "sum of products": both(x, y),
        "columns": RBF([length / 2, length / 0.5])(x[:, [3, 1]], y[:, [3, 1]]),
        "formula": RBF(length)(x, y) * pairwise.laplacian_kernel(x, y, gamma=0.3)
        + pairwise.sigmoid_kernel(x, y, gamma=0.3) * Matern(1, nu=0.5)(x, y),
    }


def main() -> None:
    rng = np.random.default_rng(1)
    x, y = (rng.uniform(-0.5, 2, (n, 5)).clip(0).round(2) for n in (4, 3))
    nystrom = Nystroem(gamma=0.3, n_components=3, random_state=0).fit(y)
    sampler = RBFSampler(gamma=0.3, n_components=6, random_state=0).fit(x)
    sampler.random_offset_ = np.zeros(6)
    cosines = sampler.transform(x)
    sampler.random_offset_ = np.full(6, -np.pi / 2)
    matrices = grams(x, y) | composed(x, y)
    matrices |= {
        "x": x,
        "y": y,
        "landmarks": nystrom.components_,
        "Nystroem": nystrom.transform(x),
        "frequencies": sampler.random_weights_,
        "RBFSampler, pairs": np.hstack([cosines, sampler.transform(x)]) / np.sqrt(2),
    }
    lines = ",\n".join(
        f"{json.dumps(name)}: {json.dumps(m.round(12).tolist())}"
        for name, m in matrices.items()
    )
    Path(__file__).with_suffix(".json").write_text("{\n" + lines + "\n}\n")


if __name__ == "__main__":
    main()
