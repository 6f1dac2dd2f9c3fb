"""The benchmark's PyTorch contestant: the same net, data, batch and trainer.

It times some steps in each of its modes and races in the fastest.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peer_conv import ConvNet, inverse_root
from torch import Tensor
from torch.nn import functional

Linear = Callable[[Tensor, Tensor, Tensor | None], Tensor]


def onednn(x: Tensor, w: Tensor, b: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, w, b, "none", [], "")


class OneDNNLinear(torch.autograd.Function):
    """A linear layer through oneDNN, which on AMD processors is far faster than MKL."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, b: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, w)
        return onednn(x, w, b)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, w = ctx.saved_tensors
        needs = ctx.needs_input_grad
        return (
            onednn(dy, w.T) if needs[0] else None,
            onednn(dy.T.contiguous(), x.T) if needs[1] else None,
            dy.sum(0) if needs[2] else None,
        )


class PackedLinear(torch.autograd.Function):
    """The same for a fixed matrix that has been packed once in each orientation."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, back: Tensor, b: Tensor) -> Tensor:
        ctx.back = back
        return onednn(x, w, b)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        return onednn(dy, ctx.back), None, None, None


class Net(torch.nn.Module):
    def __init__(self, s: dict[str, int], x: Tensor, products: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.linear: Linear = functional.linear if products == "BLAS" else OneDNNLinear.apply
        self.width = s.get("features") or s["landmarks"]
        self.dense = torch.nn.Linear(s["inputs"], s["units"])
        self.output = torch.nn.Linear(self.width, s["classes"])
        for layer in self.dense, self.output:
            torch.nn.init.xavier_uniform_(layer.weight)
            torch.nn.init.zeros_(layer.bias)
        probe = self.dense(x[torch.randperm(len(x))[:256]]).detach()
        self.gamma = 1 / float(torch.pdist(probe).square().median())
        self.fourier = "features" in s
        self.packed: list[Tensor] = []
        if self.fourier:
            self.omega = torch.nn.Buffer(torch.randn(self.width, s["units"]) * math.sqrt(2 * self.gamma))
            self.phase = torch.nn.Buffer(torch.rand(self.width) * 2 * math.pi)
            if products == "packed oneDNN":
                pack = torch.ops.mkldnn._reorder_linear_weight
                self.packed = [pack(w.contiguous(), s["batch"]) for w in (self.omega, self.omega.T)]
        else:
            self.landmarks = torch.nn.Buffer(x[torch.randperm(len(x))[: self.width]])
            self.mix = inverse_root(self.dense(self.landmarks), self.gamma)

    def forward(self, x: Tensor) -> Tensor:
        w, b = self.dense.weight, self.dense.bias
        if self.fourier:
            h = self.linear(x, w, b)
            if self.packed:
                phase = PackedLinear.apply(h, *self.packed, self.phase)
            else:
                phase = self.linear(h, self.omega, self.phase)
            z = math.sqrt(2 / self.width) * torch.cos(phase)
        else:
            h, marks = self.linear(torch.cat([x, self.landmarks]), w, b).split([len(x), self.width])
            d2 = h.square().sum(1, keepdim=True) + marks.square().sum(1) - 2 * self.linear(h, marks, None)
            z = self.linear(torch.exp(-self.gamma * d2.clamp(min=0)), self.mix, None)
        return self.output(z)


def convolutional(s: dict[str, int]) -> bool:
    return "lenet" in s or "vgg" in s


def make(s: dict[str, int], x: Tensor, products: str) -> torch.nn.Module:
    return ConvNet(s, x, products) if convolutional(s) else Net(s, x, products)


class Training:
    def __init__(self, s: dict[str, int], x: Tensor, y: Tensor, products: str, compiled: bool) -> None:
        self.mode = f"{'compiled' if compiled else 'eager'}, {products}"
        self.x, self.y, self.batch = x, y, s["batch"]
        self.net = make(s, x, products)
        self.trainer = torch.optim.RMSprop(self.net.parameters(), lr=1e-3, alpha=0.9, eps=1e-7)
        self.steps, self.total = 0, s["epochs"] * math.ceil(len(x) / self.batch)
        self.loss: Callable[[Tensor, Tensor], Tensor] = lambda x, y: functional.cross_entropy(self.net(x), y)
        self.update: Callable[[], Any] = self.trainer.step
        if compiled:
            # A rate that is a tensor can change without compiling again.
            self.trainer.param_groups[0]["lr"] = torch.tensor(1e-3)
            self.loss, self.update = torch.compile(self.loss, dynamic=False), torch.compile(self.update)

    def train(self, rows: Tensor) -> float:
        """Returns the seconds that it took."""
        start, group = time.perf_counter(), self.trainer.param_groups[0]
        for batch in rows.split(self.batch):
            group["lr"] *= 0
            group["lr"] += 1e-3 * (1 + math.cos(math.pi * self.steps / self.total)) / 2
            self.trainer.zero_grad()
            self.loss(self.x[batch], self.y[batch]).backward()
            self.update()
            self.steps += 1
        return time.perf_counter() - start


def fastest(s: dict[str, int], x: Tensor, y: Tensor) -> Training:
    """Returns a fresh training in the mode that took its trial steps soonest."""
    rows = torch.arange(min(25, len(x) // s["batch"]) * s["batch"])
    trials: dict[tuple[str, bool], Training] = {}
    ways = ["channels first", "channels last"] if convolutional(s) else ["BLAS", "oneDNN"] + ["packed oneDNN"] * ("features" in s)
    for products in ways:
        for compiled in False, True:
            try:
                trial = Training(s, x, y, products, compiled)
                trial.train(rows)
                trials[products, compiled] = trial
            except RuntimeError as error:
                print(f"PyTorch has no mode {products}, compiled={compiled}: {str(error).splitlines()[0]}", file=sys.stderr)
    seconds = dict.fromkeys(trials, math.inf)
    for _ in range(2 if "vgg" in s else 5):
        for mode, trial in trials.items():
            seconds[mode] = min(seconds[mode], trial.train(rows))
    for mode, trial in trials.items():
        print(f"PyTorch {trial.mode}: {1e3 * seconds[mode] * s['batch'] / len(rows):.2f} ms a step", file=sys.stderr)
    torch.compiler.reset()
    return Training(s, x, y, *min(seconds, key=seconds.__getitem__))


def most_memory() -> int:
    status = Path("/proc/self/status")
    return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0]) if status.exists() else 0


def load(folder: Path) -> tuple[dict[str, int], Tensor, Tensor]:
    s = json.loads((folder / "settings.json").read_text())
    torch.set_num_threads(s["threads"])
    torch.set_flush_denormal(True)
    x = torch.from_numpy(np.fromfile(folder / "rows", "<f4")).view(-1, s["inputs"])
    return s, x, torch.from_numpy(np.fromfile(folder / "labels", "<i8"))


def race(name: str, train: Callable[[Tensor], Any], net: torch.nn.Module, autocast: Any, rows: int, x: Tensor, y: Tensor) -> None:
    """Trains on so many rows and validates on x and y, an epoch for each line read."""
    while True:
        start = time.perf_counter()
        train(torch.randperm(rows))
        net.eval()
        with torch.no_grad(), autocast:
            logits = torch.cat([net(part) for part in x.split(1024)])
            functional.cross_entropy(logits, y).item()
            accuracy = (logits.argmax(1) == y).float().mean().item()
        net.train()
        lap = {"name": name, "seconds": time.perf_counter() - start, "accuracy": accuracy, "memory": most_memory()}
        print(json.dumps(lap), flush=True)
        if not sys.stdin.readline():
            return


def main(folder: Path) -> None:
    s, x, y = load(folder)
    n = s["train"]
    t = fastest(s, x[:n], y[:n])
    name = f"PyTorch {torch.__version__} with {'MKL' if torch.backends.mkl.is_available() else 'OpenBLAS'} ({t.mode})"
    race(name, t.train, t.net, nullcontext(), n, x[n:], y[n:])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
