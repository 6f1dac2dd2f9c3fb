"""Times EigenPro 2 (Ma and Belkin, 2019) on the images that come in, until its test accuracy reaches a goal.

It is given every advantage. Its kernel and the square roots of the pixels are known to be good, so it chooses
nothing. Its first epoch leaves out the rows that have no coefficient yet. Scoring, twice an epoch, is not timed.
"""

import sys
import time
from collections.abc import Iterator

import torch
from torch import Tensor

PIXELS, CLASSES = 784, 10
SAMPLE, DIRECTIONS, BATCH = 3000, 300, 2000
TILE = 2000  # centres at a time, which keeps the kernel's values near the cache
MOST_EPOCHS = 6


def read() -> tuple[Tensor, Tensor]:
    rows = int.from_bytes(sys.stdin.buffer.read(4), "little")
    table = torch.frombuffer(bytearray(sys.stdin.buffer.read(rows * (1 + PIXELS))), dtype=torch.uint8).view(rows, -1)
    return (table[:, 1:] / 255).sqrt(), table[:, 0].long()


def gaussian(a: Tensor, b: Tensor) -> Tensor:
    """Returns exp(-|a - b|²), for rows that have been scaled by the root of γ."""
    k = torch.addmm(-b.square().sum(1), a, b.T, alpha=2)
    return k.sub_(a.square().sum(1, keepdim=True)).exp_()


def predict(z: Tensor, centres: Tensor, coefficients: Tensor) -> Tensor:
    values = torch.zeros(len(z), CLASSES)
    for tile, part in zip(centres.split(TILE), coefficients.split(TILE), strict=True):
        values.addmm_(gaussian(z, tile), part)
    return values


def eigenpro(x: Tensor, y: Tensor) -> Iterator[tuple[float, Tensor]]:
    """Yields the epochs so far and the coefficients, twice an epoch. The rows are in a random order."""
    values, vectors = torch.linalg.eigh(gaussian(x[:SAMPLE], x[:SAMPLE]))
    floor, values, vectors = values[-DIRECTIONS - 1], values[-DIRECTIONS:], vectors[:, -DIRECTIONS:]
    damping = (1 - floor / values) / values
    rate = 1 / (1 + (BATCH - 1) * float(floor) / SAMPLE)
    coefficients = torch.zeros_like(y)
    for epoch in range(MOST_EPOCHS):
        batches = (torch.randperm(len(x)) if epoch else torch.arange(len(x))).split(BATCH)
        for step, batch in enumerate(batches):
            used = len(x) if epoch else max(SAMPLE, step * BATCH)
            z = x[batch]
            errors = rate * (predict(z, x[:used], coefficients[:used]) - y[batch])
            coefficients[batch] -= errors
            coefficients[:SAMPLE] += (vectors * damping) @ (vectors.T @ (gaussian(x[:SAMPLE], z) @ errors))
            if step + 1 in (len(batches) // 2, len(batches)):
                yield epoch + (step + 1) / len(batches), coefficients


def main() -> None:
    goal, ours = float(sys.argv[1]), float(sys.argv[2])
    torch.set_num_threads(1)
    torch.manual_seed(0)
    (x, labels), (test, truth) = read(), read()
    began = time.process_time()
    order, centre = torch.randperm(len(x)), x.mean(0)
    scale = (2 / torch.pdist(x[order[:500]]).square().median()).sqrt()
    x, test = scale * (x[order] - centre), scale * (test - centre)
    seconds = 0.0
    for epochs, coefficients in eigenpro(x, torch.eye(CLASSES)[labels[order]]):
        seconds += time.process_time() - began
        answers = torch.cat([predict(z, x, coefficients).argmax(1) for z in test.split(BATCH)])
        accuracy = float((answers == truth).double().mean())
        print(f"  EigenPro, epoch {epochs:.1f}: {accuracy:.4f} in {seconds:.1f} s; ours takes {ours / seconds:.2f} of it")
        sys.stdout.flush()
        if accuracy >= goal:
            return
        began = time.process_time()


if __name__ == "__main__":
    main()
