"""The benchmark's PyTorch contestants on a GPU: eager, and with a step replayed as a CUDA graph.

Both keep the data, the order and the rates on the device, and read nothing back until an epoch ends.
"""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from peer import load, make, race
from torch import Tensor
from torch.nn import functional


class Training:
    def __init__(self, s: dict[str, int], x: Tensor, y: Tensor, device: str, precision: str, graphs: bool) -> None:
        self.net = make(s, x, "BLAS").to(device)
        self.x, self.y, self.batch = x.to(device), y.to(device), s["batch"]
        self.autocast = torch.autocast(device, torch.bfloat16, enabled=precision == "bf16", cache_enabled=False)
        self.total, self.done = s["epochs"] * math.ceil(len(x) / self.batch), 0
        self.rate: Tensor | float = torch.tensor(1e-3, device=device) if graphs else 1e-3
        self.trainer = torch.optim.RMSprop(self.net.parameters(), lr=self.rate, alpha=0.9, eps=1e-7, capturable=graphs and device == "cuda")
        # What a graph reads in place of arguments.
        self.batches = torch.zeros(len(x) // self.batch, self.batch, dtype=torch.long, device=device)
        self.rates, self.at = torch.zeros(len(self.batches), device=device), torch.zeros(1, dtype=torch.long, device=device)
        self.replay = self.record(device) if graphs else None

    def step(self, rows: Tensor) -> None:
        self.trainer.zero_grad()
        with self.autocast:
            loss = functional.cross_entropy(self.net(self.x[rows]), self.y[rows])
        loss.backward()
        self.trainer.step()

    def scheduled_step(self) -> None:
        assert isinstance(self.rate, Tensor)
        self.rate.copy_(self.rates.index_select(0, self.at)[0])
        self.step(self.batches.index_select(0, self.at)[0])
        self.at += 1

    def record(self, device: str) -> Callable[[], None]:
        """Warms up at a rate too small to move a weight. The CPU has no graphs, and serves to test all the rest."""
        self.rates.fill_(1e-20)
        if device != "cuda":
            return self.scheduled_step
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                self.scheduled_step()
                self.at.zero_()
        torch.cuda.current_stream().wait_stream(side)
        self.trainer.zero_grad()
        with torch.cuda.graph(graph):
            self.scheduled_step()
        return graph.replay

    def train(self, order: Tensor) -> None:
        batches = order.to(self.x.device).split(self.batch)
        rates = [1e-3 * (1 + math.cos(math.pi * (self.done + i) / self.total)) / 2 for i in range(len(batches))]
        self.done, whole = self.done + len(batches), 0
        if self.replay:
            whole = len(self.batches)
            self.batches.copy_(order[: whole * self.batch].view(whole, -1))
            self.rates.copy_(torch.tensor(rates[:whole]))
            self.at.zero_()
            for _ in range(whole):
                self.replay()
        for rows, rate in zip(batches[whole:], rates[whole:], strict=True):
            if isinstance(self.rate, Tensor):
                self.rate.fill_(rate)
            else:
                self.trainer.param_groups[0]["lr"] = rate
            self.step(rows)


def main(folder: Path, mode: str, precision: str, device: str = "cuda") -> None:
    s, x, y = load(folder)
    torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = precision == "tf32", True
    n = s["train"]
    t = Training(s, x[:n], y[:n], device, precision, graphs=mode == "graphs")
    where = torch.cuda.get_device_name() if device == "cuda" else device
    name = f"PyTorch {torch.__version__} on {where} ({mode}, {precision or 'float32'})"
    race(name, t.train, t.net, t.autocast, s, x[n:].to(device), y[n:].to(device))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
