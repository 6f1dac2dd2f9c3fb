"""Writes pytorch.json: PyTorch's results from the models in this folder.

It needs only the model files and the Titanic table, and makes the images itself. Run it with no arguments.
"""

import csv
import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, optim
from torch.nn import functional
from torch.nn.functional import cross_entropy, one_hot
from torch.optim import lr_scheduler

HERE = Path(__file__).parent
TABLE = HERE / "../../internal/input/catalog/tables/titanic.csv.gz"
ACTIVATIONS = {"ReLU": torch.relu, "tanh": torch.tanh, "sigmoid": torch.sigmoid, "GELU": functional.gelu, "SiLU": functional.silu}


@dataclass
class Training:
    optimizer: Callable[[list[Tensor]], optim.Optimizer]
    schedule: Callable[[optim.Optimizer], lr_scheduler.LRScheduler]
    epochs: int = 10
    l2: float = 0


CONSTANT = partial(lr_scheduler.ConstantLR, factor=1)
TRAININGS = {
    "gradient": Training(partial(optim.SGD, lr=1), CONSTANT, epochs=1),
    "momentum, decay": Training(
        partial(optim.SGD, lr=0.05, momentum=0.8),
        partial(lr_scheduler.LambdaLR, lr_lambda=lambda t: 1 / (1 + 0.3 * t)),
        l2=0.02,
    ),
    "RMSprop, cosine": Training(
        partial(optim.RMSprop, lr=0.01, alpha=0.8, eps=0.01),
        partial(lr_scheduler.CosineAnnealingLR, T_max=10),
        l2=0.01,
    ),
    "Adam, constant": Training(
        partial(optim.Adam, lr=0.02, betas=(0.7, 0.95), eps=0.01), CONSTANT
    ),
}


def titanic(words: list[list[str]]) -> Tensor:
    with gzip.open(TABLE, "rt") as table:
        records = list(csv.reader(table))[1:]
    return torch.tensor([[w.index(v) for w, v in zip(words, r)] for r in records])


