"""The thesis's nets in PyTorch, with each of its ways to multiply."""

import math
from typing import Any

import torch
from peer_conv import inverse_root
from torch import Tensor
from torch.nn import functional

Settings = dict[str, Any]

# Fixed matrices in oneDNN's own layout. The compiler cannot trace one, so they go by number.
PACKED: list[Tensor] = []


def onednn(x: Tensor, w: Tensor, b: Tensor | None, packed: int) -> Tensor:
    """Returns x·wᵀ + b through oneDNN, which on AMD processors is far faster than MKL."""
    return torch.ops.mkldnn._linear_pointwise(x, w if packed < 0 else PACKED[packed], b, "none", [], "")


# The compiler fails on oneDNN's products, and takes this in their place.
opaque = torch.library.custom_op("peer::onednn", onednn, mutates_args=())
opaque.register_fake(lambda x, w, b, packed: x.new_empty(len(x), len(w)))


def product(x: Tensor, w: Tensor, b: Tensor | None = None, packed: int = -1) -> Tensor:
    return (opaque if torch.compiler.is_compiling() else onednn)(x, w, b, packed)


class OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, b: Tensor | None, packed: int) -> Tensor:
        ctx.save_for_backward(x, w)
        ctx.back = packed + 1 if packed >= 0 else -1
        return product(x, w, b, packed)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, w = ctx.saved_tensors
        needs = ctx.needs_input_grad
        return (
            product(dy, w.T, None, ctx.back) if needs[0] else None,
            product(dy.T.contiguous(), x.T) if needs[1] else None,
            dy.sum(0) if needs[2] else None,
            None,
        )


class Net(torch.nn.Module):
    """A dense layer, and RFF, adaptive Nyström or the snake activation. Its casts to a lower dtype are autocast's, but Ω is cast only once."""

    def __init__(self, s: Settings, x: Tensor, products: str, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.blas, self.dtype, self.packed = products == "BLAS", dtype, -1
        self.width = s.get("features") or s.get("landmarks") or s["units"]
        self.dense = torch.nn.Linear(x.shape[1], s["units"])
        self.output = torch.nn.Linear(self.width, s["classes"])
        torch.nn.init.xavier_uniform_(self.dense.weight)
        for zero in self.dense.bias, self.output.weight, self.output.bias:
            torch.nn.init.zeros_(zero)
        probe = self.dense(x[torch.randperm(len(x))[:256]].float()).detach()
        self.gamma = s.get("scale", 1) / float(torch.pdist(probe).square().median())
        self.fourier = "features" in s
        self.snake = torch.nn.Parameter(torch.ones(self.width)) if "snake" in s else None
        self.log_g = torch.nn.Parameter(torch.tensor(math.log(s["cauchy"]))) if "cauchy" in s else None
        if self.fourier:
            self.omega = torch.nn.Buffer((torch.randn(self.width, s["units"]) * math.sqrt(2 * self.gamma)).to(dtype))
            self.phase = torch.nn.Buffer(torch.rand(self.width) * 2 * math.pi)
            if products == "packed oneDNN":
                self.packed = len(PACKED)
                PACKED.extend(torch.ops.mkldnn._reorder_linear_weight(w.contiguous(), s["batch"]) for w in (self.omega, self.omega.T))
        elif self.snake is None:
            self.landmarks = torch.nn.Buffer(x[torch.randperm(len(x))[: self.width]])
            torch.nn.init.xavier_uniform_(self.output.weight)
            self.mix = inverse_root(self.dense(self.landmarks), self.kernel)

    def kernel(self, d2: Tensor) -> Tensor:
        return torch.exp(-self.gamma * d2) if self.log_g is None else 1 / (1 + self.log_g.exp() * d2)

    def linear(self, x: Tensor, w: Tensor, b: Tensor | None, packed: int = -1) -> Tensor:
        x, w, b = x.to(self.dtype), w.to(self.dtype), b if b is None else b.to(self.dtype)
        return functional.linear(x, w, b) if self.blas else OneDNNLinear.apply(x, w, b, packed)

    def features(self, x: Tensor) -> Tensor:
        w, b = self.dense.weight, self.dense.bias
        if self.fourier:
            return math.sqrt(2 / self.width) * torch.cos(self.linear(self.linear(x, w, b), self.omega, self.phase, self.packed))
        if self.snake is not None:
            h = self.linear(x, w, b)
            return h + torch.sin(self.snake * h).square() / self.snake
        h, marks = self.linear(torch.cat([x, self.landmarks]), w, b).split([len(x), self.width])
        d2 = h.square().sum(1, keepdim=True) + marks.square().sum(1) - 2 * self.linear(h, marks, None)
        return self.linear(self.kernel(d2.clamp(min=0)), self.mix, None)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(self.features(x), self.output.weight.to(self.dtype), self.output.bias.to(self.dtype)).float()
