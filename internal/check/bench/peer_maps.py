"""scikit-learn's feature maps, fitted on the test rows and applied to them, in float32 or float64."""

import sys
from pathlib import Path

import numpy as np
import sklearn
from peer_race import laps, read
from sklearn.kernel_approximation import Nystroem, RBFSampler


def main(folder: Path) -> None:
    s, rows, _ = read(folder)
    x = rows[s["train"] + s["validation"] :].astype(np.float64 if "double" in s else np.float32)
    kind, size = (RBFSampler, s["features"]) if "features" in s else (Nystroem, s["landmarks"])

    def fit_and_transform() -> None:
        kind(gamma=s["gamma"], n_components=size, random_state=0).fit_transform(x)

    blas = "MKL" if any(Path(sys.prefix).glob("lib/libmkl_rt*")) else "OpenBLAS"
    laps(f"scikit-learn {sklearn.__version__} with numpy {np.__version__} and {blas}", fit_and_transform, 3)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
