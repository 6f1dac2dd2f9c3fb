"""Runs one of Optuna's or hyperopt's TPE searches for each line of standard input.

The Go program evaluates the function: a trial is a line of JSON out, and its value a line in.
"""

import json
import math
import sys
from typing import Any

import hyperopt
import numpy as np
import optuna
from hyperopt import hp

Dim = dict[str, Any]


def evaluate(dims: list[Dim], values: dict[str, float]) -> float:
    print(json.dumps([float(values.get(d["Name"], 0)) for d in dims]), flush=True)
    return float(sys.stdin.readline())


def with_optuna(dims: list[Dim], trials: int, sampler: Any) -> None:
    def objective(trial: Any) -> float:
        values: dict[str, float] = {}
        for d in dims:
            name, low, high = d["Name"], d["Low"], d["High"]
            if d["Branch"] and int(d["Branch"]) != values["x0"]:
                continue
            if d["Choices"]:
                values[name] = int(trial.suggest_categorical(name, d["Choices"]))
            elif d["Whole"]:
                values[name] = trial.suggest_int(name, low, high)
            else:
                values[name] = trial.suggest_float(name, low, high, log=d["Log"])
        return evaluate(dims, values)

    optuna.create_study(sampler=sampler).optimize(objective, n_trials=trials)


def expression(d: Dim) -> Any:
    name, low, high = d["Name"], d["Low"], d["High"]
    if d["Choices"]:
        return hp.choice(name, range(len(d["Choices"])))
    if d["Whole"]:
        return hp.quniform(name, low - 0.499, high + 0.499, 1)
    if d["Log"]:
        return hp.loguniform(name, math.log(low), math.log(high))
    return hp.uniform(name, low, high)


def with_hyperopt(dims: list[Dim], trials: int, seed: int) -> None:
    def branch(label: str) -> dict[str, Any]:
        return {d["Name"]: expression(d) for d in dims if d["Branch"] == label}

    space = branch("")
    if dims[-1]["Branch"]:
        space = hp.choice(
            "x0", [{"x0": int(c), **branch(c)} for c in dims[0]["Choices"]]
        )
    hyperopt.fmin(
        lambda values: evaluate(dims, values),
        space,
        algo=hyperopt.tpe.suggest,
        max_evals=trials,
        rstate=np.random.default_rng(seed),
        verbose=False,
    )


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    while line := sys.stdin.readline():
        job = json.loads(line)
        if job["Peer"] == "hyperopt":
            with_hyperopt(job["Dims"], job["Trials"], job["Seed"])
        else:
            joint = job["Peer"] == "Optuna, multivariate"
            sampler = optuna.samplers.TPESampler(
                seed=job["Seed"], multivariate=joint, group=joint
            )
            with_optuna(job["Dims"], job["Trials"], sampler)


if __name__ == "__main__":
    main()
