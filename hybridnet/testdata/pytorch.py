"""Writes pytorch.json: PyTorch's results from the models in this folder.

It needs only the model files and the Titanic table. Run it with no arguments.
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
from torch.nn.functional import cross_entropy, one_hot
from torch.optim import lr_scheduler

HERE = Path(__file__).parent
TABLE = HERE / "../../datasets/tables/titanic.csv.gz"
ACTIVATIONS = {"ReLU": torch.relu, "tanh": torch.tanh, "sigmoid": torch.sigmoid}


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
            if k.endswith(("weights", "bias"))
        }

        self.levels = [c["levels"] for c in stage["schema"]["columns"]]
        words = [*self.levels, stage["schema"]["classes"]]
        with gzip.open(TABLE, "rt") as table:
            records = list(csv.reader(table))[1:]
        rows = torch.tensor([[w.index(v) for w, v in zip(words, r)] for r in records])
        self.x, self.y = rows[:, :-1], rows[:, -1]
        self.validation = stored["validation.rows"].flatten().tolist()
        self.test = stored["test.rows"].flatten().tolist()
        self.train = sorted(set(range(len(rows))) - {*self.validation, *self.test})

    def forward(self, raw: Tensor, depth: int | None = None) -> Tensor:
        columns = zip(raw.long().T, self.levels)
        x = torch.cat([one_hot(c, len(names)) for c, names in columns], 1).double()
        t = self.tensors
        for i, layer in enumerate(self.layers[:depth]):
            match layer["type"]:
                case "Dense":
                    x = x @ t[f"{i}.weights"] + t[f"{i}.bias"]
                    if "Activation" in layer:
                        x = ACTIVATIONS[layer["Activation"]](x)
                case "RFF":
                    x = torch.cos(x @ t[f"{i}.frequencies"] + t[f"{i}.phases"])
                    x = x * (2 / layer["Features"]) ** 0.5
                case "Nystrom":
                    landmarks = self.forward(t[f"{i}.landmarks"], i)
                    d2 = (x[:, None] - landmarks).square().sum(2)
                    x = torch.exp(-layer["Kernel"]["Gamma"] * d2) @ t[f"{i}.weights"]
                case other:
                    raise ValueError(f"no formula for {other}")
        return x

    def loss(self, rows: list[int]) -> Tensor:
        return cross_entropy(self.forward(self.x[rows]), self.y[rows])

    def penalty(self) -> Tensor:
        dense = [i for i, layer in enumerate(self.layers) if layer["type"] == "Dense"]
        weights = [self.tensors[f"{i}.weights"].flatten() for i in dense]
        return torch.cat(weights).square().sum()


def values(x: Tensor) -> list[float]:
    return [round(v, 7) for v in x.flatten().tolist()]


def train(model: Model, how: Training) -> dict[str, Any]:
    optimizer = how.optimizer(list(model.learned.values()))
    schedule = how.schedule(optimizer)
    result: dict[str, Any] = {"Train": [], "Validation": []}
    for _ in range(how.epochs):
        optimizer.zero_grad()
        loss = model.loss(model.train)
        (loss + how.l2 * model.penalty()).backward()
        optimizer.step()
        schedule.step()
        result["Train"] += values(loss)
        result["Validation"] += values(model.loss(model.validation))
        if result["Validation"][-1] == min(result["Validation"]):
            result["Tensors"] = {k: values(v) for k, v in model.learned.items()}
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
