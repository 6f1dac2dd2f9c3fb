"""Writes kernelridge.json: what scikit-learn's KernelRidge predicts for small tables."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_ridge import KernelRidge

CASES: dict[str, dict[str, Any]] = {
    "rbf": {"kernel": "rbf", "gamma": 0.3, "alpha": 0.5},
    "interpolating": {"kernel": "rbf", "gamma": 0.3, "alpha": 1e-8},
    "laplacian": {"kernel": "laplacian", "gamma": 0.2, "alpha": 0.05},
    "linear": {"kernel": "linear", "alpha": 0.001},
    "polynomial": {"kernel": "polynomial", "gamma": 0.5, "degree": 2, "coef0": 1, "alpha": 1.0},
}


def main() -> None:
    rng = np.random.default_rng(0)
    x, new = (np.round(64 * rng.normal(size=(rows, 3))) / 64 for rows in (40, 5))  # exact in float32
    y = np.round(np.stack([50 + 9 * np.sin(x[:, 0]), x[:, 1] * x[:, 2]], axis=1) + 0.1 * rng.normal(size=(40, 2)), 3)
    weights = rng.integers(0, 4, size=40).astype(float)
    means = np.average(y, axis=0, weights=weights)  # it has no intercept of its own
    predictions = {
        name: (KernelRidge(**settings).fit(x, y - means, sample_weight=weights).predict(new) + means).ravel().tolist()
        for name, settings in CASES.items()
    }
    rows = {"x": x, "y": y, "weights": weights, "new": new}
    fixture = {name: values.ravel().tolist() for name, values in rows.items()} | {"predictions": predictions}
    Path(__file__).with_suffix(".json").write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()
