"""The benchmark's PyTorch contestant: the same net, data, batch and trainer.

It times some steps in each of its modes and races in the fastest.
"""

import math
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peer_conv import ConvNet
from peer_net import Net, Settings
from peer_race import laps, quickest, read
from torch import Tensor
from torch.nn import functional


def convolutional(s: Settings) -> bool:
    return "lenet" in s or "vgg" in s


def make(s: Settings, x: Tensor, products: str) -> torch.nn.Module:
    return ConvNet(s, x, products) if convolutional(s) else Net(s, x, products, s.get("dtype", torch.float32))


def ways(s: Settings) -> list[str]:
    return ["channels first", "channels last"] if convolutional(s) else ["BLAS", "oneDNN"] + ["packed oneDNN"] * ("features" in s)


class Training:
    def __init__(self, s: Settings, x: Tensor, y: Tensor, products: str, compiled: bool) -> None:
        self.x, self.y, self.batch, self.rate = x, y, s["batch"], s.get("rate", 1e-3)
        self.net = make(s, x, products)
        self.trainer = torch.optim.RMSprop(self.net.parameters(), lr=self.rate, alpha=0.9, eps=1e-7)
        self.steps, self.total = 0, s["epochs"] * math.ceil(len(x) / self.batch)
        self.loss: Callable[[Tensor, Tensor], Tensor] = lambda x, y: functional.cross_entropy(self.net(x), y)
        self.update: Callable[[], Any] = self.trainer.step
        if compiled:
            # A rate that is a tensor can change without compiling again.
            self.trainer.param_groups[0]["lr"] = torch.tensor(self.rate)
            self.loss, self.update = torch.compile(self.loss, dynamic=False), torch.compile(self.update)

    def train(self, rows: Tensor) -> None:
        group = self.trainer.param_groups[0]
        for batch in rows.split(self.batch):
            group["lr"] *= 0
            group["lr"] += self.rate * (1 + math.cos(math.pi * self.steps / self.total)) / 2
            self.trainer.zero_grad()
            self.loss(self.x[batch], self.y[batch]).backward()
            self.update()
            self.steps += 1


def fastest(s: Settings, x: Tensor, y: Tensor) -> tuple[str, Training]:
    """Returns a fresh training in the mode that took its trial steps soonest."""
    rows = torch.arange(min(25, len(x) // s["batch"]) * s["batch"])
    modes = {f"{['eager', 'compiled'][compiled]}, {products}": (products, compiled) for products in ways(s) for compiled in (False, True)}
    mode = quickest({name: partial(Training(s, x, y, *mode).train, rows) for name, mode in modes.items()}, 2 if "vgg" in s else 5)
    torch.compiler.reset()
    return mode, Training(s, x, y, *modes[mode])


def load(folder: Path) -> tuple[Settings, Tensor, Tensor]:
    s, x, y = read(folder)
    torch.set_num_threads(s["threads"])
    torch.set_flush_denormal(True)
    return s, torch.from_numpy(x), torch.from_numpy(y)


def accuracy(net: torch.nn.Module, x: Tensor, y: Tensor, autocast: Any) -> float:
    net.eval()
    with torch.no_grad(), autocast:
        logits = torch.cat([net(part) for part in x.split(1024)])
        functional.cross_entropy(logits, y).item()
    net.train()
    return (logits.argmax(1) == y).float().mean().item()


def race(name: str, train: Callable[[Tensor], Any], net: torch.nn.Module, autocast: Any, s: Settings, x: Tensor, y: Tensor) -> None:
    """Trains, and validates on the first of x and y, so many epochs a lap."""

    def epoch() -> float:
        train(torch.randperm(s["train"]))
        return accuracy(net, x[: s["validation"]], y[: s["validation"]], autocast)

    laps(name, epoch, s["timed"], s["untimed"])


def title(mode: str) -> str:
    return f"PyTorch {torch.__version__} with {'MKL' if torch.backends.mkl.is_available() else 'OpenBLAS'} ({mode})"


def main(folder: Path, precision: str) -> None:
    s, x, y = load(folder)
    n = s["train"]
    if precision == "bf16":
        if convolutional(s):
            sys.exit("the peer's convolutions have no bf16 on the CPU")
        s["dtype"] = torch.bfloat16
    if "deep" in s:  # the frozen stage's outputs are computed once, and kept
        first = Training(s | {"epochs": 1}, x[:n], y[:n], "packed oneDNN", compiled=False)
        first.train(torch.randperm(n))
        assert isinstance(first.net, Net)
        with torch.no_grad():
            x = torch.cat([first.net.features(part) for part in x[: n + s["validation"]].split(1024)])
    mode, t = fastest(s, x[:n], y[:n])
    race(title(mode), t.train, t.net, nullcontext(), s, x[n:], y[n:])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
