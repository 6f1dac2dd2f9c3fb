"""Times GPyTorch's exact process at several settings, each until it is as likely on the test rows as ours.

A setting's time is that of its steps and of one prediction. The other predictions, which tell it when to stop, are free.
"""

import json
import math
import sys
import time
import warnings
from dataclasses import dataclass
from typing import Any

import gpytorch
import torch


@dataclass(frozen=True)
class Setting:
    name: str
    dtype: torch.dtype = torch.float32
    cholesky: bool = True  # and otherwise conjugate gradients, with Lanczos's variances
    rate: float = 0  # Adam's; 0 is L-BFGS
    sample: int | None = None  # the rows that the kernel is learned on


SETTINGS = [
    Setting("L-BFGS, Cholesky, float32"),
    Setting("L-BFGS, Cholesky, float64", dtype=torch.float64),
    Setting("Adam 0.3, Cholesky, float32", rate=0.3),
    Setting("Adam 0.3, conjugate gradients, float32", cholesky=False, rate=0.3),
    Setting("L-BFGS on a sample of 500 rows, Cholesky, float32", sample=500),
]


class Exact(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, x: torch.Tensor, y: torch.Tensor) -> None:
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.MaternKernel(2.5, ard_num_dims=x.shape[1]))
        # These are the starts that we have too. From its own it takes several times as many steps.
        self.kernel.base_kernel.lengthscale = math.sqrt(2 * x.shape[1])
        self.likelihood.noise = 0.05

    def forward(self, x: torch.Tensor) -> Any:
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x), dtype=x.dtype), self.kernel(x))


def log_likelihood(model: Exact, train: torch.Tensor, test: torch.Tensor) -> float:
    model.set_train_data(train[:, :-1], train[:, -1], strict=False)
    with torch.no_grad():
        predicted = model.likelihood(model.eval()(test[:, :-1]))
        return float(torch.distributions.Normal(predicted.mean, predicted.stddev).log_prob(test[:, -1]).mean())


def race(setting: Setting, train: torch.Tensor, test: torch.Tensor, goal: float, limit: float) -> float:
    """Returns the seconds that a setting takes, or infinity if that is over the limit."""
    x, y = train[: setting.sample, :-1], train[: setting.sample, -1]
    model = Exact(x, y).to(setting.dtype)
    evidence = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimiser: Any = torch.optim.LBFGS(model.parameters(), max_iter=10 if setting.sample else 1)
    if setting.rate:
        optimiser = torch.optim.Adam(model.parameters(), lr=setting.rate)

    def loss() -> Any:
        optimiser.zero_grad()
        value = -evidence(model(x), y)
        value.backward()
        return value

    spent = 0.0
    while spent < limit:
        model.train().set_train_data(x, y, strict=False)
        began = time.process_time()
        optimiser.step(loss)
        spent += time.process_time() - began
        began = time.process_time()
        if spent < limit and log_likelihood(model, train, test) >= goal:
            return spent + time.process_time() - began
    return math.inf


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    task = json.load(sys.stdin)
    train = torch.tensor(task["train"], dtype=torch.float64).reshape(task["rows"], -1)
    test = torch.tensor(task["test"], dtype=torch.float64).reshape(-1, train.shape[1])
    means, deviations = train.mean(0), train.std(0)
    train, test = (train - means) / deviations, (test - means) / deviations
    goal = task["goal"] + math.log(deviations[-1])
    race(SETTINGS[0], train[:200].float(), test.float(), -math.inf, 100)  # the first call loads libraries
    for setting in SETTINGS:
        with (
            gpytorch.settings.max_cholesky_size(10**9 if setting.cholesky else 800),
            gpytorch.settings.fast_pred_var(not setting.cholesky),
        ):
            seconds = race(setting, train.to(setting.dtype), test.to(setting.dtype), goal, task["limit"])
        verdict = f"{seconds:.2f} s, {seconds / task['ours']:.1f} times ours"
        if math.isinf(seconds):
            verdict = f"not there after {task['limit'] / task['ours']:.0f} times ours"
        print(f"  GPyTorch, {setting.name}: {verdict}", flush=True)


if __name__ == "__main__":
    main()
