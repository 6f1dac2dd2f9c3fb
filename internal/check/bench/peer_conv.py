"""The convolutional nets of the benchmark's PyTorch contestants."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


def inverse_root(landmarks: Tensor, kernel: Callable[[Tensor], Tensor]) -> nn.Parameter:
    """Returns a Nyström layer's first W, for a kernel of the squared distance."""
    h = landmarks.detach().double()
    values, vectors = torch.linalg.eigh(kernel(torch.cdist(h, h).square()).detach())
    roots = torch.where(values > 1e-6 * values[-1], values.rsqrt(), 0)
    return nn.Parameter((vectors * roots @ vectors.T).float())


def lenet() -> list[nn.Module]:
    return [nn.Conv2d(1, 6, 5), nn.ReLU(inplace=True), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5), nn.ReLU(inplace=True), nn.MaxPool2d(2)]


def vgg19(width: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    channels = 3
    for block, convolutions in enumerate([2, 2, 4, 4, 4]):
        for _ in range(convolutions):
            filters = width << min(block, 3)
            layers += [nn.Conv2d(channels, filters, 3, padding=1), nn.BatchNorm2d(filters), nn.ReLU(inplace=True)]
            channels = filters
        layers.append(nn.MaxPool2d(2))
    return layers


class ConvNet(nn.Module):
    """LeNet or VGG19, with a dense head or an adaptive Nyström one."""

    def __init__(self, s: dict[str, int], x: Tensor, layout: str) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.shape = (32, 32, 3) if "vgg" in s else (28, 28, 1)
        self.layout = torch.contiguous_format if layout == "channels first" else torch.channels_last
        self.base = nn.Sequential(*(vgg19(s["vgg"]) if "vgg" in s else lenet()))
        for layer in self.base:  # He's rule, as in the library
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.bias)
        self.base.to(memory_format=self.layout)  # type: ignore[call-overload, unused-ignore]
        self.dense = nn.Linear(self.features(x[:2]).shape[1], s["units"]) if "units" in s else None
        self.output = nn.Linear(s.get("units") or s["landmarks"], s["classes"])
        if self.dense is None:
            self.gamma = 1 / float(torch.pdist(functional.normalize(self.features(x[:256])).detach()).square().median())
            self.landmarks = nn.Buffer(x[torch.randperm(len(x))[: s["landmarks"]]])
            self.mix = inverse_root(functional.normalize(self.features(self.landmarks)), lambda d2: torch.exp(-self.gamma * d2))

    def features(self, x: Tensor) -> Tensor:
        return self.base(x.view(-1, *self.shape).permute(0, 3, 1, 2).contiguous(memory_format=self.layout)).flatten(1)

    def forward(self, x: Tensor) -> Tensor:
        if self.dense is not None:
            return self.output(torch.relu(self.dense(self.features(x))))
        h, marks = functional.normalize(self.features(torch.cat([x, self.landmarks]))).split([len(x), len(self.landmarks)])
        return self.output(torch.exp(-self.gamma * (2 - 2 * h @ marks.T).clamp(min=0)) @ self.mix)