def stripes() -> Tensor:
    """Returns the images of conv_test.go, each followed by its label."""
    pixels = [[(i * i * 31 + j * j * 17 + i * j * 7) % 127 + 128 * (j // 2 % 6 % 3 == i % 3) for j in range(84)] for i in range(60)]
    return torch.tensor([[*row, i % 3] for i, row in enumerate(pixels)])


def flat(x: Tensor) -> Tensor:
    return x.movedim(1, -1).flatten(1)


class Model:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "pt") as f:
            stage = json.loads(f.metadata()["model"])["stages"][-1]
            names = f.keys()
            stored = {k.removeprefix("layers."): f.get_tensor(k) for k in names}
        self.tensors = {k: v.double() for k, v in stored.items()}
        self.layers = [layer["layer"] for layer in stage["layers"]]
        self.learned = {
            k: v.requires_grad_()
            for k, v in self.tensors.items()
            if k.endswith(("weights", "bias", "scale", "shift", "weights1", "bias1", "weights2", "bias2", ".a", "log g", "log amplitude"))
        }

        self.levels = [c["levels"] for c in stage["schema"].get("columns", [])]
        rows = titanic([*self.levels, stage["schema"]["classes"]]) if self.levels else stripes()
        self.batch: dict[int, tuple[Tensor, Tensor]] = {}  # the last one's variances and means, by layer
        self.x, self.y = rows[:, :-1], rows[:, -1]
        self.validation = stored["validation.rows"].flatten().tolist()
        self.test = stored["test.rows"].flatten().tolist()
        self.train = sorted(set(range(len(rows))) - {*self.validation, *self.test})

    def forward(self, raw: Tensor, training: bool = False, depth: int | None = None) -> Tensor:
        """With a depth, the rows are landmarks on their way to that layer."""
        if self.levels:
            x = torch.cat([one_hot(c, len(names)) for c, names in zip(raw.long().T, self.levels)], 1).double()
        else:
            x = raw.double().view(-1, 7, 6, 2).movedim(-1, 1) / 255
        t = self.tensors
        for i, layer in enumerate(self.layers[:depth]):
            match layer["type"]:
                case "Dense":
                    x = flat(x) @ t[f"{i}.weights"] + t[f"{i}.bias"]
                case "RFF":
                    x = torch.cos(x @ t[f"{i}.frequencies"] + t[f"{i}.phases"])
                    x = x * (2 / layer["Features"]) ** 0.5
                case "Nystrom":
                    x = self.nystrom(i, x, self.forward(t[f"{i}.landmarks"], training, i))
                case "Conv":
                    w = t[f"{i}.weights"].view(layer["Size"], layer["Size"], -1, layer["Filters"]).permute(3, 2, 0, 1)
                    x = functional.conv2d(x, w, t[f"{i}.bias"][0], layer["Stride"], layer.get("Padding", 0))
                case "Pool":
                    x = (functional.avg_pool2d if "Average" in layer else functional.max_pool2d)(x, layer["Size"], layer["Stride"])
                case "BatchNorm":
                    x = self.batch_norm(i, x, training, landmarks=depth is not None)
                case "L2Norm":
                    x = functional.normalize(flat(x))
                case "Formula":
                    x = self.formula(i, x)
                case "Residual":
                    assert [part["type"] for part in layer["value"]] == ["LayerNorm", "Dense"]
                    normal = functional.layer_norm(x, x.shape[1:], t[f"{i}.0.scale"][0], t[f"{i}.0.shift"][0])
                    x = x + ACTIVATIONS[layer["value"][1]["Activation"]](normal @ t[f"{i}.1.weights"] + t[f"{i}.1.bias"])
                case "Activation":
                    x = ACTIVATIONS[layer["value"]](x)
                case other:
                    raise ValueError(f"no formula for {other}")
            if "Activation" in layer:
                x = ACTIVATIONS[layer["Activation"]](x)
        return x

    def formula(self, i: int, x: Tensor) -> Tensor:
        t = {name.removeprefix(f"{i}."): v for name, v in self.tensors.items()}
        match self.layers[i]["Expr"]:
            case "x + pow(sin(a*x), 2)/a":
                return x + torch.sin(t["a"] * x) ** 2 / t["a"]
            case "linear(x, 3)*sigmoid(linear(x, 3))":
                return functional.glu(torch.cat([x @ t[f"weights{n}"] + t[f"bias{n}"] for n in (1, 2)], 1))
        raise ValueError(f"no formula for {self.layers[i]}")

    def kernel(self, k: dict[str, Any], prefix: str, gaps: Tensor) -> Tensor:
        """Takes the differences of the rows, by row, landmark and input."""
        squares = gaps.square().sum(2)
        parts = [self.kernel(part, f"{prefix}{j}.", gaps) for j, part in enumerate(k.get("value", []))]
        match k["type"]:
            case "RBF":
                return torch.exp(-k["Gamma"] * squares)
            case "RationalQuadratic":
                return (1 + k["Gamma"] * squares / k["Alpha"]) ** -k["Alpha"]
            case "Periodic":
                return torch.exp(-2 * torch.sin(torch.pi * gaps / k["Period"]).square().sum(2) / k["Length"] ** 2)
            case "kernels.Formula" if k["Expr"] == "1/(1 + positive(g)*r2)":
                return 1 / (1 + self.tensors[f"{prefix}log g"].exp() * squares)
            case "Amplitude":
                return self.tensors[f"{prefix}log amplitude"].exp().expand_as(squares)
            case "Columns":
                return self.kernel(k["Kernel"], prefix, gaps[:, :, k["Indices"]])
            case "Sum":
                return torch.stack(parts).sum(0)
            case "Product":
                return torch.stack(parts).prod(0)
        raise ValueError(f"no formula for {k}")

    def nystrom(self, i: int, x: Tensor, landmarks: Tensor) -> Tensor:
        layer = self.layers[i]
        maps = zip(x.flatten(2).unbind(1), landmarks.flatten(2).unbind(1)) if "PerMap" in layer else zip([x], [landmarks])
        grams = [self.kernel(layer["Kernel"], f"{i}.", a[:, None] - b) for a, b in maps]
        return torch.cat([k @ w for k, w in zip(grams, self.tensors[f"{i}.weights"].split(len(landmarks)), strict=True)], 1)

    def batch_norm(self, i: int, x: Tensor, training: bool, landmarks: bool) -> Tensor:
        mean, variance, scale, shift = (self.tensors[f"{i}.{name}"][0] for name in ("mean", "variance", "scale", "shift"))
        if training and landmarks:
            variance, mean = self.batch[i]
            return ((x.movedim(1, -1) - mean) / (variance + 1e-5).sqrt() * scale + shift).movedim(-1, 1)
        self.batch[i] = torch.var_mean(x.movedim(1, -1).flatten(0, -2), 0, correction=0)
        return functional.batch_norm(x, mean, variance, scale, shift, training)

    def loss(self, rows: list[int], training: bool = False) -> Tensor:
        return cross_entropy(self.forward(self.x[rows], training), self.y[rows])

    def penalty(self) -> Tensor:
        dense = [i for i, layer in enumerate(self.layers) if layer["type"] in ("Dense", "Conv")]
        weights = [self.tensors[f"{i}.weights"].flatten() for i in dense]
        weights += [v.flatten() for k, v in self.tensors.items() if k.endswith(("weights1", "weights2"))]
        weights += [self.tensors[f"{i}.1.weights"].flatten() for i, layer in enumerate(self.layers) if layer["type"] == "Residual"]
        return torch.cat(weights).square().sum()


def values(x: Tensor) -> list[float]:
    return [round(v, 7) for v in x.flatten().tolist()]


def train(model: Model, how: Training) -> dict[str, Any]:
    optimizer = how.optimizer([v for k, v in model.learned.items() if ".log " not in k])
    logarithms = [v for k, v in model.learned.items() if ".log " in k]  # of a kernel, which move at ten times the rate
    optimizer.add_param_group({"params": logarithms, "lr": 10 * optimizer.defaults["lr"]})
    schedule = how.schedule(optimizer)
    result: dict[str, Any] = {"Train": [], "Validation": []}
    for _ in range(how.epochs):
        optimizer.zero_grad()
        loss = model.loss(model.train, training=True)
        (loss + how.l2 * model.penalty()).backward()
        optimizer.step()
        schedule.step()
        result["Train"] += values(loss)
        result["Validation"] += values(model.loss(model.validation))
        if result["Validation"][-1] == min(result["Validation"]):
            result["Tensors"] = {k: values(v) for k, v in model.tensors.items() if k in model.learned or k.endswith(("mean", "variance"))}
    return result


def main() -> None:
    lines = []
    for path in sorted(HERE.glob("*.safetensors")):
        model = Model(path)
        net = {
            "Probabilities": values(model.forward(model.x[model.test]).softmax(1)),
            "Trainings": {k: train(Model(path), v) for k, v in TRAININGS.items()},
        }
        lines.append(f'"{path.stem}": {json.dumps(net)}')
    (HERE / "pytorch.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
