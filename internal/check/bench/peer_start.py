"""PyTorch's whole program: the thesis's net, from reading the rows to its test score.

Compiling takes longer than it saves here, and the rows are read unpacked and preprocessed.
"""

import sys
from contextlib import nullcontext
from pathlib import Path

import torch
from peer import Training, accuracy, load, title
from peer_race import laps


def main(folder: Path) -> None:
    s, x, y = load(folder)
    n, test = s["train"], s["train"] + s["validation"]
    t = Training(s, x[:n], y[:n], "packed oneDNN", compiled=False)
    for _ in range(s["epochs"]):
        t.train(torch.randperm(n))
        accuracy(t.net, x[n:test], y[n:test], nullcontext())
    laps(title("eager, packed oneDNN"), lambda: accuracy(t.net, x[test:], y[test:], nullcontext()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
