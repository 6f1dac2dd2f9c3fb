"""PyTorch's predictions: from pixels to probabilities, with both fixed matrices packed if that is quicker."""

import itertools
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from peer import load, title, ways
from peer_net import PACKED, Net, Settings, product
from peer_race import laps, quickest
from torch import Tensor
from torch.nn import functional


def predictor(s: Settings, x: Tensor, products: str, compiled: bool) -> Callable[[Tensor], Tensor]:
    net = Net(s, x, "BLAS").requires_grad_(False)
    w, b, numbers = net.dense.weight, net.dense.bias, [-1, -1]
    if products == "packed oneDNN":
        numbers = [len(PACKED), len(PACKED) + 1]
        PACKED.extend(torch.ops.mkldnn._reorder_linear_weight(m, min(s["rows"], 1024)) for m in (w, net.omega))

    def predict(pixels: Tensor) -> Tensor:
        if products == "BLAS":
            phase = functional.linear(functional.linear(pixels / 255, w, b), net.omega, net.phase)
        else:
            phase = product(product(pixels / 255, w, b, numbers[0]), net.omega, net.phase, numbers[1])
        return net.output(phase.cos_().mul_(math.sqrt(2 / net.width))).softmax(1)

    return torch.compile(predict, dynamic=False) if compiled else predict


def call(predict: Callable[[Tensor], Tensor], batches: Iterator[Tensor], times: int = 1) -> None:
    for pixels in itertools.islice(batches, times):
        if len(pixels) == 1:
            predict(pixels)
        else:
            torch.cat([predict(part) for part in pixels.split(1000)])


def main(folder: Path) -> None:
    s, x, _ = load(folder)
    batches = itertools.cycle((255 * x[s["train"] + s["validation"] :]).split(s["rows"]))
    modes = {f"{['eager', 'compiled'][compiled]}, {way}": predictor(s, x, way, compiled) for way in ways(s) for compiled in (False, True)}
    with torch.inference_mode():
        mode = quickest({name: partial(call, predict, batches, math.ceil(s["repeats"] / 10)) for name, predict in modes.items()}, 3)
        laps(title(mode), partial(call, modes[mode], batches), s["repeats"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
