"""Writes peers.json: what scikit-learn and GPyTorch compute for small Gaussian processes with given weights."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import gpytorch
import numpy as np
import numpy.typing as npt
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import BayesianRidge

Array: TypeAlias = npt.NDArray[np.float64]
LENGTHS = np.array([0.7, 1.9, 4.0])
NOISE = 0.03  # over the amplitude
SMOOTHNESS = [np.inf, 0.5, 1.5, 2.5]  # in the order of the shapes


def unit_kernel(nu: float, lengths: Array) -> Any:
    return RBF(lengths) if np.isinf(nu) else Matern(lengths, nu=nu)


def best_amplitude(nu: float, x: Array, y: Array) -> float:
    gram = unit_kernel(nu, LENGTHS)(x) + NOISE * np.eye(len(x))
    return float(y @ np.linalg.solve(gram, y) / len(y))


def by_scikit_learn(nu: float, x: Array, y: Array, new: Array) -> dict[str, Any]:
    amplitude = best_amplitude(nu, x, y)
    kernel = ConstantKernel(amplitude) * unit_kernel(nu, LENGTHS) + WhiteKernel(amplitude * NOISE)
    model = GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(x, y)
    evidence, slopes = model.log_marginal_likelihood(model.kernel_.theta, eval_gradient=True)
    mean, covariance = model.predict(new, return_cov=True)
    return {
        "Evidence": evidence,
        "ByLogLengths": slopes[1:-1].tolist(),
        "ByLogNoise": slopes[-1],
        "Mean": mean.tolist(),
        "Covariance": (covariance - amplitude * NOISE * np.eye(len(new))).ravel().tolist(),
    }


class Exact(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, x: torch.Tensor, y: torch.Tensor, kernel: Any) -> None:
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = gpytorch.kernels.ScaleKernel(kernel)

    def forward(self, x: torch.Tensor) -> Any:
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), self.kernel(x))


def by_gpytorch(nu: float, x: Array, y: Array, new: Array) -> dict[str, Any]:
    kernels = gpytorch.kernels
    unit = kernels.RBFKernel(ard_num_dims=3) if np.isinf(nu) else kernels.MaternKernel(nu, ard_num_dims=3)
    inputs, targets = torch.tensor(x, requires_grad=True), torch.tensor(y)
    model, amplitude = Exact(inputs, targets, unit), best_amplitude(nu, x, y)
    unit.lengthscale = torch.tensor(LENGTHS)
    model.kernel.outputscale = amplitude
    model.likelihood.noise = amplitude * NOISE
    evidence = model.likelihood(model(inputs)).log_prob(targets)
    (by_inputs,) = torch.autograd.grad(evidence, inputs)
    posterior = model.eval()(torch.tensor(new))
    return {
        "Evidence": evidence.item(),
        "ByInputs": by_inputs.ravel().tolist(),
        "Mean": posterior.mean.tolist(),
        "Covariance": posterior.covariance_matrix.ravel().tolist(),
    }


def most_evidence(x: Array, y: Array) -> float:
    kernel = ConstantKernel() * unit_kernel(2.5, np.ones(3)) + WhiteKernel(0.1)
    model = GaussianProcessRegressor(kernel, n_restarts_optimizer=5, random_state=0).fit(x, y)
    return float(model.log_marginal_likelihood_value_)


def linear(x: Array, y: Array, new: Array) -> dict[str, Any]:
    model = BayesianRidge(tol=1e-12, compute_score=True, alpha_1=0, alpha_2=0, lambda_1=0, lambda_2=0).fit(x, y)
    centred = new - x.mean(axis=0)
    return {
        "Evidence": model.scores_[-1],
        "Mean": model.predict(new).tolist(),
        "Covariance": (centred @ model.sigma_ @ centred.T).ravel().tolist(),
    }


def main() -> None:
    torch.set_default_dtype(torch.float64)
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(40, 3)).round(3), rng.normal(size=(4, 3)).round(3)
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.3 * x[:, 2] ** 2 + 0.1 * rng.normal(size=len(x))
    y -= y.mean()
    fixtures = {
        "X": x.ravel().tolist(),
        "Y": y.tolist(),
        "New": new.ravel().tolist(),
        "Lengths": LENGTHS.tolist(),
        "Noise": NOISE,
        "Peers": {
            "scikit-learn": [by_scikit_learn(nu, x, y, new) for nu in SMOOTHNESS],
            "GPyTorch": [by_gpytorch(nu, x, y, new) for nu in SMOOTHNESS],
        },
        "MostEvidence": most_evidence(x, y),
        "Linear": linear(x, y, new),
    }
    Path(__file__).with_name("peers.json").write_text(json.dumps(fixtures) + "\n")


if __name__ == "__main__":
    main()
